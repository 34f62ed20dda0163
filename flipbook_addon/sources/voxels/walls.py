"""Whether the smoke in a .vdb file lies flat against a wall of the box it was simulated in."""

import numpy as np

from ...imaging.arrays import Image
from ...volume.bricks import SIDE, Bricks, high_value
from ..protocol import Footage
from ..scene.placement import late_frames
from .simulations import Files, evaluated
from .stage import Stage

PLAIN_SHARE = 0.1  # Of the grid's thicker smoke.
# Layers of voxels from the smoke's end. A round end has under a third as much in the first as in
# the second, and a flat one about as much.
OUTER, INNER = 1, 5


def _reached_by(grid: Bricks, channel: int, to_world: Image) -> str:
    """Return "top", "side" or nothing. Smoke is meant to lie on a floor."""
    if not ((values := grid.channel(channel)) > 0).any():
        return ""
    is_plain = values > PLAIN_SHARE * high_value(values, 98)
    for axis, way in enumerate((to_world @ grid.matrix)[:3, :3].T):
        layers = grid.cells[:, axis, None] * SIDE + np.arange(SIDE)
        counts = is_plain.sum(axis=tuple({1, 2, 3} - {axis + 1}))
        areas = np.trim_zeros(np.bincount((layers - layers.min()).ravel(), counts.ravel()))
        rise = way[2] / np.linalg.norm(way)
        for up, from_end in ((-rise, areas), (rise, areas[::-1])):
            is_flat = len(areas) > 4 * INNER and from_end[OUTER] > 0.6 * from_end[INNER]
            if is_flat and from_end[OUTER] > 0.1 * areas.max() and up > -0.7:
                return "top" if up > 0.7 else "side"
    return ""


def notes(stage: Stage, footage: Footage) -> list[str]:
    found: dict[str, str] = {}
    for files in (each for each in stage.simulations.values() if isinstance(each, Files)):
        for frame in sorted(set(late_frames(footage))):
            grids = [g for g in stage.frames.whole(files, frame).grids if files.main in g.names]
            to_world, name = np.array(evaluated(files.item).matrix_world), files.item.name
            sides = (_reached_by(g, g.names.index(files.main), to_world) for g in grids)
            if name not in found and (side := next(filter(None, sides), "")):
                found[name] = (
                    f"By frame {frame}, the smoke of '{name}' is cut off flat at its {side}."
                    " Simulate it in a larger box, or soften the cut with Feather."
                )
    return list(found.values())
