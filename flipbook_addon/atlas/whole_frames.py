"""Moments between frames, and motion blur, for a source that has only whole frames."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..imaging import flow
from ..imaging.arrays import Field, Image, Picture, in_pixels, presence, size_of, weighted
from ..imaging.flow import FlowPair
from ..imaging.motion import stenciled
from ..imaging.shutter import STILL_PIXELS, over, subframes_for
from ..sources.protocol import Clip, Footage, Shot
from ..spec.job import Blur
from .plan import Plan

FLOW_SIDE = 256


def morphed(first: Picture, second: Picture, motion: Field, share: float) -> Picture:
    """Move every layer along the color's motion."""
    return {
        name: flow.morph(layer, second[name], motion, share)
        for name, layer in first.items()
        if name in second
    }


def _place(time: float, footage: Footage, plan: Plan) -> float:
    """In frames from the first. Outside its range a source holds its end, unless it cycles."""
    if not (period := plan.own_period):
        place = (time - footage.first) / footage.spacing
        # Before a loop that is dissolved as volumes comes its own end, which `_frame` finds.
        earliest = -plan.life / footage.spacing if plan.cycle and footage.blends_volumes else 0
        return round(min(max(place, earliest), footage.frame_count - 1), 4)
    # The step that closes the loop is a short one, where a video was thinned.
    (turns, within), count = divmod(time - footage.first, period), _frames_in(period, footage)
    last_step = (count - 1) * footage.spacing
    place = float(np.interp(within, (0, last_step, period), (0, count - 1, count)))
    return round(turns * count + place, 4)


def _frames_in(period: float, footage: Footage) -> int:
    return math.ceil(period / footage.spacing - 1e-6)


def _frame(index: int, like: Shot, footage: Footage, plan: Plan) -> Shot:
    """A source that has subframes gives its frames blurred already."""
    place = index % _frames_in(plan.own_period, footage) if plan.own_period else index
    shutter = like.shutter if plan.has_subframes else None
    time = footage.first + place * footage.spacing
    if place < 0:
        return Shot.at(time + plan.life, like.purpose, shutter)
    return Shot.at(time, like.purpose, shutter)._replace(dissolve=like.dissolve)


def frames_under(shot: Shot, footage: Footage, plan: Plan) -> list[Shot]:
    """The source's own frames that `shot` is drawn from, in order."""
    span = (shot.time, shot.time) if plan.has_subframes else shot.shutter.span
    start, end = (_place(time, footage, plan) for time in span)
    return [_frame(n, shot, footage, plan) for n in range(math.floor(start), math.ceil(end) + 1)]


class WholeFrames:
    def __init__(self, clip: Clip, footage: Footage, plan: Plan, blur: Blur | None) -> None:
        self.footage, self.plan, self.blur = footage, plan, blur
        self._read: Clip = lru_cache(8)(clip)
        self._flow: Callable[[Shot, Shot], FlowPair] = lru_cache(64)(self._track)

    def drawn(self, shot: Shot) -> Picture:
        if self.plan.has_subframes or not (self.blur and shot.length):
            return self._at(shot.time, shot, true_if_torn=not self.plan.has_subframes)
        return self._exposed(shot, self.blur)

    def _at(self, time: float, like: Shot, *, true_if_torn: bool = False) -> Picture:
        """With `true_if_torn`, the nearest frame stands in for one that cannot be drawn well."""
        index, share = divmod(_place(time, self.footage, self.plan), 1)
        ends = [_frame(int(index) + n, like, self.footage, self.plan) for n in (0, 1)]
        if not share:
            return self._read(ends[0])
        first, second = map(self._read, ends)
        motion = flow.motion_at(self._flow(*ends), share)
        colors = first["color"], second["color"]
        if true_if_torn and (self.footage.is_pixel_art or flow.tears(*colors, motion, share)):
            return second if share > 0.5 else first
        return morphed(first, second, motion, share)

    def _exposed(self, shot: Shot, blur: Blur) -> Picture:
        frames = frames_under(shot, self.footage, self.plan)
        start, end, now = (
            _place(t, self.footage, self.plan) for t in (*shot.shutter.span, shot.time)
        )
        size = size_of(self._read(frames[0])["color"])

        def travel(gap: int) -> Image:
            """Return (height, width): pixels moved during the shutter, at that gap's pace."""
            leaving = in_pixels(self._flow(*frames[gap : gap + 2]).leaving, size)
            return np.abs(leaving).max(axis=2) * np.float32(end - start)

        gaps = range(len(frames) - 1)
        pixels = max((float(travel(gap).max()) for gap in gaps), default=0)
        # Every frame takes part, since light can change where nothing moves.
        count = max(subframes_for(pixels, blur.subframe_gap, blur.max_subframes), len(gaps))
        total: Picture = {}
        for time, weight in shot.shutter.exposures(blur.subframes or count):
            for name, layer in self._at(time, shot).items():
                total[name] = layer * np.float32(weight) + total.get(name, np.float32(0))
        if not (blur.peak_opacity and gaps):
            return total
        sharp = self._at(shot.time, shot)
        nearest = min(math.floor(now) - math.floor(start), gaps[-1])
        opacity = np.clip(travel(nearest) / (4 * STILL_PIXELS), 0, 1) * np.float32(
            blur.peak_opacity
        )
        cover = presence(sharp["color"]) * opacity
        return {
            # A distance field covers the whole cell.
            name: over(weighted(sharp[name], opacity), layer, opacity if name == "sdf" else cover)
            for name, layer in total.items()
        }

    def _track(self, *ends: Shot) -> FlowPair:
        frames = [self._read(shot)["color"] for shot in ends]
        (flow_pair,) = flow.track(frames, FLOW_SIDE)
        return stenciled(flow_pair, *frames)
