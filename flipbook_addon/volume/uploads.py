"""Grids as the kernels read them. They stay on the device for as long as shots reuse them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from ..errors import FlipbookError
from ..imaging.arrays import Image
from .bricks import NODES, SIDE, Bricks
from .flow import Flow
from .gpu import FORMATS, LARGEST_BUFFER, LONGEST_SIDE, Gpu
from .inputs import Buffer, Texture3d
from .matrices import into_texture, scaling
from .solids import DistanceField

GRID_BUDGET = 2 << 30  # Bytes for one whole frame. A moment between two has both.


def stored_channels(count: int) -> int:
    return min(channels for channels in FORMATS if channels >= count)


def bytes_of(bricks: float, channels: int) -> float:
    return bricks * NODES**3 * 2 * stored_channels(channels)


def at_what_fits(excess: float) -> str:
    """Word the remedy for a grid that has `excess` times as many voxels as it may."""
    return f"It would fit at {math.floor(100 / excess ** (1 / 3))}% of its resolution."


def check_budget(bricks: float, channels: int, what: str) -> None:
    if (size := bytes_of(bricks, channels)) > GRID_BUDGET:
        raise FlipbookError(
            f"{what} would take {size / 2**30:.1f} GiB, and a frame may have {GRID_BUDGET >> 30}."
            f" {at_what_fits(size / GRID_BUDGET)} Lower that, or use fewer of its grids."
        )


def check_frame(grids: Sequence[Bricks], what: str) -> int:
    """Refuse grids that one Pool cannot hold, and return the channels that it would have."""
    channels = stored_channels(max((len(each.names) for each in grids), default=1))
    check_budget(sum(map(len, grids)), channels, what)
    spans = (np.prod(np.ptp(each.cells, axis=0) + 1.0) for each in grids if len(each))
    if (excess := 4 * sum(spans) / LARGEST_BUFFER) > 1:
        raise FlipbookError(
            f"{what} spread too far for the size of their voxels. {at_what_fits(excess)} Lower"
            " that, or bake the volumes one at a time, with --collection."
        )
    return channels


class Pool:
    """The bricks of several grids in one texture, and a table of where each one is."""

    def __init__(self, gpu: Gpu, grids: Sequence[Bricks]) -> None:
        count, channels = sum(map(len, grids)), check_frame(grids, "One frame's grids")
        across = max(math.ceil(count ** (1 / 3)), 1)
        layers = max(math.ceil(count / across**2), 1)
        size = np.multiply((across, across, layers), NODES)
        self.texture = gpu.texture(size, channels=channels, kept=True)
        firsts = [0, *accumulate(map(len, grids))]
        for layer in range(layers):
            tiles = np.zeros((across**2, NODES, NODES, NODES, channels), np.float16)
            for grid, first in zip(grids, np.subtract(firsts, layer * across**2), strict=False):
                some = grid.values[max(-first, 0) : max(across**2 - first, 0)]
                tiles[max(first, 0) :][: len(some), ..., : some.shape[4]] = some
            rows = tiles.reshape(across, across, NODES, NODES, -1).transpose(2, 0, 3, 1, 4)
            gpu.write(self.texture, rows.reshape(NODES, *size[:2], channels), layer * NODES)

        z, y, x = np.unravel_index(np.arange(count), (layers, across, across))
        places = (x | y << 8 | z << 16 | 1 << 24).astype(np.uint32)
        self._entries: dict[Bricks, tuple[Image, Image]] = {}
        tables = [np.zeros(1, np.uint32)]
        for grid, first in zip(grids, firsts, strict=False):
            (low, table), start = grid.table(), sum(map(len, tables))
            tables.append(np.r_[np.uint32(0), places[first : first + len(grid)]][table.ravel()])
            # A float holds no more than 24 bits of the start.
            rest = [
                (*table.shape[::-1], 0),
                (*divmod(start, 4096), 0, 0),
                np.resize(grid.scales, 4),
            ]
            to_cells = scaling(1 / SIDE, -low) @ np.linalg.inv(grid.matrix)
            self._entries[grid] = to_cells, np.array(rest)
        self.table = gpu.buffer(np.concatenate(tables), kept=True)

    def entry(self, grid: Bricks, to_own: Image) -> Image:
        """Return (6, 4), for `grid_cell` in grids.wgsl. `to_own` leads to the grid's space."""
        to_cells, rest = self._entries[grid]
        return np.vstack([into_texture(to_cells @ to_own), rest])

    @property
    def resources(self) -> list[Texture3d | Buffer]:
        return [self.texture, self.table]


@dataclass(frozen=True)
class Stack:
    """Dense grids, one behind another in a texture."""

    texture: Texture3d
    starts: dict[Any, int]

    @classmethod
    def of(cls, gpu: Gpu, grids: Sequence[Flow | DistanceField]) -> Stack:
        shapes = np.array([each.ways.shape[:3] for each in grids] or [(1, 1, 1)])
        if shapes[:, 0].sum() > LONGEST_SIDE:
            raise FlipbookError(
                "The scene has too many moving volumes, or different meshes, for the voxel"
                " renderer. Bake fewer at a time, with --collection."
            )
        texture = gpu.texture((*shapes.max(axis=0)[:0:-1], shapes[:, 0].sum()), kept=True)
        starts = dict(zip(grids, [0, *accumulate(shapes[:, 0].tolist())], strict=False))
        for grid, start in starts.items():
            values = np.zeros((*grid.ways.shape[:3], 4), np.float16)
            values[..., : grid.ways.shape[3]] = grid.ways.clip(-6e4, 6e4)
            gpu.write(texture, values, start)
        return cls(texture, starts)

    def entry(self, grid: Flow | DistanceField, to_own: Image) -> Image:
        """Return (4, 4): the rows that lead to its indices, then its last index and its start."""
        last = np.subtract(grid.ways.shape[2::-1], 1)
        rows = into_texture(np.linalg.inv(grid.matrix) @ to_own)
        return np.vstack([rows, (*last, self.starts[grid])])

    @property
    def resources(self) -> list[Texture3d | Buffer]:
        return [self.texture]


class Uploads:
    """The grids on the device: those that the last picture used, and no more."""

    def __init__(self, gpu: Gpu) -> None:
        self.gpu, self._kept = gpu, dict[Any, Any]()

    def keep_only(self, *wanted: tuple[Any, Sequence[Any]]) -> list[Any]:
        """Return each upload, given as what makes it and the grids that it is made from."""
        keys = [(make, tuple(dict.fromkeys(grids))) for make, grids in wanted]
        for key in self._kept.keys() - keys:
            for resource in self._kept.pop(key).resources:
                self.gpu.destroy(resource)
        for make, grids in keys:
            if (make, grids) not in self._kept:
                self._kept[make, grids] = make(self.gpu, grids)
        return [self._kept[key] for key in keys]
