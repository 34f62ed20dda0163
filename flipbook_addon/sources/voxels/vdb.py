"""What a .vdb file holds, and its grids as OpenVDB gives them."""

import math
import os
import re
import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import FlipbookError
from ...imaging.arrays import Image
from ...scratch import scratch_folder
from ...volume.matrices import scaling
from ...volume.uploads import at_what_fits

MOST_VOXELS = 300_000_000  # Active ones, in one grid.
MOST_BOUNDS = 2048  # A grid's bounds may hold as many voxels as a cube of this side.
MAGIC = b" BDV\0\0\0\0"
CHANNELS = {"float": 1, "double": 1, "vec3s": 3, "vec3d": 3}


class GridHeader(NamedTuple):
    """What a file says of one grid."""

    path: Path
    name: str
    key: str  # It tells grids of one name apart.
    channels: int  # 0 for a kind that cannot be drawn.
    voxels: int | None  # The active ones, if the file says.
    matrix: Image  # From an index to its place.
    program: str  # "houdini", "mantaflow", or empty if the file does not tell.
    longest_side: int  # In voxels, of the box that Mantaflow simulated. 0 for other programs.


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


def library() -> Any:
    try:
        import openvdb
    except ImportError as error:
        raise FlipbookError(
            "This Blender's Python has no openvdb module, which the voxel renderer needs for all"
            " but gas domains. Use the build from blender.org, or install your distribution's"
            " python3-openvdb."
        ) from error
    return openvdb


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    try:
        _check_whole(path)
        yield library()
    except (OSError, RuntimeError, ValueError, TypeError, LookupError, MemoryError) as error:
        cause = re.sub("[^ -~].*", "", str(error)[:100], flags=re.DOTALL)
        raise FlipbookError(
            f"{path} is damaged, or is no OpenVDB file that Blender reads ({cause})."
            " Export it again."
        ) from error


def matrix_of(grid: Any) -> Image:
    origin, *steps = (
        np.array(grid.transform.indexToWorld(p)) for p in [(0, 0, 0), *np.eye(3).tolist()]
    )
    matrix = scaling(1, origin)
    matrix[:3, :3] = np.transpose(steps) - origin[:, None]
    return matrix


def _check_size(path: Path, name: str, voxels: int, sides: Image) -> None:
    if (excess := max(voxels / MOST_VOXELS, math.prod(sides.tolist()) / MOST_BOUNDS**3)) > 1:
        raise FlipbookError(
            f"The grid '{name}' of {path} has {voxels:,} voxels, in bounds of"
            f" {' x '.join(map(str, sides))}. The limits are {MOST_VOXELS:,}, and the volume of a"
            f" cube of {MOST_BOUNDS}. {at_what_fits(excess)} Export it again."
        )


def _value_type(grid: Any) -> str:
    """Python's openvdb gives a bare grid for the types that it does not wrap."""
    is_double = "Tree_double_5_4_3" in grid.info(1)
    return getattr(grid, "valueTypeName", "double" * is_double)


def headers(path: Path) -> list[GridHeader]:
    """Read each grid's header, and refuse a grid that says it is too large."""
    with _reading(path) as openvdb:
        grids, found = openvdb.readAllGridMetadata(str(path)), list[GridHeader]()
        signed = str(openvdb.readMetadata(str(path)).get("creator"))
        every = Counter(grid.name for grid in grids)
        for grid in grids:
            said, name = grid.metadata, grid.name
            if (voxels := said.get("file_voxel_count")) and "file_bbox_max" in said:
                sides = np.subtract(said["file_bbox_max"], said["file_bbox_min"]) + 1
                _check_size(path, name, voxels, sides)
            is_fog = grid.transform.isLinear and "level" not in str(grid.gridClass).lower()
            channels = CHANNELS.get(_value_type(grid), 0) * is_fog
            number = sum(each.name == name for each in found)
            key = name if name and every[name] == 1 else f"{name}[{number}]"
            program = "houdini" * ("houdini" in f"{signed} {said.get('creator')}".lower())
            longest = max(said.get("file_base_resolution", [0]))
            program = "mantaflow" if longest else program
            matrix = matrix_of(grid) @ scaling(1, 0.5)  # Cycles puts a value amid its voxel.
            found.append(GridHeader(path, name, key, channels, voxels, matrix, program, longest))
    return found


def _as_floats(openvdb: Any, doubles: Any) -> Any:
    """Convert a grid of doubles to floats, for builds that do not wrap doubles.

    Saved as halves, such a grid differs from one of floats only in its type and its root's values.
    """
    end = openvdb.FloatGrid(7)  # If this is read back whole, then so was all before it.
    doubles.metadata, doubles.transform = {}, end.transform
    doubles.name, doubles.saveFloatAsHalf, end.name = "values", True, "end"
    with scratch_folder() as scratch:
        openvdb.write(str(path := scratch / "doubles.vdb"), grids=[doubles, end])
        data = path.read_bytes()
        root = data.index(b"UniformScaleMap") + len("UniformScaleMap") + 15 * 8 + 4
        background, tiles, branches = struct.unpack_from("<d2I", data, root)
        rest = root + 16 + tiles * struct.calcsize("<3id?")
        listed = struct.iter_unpack("<3id?", data[root + 16 : rest])
        start = data[:root].replace(b"\x1b\0\0\0Tree_double", b"\x1a\0\0\0Tree_float", 1)
        parts = [start[:20], b"\0", start[21:]]  # It no longer says where each grid starts.
        parts += [struct.pack("<f2I", background, tiles, branches)]
        path.write_bytes(
            b"".join([*parts, *(struct.pack("<3if?", *t) for t in listed), data[rest:]])
        )
        found = {grid.name: grid for grid in openvdb.readAll(str(path))[0]}
    if found["end"].background != end.background:
        raise ValueError("it has doubles that this build cannot read")
    return found["values"]


def grid_of(header: GridHeader) -> Any:
    with _reading(header.path) as openvdb:
        grid = openvdb.read(str(header.path), header.key)
        if voxels := grid.activeVoxelCount():
            _check_size(header.path, header.name, voxels, np.array(grid.evalActiveVoxelDim()))
        return grid if hasattr(grid, "copyToArray") else _as_floats(openvdb, grid)
