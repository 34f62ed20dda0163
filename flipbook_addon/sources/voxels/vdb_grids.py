"""Read .vdb grids a block at a time, so that one is never dense."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from ...imaging.arrays import Image
from ...volume.bricks import MOST_CHANNELS, SIDE, Block, Bricks
from ...volume.flow import Ways
from ...volume.matrices import moved, shortest_step
from .vdb import GridHeader, grid_of

UPPER, LOWER = 4096, 128  # The voxels along each side of OpenVDB's two kinds of branch.
MOST_WAYS = 500_000


def _branches(grid: Any) -> Iterator[tuple[int, ...]]:
    """The corners of the lower branches or tiles that hold anything."""
    low, high = map(np.array, grid.evalActiveVoxelBoundingBox())
    tree = grid.getConstAccessor()

    def within(first: Image, last: Image, side: int) -> Iterator[tuple[int, ...]]:
        ranges = (range(a // side * side, b + 1, side) for a, b in zip(first, last, strict=True))
        depth = 0 if side == UPPER else 1
        return (c for c in product(*ranges) if tree.getValueDepth(c) > depth or tree.isValueOn(c))

    for upper in map(np.array, within(low, high, UPPER)):
        yield from within(np.maximum(low, upper), np.minimum(high, upper + UPPER - 1), LOWER)


def _blocks(headers: Sequence[GridHeader], grids: Sequence[Any]) -> Iterator[Block]:
    """Read dense blocks that hold every channel of every grid."""
    if not (filled := [grid for grid in grids if grid.activeVoxelCount()]):
        return
    ends = np.concatenate([grid.evalActiveVoxelBoundingBox() for grid in filled])
    for corner in map(np.array, sorted({c for grid in filled for c in _branches(grid)})):
        # The bricks before a voxel hold it too, on their far faces.
        first = (np.maximum(ends.min(axis=0), corner) - 1) // SIDE
        last, channels = np.minimum(ends.max(axis=0), corner + LOWER - 1) // SIDE, []
        for header, grid in zip(headers, grids, strict=True):
            values = np.zeros((*(last - first + 1) * SIDE + 1, header.channels), np.float32)
            grid.copyToArray(values.squeeze(), (first * SIDE).tolist())
            if np.any(background := np.float32(grid.background)):  # Such as the air's heat.
                values[values == background] = 0
            channels += list(np.moveaxis(values, 3, 0))
        yield first, channels


def bricks_of(headers: Iterable[GridHeader]) -> list[Bricks]:
    """Grids that share a lattice share bricks too, where they fit."""
    alike: dict[bytes, list[list[GridHeader]]] = defaultdict(lambda: [[]])
    for header in headers:
        groups = alike[header.matrix.tobytes()]
        is_full = sum(each.channels for each in groups[-1]) + header.channels > MOST_CHANNELS
        if is_full or any(each.name == header.name for each in groups[-1]):
            groups.append([])
        groups[-1].append(header)
    return [
        Bricks.of_blocks(
            [each.name for each in group for _ in range(each.channels)],
            group[0].matrix,
            _blocks(group, list(map(grid_of, group))),
        )
        for groups in alike.values()
        for group in groups
    ]


def ways_of(headers: Sequence[GridHeader]) -> Ways:
    """Read velocities, in the file's own unit, from one grid of vectors or three of numbers."""
    grids, matrix = list(map(grid_of, headers)), headers[0].matrix
    count = max(grid.activeVoxelCount() for grid in grids)
    stride = next((each for each in (2, 4) if count / each**3 < MOST_WAYS), SIDE)
    points, ways = [np.zeros((0, 3))], [np.zeros((0, 3), np.float32)]
    for first, channels in _blocks(headers, grids):
        values = np.nan_to_num(
            np.stack([c[::stride, ::stride, ::stride] for c in channels], axis=3)
        )
        points.append(np.argwhere(moves := values.any(axis=3)) * stride + first * SIDE)
        ways.append(values[moves])
    places = moved(matrix, np.concatenate(points))
    return Ways(places, np.concatenate(ways), shortest_step(matrix) * stride)
