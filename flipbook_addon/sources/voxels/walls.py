"""Whether the smoke in a .vdb file lies flat against a wall of the box it was simulated in."""

from __future__ import annotations

import numpy as np

from . import vdb
from .lattice import SIDE
from .volumes import Files, evaluated

PLAIN_SHARE = 0.1  # Of the grid's thicker smoke.
# Layers of voxels from the smoke's end. A round end has under a third as much in the first as in
# the second, and a flat one about as much.
OUTER, INNER = 1, 5


def reached_by(volume: Files) -> str:
    """Return "top", "side" or nothing, for the present frame. Smoke is meant to lie on a floor."""
    if not (name := vdb.named("density", volume.present()[1])):
        return ""
    grid, to_world = volume.grid(name), np.array(evaluated(volume.item).matrix_world)
    values = grid.by_brick[..., :SIDE, :SIDE, :SIDE, 0][grid.lattice.slots]
    if not (values > 0).any():
        return ""
    is_plain = values > PLAIN_SHARE * np.percentile(values[values > 0], 98)
    for axis, way in enumerate((to_world @ grid.lattice.matrix)[:3, :3].T):
        layers = grid.lattice.cells[axis, :, None] * SIDE + np.arange(SIDE)
        counts = is_plain.sum(axis=tuple({1, 2, 3} - {axis + 1}))
        areas = np.trim_zeros(np.bincount((layers - layers.min()).ravel(), counts.ravel()))
        rise = way[2] / np.linalg.norm(way)
        for up, from_end in ((-rise, areas), (rise, areas[::-1])):
            is_flat = len(areas) > 4 * INNER and from_end[OUTER] > 0.6 * from_end[INNER]
            if is_flat and from_end[OUTER] > 0.1 * areas.max() and up > -0.7:
                return "top" if up > 0.7 else "side"
    return ""
