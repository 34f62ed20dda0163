"""Optical flow, and what is built on it: following motion, and drawing frames in between."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap

import cv2
import numpy as np

from .arrays import (
    Field,
    Image,
    Size,
    at_least,
    blank,
    blur,
    channel_sum,
    extend,
    from_pixels,
    greatest_channel,
    look_up,
    mix,
    pixel_positions,
    presence,
    resize,
    size_of,
    thumbnail,
    weighted,
    within,
)
from .window import Window, cut

_UNBLUR = np.array([-1, 8, -1], np.float32) / 6  # It undoes the blur of a lookup between pixels.


@dataclass(frozen=True)
class FlowPair:
    """The motion between two frames. Both fields point forward in time."""

    leaving: Field  # At the first frame's pixels: where each one goes.
    arriving: Field  # At the second frame's pixels: how far each one came.


def tones(frames: Sequence[Image]) -> list[Image]:
    """Return 8-bit gray images that show both shading and outline, at full contrast."""
    weights = np.array([[0.15, 0.25, 0.1, 0.5]], np.float32)
    grays = [cv2.transform(cv2.sqrt(np.clip(frame, 0, 1)), weights) for frame in frames]
    gain = 255 / max(0.1, *(float(gray.max()) for gray in grays))
    return [cv2.convertScaleAbs(gray, alpha=gain) for gray in grays]


def optical_flow(first: Image, second: Image, *, is_rough: bool = False) -> Field:
    """Where each pixel of the 8-bit gray image `first` is in `second`, as a field.

    This is OpenCV's Dense Inverse Search (Kroeger and others, 2016). It minimizes the squared
    difference of small patches, coarse to fine, and then smooths the result variationally.
    """
    size = size_of(first)
    if not (first.any() and second.any()) or np.array_equal(first, second):
        return blank(size, 2)
    # DIS fails on small images, and on long thin ones.
    shortest = max(32, max(size) // 4)
    working = (max(size[0], shortest), max(size[1], shortest))
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(0)
    solver.setPatchStride(4)
    solver.setGradientDescentIterations(8 if is_rough else 12)
    solver.setVariationalRefinementIterations(1 if is_rough else 3)
    found = solver.calc(resize(first, working), resize(second, working), None)  # type: ignore[call-overload]
    return resize(from_pixels(found), size)


def follow(hops: Sequence[Field]) -> Field:
    """Add up consecutive motions, each taken where the ones before it have led."""
    total = hops[0]
    for hop in hops[1:]:
        total = total + look_up(hop, total)
    return total


def join(hops: Sequence[FlowPair]) -> FlowPair:
    return FlowPair(
        follow([hop.leaving for hop in hops]), -follow([-hop.arriving for hop in reversed(hops)])
    )


def track(frames: Sequence[Image], longest_side: int, *, is_rough: bool = False) -> list[FlowPair]:
    """Return the optical flow from each frame to the next, at no more than `longest_side`.

    A rough flow is the start of a fit. It is searched one way, and takes a quarter of the time.
    """
    size = within(size_of(frames[0]), longest_side)
    grays = tones([(thumbnail if is_rough else resize)(frame, size) for frame in frames])

    def both_ways(first: Image, second: Image) -> FlowPair:
        leaving = optical_flow(first, second, is_rough=is_rough)
        if is_rough:
            return FlowPair(leaving, look_up(leaving, -look_up(leaving, -leaving)))
        return FlowPair(leaving, -optical_flow(second, first))

    return list(starmap(both_ways, pairwise(grays)))


def from_velocities(velocities: Sequence[Image], frames_apart: float) -> FlowPair:
    """Follow evenly spaced velocity images from the first to the last.

    Each is (height, width, 5): the motion over the frame before, the motion over the frame after
    (both as fields, forward in time), and 1 where those are known.
    """
    known = [np.ascontiguousarray(image[..., 4]) for image in velocities]
    filled = [extend(image[..., :4].copy(), k) for image, k in zip(velocities, known, strict=True)]

    def hop(near: Field, far: Field, direction: float) -> Field:
        there = look_up(far, near * np.float32(direction * frames_apart))
        # A very different speed at the far end belongs to something that has come in front.
        same = channel_sum((there - near) ** 2) <= 0.5 * channel_sum(near**2)
        share = same * np.float32(0.5 if frames_apart > 1 else 0)
        return (near + weighted(there - near, share)) * np.float32(frames_apart)

    pairs = [(a[..., 2:].copy(), b[..., :2].copy()) for a, b in pairwise(filled)]
    return join([FlowPair(hop(out, back, 1), hop(back, out, -1)) for out, back in pairs])


def between_windows(flow_pair: FlowPair, start: Window, end: Window, size: Size) -> FlowPair:
    """The same motion, as seen through a window that moves from `start` to `end` of the image."""
    here = (pixel_positions(size) + 0.5) / np.array(size)

    def lands(field: Field, origin: Window, target: Window) -> Field:
        place = origin[:2] + here * (origin.width, origin.height) + cut(field, origin, size)
        return ((place - target[:2]) / (target.width, target.height) - here).astype(np.float32)

    return FlowPair(lands(flow_pair.leaving, start, end), -lands(-flow_pair.arriving, end, start))


def mismatch(first: Image, second: Image, field: Field) -> Image:
    """Return (height, width): how badly `field` carries `first` onto `second`, nearby."""
    return blur(channel_sum((look_up(second, field) - first) ** 2), max(first.shape) / 64)


def most_faithful(first: Image, second: Image, flow_pairs: Sequence[FlowPair]) -> FlowPair:
    """Take each region's motion from the flow that explains it best; ties go to the earlier."""
    size = max(size_of(flow_pair.leaving) for flow_pair in flow_pairs)
    start, end = (cv2.sqrt(np.clip(resize(frame, size), 0, 1)) for frame in (first, second))

    def choose(source: Image, target: Image, fields: list[Field]) -> Field:
        best = resize(fields[0], size)
        least = mismatch(source, target, best)
        for field in fields[1:]:
            error = mismatch(source, target, field) * 1.5 + 1e-5
            best = np.where((error < least)[..., None], resize(field, size), best)
            least = np.minimum(least, error)
        return best

    if len(flow_pairs) == 1:
        return flow_pairs[0]
    return FlowPair(
        choose(start, end, [flow_pair.leaving for flow_pair in flow_pairs]),
        -choose(end, start, [-flow_pair.arriving for flow_pair in flow_pairs]),
    )


def stencil(field: Field, frame: Image) -> Field:
    """Keep `field` where `frame` shows something, and extend it past the silhouette."""
    there = resize(presence(frame), size_of(field))
    return extend(field, np.minimum(there / np.float32(max(0.1 * there.max(), 1e-4)), 1))


def motion_at(flow_pair: FlowPair, share: float) -> Field:
    """The whole flow's motion, at the pixels of the moment `share` of the way along it.

    It is the field that agrees with both ends when followed to them, by fixed-point iteration.
    """
    motion = mix(flow_pair.leaving, flow_pair.arriving, share)
    for _ in range(2):
        left = look_up(flow_pair.leaving, motion * np.float32(-share))
        motion = mix(left, look_up(flow_pair.arriving, motion * np.float32(1 - share)), share)
    return motion


def tears(first: Image, second: Image, motion: Field, share: float) -> bool:
    """Whether `morph` would show ghosts or holes, since `motion` does not explain the change."""
    start, end = (cv2.sqrt(np.clip(frame, 0, 1)) for frame in (first, second))
    plain = 0.35 * max(float(start.max()), float(end.max()))

    def differing(early: Image, late: Image) -> int:
        return int(np.count_nonzero(greatest_channel(cv2.absdiff(early, late)) > plain))

    before = look_up(start, motion * np.float32(-share))
    unexplained = differing(before, look_up(end, motion * np.float32(1 - share)))
    return unexplained > max(0.25 * differing(start, end), 8)


def morph(first: Image, second: Image, motion: Field, share: float) -> Image:
    """Draw the frame `share` of the way from `first` to `second`; see `motion_at`."""
    before = look_up(first, motion * np.float32(-share), cv2.INTER_CUBIC)
    after = look_up(second, motion * np.float32(1 - share), cv2.INTER_CUBIC)
    # A cubic lookup overshoots. Only an AOV is ever below zero by right.
    between = np.maximum(mix(before, after, share), min(first.min(), second.min(), 0))
    np.clip(between[..., 3], 0, 1, out=between[..., 3])
    return between


def rough_morph(first: Image, second: Image, motion: Field, share: float) -> Image:
    """As `morph`, for frames that are only fitted to, in a fifth of the time."""
    before = look_up(first, motion * np.float32(-share))
    between = mix(before, look_up(second, motion * np.float32(1 - share)), share)
    return at_least(cv2.sepFilter2D(between, -1, _UNBLUR, _UNBLUR), 0)
