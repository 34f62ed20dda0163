"""Files that any engine can use: the card's mesh, and curves that play format 2."""

from ..spec.manifest import Manifest
from .engines.templates import Files, curves_name, mesh_corners, mesh_name, obj_face


def _curves(manifest: Manifest) -> str:
    """Linear keys. Sizes and offsets are shares of the whole card, with y up."""
    rows = ["age,frame,width,height,offset_x,offset_y"]
    keys = zip(manifest.knots, manifest.places, strict=True)
    for frame, (age, (left, top, width, height)) in enumerate(keys):
        values = age, frame, width, height, left + width / 2 - 0.5, 0.5 - top - height / 2
        rows.append(",".join(f"{value:.6g}" for value in values))
    return "\n".join(rows) + "\n"


def _mesh(manifest: Manifest) -> str:
    """One face toward +Z, in meters from the pivot."""
    corners = mesh_corners(manifest)
    return obj_face(
        ((x, y, 0) for x, y, _, _ in corners), (each[2:] for each in corners), (0, 0, 1)
    )


def files(manifest: Manifest) -> Files:
    found = (
        {curves_name(manifest): _curves(manifest)}
        if manifest.varies and not manifest.packing
        else {}
    )
    return found | {mesh_name(manifest): _mesh(manifest)}
