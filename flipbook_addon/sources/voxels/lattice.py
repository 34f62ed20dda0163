"""Which bricks of a regular grid are occupied, and where their nodes lie."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ...imaging.arrays import Image

SIDE = 8  # Cells along a brick. It holds the nodes on all its faces, so a lookup needs one brick.
NODES = SIDE + 1
MOST_ROWS = 3600  # Of bricks. OpenCV's lookups stop at 32,767 pixels.
BATCH = 32_000  # Points that are worked on together. Their arrays then stay in the cache.
CORES = os.cpu_count() or 1
MOST_TABLE = 2**25  # Bricks in a lattice's bounds, occupied or not.


class TooLarge(Exception):
    """A lattice's bounds hold more than MOST_TABLE bricks."""


def moved(matrix: Image, points: Image) -> Image:
    matrix = matrix.astype(np.float32)
    return np.einsum("ij,jn->in", matrix[:3, :3], points) + matrix[:3, 3:]


def scaling(scale: float | Image, offset: float | Image = 0) -> Image:
    """The matrix that multiplies by `scale`, and then adds `offset`."""
    matrix = np.diag(np.append(np.broadcast_to(scale, 3), 1.0))
    matrix[:3, 3] = offset
    return matrix


class Boxes(NamedTuple):
    """Boxes of one shape."""

    centers: Image  # (3, count)
    edges: Image  # (3, 3): each edge as a column.


class Lattice:
    """Brick 0 stands for all empty ones. Bricks are stored in `rows` of `columns`."""

    def __init__(self, matrix: Image, cells: Image) -> None:
        """`matrix` takes a node's index to its place, and `cells` is (3, bricks), in bricks."""
        # One empty brick all around lets a lookup clamp, instead of testing.
        low = cells.min(axis=1) - 1 if cells.size else np.zeros(3, int)
        self.shape = tuple((cells.max(axis=1) + 2 - low).tolist()) if cells.size else (1, 1, 1)
        if math.prod(self.shape) > MOST_TABLE:
            raise TooLarge
        self.count, self.cells = cells.shape[1], cells - low[:, None]
        self.place(matrix @ scaling(1, low * SIDE))
        self.table = np.zeros(self.shape, np.int32)
        self.table[tuple(self.cells)] = np.arange(1, self.count + 1)
        self.columns = math.ceil((self.count + 1) / MOST_ROWS)
        self.rows = math.ceil((self.count + 1) / self.columns)

    def place(self, matrix: Image) -> None:
        self.matrix, self.inverse = matrix, np.linalg.inv(matrix)

    @classmethod
    def covering(cls, matrix: Image, boxes: Iterable[Boxes]) -> Lattice:
        """The lattice of `matrix` whose bricks hold all of `boxes`."""
        inward, found = np.linalg.inv(matrix @ scaling(SIDE)), [np.zeros((3, 0), np.int64)]
        for centers, edges in (each for each in boxes if each.centers.size):
            middle = inward[:3, :3] @ centers + inward[:3, 3:]
            reach = np.abs(inward[:3, :3] @ edges).sum(axis=1, keepdims=True) / 2 - 1e-3
            low, high = (np.floor(middle + way * reach).astype(np.int64) for way in (-1, 1))
            for step in product(*map(range, (high - low).max(axis=1) + 1)):
                found.append(np.minimum(low + np.array(step)[:, None], high))
        cells = np.concatenate(found, axis=1)
        return cls(matrix, cells[:, first_of_each(cells)])

    @property
    def spacing(self) -> float:
        """From one node to the next, where that is least."""
        return float(np.linalg.norm(self.matrix[:3, :3], axis=0).min())

    @property
    def diameter(self) -> float:
        """Of the occupied bricks' bounds."""
        sides = np.linalg.norm(self.matrix[:3, :3], axis=0) * (np.array(self.shape) - 2) * SIDE
        return float(np.linalg.norm(sides))

    @property
    def boxes(self) -> Boxes:
        centers = self.matrix[:3, :3] @ ((self.cells + 0.5) * SIDE) + self.matrix[:3, 3:]
        return Boxes(centers, self.matrix[:3, :3] * SIDE)

    def resized(self, scale: float) -> Image:
        """The matrix of one `scale` times as coarse. At 2, each node lies amid eight of these."""
        return self.matrix @ scaling(scale, 0.5 * (scale == 2))

    @property
    def slots(self) -> tuple[Image, Image]:
        """Each brick's row and column."""
        return np.divmod(np.arange(1, self.count + 1), self.columns)

    def by_slot(self, values: Image) -> Image:
        """From (bricks, ...) to (rows, columns, ...), with zeros where no brick is."""
        spread = np.zeros((self.rows * self.columns, *values.shape[1:]), values.dtype)
        spread[1 : self.count + 1] = values
        return spread.reshape(self.rows, self.columns, *values.shape[1:])

    def batches(self) -> Iterator[slice]:
        count = max(min(BATCH // (self.columns * NODES**3), self.rows // (2 * CORES)), 1)
        return (slice(row, row + count) for row in range(0, self.rows, count))

    @cached_property
    def _slot_cells(self) -> Image:
        return np.moveaxis(self.by_slot(self.cells.T), 2, 0)

    def nodes(self, rows: slice) -> Image:
        """Return the places of those rows' nodes, in the order that values are stored in."""
        corners = np.tensordot(self.matrix[:3, :3], self._slot_cells[:, rows] * SIDE, 1)
        within = np.tensordot(self.matrix[:3, :3], np.indices((NODES,) * 3), 1)
        corners = (corners + self.matrix[:3, 3, None, None]).astype(np.float32)
        places = corners[:, :, None, :, None, None] + within.astype(np.float32)[:, None, :, None]
        return places.reshape(3, -1)

    @cached_property
    def emptiness(self) -> Image:
        """For each brick, the side of the largest empty, aligned block around it. 0 if occupied."""
        occupied: list[Any] = [self.table > 0]
        while max(occupied[-1].shape) > 1:
            even = np.pad(occupied[-1], [(0, n % 2) for n in occupied[-1].shape])
            occupied.append(
                even.reshape([n for s in even.shape for n in (s // 2, 2)]).any((1, 3, 5))
            )
        sides = np.zeros((1, 1, 1), np.uint16)
        for level, full in reversed(list(enumerate(occupied))):
            sides = sides[np.ix_(*(np.arange(n) // 2 for n in full.shape))]
            sides = np.maximum(sides, ~full * np.uint16(2**level))
        return sides

    def find(self, indices: Image) -> tuple[Image, Image, Image]:
        """Return node indices held inside the bounds, their bricks, and those as flat indices."""
        limit = np.array(self.shape, np.float32)[:, None] * SIDE - 0.5
        held = np.minimum(np.maximum(indices, 0), limit)
        cells = held.astype(np.int32) >> 3
        return held, cells, (cells[0] * self.shape[1] + cells[1]) * self.shape[2] + cells[2]


def first_of_each(cells: Image) -> Image:
    """The indices of the first of each different column of (3, count) whole numbers."""
    if not cells.size:
        return np.zeros(0, int)
    shifted = cells - cells.min(axis=1, keepdims=True)
    keys = np.ravel_multi_index(tuple(shifted), tuple(shifted.max(axis=1) + 1))
    return np.unique(keys, return_index=True)[1]
