"""Files for players other than ours: the cut-out mesh, and curves that play format 2."""

from __future__ import annotations

from ..spec.manifest import Manifest
from .engines.templates import Files


def curves_name(manifest: Manifest) -> str:
    return f"{manifest.name}_curves.csv"


def _curves(manifest: Manifest) -> str:
    """Linear keys. Sizes and offsets are shares of the whole card, with y up."""
    rows = ["age,frame,width,height,offset_x,offset_y"]
    keys = zip(manifest.knots, manifest.places, strict=True)
    for frame, (age, (left, top, width, height)) in enumerate(keys):
        values = age, frame, width, height, left + width / 2 - 0.5, 0.5 - top - height / 2
        rows.append(",".join(f"{value:.6g}" for value in values))
    return "\n".join(rows) + "\n"


def _mesh(corners: list[list[float]], aspect: float) -> str:
    """One face toward +Z, centered, on a card whose longer side is 1."""
    width, height = min(aspect, 1), min(1 / aspect, 1)
    lines = [f"v {(x - 0.5) * width:.6g} {(0.5 - y) * height:.6g} 0" for x, y in corners]
    lines += [f"vt {x:.6g} {1 - y:.6g}" for x, y in corners]
    face = " ".join(f"{n}/{n}/1" for n in range(1, len(corners) + 1))
    return "\n".join([*lines, "vn 0 0 1", f"f {face}"]) + "\n"


def files(manifest: Manifest) -> Files:
    found = {curves_name(manifest): _curves(manifest)} if manifest.format > 1 else {}
    if manifest.cutout:
        found[f"{manifest.name}_cutout.obj"] = _mesh(manifest.cutout, manifest.aspect or 1)
    return found
