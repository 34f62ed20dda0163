"""Predict a layout's playback error from a few cheap frames, before any cell is made.

The error is taken as the sum of two parts, each measured once and then looked up: what cells lose
by having few texels, and what playback loses by having few cells. Both are mean squared differences
on screen, over the effect's extent.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..imaging import flow
from ..imaging.arrays import Image, Picture, mix, resize, scaled_size, shrunk, size_of, within
from ..imaging.color import no_brighter_than_white, with_alpha
from ..imaging.parallel import parallel_map
from ..imaging.playback import on_screen, screen_error
from ..imaging.window import Window, cut, enclosing, on_pixels
from ..sources.protocol import Footage, FrameSource, Framing, Purpose, Shot
from ..spec.kinds import GLOW, SIX_WAY
from .crop import Extents, extent_of
from .emptiness import EmptyFlipbook

THUMBNAIL_SIDE, SAMPLE_SIDE = 96, 192
STRIDES = (2, 4, 8, 16)  # Gaps that are tried, in survey frames.
SHRINKS = (1, 1.5, 2.5, 4, 8, 16)
# The shares of each measured part that are left after the fits, over a whole step.
# They were set by hand, on a few simulated effects.
BLUR_LEFT, DRIFT_LEFT = 0.6, 0.25
TINY = 1e-9


@dataclass(frozen=True)
class Survey:
    extents: Extents
    content: Window
    contrast: list[float]  # At each of those times, the mean of the squared slopes on screen.
    drift: Image  # (strides, times): the error halfway across a gap that is centered there.
    fade: Image  # The same for a plain cross-fade.
    gaps: Image  # (strides,), in frames.
    blur_times: list[float]
    blur: Image  # (blur_times, 2, SHRINKS): the error of shrinking across, or down.
    light_blur: Image  # The same for shrinking only the shading, which is 0 with no fitted light.
    pixels: Image  # (2,): across and down a whole frame, at the size that `blur` was measured at.
    samples: list[Image]  # The frames at `blur_times`, no larger than SAMPLE_SIDE.

    @property
    def times(self) -> list[float]:
        return list(self.extents)

    @property
    def without_vectors(self) -> Survey:
        return replace(self, drift=self.fade)

    def drift_at(self, centers: Image, gaps: Image) -> Image:
        """The error halfway across each gap. Past the measured ones, it follows their trend."""
        table = np.log([np.interp(centers, self.times, row) + TINY for row in self.drift])
        measured, wanted = np.log(self.gaps), np.log(gaps)
        means = np.log(self.drift.mean(axis=1) + TINY)
        power = np.clip((means[-1] - means[0]) / max(measured[-1] - measured[0], TINY), 0.5, 2)
        inside = [np.interp(g, measured, column) for g, column in zip(wanted, table.T, strict=True)]
        return np.exp(inside + power * (wanted - np.clip(wanted, measured[0], measured[-1])))

    def drift_error(self, knots: Image) -> float:
        """Of playing from each of these times to the next."""
        gaps = np.diff(knots)
        errors = self.drift_at(knots[:-1] + gaps / 2, gaps)
        return DRIFT_LEFT * float(np.average(errors, weights=gaps))

    def blur_error(self, table: Image, texels: Image) -> float:
        """`texels` is (2,) or (blur_times, 2): how many would span a frame, across and down."""
        shrinks = np.broadcast_to(self.pixels / texels, table.shape[:2]).ravel()
        errors = [
            np.interp(math.log(shrink), np.log(SHRINKS), np.sqrt(row)) ** 2
            * max(shrink / SHRINKS[-1], 1) ** 3  # Past the last, about as it grew up to there.
            for shrink, row in zip(shrinks, table.reshape(-1, len(SHRINKS)), strict=True)
        ]
        return BLUR_LEFT * float(np.sum(errors)) / len(self.blur_times)


def _times(footage: Footage, has_subframes: bool) -> list[float]:
    most = 33 if footage.is_costly else 65
    if has_subframes:
        return np.linspace(footage.first, footage.last, most).tolist()
    frames = footage.frame_count
    stride = math.ceil((frames - 1) / (most - 1))
    return [footage.first + place * footage.spacing for place in range(0, frames, stride)]


def take_survey(
    source: FrameSource,
    footage: Footage,
    has_subframes: bool,
    viewing_side: int,
    *,
    has_gutter: bool,
) -> Survey:
    """Over the range of `footage`. The effect is taken to span at most `viewing_side` pixels."""
    shots = [Shot.at(time, Purpose.PROBE) for time in _times(footage, has_subframes)]
    times, probes = [shot.time for shot in shots], source.load(shots)
    extents = parallel_map(lambda shot: extent_of(probes(shot), footage), shots)
    viewing = (viewing_side, viewing_side)
    if not (content := enclosing(extents) or source.search(times, None, viewing)):
        raise EmptyFlipbook(footage)

    content = on_pixels(content, footage.resolution)
    own = np.array(footage.resolution) * (content.width, content.height)
    size = round(own[0]), round(own[1])
    if footage.has_finer_detail or max(size) > viewing_side:
        size = scaled_size(size, viewing_side / max(size))
    small = within(size, THUMBNAIL_SIDE)
    thumbnails = parallel_map(
        lambda s: no_brighter_than_white(cut(probes(s)["color"], content, small)), shots
    )
    contrast = parallel_map(_contrast, thumbnails)
    strides = [stride for stride in STRIDES if stride < len(times)]
    errors = [_drift(thumbnails, stride) for stride in strides] or [np.zeros((2, len(times)))]
    drift, fade = np.swapaxes(errors, 0, 1)

    count = 3 if footage.is_costly else 6
    blur_times = sorted({times[int((k + 0.5) * len(times) / count)] for k in range(count)})
    sharp = [Shot.at(time, Purpose.CHECK) for time in blur_times]
    clip = source.load(sharp, Framing(content, size))

    def measured(index: int) -> tuple[Image, Image, Image]:
        picture, phase = clip(sharp[index]), index * 0.618 % 1
        frame = no_brighter_than_white(picture["color"])
        blur = np.array(_blur(frame, phase, has_gutter=has_gutter))
        of_light = _light_blur(picture) if footage.checks_light else np.zeros_like(blur)
        return blur, of_light, shrunk(frame, SAMPLE_SIDE)

    *tables, samples = zip(*parallel_map(measured, range(len(sharp))), strict=True)
    blur, light_blur = map(np.array, tables)
    gaps = np.array(strides or STRIDES[:1]) * (times[1] - times[0])
    pixels = np.array(size) / (content.width, content.height)
    return Survey(
        dict(zip(times, extents, strict=True)),
        content,
        contrast,
        drift,
        fade,
        gaps,
        blur_times,
        blur,
        light_blur,
        pixels,
        list(samples),
    )


def _contrast(frame: Image) -> float:
    shown = np.array(np.vsplit(on_screen(frame), 2))
    return sum(float((np.diff(shown, axis=axis) ** 2).sum()) for axis in (1, 2)) / shown.size


def drift_between(first: Image, middle: Image, last: Image, share: float = 0.5) -> float:
    """The error of drawing a small frame from two others, `share` of the way between them."""
    (flow_pair,) = flow.track([first, last], THUMBNAIL_SIDE)
    drawn = flow.morph(first, last, flow.motion_at(flow_pair, share), share)
    return screen_error(drawn, on_screen(middle))


def _drift(frames: Sequence[Image], stride: int) -> Image:
    """Return (2, frames): the error of drawing each from those half a `stride` before and after.

    The first is along their motion, and the second by a cross-fade.
    """
    half = stride // 2

    def errors(middle: int) -> tuple[float, float]:
        first, true, last = frames[middle - half], frames[middle], frames[middle + half]
        return drift_between(first, true, last), screen_error(
            mix(first, last, 0.5), on_screen(true)
        )

    middles = sorted({*range(half, len(frames) - half, stride), len(frames) - 1 - half})
    found = np.transpose(parallel_map(errors, middles))
    return np.array([np.interp(range(len(frames)), middles, each) for each in found])


def _blur(content: Image, phase: float, *, has_gutter: bool) -> list[list[float]]:
    """An edge that stands still blurs by where it falls between texels, so `phase` moves them."""
    # Where the frame cuts the effect off, a gutter makes that a hard edge, which blurs too.
    margin = has_gutter * (max(content.shape) // 16 + 1)
    frame = np.pad(content, ((margin, margin), (margin, margin), (0, 0)))
    size, truth = size_of(frame), on_screen(frame)

    def error(side: int, shrink: float) -> float:
        shift, small = min(round(phase * shrink), margin), list(size)
        small[side] = max(round(size[side] / shrink), 1)
        blurred = resize(resize(np.roll(frame, shift, 1 - side), (small[0], small[1])), size)
        return screen_error(np.roll(blurred, -shift, 1 - side), truth) * frame.size / content.size

    return [[error(side, shrink) for shrink in SHRINKS] for side in (0, 1)]


def _light_blur(picture: Picture) -> Image:
    """Return (2, SHRINKS): the error of shrinking how the smoke takes suns from right and top."""
    paint, fire, size = picture["six_way_sum"], picture[GLOW], size_of(picture[GLOW])
    lit = cv2.merge([picture[SIX_WAY[0]][..., :2].mean(axis=2)] * 4)

    def shown(light: Image) -> Image:
        return with_alpha(fire + light, paint[..., 3])

    def error(side: int, shrink: float) -> float:
        small = list(size)
        small[side] = max(round(size[side] / shrink), 1)
        coarse = (resize(resize(each, (small[0], small[1])), size) for each in (lit, paint))
        return screen_error(shown(paint * next(coarse) / (next(coarse) + np.float32(1e-6))), truth)

    truth = on_screen(shown(lit))
    return np.array([[error(side, shrink) for shrink in SHRINKS] for side in (0, 1)])
