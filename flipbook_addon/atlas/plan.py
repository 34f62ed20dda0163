"""Decide, before the costly work, which moments and which part of the frame the cells show."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..imaging import cycle
from ..imaging.arrays import Size, shrunk, within
from ..imaging.shutter import OPENS_AT, Shutter
from ..imaging.window import WHOLE, Window
from ..sources.protocol import Footage, FrameSource, Framing, Purpose, Shot
from ..spec import textures
from ..spec.settings import Settings
from .crop import find_window
from .emptiness import explained_if_empty


@dataclass(frozen=True)
class Cycle:
    period: float
    overlap: float = 0  # Frames at the start that are blended with those at the end.
    bridged: bool = False  # The source has nothing between its last frame and its first.


@dataclass(frozen=True)
class Plan:
    cell: Size
    times: list[float]
    cycle: Cycle | None
    shutter: Shutter  # Of the first cell; of the last, in a ladder.
    has_subframes: bool  # Without them, moments between frames and blur are drawn by us.
    is_ladder: bool = False  # Its times are then how long the shutter is open.
    window: Window = WHOLE
    gutter: float = 0  # A share of the cell, on each side. It is 0 only with no crop.

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Plan:
        """The inverse of `asdict`, after a trip through JSON."""
        parts: dict[str, Any] = {
            "cell": tuple(data["cell"]),
            "cycle": data["cycle"] and Cycle(**data["cycle"]),
            "shutter": Shutter(**data["shutter"]),
            "window": Window(*data["window"]),
        }
        return cls(**data | parts)

    @property
    def own_period(self) -> float | None:
        """The period of a source that cycles by itself."""
        return self.cycle.period if self.cycle and not self.cycle.overlap else None

    @property
    def interval(self) -> float:
        """From one cell's time to the next."""
        return self.times[1] - self.times[0] if len(self.times) > 1 else 1

    @property
    def spans(self) -> list[tuple[float, float]]:
        """Each step's start and end."""
        wrapped = [self.times[0] + self.cycle.period] if self.cycle else []
        return list(pairwise([*self.times, *wrapped]))

    @property
    def exposure(self) -> Framing:
        """How each cell is to look, its blur included."""
        parts = self.window, self.cell, self.shutter, self.is_ladder, self.own_period
        return Framing(*parts, holds_all=bool(self.gutter))

    @property
    def framing(self) -> Framing:
        """What the source is asked for."""
        if self.has_subframes:
            return self.exposure
        return replace(self.exposure, shutter=Shutter(0, 0), is_ladder=False)


def cell_size(footage: Footage, settings: Settings) -> Size:
    """The cell's size, after checking that the job can be done at all."""
    cell = settings.cell_size(footage.aspect)
    if "cell" not in settings.asked:
        if settings.output == "sequence":
            cell = footage.resolution
        elif not footage.has_finer_detail:
            width, height = within(footage.resolution, max(cell))
            cell = settings.storable((max(width, 8), max(height, 8)))
    textures.check(settings, cell)
    return cell


def make_plan(source: FrameSource, settings: Settings) -> Plan:
    """This loads probes, but no frame that a cell needs."""
    footage = source.footage
    has_subframes = footage.has_subframes
    if has_subframes is None:
        has_subframes = _moves_between_frames(source)
    timed = _ladder if settings.output == "ladder" else _animation
    plan = timed(source, settings, cell_size(footage, settings), has_subframes)
    if settings.crop == "none" or settings.output == "sequence":
        return plan

    least_gutter = 0.0
    if settings.sdf:  # It needs room to fall to nothing, or a glow would end at the card's edge.
        least_gutter = min((settings.sdf_spread * plan.cell[0] + 1) / min(plan.cell), 0.25)
    times, interval = _times_to_hold(plan, footage), 0 if plan.is_ladder else plan.interval
    with explained_if_empty(source):
        window, gutter = find_window(source, times, plan.cell, interval, least_gutter)
    return replace(plan, window=window, gutter=gutter)


def _ladder(source: FrameSource, settings: Settings, cell: Size, has_subframes: bool) -> Plan:
    first, span = source.footage.first, source.footage.last - source.footage.first
    position = settings.shutter_position
    shutter = Shutter(first - OPENS_AT[position] * span, span, position, settings.shutter_shape)
    times = np.linspace(0, span, math.prod(settings.grid)).tolist()
    return Plan(cell, times, None, shutter, has_subframes, is_ladder=True)


def _animation(source: FrameSource, settings: Settings, cell: Size, has_subframes: bool) -> Plan:
    footage, count = source.footage, math.prod(settings.grid)
    loop = _find_cycle(source, settings.loop_overlap) if settings.loop else None
    span = loop.period if loop else footage.last - footage.first
    frames = max(round(span / footage.spacing), 2) if loop else footage.frame_count
    if settings.output == "sequence":
        count = frames
    elif footage.most_cells:
        count = min(count, frames, footage.most_cells)
    times = np.linspace(footage.first, footage.first + span, count, endpoint=not loop).tolist()
    if settings.output == "sequence" and settings.frames:
        times = [t for t in times if settings.frames[0] <= round(t) <= settings.frames[1]]
    shutter = Shutter(footage.first, 0, settings.shutter_position, settings.shutter_shape)
    plan = Plan(cell, times, loop, shutter, has_subframes)
    if settings.blur == "none":
        return plan
    return replace(plan, shutter=replace(shutter, length=plan.interval * settings.shutter / 360))


def _moves_between_frames(source: FrameSource) -> bool:
    """False if the picture changes in jumps at whole frames, and hardly at all between them."""
    first, span = source.footage.first, source.footage.last - source.footage.first
    frames = {math.floor(first + span * share) for share in (0.25, 0.6)}
    trios = [[Shot.at(f + part, Purpose.PROBE) for part in (0.1, 0.9, 1)] for f in sorted(frames)]
    clip = source.load([shot for trio in trios for shot in trio])
    pictures = [[clip(shot)["color"] for shot in trio] for trio in trios]
    within_frames = sum(cycle.difference(early, late) for early, late, _ in pictures)
    across_frames = sum(cycle.difference(late, following) for _, late, following in pictures)
    return across_frames <= 1.5 * within_frames


def _find_cycle(source: FrameSource, overlap_share: float) -> Cycle:
    footage = source.footage
    first, last, spacing, count = footage.first, footage.last, footage.spacing, footage.frame_count
    period = last - first + spacing
    if count < 4:
        return Cycle(period, bridged=True)
    places = [0, 1, 2, count - 3, count - 2, count - 1]
    if footage.has_later_frames:
        places.append(count)
    shots = [Shot.at(first + place * spacing, Purpose.PROBE) for place in places]
    clip = source.load(shots)
    frames = [shrunk(clip(shot)["color"], 128) for shot in shots]
    opening, closing, beyond = frames[:3], frames[3:6], frames[6:]
    if cycle.is_repeat(closing[-1], opening):
        return Cycle(last - first)
    if beyond and cycle.is_repeat(beyond[0], opening):
        return Cycle(period)
    # A source that goes on to something else after its range is not a cycle, however alike.
    stops = not beyond or cycle.is_repeat(beyond[0], closing[::-1]) or not beyond[0].any()
    if stops and cycle.is_smooth(opening, closing):
        return Cycle(period, bridged=True)
    steps = count - 1
    overlap = min(max(round(overlap_share * steps), 1), steps // 2) * spacing
    return Cycle(last - first - overlap, overlap)


def _times_to_hold(plan: Plan, footage: Footage) -> list[float]:
    """The moments whose content must fit in the window."""
    times = np.linspace(footage.first, footage.last, 17).tolist() if plan.is_ladder else plan.times
    if plan.cycle and plan.cycle.overlap:
        times = times + [time + plan.cycle.period for time in times]
    times = [time for time in times if time <= footage.last] + [footage.last]
    # A swing between two cells still has to fit, and so does a streak.
    if len(times) < 9 or plan.shutter.length:
        times += [(a + b) / 2 for a, b in pairwise(times)]
    if not plan.has_subframes:
        places = [(time - footage.first) / footage.spacing for time in times]
        nearby = [near(round(place, 5)) for place in places for near in (math.floor, math.ceil)]
        return [footage.first + place * footage.spacing for place in nearby]
    if plan.shutter.length and not plan.is_ladder:
        times += [plan.shutter.span[0], plan.shutter.at(footage.last).span[1]]
    return times
