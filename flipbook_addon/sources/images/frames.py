"""Find the stored frames of a sequence, a sheet or an animated image."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import FlipbookError
from ...files.images import StoredImage, is_image_suffix, read_image
from ...imaging.arrays import Image, blank, size_of
from ...imaging.window import Window, cut
from ...spec import frame_list
from ...spec.job import Reading
from ...spec.options import Pair
from ...spec.settings import LARGEST_ATLAS
from . import animations, sheets
from . import sequence as sequences


@dataclass(frozen=True)
class Frames:
    """Stored frames, before their color and alpha are understood."""

    name: str
    what: str  # In words.
    files: list[Path]
    numbers: list[int]
    size: tuple[float, float]
    stored: Callable[[int], StoredImage]
    fitted: Callable[[int, Image], Image] = lambda number, frame: frame  # Brings one to `size`.
    fps: float | None = None
    alpha: str | None = None
    grid: Pair | None = None
    # A video keeps only the part of each frame that holds something, and some whole samples.
    place: Callable[[int], Window] = lambda number: Window()
    samples: list[Image] | None = None  # Linear RGBA.
    whole_range: Pair | None = None  # If its empty ends may be left out.
    color: str = ""  # In words, where the stored frames no longer say.


def is_video(path: Path) -> bool:
    """Whether it is a file that only PyAV could read."""
    is_known = path.suffix.lower() in (".blend", ".json") or is_image_suffix(path.suffix)
    return path.is_file() and not is_known and not animations.is_animation(path)


def frames_of(path: Path, reading: Reading) -> Frames:
    def on_grid(grid: Pair) -> Frames:
        return _sheet(sheets.on_grid(path, grid, reading.sheet_margin, reading.sheet_spacing))

    suffix = path.suffix.lower()
    if path.is_dir():
        return _sequence(sequences.only_sequence(path), reading)
    if not path.is_file():
        raise FlipbookError(f"{path} does not exist. Give a video, a sheet, a frame or a folder.")
    if suffix == ".blend":
        raise FlipbookError(f"{path} is a scene, and 'pack' takes images. Use 'flipbook bake'.")
    if suffix == ".json":
        return _sheet(sheets.from_json(path))
    if reading.sheet_grid:
        return on_grid(reading.sheet_grid)
    if listed := sheets.json_beside(path):
        return _sheet(replace(sheets.from_json(listed), image=path))
    if animations.is_animation(path):
        return _animation(path)
    named = sheets.grid_in_name(path)
    nearby = (s for s in sequences.sequences_in(path.parent) if len(s.paths) > 1)
    siblings = next((s for s in nearby if any(map(path.samefile, s.paths.values()))), None)
    if named and siblings and re.search("[0-9]", path.stem[named[1] :]):
        raise FlipbookError(
            f"{path} could be a sheet or one frame of a sequence. Give --sheet-grid for a sheet,"
            " or the folder for a sequence."
        )
    if named:
        return on_grid(named[0])
    if (grid := reading.likely_grid) and (not siblings or sheets.looks_like_sheet(path, grid)):
        return on_grid(grid)
    if siblings:
        return _sequence(siblings, reading)
    raise FlipbookError(
        f"{path} has no numbered frames beside it, and no grid in its name. For a sheet, give"
        " --sheet-grid COLUMNSxROWS, or name it like smoke_8x8.png."
    )


def chosen(numbers: list[int], reading: Reading, what: str) -> list[int]:
    if not reading.frames:
        return numbers
    first, last = reading.frames
    within = [number for number in numbers if first <= number <= last]
    if len(within) < 2 or first < numbers[0] or last > numbers[-1]:
        raise FlipbookError(
            f"The range {first}-{last} does not fit {what}, which runs from {numbers[0]} to"
            f" {numbers[-1]}. Choose two or more frames within that."
        )
    return within


def _sequence(sequence: sequences.NumberedFiles, reading: Reading) -> Frames:
    what = f"the sequence of {next(iter(sequence.paths.values())).name}"
    paths = {n: sequence.paths[n] for n in chosen(list(sequence.paths), reading, what)}
    header = next(iter(sequences.checked_headers(replace(sequence, paths=paths)).values()))
    record = frame_list.record_of(next(iter(paths.values())))
    return Frames(
        sequence.name,
        what,
        list(sequence.paths.values()),
        list(sequence.paths),
        header.size,
        lambda number: read_image(paths[number]),
        fps=record.fps if record else header.fps,
        alpha=record.alpha if record else None,
    )


def _ticks(milliseconds: Sequence[float]) -> tuple[list[int], float]:
    """Even frames for images that show for uneven times: the image at each, and their rate."""
    shortest = min(milliseconds)
    # A GIF has hundredths of a second, so 30 frames a second are stored as 30, 30, 40.
    if shortest <= 0 or max(milliseconds) - shortest <= 10:
        return list(range(len(milliseconds))), 1000 / (np.mean(milliseconds) or 100)
    tick = max(math.gcd(*map(round, milliseconds)), shortest / 4)
    tick = max(tick, sum(milliseconds) / sequences.MOST_FRAMES)
    middles = np.arange(tick / 2, sum(milliseconds), tick)
    return np.searchsorted(np.cumsum(milliseconds), middles).tolist(), 1000 / tick


def _animation(path: Path) -> Frames:
    pages, milliseconds = animations.read(path)
    shown, fps = _ticks(milliseconds)
    return Frames(
        path.stem,
        f"the animation {path.name}",
        [path],
        list(range(len(shown))),
        size_of(pages[0].pixels),
        lambda number: pages[shown[number]],
        fps=fps,
    )


def _sheet(layout: sheets.SheetLayout) -> Frames:
    path, sheet, cells, fps = layout.image, read_image(layout.image), layout.cells, None
    size, (width, height) = (int(layout.frame[0]), int(layout.frame[1])), size_of(sheet.pixels)
    inside = (
        min(c.left, c.top, *c.offset) >= 0 and min(c.width, c.height) >= 1
        and c.left + c.width < width + 0.5 and c.top + c.height < height + 0.5
        for c in cells
    )  # fmt: skip
    if not (all(inside) and 1 <= min(size) <= max(size) <= LARGEST_ATLAS):
        raise FlipbookError(f"The listed frames do not fit {path}. Export the two together again.")
    if layout.milliseconds:
        shown, fps = _ticks(layout.milliseconds)
        cells = [cells[index] for index in shown]

    def stored(number: int) -> StoredImage:
        # Only pixels that are wholly or mostly this cell's are read, so no neighbor leaks in.
        c = cells[number]
        rows, columns = (
            slice(round(a), round(a + b)) for a, b in ((c.top, c.height), (c.left, c.width))
        )
        return replace(sheet, pixels=np.ascontiguousarray(sheet.pixels[rows, columns]))

    def fitted(number: int, part: Image) -> Image:
        cell = cells[number]
        if not layout.grid:
            part, frame = np.rot90(part, int(cell.turned)), blank(size)
            room = frame[cell.offset[1] :, cell.offset[0] :][: len(part), : part.shape[1]]
            room[:] = part[: len(room), : room.shape[1]]
            return frame
        padded = np.pad(part, ((1, 1), (1, 1), (0, 0)), mode="edge")
        start = np.array([cell.left - round(cell.left), cell.top - round(cell.top)]) + 1
        edges = np.concatenate([start, start + layout.frame]) / np.tile(size_of(padded), 2)
        return cut(padded, Window(*edges), size)

    kind = "{}x{} sheet".format(*layout.grid) if layout.grid else "listed sheet"
    numbers, what = list(range(len(cells))), f"the {kind} {path.name}"
    return Frames(
        path.stem, what, [path], numbers, layout.frame, stored, fitted, fps, grid=layout.grid
    )
