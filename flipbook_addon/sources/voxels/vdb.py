"""Read .vdb files, a block at a time, so that a grid is never dense."""

from __future__ import annotations

import math
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import FlipbookError
from ...imaging.arrays import Image
from .bricks import Block, Bricks
from .lattice import SIDE, scaling

MOST_VOXELS = 300_000_000  # Active ones, in one grid.
MOST_BOUNDS = 2048  # A grid's bounds may hold as many voxels as a cube of this side.
LARGE = 1_000_000
UPPER, LOWER = 4096, 128  # The voxels along each side of OpenVDB's two kinds of branch.
MAGIC = b" BDV\0\0\0\0"
CHANNELS = {"float": 1, "vec3s": 3}
# What Mantaflow, EmberGen and Houdini call each grid, the likeliest first.
NAMES = {
    "density": ("density_noise", "density", "smoke", "soot"),
    "flame": ("flame_noise", "flame", "flames", "fire", "burn"),
    "velocity": ("velocity", "vel", "v"),
}


class Header(NamedTuple):
    """What a file says of one grid."""

    name: str
    channels: int  # 0 for a kind that cannot be drawn.
    corners: Image  # (3, 8) around its active voxels, in the file's space. (3, 0) if it has none.
    program: str  # "houdini", "mantaflow", or empty if the file does not tell.


def _check_whole(path: Path) -> None:
    """Follow the file's list of grids. Past a cut one's end, OpenVDB would ask for gigabytes."""
    size = path.stat().st_size
    with path.open("rb") as file:

        def numbers(form: str) -> tuple[Any, ...]:
            data = file.read(struct.calcsize(form))
            if len(data) < struct.calcsize(form):
                raise ValueError("it is cut short")
            return struct.unpack(form, data)

        def skip_texts(count: int) -> None:
            for _ in range(count):
                file.seek(numbers("<I")[0], os.SEEK_CUR)

        if file.read(len(MAGIC)) != MAGIC:
            raise ValueError("it does not start as one")
        *_, has_places, _identifier = numbers("<3I?36s")
        skip_texts(3 * numbers("<I")[0])  # Each of its own values has a name and a type.
        for _ in range(numbers("<I")[0] * has_places):
            skip_texts(3)  # The grid's name, its type, and the grid whose voxels it shares.
            start, _, end = numbers("<3q")
            if not file.tell() <= start <= end <= size:
                raise ValueError("it is cut short")
            file.seek(end)


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    try:
        import openvdb
    except ImportError as error:
        raise FlipbookError(
            "This Blender's Python has no openvdb module, so it cannot read .vdb files. Use the"
            " build from blender.org, or install your distribution's python3-openvdb."
        ) from error
    try:
        _check_whole(path)
        yield openvdb
    except (OSError, RuntimeError, ValueError, TypeError, LookupError, MemoryError) as error:
        cause = re.sub("[^ -~].*", "", str(error)[:100], flags=re.DOTALL)
        raise FlipbookError(
            f"{path} is damaged, or is no OpenVDB file that Blender reads ({cause})."
            " Export it again."
        ) from error


def _matrix(grid: Any) -> Image:
    origin, *steps = (
        np.array(grid.transform.indexToWorld(p)) for p in [(0, 0, 0), *np.eye(3).tolist()]
    )
    matrix = scaling(1, origin)
    matrix[:3, :3] = np.transpose(steps) - origin[:, None]
    return matrix @ scaling(1, 0.5)  # Cycles puts a value in the middle of its voxel.


def _check_size(path: Path, name: str, voxels: int, sides: Image) -> None:
    if voxels > MOST_VOXELS or math.prod(sides.tolist()) > MOST_BOUNDS**3:
        raise FlipbookError(
            f"The grid '{name}' of {path} has {voxels:,} voxels, in bounds of"
            f" {' x '.join(map(str, sides))}. The limits are {MOST_VOXELS:,}, and the volume of a"
            f" cube of {MOST_BOUNDS}. Export it at a lower resolution."
        )


def _program(said: dict[str, Any]) -> str:
    if "file_base_resolution" in said:
        return "mantaflow"
    return "houdini" if "houdini" in str(said.get("creator")).lower() else ""


def headers(path: Path) -> dict[str, Header]:
    """By name. This reads no voxels, and refuses a grid that is too large."""
    with _reading(path) as openvdb:
        grids, found = openvdb.readAllGridMetadata(str(path)), dict[str, Header]()
        for grid in grids:
            said, corners = grid.metadata, np.zeros((3, 0))
            if said.get("file_voxel_count"):
                low, high = np.array(said["file_bbox_min"]), np.array(said["file_bbox_max"])
                _check_size(path, grid.name, said["file_voxel_count"], high - low + 1)
                indices = np.transpose(list(product(*zip(low - 1, high + 1, strict=True), [1])))
                corners = (_matrix(grid) @ indices)[:3]
            is_fog = grid.transform.isLinear and "level" not in str(grid.gridClass).lower()
            channels = CHANNELS.get(grid.valueTypeName, 0) if is_fog else 0
            found.setdefault(grid.name, Header(grid.name, channels, corners, _program(said)))
    return found


def named(role: str, found: dict[str, Header]) -> str:
    """The name of the grid that has one of the roles in NAMES, or nothing."""
    channels = 3 if role == "velocity" else 1
    usable = {name.lower(): name for name, each in found.items() if each.channels == channels}
    return next((usable[name] for name in NAMES[role] if name in usable), "")


def _blocks(grid: Any, channels: int, stride: int) -> Iterator[Block]:
    """They hold every `stride`th voxel along each axis."""
    low, high = map(np.array, grid.evalActiveVoxelBoundingBox())
    tree = grid.getConstAccessor()

    def within(first: Image, last: Image, side: int) -> Iterator[tuple[int, ...]]:
        """The corners of the branches or tiles of this size that hold anything."""
        ranges = (range(a // side * side, b + 1, side) for a, b in zip(first, last, strict=True))
        depth = 0 if side == UPPER else 1
        return (c for c in product(*ranges) if tree.getValueDepth(c) > depth or tree.isValueOn(c))

    for upper in map(np.array, within(low, high, UPPER)):
        inside = np.maximum(low, upper), np.minimum(high, upper + UPPER - 1)
        for corner in map(np.array, within(*inside, LOWER)):
            # The bricks before a voxel hold it too, on their far faces.
            side = SIDE * stride
            first = (np.maximum(low, corner) - 1) // side
            last = np.minimum(high, corner + LOWER - 1) // side
            values = np.zeros((*(last - first + 1) * side + 1, channels), np.float32)
            grid.copyToArray(values[..., 0] if channels == 1 else values, (first * side).tolist())
            yield first, values[::stride, ::stride, ::stride]


def read(path: Path, header: Header, *, is_smooth: bool = False) -> Bricks:
    """In the file's own space. Of a large grid that `is_smooth`, an eighth will do."""
    with _reading(path) as openvdb:
        grid = openvdb.read(str(path), header.name)
        if not grid.activeVoxelCount():
            return Bricks.of_blocks(_matrix(grid), [], header.channels)
        _check_size(path, grid.name, grid.activeVoxelCount(), np.array(grid.evalActiveVoxelDim()))
        stride = 2 if is_smooth and grid.activeVoxelCount() > LARGE else 1
        blocks = _blocks(grid, header.channels, stride)
        return Bricks.of_blocks(_matrix(grid) @ scaling(stride), blocks, header.channels)
