"""Open what `pack` was given as footage: understand its color and alpha, and key it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import FlipbookError
from ...imaging import alpha as alphas
from ...imaging import keying
from ...imaging.arrays import Image, Size, Store, within
from ...imaging.color import exceeds_white, with_alpha
from ...imaging.holds import find_drawings
from ...imaging.parallel import parallel_map
from ...imaging.window import Window, cut, visible
from ...progress import Progress
from ...spec.job import Reading
from ...spec.settings import MOST_VARYING_CELLS, OPTIONS
from ..protocol import Footage, Placement
from .frames import Frames, chosen, frames_of, is_video
from .maps import MapFiles
from .source import ImageSource, Patch
from .video import video_frames

SAMPLED_FRAMES = 7  # To work out what alpha means.
PROBE_SIDE = 512  # For a video, or very large frames.
LARGEST_FRAME = 8192  # As floats, that is a gigabyte.
LARGEST_SAMPLE = 4096
ALPHA_WORDS = {
    "straight": "with straight alpha",
    "premultiplied": "with premultiplied alpha",
    "matted": "with alpha that was multiplied into its sRGB values",
    "glow": "with straight alpha and glow under it",
    "additive": "as light on black",
    "opaque": "opaque",
}


def open_footage(path: Path, reading: Reading, store: Store, progress: Progress) -> ImageSource:
    """`store` holds a video's frames, for as long as the source is used."""
    if is_video(path):
        if reading.maps:
            raise FlipbookError(
                f"{OPTIONS[reading.maps[0][0]].flag} goes with sheets and sequences, and"
                f" {path.name} is a video. Save it as numbered frames."
            )
        frames = video_frames(path, reading, store, progress)
        # Its frames were converted as they were kept.
        return _understood(frames, frames.numbers, replace(reading, color_space=""))
    return open_images(path, reading)


def open_images(path: Path, reading: Reading) -> ImageSource:
    frames = frames_of(path, reading)
    return _understood(frames, chosen(frames.numbers, reading, frames.what), reading)


def _thinned(frame: Image) -> Image:
    """Return every few pixels of a very large frame, which is enough to study it."""
    stride = math.ceil(max(frame.shape) / LARGEST_SAMPLE)
    return np.ascontiguousarray(frame[::stride, ::stride])


def _key(samples: Sequence[Image], reading: Reading, what: str) -> keying.Key | None:
    """`samples` are opaque, or else laid on black."""
    kind, gain = reading.key, reading.alpha_gain or 1
    if kind == "color":
        kind = keying.nearest_screen(np.median(list(map(keying.border_color, samples)), axis=0))
    elif not kind:
        kinds = list(map(keying.backdrop_of, samples))
        screens = (name for name in keying.SCREENS if 2 * kinds.count(name) > len(kinds))
        kind = "black" if reading.source_alpha else next(screens, "black")
    if kind in keying.SCREENS:
        screen = keying.ScreenKey.measured(samples, kind, gain)
        if reading.key and not screen:
            raise FlipbookError(f"There is no {kind} screen in {what}. Check --key.")
        # A picture that is all one color is no screen.
        shows = screen and any(visible(screen(each, Window())).any() for each in samples)
        return screen if reading.key or shows else None
    if reading.black_point is None:
        black = keying.BlackKey.measured(samples, gain)
    else:
        black = keying.BlackKey(np.full(3, reading.black_point, np.float32), keying.Grain(), gain)
    if not (reading.key or reading.source_alpha or reading.black_point):
        keyed = [with_alpha(black(each, Window()), np.ones(1)) for each in samples]
        if not (black.is_dark and alphas.meaning(keyed, by_blender=False) == "additive"):
            return None
    return black if reading.source_alpha or reading.alpha_gain else black.for_smoke(samples)


@dataclass(frozen=True)
class _Meaning:
    """How a stored frame becomes a premultiplied one."""

    frames: Frames
    reading: Reading
    maps: MapFiles
    alpha: str = "straight"
    key: keying.Key | None = None

    def light(self, number: int) -> Image:
        """Linear RGBA as the file has it."""
        return self.frames.stored(number).linear(self.reading.color_space)

    def samples(self, numbers: Sequence[int]) -> list[Image]:
        return self.frames.samples or parallel_map(lambda n: _thinned(self.light(n)), numbers)

    def with_matte(self, number: int) -> Image | None:
        matte = self.maps.matte(number)
        if matte is None:
            return None
        return with_alpha(self.frames.fitted(number, self.light(number)), matte)

    def unkeyed(self, number: int) -> Image:
        frames, alpha = self.frames, self.alpha
        if (matted := self.with_matte(number)) is not None:
            return alphas.as_frame(matted, alpha)
        stored = frames.stored(number)
        # A sequence may mix formats, and each premultiplies or not by its own rule.
        is_stated = not frames.whole_range and (self.reading.source_alpha or frames.alpha)
        if alpha in ("straight", "premultiplied", "glow", "matted") and not is_stated:
            alpha = (
                "premultiplied" if stored.associated else alpha.replace("premultiplied", "straight")
            )
        return frames.fitted(
            number, alphas.as_frame(stored.linear(self.reading.color_space), alpha)
        )

    def frame(self, number: int) -> Image:
        frame = self.unkeyed(number)
        return self.key(frame, self.frames.place(number)) if self.key else frame

    def patch(self, time: float, with_passes: bool) -> Patch:
        layers = self.maps.layers(
            number := round(time), self.frame(number), with_passes=with_passes
        )
        return Patch(layers, self.frames.place(number))

    def as_filmed(self, time: float, window: Window, size: Size) -> Image:
        """Opaque, on its backdrop."""
        number = min(self.frames.numbers, key=lambda each: abs(each - time))
        frame = with_alpha(self.unkeyed(number), np.ones(1))
        backdrop = np.append(keying.border_color(frame), 1).astype(np.float32)
        return cut(frame - backdrop, window.seen_from(self.frames.place(number)), size) + backdrop

    def studied(self, sampled: Sequence[int], samples: list[Image]) -> _Meaning:
        frames, reading = self.frames, self.reading
        if self.maps.has_no_color:
            return self
        if matted := [_thinned(m) for m in map(self.with_matte, sampled) if m is not None]:
            guess = alphas.multiplication(matted) or "straight"
            return replace(self, alpha=reading.source_alpha or guess)
        first = frames.stored(sampled[0])
        is_opaque = all(sample[..., 3].min() == 1 for sample in samples)
        stated = frames.alpha or ("premultiplied" if first.associated else None)
        if frames.whole_range:
            stated = frames.alpha or "straight"
        alpha = reading.source_alpha or (None if is_opaque else stated)
        alpha = alpha or alphas.meaning(samples, by_blender=first.by_blender)
        may_key = is_opaque and reading.source_alpha in (None, "additive")
        if reading.key == "none" or not (reading.key or may_key):
            return replace(self, alpha=alpha)
        flat = (
            samples if is_opaque or frames.samples else [alphas.as_frame(s, alpha) for s in samples]
        )
        return replace(self, alpha=alpha, key=_key(flat, reading, frames.what))

    @property
    def words(self) -> str:
        if isinstance(self.key, keying.ScreenKey):
            return f"on a {self.key.screen} screen"
        if self.maps.has_no_color:
            return "as a light map"
        return ALPHA_WORDS["additive" if self.key else self.alpha]


def _trimmed(numbers: list[int], meaning: _Meaning) -> list[int]:
    """Without a sheet's spare cells, or a video's empty ends."""

    def shows(number: int) -> bool:
        return bool(visible(meaning.patch(number, False).layers["color"]).any())

    frames, start, end = meaning.frames, 0, len(numbers)
    while (frames.grid or frames.whole_range) and end and not shows(numbers[end - 1]):
        end -= 1
    while frames.whole_range and start < end and not shows(numbers[start]):
        start += 1
    return numbers[start:end]


def _unthinned_last(frames: Frames, numbers: list[int]) -> int | None:
    """Return a thinned video's last frame, unless its ends were left out."""
    if not frames.whole_range or (spacing := numbers[1] - numbers[0]) == 1:
        return None
    last = frames.whole_range[1]
    return last if numbers[0] == frames.numbers[0] and numbers[-1] + spacing > last else None


def _left_out(frames: Frames, numbers: list[int]) -> list[str]:
    if not frames.whole_range:
        return []
    (first, last), spacing, said = frames.whole_range, numbers[1] - numbers[0], []
    if numbers[0] > first or numbers[-1] + spacing <= last:
        said.append(
            f"Only frames {numbers[0]} to {numbers[-1]} of {first} to {last} are used, since the"
            " rest are empty. To keep those, give --frames."
        )
    if spacing > 1:
        said.append(f"One frame in {spacing} was kept, which is enough for these cells.")
    return said


def _too_few(frames: Frames) -> FlipbookError:
    advice = "Check --key." if frames.whole_range else "Check the source and its grid."
    return FlipbookError(
        f"There are fewer than two frames with anything in them in {frames.what}. {advice}"
    )


def _understood(frames: Frames, numbers: list[int], reading: Reading) -> ImageSource:
    if len(numbers) < 2:
        raise _too_few(frames)
    if max(frames.size) > LARGEST_FRAME:
        raise FlipbookError(
            f"The frames of {frames.what} are {frames.size[0]:.0f} x {frames.size[1]:.0f} px, over"
            f" the limit of {LARGEST_FRAME}. Scale them down."
        )
    places = np.unique(np.linspace(0, len(numbers) - 1, SAMPLED_FRAMES).round().astype(int))
    sampled = [numbers[place] for place in places]
    maps = MapFiles(frames, reading, sampled)
    meaning = _Meaning(frames, reading, maps)
    meaning = meaning.studied(sampled, samples := meaning.samples(sampled))
    said = [meaning.key.words] if meaning.key else []
    said += maps.study(list(map(meaning.frame, sampled))) if reading.maps else []
    if len(numbers := numbers if reading.frames else _trimmed(numbers, meaning)) < 2:
        raise _too_few(frames)

    (width, height), spacing = frames.size, numbers[1] - numbers[0]
    resolution = int(width), int(height)
    is_large = frames.whole_range or max(resolution) > LARGEST_SAMPLE
    probe_size = within(resolution, PROBE_SIDE) if is_large else resolution
    is_keyed = bool(meaning.key and (meaning.key.words or meaning.key.gain > 1))

    def whole_frame(place: int) -> Image:
        number = numbers[place]
        return cut(
            meaning.frame(number), Window().seen_from(frames.place(number)), within(resolution, 128)
        )

    starts = find_drawings(whole_frame, len(numbers), MOST_VARYING_CELLS)
    footage = Footage(
        numbers[0],
        numbers[-1],
        reading.fps or frames.fps or OPTIONS["fps"].usual,
        float(width / height),
        resolution,
        empty_advice=(
            "The frames hold nothing but transparency. Check the source and the frame range."
        ),
        spacing=spacing,
        unthinned_last=_unthinned_last(frames, numbers),
        drawings=tuple(numbers[place] for place in starts),
        most_cells=len(numbers),
        is_pixel_art=not reading.maps and alphas.is_pixel_art(samples),
        probe_blur=probe_size != resolution,
    )
    color = frames.color or reading.color_space or str(frames.stored(sampled[0]).space())
    facts = [color, meaning.words, *["pixel art"] * footage.is_pixel_art]
    facts += [f"{len(starts)} drawings that are held"] * bool(starts)
    said.insert(
        0,
        f"Read {len(numbers)} frames of {int(width)} x {int(height)} px from {frames.what}:"
        f" {', '.join(facts)}, at {footage.fps:.4g} frames a second.",
    )
    said += _left_out(frames, numbers)
    if not reading.keeps_light and any(map(exceeds_white, samples)):
        said.append("Light above white is dimmed to fit, with its hue; --format exr keeps it.")
    meters, up = reading.frame_height, reading.pivot_height
    return ImageSource(
        frames.name,
        footage,
        meaning.patch,
        probe_size,
        [*frames.files, *maps.files],
        " ".join(filter(None, said)),
        meaning.alpha,
        reading.wants_masks,
        frames.grid,
        Placement(
            [meters * footage.aspect, meters] if meters else None,
            None if up is None else [0.5, 1 - up],
        ),
        meaning.as_filmed if is_keyed else None,
    )
