"""Values on a sparse lattice. They are stored as one image, so that OpenCV interpolates them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property, reduce

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...imaging.arrays import Image
from ...imaging.parallel import quick_map
from .lattice import BATCH, NODES, SIDE, Lattice, first_of_each, moved

WORTH_PRUNING = 0.9  # The share of bricks that are left.
LARGEST_COPY = 2**27  # Bytes that may be copied to make lookups quicker.
# A dense part of a grid: its first node's brick, and (x, y, z, channels) values. Each side is one
# node more than a whole number of bricks.
Block = tuple[Image, Image]


def whole_block(values: Image) -> Block:
    """A block for a dense (x, y, z, channels) grid whose first node has the index 0."""
    room = [(SIDE, -side % SIDE + 1) for side in values.shape[:3]]
    return np.full(3, -1), np.pad(values, [*room, (0, 0)])


def _occupied_in(block: Block) -> tuple[Image, Image]:
    """Return (3, bricks) cells, and their (bricks, NODES, NODES, NODES, channels) values."""
    first, values = block
    there = reduce(np.logical_or, np.moveaxis(values != 0, 3, 0))
    for axis in range(3):
        lined = np.moveaxis(there, axis, 0)
        inner = lined[:-1].reshape(-1, SIDE, *lined.shape[1:]).any(axis=1)
        there = np.moveaxis(inner | lined[SIDE::SIDE], 0, axis)
    windows = sliding_window_view(values, (NODES,) * 3, (0, 1, 2))[::SIDE, ::SIDE, ::SIDE]
    kept = np.moveaxis(windows[there], 1, 4)
    kept[~np.isfinite(kept)] = 0
    return np.array(np.nonzero(there)) + first[:, None], kept


@dataclass(frozen=True)
class Bricks:
    lattice: Lattice
    values: Image  # (rows, NODES, columns, NODES, NODES, channels)

    @classmethod
    def zeros(cls, lattice: Lattice, channels: int) -> Bricks:
        shape = lattice.rows, NODES, lattice.columns, NODES, NODES, channels
        return cls(lattice, np.zeros(shape, np.float32))

    @classmethod
    def of_blocks(cls, matrix: Image, blocks: Iterable[Block], channels: int) -> Bricks:
        """Keep the bricks that are not all zero. Blocks may overlap."""
        found = list(map(_occupied_in, blocks))
        cells = np.concatenate([np.zeros((3, 0), int), *(cells for cells, _ in found)], axis=1)
        kept = first_of_each(cells)
        made = cls.zeros(lattice := Lattice(matrix, cells[:, kept]), channels)
        shift = cells[:, kept[:1]] - lattice.cells[:, :1]
        while found:
            cells, values = found.pop()
            if cells.size:
                made.by_brick[np.divmod(lattice.table[tuple(cells - shift)], lattice.columns)] = (
                    values
                )
        return made

    @classmethod
    def filled(cls, lattice: Lattice, channels: int, at: Callable[[Image], Image]) -> Bricks:
        """`at` gives the values at points."""
        return cls._made(lattice, channels, lambda rows: at(lattice.nodes(rows)))

    @classmethod
    def _made(cls, lattice: Lattice, channels: int, make: Callable[[slice], Image]) -> Bricks:
        values = cls.zeros(lattice, channels).values

        def fill(rows: slice) -> None:
            values[rows] = make(rows).reshape(values[rows].shape)

        quick_map(fill, lattice.batches())
        values[0, :, 0] = values[-1, :, lattice.count % lattice.columns + 1 :] = 0
        return cls(lattice, values)

    def mapped(self, channels: int, change: Callable[..., Image], *others: Bricks) -> Bricks:
        """`change` is given the points where this is not all zero, and each one's values there."""

        def make(rows: slice) -> Image:
            given = [each.values[rows].reshape(-1, each.channels) for each in (self, *others)]
            there = np.flatnonzero(np.abs(given[0]) @ np.ones(self.channels, np.float32))
            result = np.zeros((len(given[0]), channels), np.float32)
            if there.size:
                points = self.lattice.nodes(rows).take(there, axis=1)
                result[there] = change(points, *(each.take(there, axis=0) for each in given))
            return result

        return self._made(self.lattice, channels, make)

    def around(self, channels: int, at: Callable[[Image], Image]) -> Bricks:
        """As `filled` on this lattice, but only at and beside the nodes that are not all zero."""
        near = self.values @ np.ones(self.channels, np.float32) != 0
        for axis in (1, 3, 4):
            lined = np.moveaxis(near, axis, 0)
            either = lined[1:] | lined[:-1]
            lined[1:] = either
            lined[:-1] |= either
        wanted = Bricks(self.lattice, near[..., None].astype(np.float32))
        return wanted.mapped(channels, lambda points, _: at(points))

    @property
    def channels(self) -> int:
        return self.values.shape[5]

    def only(self, *channels: int) -> Bricks:
        return Bricks(self.lattice, self.values.take(channels, axis=5))

    @property
    def by_brick(self) -> Image:
        """A view as (rows, columns, NODES, NODES, NODES, channels). See `Lattice.slots`."""
        return self.values.swapaxes(1, 2)

    def pruned(self) -> Bricks:
        """Without the bricks that hold nothing, if they are worth a copy."""
        rows, columns = self.lattice.slots
        lines = self.values.reshape(*self.values.shape[:3], -1)
        kept = np.concatenate([lines[some].any(axis=(1, 3)) for some in self.lattice.batches()])
        if np.sum(kept := kept[rows, columns]) >= WORTH_PRUNING * len(kept):
            return self
        lattice = Lattice(self.lattice.matrix, self.lattice.cells[:, kept])
        rows, columns = lattice.by_slot(rows[kept]), lattice.by_slot(columns[kept])
        return self._made(
            lattice,
            self.channels,
            lambda some: self.by_brick[rows[some], columns[some]].swapaxes(1, 2),
        )

    def placed(self, matrix: Image) -> Bricks:
        """The same values, moved by `matrix`."""
        lattice = copy(self.lattice)
        lattice.place(matrix @ lattice.matrix)
        return Bricks(lattice, self.values)

    def coarser(self) -> Bricks:
        """With half the nodes along each axis, each the mean of eight."""
        lattice = Lattice.covering(self.lattice.resized(2), [self.lattice.boxes])
        return self.filled(lattice, self.channels, self.at).pruned()

    @cached_property
    def _corners(self) -> tuple[Image, Image]:
        """Each brick's first pixel, across and down."""
        lattice = self.lattice
        down, across = np.divmod(np.arange(lattice.rows * lattice.columns), lattice.columns)
        return (across * NODES**2).astype(np.float32), (down * NODES).astype(np.float32)

    @cached_property
    def _images(self) -> list[Image]:
        """With more than four channels in an image, OpenCV takes twice as long for each."""
        image = self.values.reshape(self.lattice.rows * NODES, -1, self.channels)
        if image.nbytes > LARGEST_COPY:
            return [image]
        return [np.ascontiguousarray(image[..., n : n + 4]) for n in range(0, self.channels, 4)]

    def at(self, points: Image) -> Image:
        """Interpolate. It is 0 outside the occupied bricks."""
        return self.at_indices(moved(self.lattice.inverse, points))

    def at_indices(self, indices: Image) -> Image:
        if (count := indices.shape[1]) > BATCH:
            batches = (indices[:, start : start + BATCH] for start in range(0, count, BATCH))
            return np.concatenate([self.at_indices(batch) for batch in batches])
        if not count:
            return np.zeros((0, self.channels), np.float32)
        within, cells, flat = self.lattice.find(indices)
        slots, (across, down) = self.lattice.table.take(flat), self._corners
        within -= (cells << 3).astype(np.float32)
        layer = np.floor(within[1])
        share = (within[1] - layer)[None]
        x, y = (
            (across.take(slots) + layer * NODES + within[2])[None],
            (down.take(slots) + within[0])[None],
        )
        further, rest, parts = x + NODES, 1 - share, []
        for image in self._images:
            first, second = (cv2.remap(image, each, y, cv2.INTER_LINEAR) for each in (x, further))
            parts.append(cv2.blendLinear(first, second, rest, share))
        return (cv2.merge(parts) if parts[1:] else parts[0]).reshape(count, self.channels)
