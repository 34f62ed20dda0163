"""Moments between frames, and motion blur, for a source that has only whole frames."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..imaging import flow
from ..imaging.arrays import Field, Picture, in_pixels, presence, size_of, weighted
from ..imaging.flow import FlowPair
from ..imaging.motion import stenciled
from ..imaging.shutter import STILL_PIXELS, Shutter, over, subframes_for
from ..sources.protocol import Clip, Footage, Purpose, Shot
from ..spec.settings import Settings

FLOW_SIDE = 256


def morphed(first: Picture, second: Picture, motion: Field, share: float) -> Picture:
    """Move every layer along the color's motion."""
    return {
        name: flow.morph(layer, second[name], motion, share)
        for name, layer in first.items()
        if name in second
    }


class WholeFrames:
    """Outside its range the source holds its first or last frame, unless it has a `period`."""

    def __init__(
        self, clip: Clip, footage: Footage, settings: Settings, period: float | None
    ) -> None:
        self.clip, self.footage, self.settings = clip, footage, settings
        self.cycle = round(period / footage.spacing) if period else None
        self._frame: Callable[[int, Purpose], Picture] = lru_cache(8)(self._read)
        self._flow: Callable[[int, Purpose], FlowPair] = lru_cache(64)(self._track)

    def at(self, time: float, purpose: Purpose, *, true_if_torn: bool = False) -> Picture:
        """With `true_if_torn`, the nearest frame stands in for one that cannot be drawn well."""
        place = self._place(time)
        index, share = math.floor(place), place % 1
        if not share:
            return self._frame(index, purpose)
        pair = self._frame(index, purpose), self._frame(index + 1, purpose)
        motion = flow.motion_at(self._flow(index, purpose), share)
        colors = pair[0]["color"], pair[1]["color"]
        if true_if_torn and (self.footage.is_pixel_art or flow.tears(*colors, motion, share)):
            return pair[1] if share > 0.5 else pair[0]
        return morphed(*pair, motion, share)

    def exposed(self, shutter: Shutter, purpose: Purpose) -> Picture:
        if not shutter.length:
            return self.at(shutter.moment, purpose, true_if_torn=True)
        settings = self.settings
        start, end = map(self._place, shutter.span)
        gaps = range(math.floor(start), math.ceil(end))
        size = size_of(self._frame(gaps.start, purpose)["color"])
        speeds = [np.abs(in_pixels(self._flow(i, purpose).leaving, size)).max() for i in gaps]
        pixels = float(max(speeds, default=0)) * (end - start)
        # Every frame takes part, since light can change where nothing moves.
        count = max(subframes_for(pixels, settings.subframe_gap, settings.max_subframes), len(gaps))
        total: Picture = {}
        for time, weight in shutter.exposures(settings.subframes or count):
            for name, layer in self.at(time, purpose).items():
                total[name] = layer * np.float32(weight) + total.get(name, np.float32(0))
        if not (settings.peak_opacity and gaps):
            return total
        sharp = self.at(shutter.moment, purpose)
        nearest = min(max(math.floor(self._place(shutter.moment)), gaps[0]), gaps[-1])
        travel = np.abs(in_pixels(self._flow(nearest, purpose).leaving, size)).max(axis=2)
        opacity = np.clip(travel * (end - start) / (4 * STILL_PIXELS), 0, 1) * settings.peak_opacity
        opacity = opacity.astype(np.float32)
        cover = presence(sharp["color"]) * opacity
        return {
            # A distance field covers the whole cell.
            name: over(weighted(sharp[name], opacity), layer, opacity if name == "sdf" else cover)
            for name, layer in total.items()
        }

    def _place(self, time: float) -> float:
        place = round((time - self.footage.first) / self.footage.spacing, 4)
        return place if self.cycle else min(max(place, 0), self.footage.frame_count - 1)

    def _read(self, index: int, purpose: Purpose) -> Picture:
        place = index % self.cycle if self.cycle else index
        return self.clip(Shot.at(self.footage.first + place * self.footage.spacing, purpose))

    def _track(self, index: int, purpose: Purpose) -> FlowPair:
        frames = [self._frame(place, purpose)["color"] for place in (index, index + 1)]
        (flow_pair,) = flow.track(frames, FLOW_SIDE)
        return stenciled(flow_pair, *frames)
