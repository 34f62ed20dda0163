"""Blend two moments of a volume, so that a loop has one body of smoke where its ends meet.

A plain mean of two flames is cooler and wider than either. So the mean only says where the values
are high, and the values themselves are dealt out again from those that the two moments have.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..imaging.arrays import Image
from .bricks import NODES, SIDE, Bricks
from .matrices import corners, moved

SAMPLES, QUANTILES = 200_000, 1024
BRICKS_AT_ONCE = 1024


def blended(first: Sequence[Bricks], second: Sequence[Bricks], share: float) -> list[Bricks]:
    """Two frames' grids, `share` of the way from the first to the second."""
    found, others = [], list(second)
    for grid in first:
        twin = next((each for each in others if _offset(grid, each) is not None), None)
        if twin:
            others.remove(twin)
        found.append(_blend(grid, twin, share) if twin else _scaled(grid, 1 - share))
    # Grids of one name are added up, so those with no twin still get a plain mean.
    return found + [_scaled(grid, share) for grid in others]


def _scaled(grid: Bricks, factor: float) -> Bricks:
    return replace(grid, scales=grid.scales * factor)


def _offset(grid: Bricks, other: Bricks) -> Image | None:
    """Return (3,): the index in `grid` of the other's node 0, if their names and voxels match."""
    if grid.names != other.names or not (len(grid) and len(other)):
        return None
    between = np.linalg.inv(grid.matrix) @ other.matrix
    ends, offset = corners(*other.bounds), np.rint(between[:3, 3]).astype(int)
    return offset if np.abs(moved(between, ends) - ends - offset).max() < 0.6 else None


def _read(grid: Bricks, starts: Image, channel: int) -> Image:
    """Return (bricks, NODES, NODES, NODES): its values in bricks that start at those indices."""
    low, table = grid.table()
    table, values = np.pad(table, 1).astype(np.intp), np.empty((len(starts), *[NODES] * 3), "f4")
    for first in range(0, len(starts), BRICKS_AT_ONCE):
        part, cells, nodes = np.s_[first : first + BRICKS_AT_ONCE], [], []
        for axis in range(3):
            steps = np.moveaxis(np.arange(NODES).reshape(-1, 1, 1), 0, axis)
            cell, node = np.divmod(starts[part, axis, None, None, None] + steps, SIDE)
            cells.append(np.clip(cell - low[axis] + 1, 0, table.shape[axis] - 1))
            nodes.append(node)
        slots = table[tuple(cells)]
        values[part] = grid.values[(slots - 1, *nodes, channel)] * (slots > 0)
    return values * np.float32(grid.scales[channel])


def _dealt_again(first: Image, second: Image, share: np.float32) -> Image:
    mean = first + share * (second - first)
    there = np.flatnonzero(mean)
    if not there.size or min(first.min(), second.min()) < 0:
        return mean
    is_own = np.pad(np.ones((SIDE,) * 3, bool), (0, 1))  # The far faces are the neighbors' too.
    some = np.flatnonzero((mean != 0) & is_own)
    some = some[:: len(some) // SAMPLES * 2 + 1]
    # They are closest together among the high values, which are few and matter most.
    ranks = ((1 - np.linspace(1, 0, QUANTILES) ** 2) * (len(some) - 1)).astype(int)
    known, early, late = (
        np.r_[0, np.sort(each.ravel()[some])[ranks], each.max()] for each in (mean, first, second)
    )
    mean.ravel()[there] = np.interp(mean.ravel()[there], known, early + share * (late - early))
    return mean


def _blend(first: Bricks, second: Bricks, share: float) -> Bricks:
    offset = _offset(first, second)
    assert offset is not None
    touched = second.cells[:, None] + (offset + corners(np.zeros(3), np.full(3, SIDE - 1))) // SIDE
    cells = np.unique(np.vstack([first.cells, touched.reshape(-1, 3).astype(int)]), axis=0)
    values = np.empty((len(cells), *[NODES] * 3, len(first.names)), np.float16)
    scales, part = np.maximum(first.scales, second.scales), np.float32(share)
    for channel, name in enumerate(first.names):
        early, late = (
            _read(first, cells * SIDE, channel),
            _read(second, cells * SIDE - offset, channel),
        )
        # The channels of a color or a vector belong together, and are only mixed.
        is_alone = first.names.count(name) == 1
        mixed = _dealt_again(early, late, part) if is_alone else early + part * (late - early)
        values[..., channel] = mixed / np.float32(scales[channel])
    ends = np.vstack([first.bounds, second.bounds + offset])
    there, bounds = values.any(axis=(1, 2, 3, 4)), np.array([ends.min(axis=0), ends.max(axis=0)])
    return Bricks(first.names, first.matrix, cells[there], values[there], scales, bounds)
