"""Grids that are kept only where they hold anything."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..imaging.arrays import Image
from .matrices import corners, moved

SIDE = 8  # Cells along a brick. It holds the nodes on all its faces, so a lookup needs one brick.
NODES = SIDE + 1
MOST_CHANNELS = 4
LARGEST_STORED = 2.0**14  # Half floats then reach far below a channel's largest value.
# A dense part of a grid: its first node's brick, and each channel's (x, y, z) values. Each side is
# one node more than a whole number of bricks.
Block = tuple[Image, Sequence[Image]]


def whole_block(channels: Sequence[Image]) -> Block:
    """A block for dense grids whose first node has the index 0."""
    room = [(SIDE, -side % SIDE + 1) for side in channels[0].shape]
    return np.full(3, -1), [np.pad(values, room) for values in channels]


def high_value(values: Image, percent: float) -> float:
    """That percentile of those above 0. A million of them will do."""
    there = values[values > 0]
    return float(np.percentile(there[:: len(there) // 1_000_000 * 2 + 1], percent))


def _occupied_in(block: Block) -> tuple[Image, Image, Image]:
    """Return its occupied bricks' cells and values, and the indices that bound what they hold."""
    first, channels = block
    there = reduce(np.logical_or, (values != 0 for values in channels))
    rows = there.any(axis=2)
    spans = [np.flatnonzero(line) for line in (rows.any(1), rows.any(0), there.any((0, 1)))]
    ends = np.array([span[[0, -1]] for span in spans if span.size]).T.reshape(-1, 3)
    for axis in range(3):
        lined = np.moveaxis(there, axis, 0)
        inner = lined[:-1].reshape(-1, SIDE, *lined.shape[1:]).any(axis=1)
        there = np.moveaxis(inner | lined[SIDE::SIDE], 0, axis)
    windows = (sliding_window_view(c, (NODES,) * 3)[::SIDE, ::SIDE, ::SIDE] for c in channels)
    values = np.stack([each[there] for each in windows], dtype=np.float32)
    values[~np.isfinite(values)] = 0
    return np.argwhere(there) + first, values, ends + first * SIDE


@dataclass(frozen=True, eq=False)
class Bricks:
    """Up to four channels on one lattice. Between its nodes they are trilinear."""

    names: tuple[str, ...]  # Of each channel's grid. A grid of colors or vectors has several.
    matrix: Image  # From a node's index to its place.
    cells: Image  # (bricks, 3): each one's first index, over SIDE.
    values: Image  # (bricks, NODES, NODES, NODES, channels), as half floats.
    scales: Image  # (channels,): what the values are to be multiplied by.
    bounds: Image  # (2, 3): the lowest and highest index that is not zero.

    @classmethod
    def of_blocks(cls, names: Sequence[str], matrix: Image, blocks: Iterable[Block]) -> Bricks:
        """Blocks may overlap."""
        found = [each for each in map(_occupied_in, blocks) if each[0].size]
        every = np.concatenate([np.zeros((0, 3), int), *(cells for cells, _, _ in found)])
        cells, slots = np.unique(every, axis=0, return_inverse=True)
        ends = np.concatenate([each for _, _, each in found] or [np.zeros((1, 3))])
        tops = [np.abs(part).reshape(len(names), -1).max(axis=1) for _, part, _ in found]
        scales = np.max([np.full(len(names), 1e-20), *tops], axis=0) / LARGEST_STORED
        values, slots = np.empty((len(cells), *[NODES] * 3, len(names)), np.float16), slots.ravel()
        while found:
            part = found.pop()[1]
            slots, own = np.split(slots, [-part.shape[1]])
            for channel, scale in enumerate(scales):
                values[own, ..., channel] = part[channel] * np.float32(1 / scale)
        bounds = np.array([ends.min(axis=0), ends.max(axis=0)])
        return cls(tuple(names), matrix, cells, values, scales, bounds)

    @classmethod
    def of_dense(cls, matrix: Image, channels: Sequence[tuple[str, Image]]) -> Bricks:
        names, values = zip(*channels, strict=True)
        return cls.of_blocks(names, matrix, [whole_block(values)])

    def __len__(self) -> int:
        return len(self.cells)

    def channel(self, index: int = 0) -> Image:
        """Return (bricks, SIDE, SIDE, SIDE), in which each node is once."""
        own = self.values[:, :SIDE, :SIDE, :SIDE, index].astype(np.float32)
        return own * np.float32(self.scales[index])

    @property
    def middles(self) -> Image:
        return moved(self.matrix, (self.cells + 0.5) * SIDE)

    def extent(self, matrix: Image) -> Image:
        """Return (2, 3): the low and high corner of all that it holds, once moved by `matrix`."""
        whole = matrix @ self.matrix
        box = moved(whole, corners(self.bounds[0] - 1, self.bounds[1] + 1))
        # Seen from a corner, its bricks make a tighter box than its bounds do.
        middles, reach = moved(matrix, self.middles), np.abs(whole[:3, :3]).sum(axis=1) * SIDE / 2
        low = np.maximum(box.min(axis=0), middles.min(axis=0) - reach)
        return np.array([low, np.minimum(box.max(axis=0), middles.max(axis=0) + reach)])

    def table(self) -> tuple[Image, Image]:
        """Return the lowest cell, and from there each cell's brick counted from 1, or 0."""
        if not len(self):
            return np.zeros(3, int), np.zeros((1, 1, 1), np.uint32)
        low = self.cells.min(axis=0)
        table = np.zeros(self.cells.max(axis=0) + 1 - low, np.uint32)
        table[tuple((self.cells - low).T)] = np.arange(1, len(self) + 1)
        return low, table

    def at(self, points: Image) -> Image:
        """Return (count,): the first channel, which must hold something."""
        low, table = self.table()
        cells, within = np.divmod(moved(np.linalg.inv(self.matrix), points), SIDE)
        index = np.clip(cells - low + 1, 0, np.add(table.shape, 1)).astype(int)
        slots = np.pad(table, 1)[tuple(index.T)].astype(int)
        first = np.minimum(within.astype(int), SIDE - 1)
        total = sum(
            self.values[(slots - 1, *(first + corner).T, 0)]
            * (1 - np.abs(within - first - corner)).prod(axis=1)
            for corner in np.ndindex(2, 2, 2)
        )
        return total * (slots > 0) * self.scales[0]
