"""Decode a video once, and keep only as many frames, and as much of each, as a plan can use."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...errors import FlipbookError
from ...files.color_spaces import LINEAR, SRGB, ColorSpace
from ...files.images import StoredImage
from ...files.video import LONGEST_HOLD, Frame, Video, damaged, opened_video
from ...imaging import alpha as alphas
from ...imaging import keying
from ...imaging.arrays import Image, LazyImage, Store, blank, brightest, resize, size_of
from ...imaging.parallel import parallel_map
from ...imaging.texels import normalized
from ...imaging.window import WHOLE, Window, visible
from ...progress import Progress
from ...spec.job import Reading
from ..protocol import END_FRAMES
from .frames import Frames, chosen
from .sequence import MOST_FRAMES

THUMBNAIL_SIDE, SAMPLE_SIDE = 480, 640
MOST_SAMPLES = 14
WAITING_FRAMES, WAITING_PIXELS = 16, 100_000_000
# How far a thumbnail's pixel must be from the backdrop to be kept. Less could not be stored.
LEAST_CHANGE = 2.5 / 255
MARGIN = 4  # In a thumbnail's pixels. It holds the faint rim of what was seen.


class _Kept(NamedTuple):
    light: LazyImage  # Linear, premultiplied half floats.
    place: Window
    is_empty: bool = False


def _numbered(video: Video) -> Iterator[tuple[int, Frame]]:
    """Yield each even moment's number, with the frame that shows then."""
    shown = None
    for frame in video.frames():
        yield from ((n, shown) for n in range(shown.number + 1, frame.number)) if shown else ()
        yield frame.number, (shown := frame)
    if shown and shown.seconds <= LONGEST_HOLD:
        end = shown.number + round(shown.seconds * video.fps)
        yield from ((n, shown) for n in range(shown.number + 1, end))


@dataclass
class _Keeper:
    """Takes frames in order. When it has too many, it drops every other one."""

    reading: Reading
    store: Store
    alpha: str | None  # What its alpha means, once a frame has shown that.
    kept: dict[int, _Kept] = field(default_factory=dict)
    # The first and the last few frames, none skipped, by which a loop is told.
    opening: dict[int, _Kept] = field(default_factory=dict)
    closing: deque[tuple[int, Frame]] = field(default_factory=lambda: deque(maxlen=END_FRAMES))
    samples: list[Image] = field(default_factory=list)
    start: int | None = None  # The first frame that it keeps.
    spacing: int = 1
    _full: int = 0  # How many of those that it keeps hold something.
    _waiting: list[tuple[int, Frame]] = field(default_factory=list)  # To be reduced together.
    _seen: int = 0
    _sample_spacing: int = 1

    def take(self, number: int, frame: Frame) -> None:
        self.closing.append((number, frame))
        if self._is_wanted(number):
            self._waiting.append((number, frame))
        # Frames go one at a time until one has told what alpha means.
        is_unsure = frame.has_alpha and not self.alpha
        most = min(WAITING_FRAMES, WAITING_PIXELS / math.prod(frame.size))
        if is_unsure or len(self._waiting) >= most:
            self.catch_up()

    def catch_up(self) -> None:
        waiting, self._waiting = self._waiting, []
        reduced = parallel_map(lambda each: self._reduced(each[1]), waiting)
        for (number, frame), kept in zip(waiting, reduced, strict=True):
            if self._is_wanted(number):
                self._keep(number, frame, kept)

    def _is_wanted(self, number: int) -> bool:
        return self.start is None or not (number - self.start) % self.spacing

    def _keep(self, number: int, frame: Frame, kept: _Kept) -> None:
        if not kept.is_empty:
            self._sample(frame)
        if self.start is None and kept.is_empty and not self.reading.frames:
            return
        start = self.start = number if self.start is None else self.start
        self.kept[number], self._full = kept, self._full + (not kept.is_empty)
        if len(self.opening) < END_FRAMES:
            self.opening[number] = kept
        if self._full > (self.reading.most_frames or MOST_FRAMES):
            self.spacing *= 2
            self.kept = {n: each for n, each in self.kept.items() if not (n - start) % self.spacing}
            self._full = sum(not each.is_empty for each in self.kept.values())

    def ends(self) -> dict[int, _Kept]:
        closing = self.closing if self.spacing > 1 else ()
        return self.opening | {number: self._reduced(frame) for number, frame in closing}

    def _linear(self, frame: Frame, pixels: Image) -> Image:
        if name := self.reading.color_space:
            return StoredImage(pixels, False, lambda: ColorSpace(SRGB)).linear(name)
        return frame.linear(pixels)

    def _light(self, frame: Frame, pixels: Image) -> Image:
        """Return some of a frame's stored values as linear, premultiplied light."""
        light = self._linear(frame, pixels)
        if not frame.has_alpha or light[..., 3].min() == 1:
            return light
        self.alpha = self.alpha or alphas.multiplication([light])
        return alphas.as_frame(light, self.alpha or "straight")

    def _content(self, frame: Frame, thumbnail: Image) -> Image | None:
        """(height, width) booleans: what differs from a backdrop that will be taken out."""
        light = self._linear(frame, thumbnail)
        if self.reading.source_alpha == "opaque":
            return None
        if light[..., 3].min() < 1:
            return visible(alphas.as_frame(light, self.alpha or "premultiplied"))
        is_asked_as_is = self.reading.key == "none" and light[0, 0, :3].max() > alphas.BLACK
        if is_asked_as_is or not keying.backdrop_of(light):
            return None
        stored = normalized(thumbnail)
        backdrop = np.append(keying.border_color(stored), 1).astype(float)
        return brightest(cv2.absdiff(stored, backdrop)) > LEAST_CHANGE

    def _reduced(self, frame: Frame) -> _Kept:
        shrink = math.ceil(max(frame.size) / THUMBNAIL_SIDE)
        thumbnail = frame.pixels(shrink, sampling="mean" if shrink > 1 else "exact")
        content = self._content(frame, thumbnail)
        if content is not None and not content.any():
            plain = self._light(frame, thumbnail)[0, 0].astype(np.float16)
            return _Kept(lambda: blank((8, 8)) + plain, Window(), is_empty=True)
        finest, size = self.reading.finest_side, frame.size[:: -1 if frame.is_on_its_side else 1]
        edges = np.array([0, 0, *size])
        if content is not None and finest and max(size) >= 2 * finest:
            x, y, across, down = cv2.boundingRect(content.astype(np.uint8))
            edges = np.array([x - MARGIN, y - MARGIN, x + across + MARGIN, y + down + MARGIN])
            # A pair of pixels may share its color.
            edges = np.clip(edges * shrink // 2 * 2, 0, size * 2)
        place = Window(*(edges / (size * 2)).tolist())
        times = int(max(edges[2:] - edges[:2])) // finest if finest else 1
        sampling = "coarse color" if times > 1 else "exact"
        is_same = shrink == times == 1 and place == WHOLE
        light = self._light(frame, thumbnail if is_same else frame.pixels(1, place, sampling))
        if times > 1:
            across, down = (max(side // times, 1) for side in size_of(light))
            light = resize(light, (across, down))
        return _Kept(self.store(light.astype(np.float16)), place)

    def _sample(self, frame: Frame) -> None:
        """Whole frames to key by. Their pixels are picked, since a mean would hide the grain."""
        if not self._seen % self._sample_spacing:
            step = math.ceil(max(frame.size) / SAMPLE_SIDE)
            picked = frame.pixels(step, sampling="picked" if step > 1 else "exact")
            self.samples.append(self._light(frame, picked))
        if len(self.samples) > MOST_SAMPLES:
            self.samples, self._sample_spacing = self.samples[::2], 2 * self._sample_spacing
        self._seen += 1


def _too_long(path: Path) -> FlipbookError:
    return FlipbookError(
        f"{path} has more frames than the limit of {MOST_FRAMES}. Choose a part with --frames."
    )


def video_frames(path: Path, reading: Reading, store: Store, progress: Progress) -> Frames:
    """Its frames count from 0."""
    keeper, what = _Keeper(reading, store, reading.source_alpha), f"the video {path.name}"
    with opened_video(path) as video:
        first, last = reading.frames or (0, round((video.stated_seconds or 0) * video.fps) - 1)
        if last - first >= MOST_FRAMES:
            raise _too_long(path)
        advance, number, frame = progress.stage("Reading the video", max(last + 1, 1)), -1, None
        for number, frame in _numbered(video):
            if number - first >= MOST_FRAMES:
                raise _too_long(path)
            if number >= first:
                keeper.take(number, frame)
            if number <= last:
                advance()
            if reading.frames and number == last:
                break
        keeper.catch_up()
        if not frame:
            raise damaged(path)
        chosen([0, *range(max(first, 0), number), number], reading, what)
        kept, numbers = keeper.kept | keeper.ends(), list(keeper.kept)
        size = round(frame.size[0] * video.pixel_aspect), frame.size[1]
        size, color = size[::-1] if frame.is_on_its_side else size, frame.color
    while numbers and not reading.frames and kept[numbers[-1]].is_empty:
        numbers.pop()
    return Frames(
        path.stem,
        what,
        [path],
        numbers,
        size,
        lambda n: StoredImage(kept[n].light().astype(np.float32), True, lambda: ColorSpace(LINEAR)),
        fps=video.fps,
        alpha=keeper.alpha,
        place=lambda n: kept[n].place,
        samples=keeper.samples,
        whole_range=(first, number),
        color=color,
    )
