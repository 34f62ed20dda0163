"""Open what `pack` was given, a sequence, a sheet or an animated image, as footage."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import FlipbookError
from ...files.images import Stored, read_image
from ...imaging import alpha as alphas
from ...imaging.arrays import Image, blank, size_of
from ...imaging.color import exceeds_white
from ...imaging.window import Window, cut, visible
from ...spec import frame_list
from ...spec.job import Reading
from ...spec.options import Pair
from ...spec.settings import LARGEST_ATLAS, OPTIONS
from ..protocol import Footage, Placement
from . import animations, sheets
from . import sequence as sequences
from .source import ImageSource

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".ogv", ".wmv", ".mxf")
SAMPLED_FRAMES = 7  # To work out what alpha means.
ALPHA_WORDS = {
    "straight": "with straight alpha",
    "premultiplied": "with premultiplied alpha",
    "glow": "with straight alpha and glow under it",
    "additive": "as light on black",
    "opaque": "opaque",
}


@dataclass(frozen=True)
class _Frames:
    """Stored frames, before their color and alpha are understood."""

    name: str
    what: str  # In words.
    files: list[Path]
    numbers: list[int]
    size: tuple[float, float]
    stored: Callable[[int], Stored]
    fitted: Callable[[int, Image], Image] = lambda number, frame: frame  # Brings one to `size`.
    fps: float | None = None
    alpha: str | None = None
    grid: Pair | None = None


def open_images(path: Path, reading: Reading) -> ImageSource:
    return _understood(_frames_of(path, reading), reading)


def _frames_of(path: Path, reading: Reading) -> _Frames:
    def on_grid(grid: Pair) -> _Frames:
        return _sheet(sheets.on_grid(path, grid, reading.sheet_margin, reading.sheet_spacing))

    suffix = path.suffix.lower()
    if path.is_dir():
        return _sequence(sequences.only_sequence(path), reading)
    if not path.is_file():
        raise FlipbookError(f"{path} does not exist. Give a folder of frames, a frame or a sheet.")
    if suffix == ".blend":
        raise FlipbookError(f"{path} is a scene, and 'pack' takes images. Use 'flipbook bake'.")
    if suffix in VIDEO_SUFFIXES:
        raise FlipbookError(
            f"{path} is a video, and 'pack' takes images. Save its frames as numbered PNGs, as"
            " with 'ffmpeg -i VIDEO frames/%04d.png', and give their folder."
        )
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


def _chosen(numbers: list[int], reading: Reading, what: str) -> list[int]:
    if not reading.frames:
        return numbers
    first, last = reading.frames
    chosen = [number for number in numbers if first <= number <= last]
    if len(chosen) < 2 or first < numbers[0] or last > numbers[-1]:
        raise FlipbookError(
            f"The range {first}-{last} does not fit {what}, which runs from {numbers[0]} to"
            f" {numbers[-1]}. Choose two or more frames within that."
        )
    return chosen


def _sequence(sequence: sequences.NumberedFiles, reading: Reading) -> _Frames:
    what = f"the sequence of {next(iter(sequence.paths.values())).name}"
    paths = {n: sequence.paths[n] for n in _chosen(list(sequence.paths), reading, what)}
    header = next(iter(sequences.checked_headers(replace(sequence, paths=paths)).values()))
    record = frame_list.record_of(next(iter(paths.values())))
    return _Frames(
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


def _animation(path: Path) -> _Frames:
    pages, milliseconds = animations.read(path)
    shown, fps = _ticks(milliseconds)
    return _Frames(
        path.stem,
        f"the animation {path.name}",
        [path],
        list(range(len(shown))),
        size_of(pages[0].pixels),
        lambda number: pages[shown[number]],
        fps=fps,
    )


def _sheet(layout: sheets.Layout) -> _Frames:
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

    def stored(number: int) -> Stored:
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
    return _Frames(
        path.stem, what, [path], numbers, layout.frame, stored, fitted, fps, grid=layout.grid
    )


def _alpha_meaning(frames: _Frames, stored: list[Stored], samples: list[Image]) -> str:
    is_opaque = all(sample[..., 3].min() == 1 for sample in samples)
    if frames.alpha and not is_opaque:
        return frames.alpha
    if stored[0].associated and not is_opaque:
        return "premultiplied"
    return alphas.meaning(samples, by_blender=stored[0].by_blender)


def _understood(frames: _Frames, reading: Reading) -> ImageSource:
    numbers = _chosen(frames.numbers, reading, frames.what)
    places = np.unique(np.linspace(0, len(numbers) - 1, SAMPLED_FRAMES).round().astype(int))
    stored = [frames.stored(numbers[place]) for place in places]
    samples = [each.linear(reading.color_space) for each in stored]
    alpha = reading.source_alpha or _alpha_meaning(frames, stored, samples)

    def frame(time: float) -> Image:
        each = frames.stored(round(time))
        # A sequence may mix formats, and each premultiplies or not by its own rule.
        by_format = not (reading.source_alpha or frames.alpha) and alpha in (
            "straight",
            "premultiplied",
        )
        own = "premultiplied" if each.associated else "straight"
        light = alphas.as_frame(each.linear(reading.color_space), own if by_format else alpha)
        return frames.fitted(round(time), light)

    while frames.grid and not reading.frames and numbers and not visible(frame(numbers[-1])).any():
        numbers = numbers[:-1]
    if len(numbers) < 2:
        raise FlipbookError(
            f"There are fewer than two frames with anything in them in {frames.what}."
            " Check the source and its grid."
        )
    (width, height), spacing = frames.size, numbers[1] - numbers[0]
    footage = Footage(
        numbers[0],
        numbers[-1],
        reading.fps or frames.fps or OPTIONS["fps"].default,
        float(width / height),
        resolution=(int(width), int(height)),
        empty_advice=(
            "The frames hold nothing but transparency. Check the source and the frame range."
        ),
        spacing=spacing,
        most_cells=len(numbers),
        is_pixel_art=alphas.is_pixel_art(samples),
    )
    facts = [reading.color_space or str(stored[0].space()), ALPHA_WORDS[alpha]]
    if footage.is_pixel_art:
        facts.append("pixel art")
    facts.append(f"at {footage.fps:.4g} frames a second")
    description = (
        f"Read {len(numbers)} frames of {int(width)} x {int(height)} px from {frames.what}:"
        f" {', '.join(facts)}."
    )
    if not reading.keeps_light and any(map(exceeds_white, samples)):
        description += " Light above white is dimmed to fit, with its hue; --format exr keeps it."
    meters, up = reading.frame_height, reading.pivot_height
    placement = Placement(
        [meters * footage.aspect, meters] if meters else None, None if up is None else [0.5, 1 - up]
    )
    found = frames.name, footage, frame, frames.files, description, alpha
    return ImageSource(*found, reading.wants_masks, frames.grid, placement)
