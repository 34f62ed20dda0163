"""Open what `pack` was given, a sequence or a sheet, as footage."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import FlipbookError
from ..footage import Footage
from ..imaging.arrays import Image, Size, brightest, size_of
from ..imaging.color import with_alpha
from ..imaging.window import Window, cut, visible
from ..settings import Pair, Settings
from . import sequence as sequences
from .images import as_frame, read_header, read_stored

GRID_IN_NAME = re.compile(r"(?<![0-9])([0-9]{1,2})[xX]([0-9]{1,2})(?![0-9])")
SMALLEST_CELL = 4


@dataclass(frozen=True)
class Source:
    name: str
    footage: Footage
    frame: Callable[[float], Image]
    files: list[Path]
    grid: Pair | None = None  # A sheet's own.


def open_source(path: Path, settings: Settings) -> Source:
    if path.is_dir():
        return _sequence(sequences.only_sequence(path), settings)
    if not path.is_file():
        raise FlipbookError(f"{path} does not exist. Give a folder of frames, a frame or a sheet.")
    if path.suffix.lower() == ".blend":
        raise FlipbookError(f"{path} is a scene, and 'pack' takes images. Use 'flipbook bake'.")
    if settings.sheet_grid:
        return _sheet(path, settings.sheet_grid, settings)
    named = _grids_in_name(path)
    nearby = (s for s in sequences.sequences_in(path.parent) if len(s.paths) > 1)
    siblings = next((s for s in nearby if any(map(path.samefile, s.paths.values()))), None)
    if named and siblings and re.search("[0-9]", path.stem[named[-1][2] :]):
        raise FlipbookError(
            f"{path} could be a sheet or one frame of a sequence. Give --sheet-grid for a sheet,"
            " or the folder for a sequence."
        )
    if named:
        return _sheet(path, named[-1][:2], settings)
    if siblings:
        return _sequence(siblings, settings)
    if "grid" in settings.asked:
        return _sheet(path, settings.grid, settings)
    raise FlipbookError(
        f"{path} has no numbered frames beside it, and no grid in its name. For a sheet, give"
        " --sheet-grid COLUMNSxROWS, or name it like smoke_8x8.png."
    )


def _grids_in_name(path: Path) -> list[tuple[int, int, int]]:
    """Each possible grid's columns and rows, and where it ends in the name."""
    size = read_header(path).size
    found = [(int(m[1]), int(m[2]), m.end()) for m in GRID_IN_NAME.finditer(path.stem)]
    return [each for each in found if _could_be_grid(each[:2], size)]


def grid_in_name(path: Path) -> Pair | None:
    return found[-1][:2] if (found := _grids_in_name(path)) else None


def _could_be_grid(grid: Pair, size: Size) -> bool:
    return grid[0] * grid[1] > 1 and min(size[0] / grid[0], size[1] / grid[1]) >= SMALLEST_CELL


def _is_on_black(frame: Image) -> bool:
    light = brightest(frame)
    border = np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]])
    return bool(np.percentile(border, 30) < 0.002)


def _as_additive(frame: Image) -> Image:
    return with_alpha(frame, np.zeros(frame.shape[:2], np.float32))


def _chosen(numbers: list[int], settings: Settings, what: str) -> list[int]:
    if not settings.frames:
        return numbers
    first, last = settings.frames
    chosen = [number for number in numbers if first <= number <= last]
    if len(chosen) < 2 or first < numbers[0] or last > numbers[-1]:
        raise FlipbookError(
            f"The range {first}-{last} does not fit {what}, which runs from {numbers[0]} to"
            f" {numbers[-1]}. Choose two or more frames within that."
        )
    return chosen


def _footage(numbers: list[int], size: Size, aspect: float, settings: Settings) -> Footage:
    spacing = numbers[1] - numbers[0]
    return Footage(numbers[0], numbers[-1], settings.fps, aspect, spacing, True, size)


def _sequence(sequence: sequences.NumberedFiles, settings: Settings) -> Source:
    numbers = _chosen(list(sequence.paths), settings, "the sequence")
    paths = {number: sequence.paths[number] for number in numbers}
    headers = sequences.checked_headers(replace(sequence, paths=paths))

    def read(number: float) -> Image:
        return as_frame(*read_stored(paths[round(number)]))

    additive = not any(header.has_alpha for header in headers.values()) and any(
        _is_on_black(read(numbers[index])) for index in (0, len(numbers) // 2, -1)
    )
    size = headers[numbers[0]].size
    return Source(
        sequence.name,
        _footage(numbers, size, size[0] / size[1], settings),
        (lambda number: _as_additive(read(number))) if additive else read,
        list(sequence.paths.values()),
    )


def _sheet(path: Path, grid: Pair, settings: Settings) -> Source:
    header, (columns, rows) = read_header(path), grid
    if not _could_be_grid(grid, header.size):
        raise FlipbookError(
            f"{path} is {header.size[0]} x {header.size[1]} px, which does not make a"
            f" {columns}x{rows} sheet. Give its real grid."
        )
    stored, associated = read_stored(path)
    exact = np.array(header.size) / grid  # Published sheets have cells such as 409.6 px.
    size = (int(exact[0]), int(exact[1]))

    def read(index: float) -> Image:
        row, column = divmod(round(index), columns)
        corner = exact * (column, row)
        # Only pixels that are wholly or mostly this cell's are read, so no neighbor leaks in.
        (left, top), (right, bottom) = (np.round(c).astype(int) for c in (corner, corner + exact))
        part = as_frame(np.ascontiguousarray(stored[top:bottom, left:right]), associated)
        padded = np.pad(part, ((1, 1), (1, 1), (0, 0)), mode="edge")
        start = corner - (left - 1, top - 1)
        edges = np.concatenate([start, start + exact]) / np.tile(size_of(padded), 2)
        return cut(padded, Window(*edges), size)

    additive = not header.has_alpha and _is_on_black(read(0))

    def frame(index: float) -> Image:
        return _as_additive(read(index)) if additive else read(index)

    used = next((n for n in range(columns * rows, 0, -1) if visible(frame(n - 1)).any()), 0)
    if used < 2:
        raise FlipbookError(
            f"{path} has fewer than two cells with anything in them. Check its grid."
        )
    numbers = _chosen(list(range(used)), settings, "the sheet")
    footage = _footage(numbers, size, float(exact[0] / exact[1]), settings)
    return Source(path.stem, footage, frame, [path], grid)
