"""Decide, before the costly work, which moments and which part of the frame the cells show."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ..errors import FlipbookError
from ..imaging import cycle, flow
from ..imaging import window as windows
from ..imaging.arrays import Image, Size, resize, size_of, within
from ..imaging.parallel import each
from ..imaging.shutter import OPENS_AT, Shutter
from ..imaging.window import WHOLE, Window
from ..sources.protocol import Clip, Footage, Purpose, Shot
from ..spec import textures
from ..spec.settings import Settings

GUTTER_RANGE = (0.03, 0.125)  # Shares of the cell, on each side.
GUTTER_PIXELS = 2

# Makes the given shots ready, and returns a clip that has them.
Probe = Callable[[Sequence[Shot]], Clip]
# Grows a window to hold what probes at these times are too coarse to show in a cell of this size.
Search = Callable[[Sequence[float], Window | None, Size], Window | None]
MOST_EMPTY_PROBES = 250


class EmptyFlipbook(FlipbookError):
    def __init__(self, footage: Footage) -> None:
        advice = (
            "The frames hold nothing but transparency. Check the source and the frame range."
            if footage.size
            else "Check that the camera sees the effect in this frame range, that it is enabled"
            " for renders, and that its simulation has a cache. Some Linux distributions' Blender"
            " draws no voxel volumes in Cycles; use EEVEE or the build from blender.org."
        )
        super().__init__(f"Every cell is empty. {advice}")


@contextmanager
def explained_if_empty(footage: Footage, probe: Probe) -> Iterator[None]:
    """Tell an effect that is not there from one that comes and goes between two cells."""
    try:
        yield
    except EmptyFlipbook as error:
        places = range(0, footage.frame_count, math.ceil(footage.frame_count / MOST_EMPTY_PROBES))
        shots = [Shot.at(footage.first + n * footage.spacing, Purpose.PROBE) for n in places]
        clip = probe(shots)
        if not (seen := [s.time for s in shots if windows.visible(clip(s)["color"]).any()]):
            raise
        first = max(seen[0] - footage.spacing, footage.first)
        last = min(seen[-1] + footage.spacing, footage.last)
        raise FlipbookError(
            f"The effect shows only between the cells, from frame {seen[0]:.9g} to {seen[-1]:.9g}."
            f" Give --frames {first:.9g}-{last:.9g}, or use more cells."
        ) from error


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
    is_ladder: bool = False  # Its times are then how long the shutter is open.
    window: Window = WHOLE
    gutter: float = 0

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

    def shutter_at(self, time: float) -> Shutter:
        if self.is_ladder:
            return replace(self.shutter, length=time)
        return replace(self.shutter, moment=time)

    @property
    def spans(self) -> list[tuple[float, float]]:
        """Each step's start and end."""
        wrapped = [self.times[0] + self.cycle.period] if self.cycle else []
        return list(pairwise([*self.times, *wrapped]))


def cell_size(footage: Footage, settings: Settings) -> Size:
    """The cell's size, after checking that the job can be done at all."""
    if footage.frame_count < (1 if settings.output == "sequence" else 2):
        raise FlipbookError(
            f"The frame range {footage.first:g}-{footage.last:g} is empty: a flipbook needs at"
            " least two frames. Set an end that is after the start."
        )
    cell = settings.cell_size(footage.aspect)
    if settings.output == "sequence" and "cell" not in settings.asked:
        cell = footage.size or footage.render_size or cell
    elif footage.size and "cell" not in settings.asked:
        width, height = within(footage.size, max(cell))
        cell = settings.storable((max(width, 8), max(height, 8)))
    textures.check(settings, cell)
    return cell


def make_plan(
    footage: Footage, settings: Settings, probe: Probe, search: Search | None = None
) -> Plan:
    cell = cell_size(footage, settings)
    first, count = footage.first, settings.grid[0] * settings.grid[1]
    looks = (settings.shutter_position, settings.shutter_shape)
    if settings.output == "ladder":
        span = footage.last - first
        shutter = Shutter(first - OPENS_AT[settings.shutter_position] * span, span, *looks)
        plan = Plan(cell, np.linspace(0, span, count).tolist(), None, shutter, is_ladder=True)
    else:
        loop = _find_cycle(footage, settings, probe) if settings.loop else None
        span = loop.period if loop else footage.last - first
        frames = max(round(span / footage.spacing) + (not loop), 1 + bool(span))
        if settings.output == "sequence" or (footage.size and frames < count):
            count = frames
        times = np.linspace(first, first + span, count, endpoint=not loop).tolist()
        if settings.output == "sequence" and settings.frames:
            times = [t for t in times if settings.frames[0] <= round(t) <= settings.frames[1]]
        plan = Plan(cell, times, loop, Shutter(first, 0, *looks))
        if settings.blur != "none":
            length = plan.interval * settings.shutter / 360
            plan = replace(plan, shutter=Shutter(first, length, *looks))
    cropped = settings.crop == "auto" and settings.output != "sequence"
    # A distance field needs room to fall to nothing, or a glow would end at the card's edge.
    margin = min((settings.sdf_spread * cell[0] + 1) / min(cell), 0.25) * settings.sdf
    with explained_if_empty(footage, probe):
        return _cropped(plan, footage, probe, search, margin) if cropped else plan


def _find_cycle(footage: Footage, settings: Settings, probe: Probe) -> Cycle:
    first, last, spacing = footage.first, footage.last, footage.spacing
    period = last - first + spacing
    if footage.frame_count < 4:
        return Cycle(period, bridged=True)
    places = [0, 1, 2, *range(footage.frame_count - 3, footage.frame_count + (not footage.size))]
    shots = [Shot.at(first + place * spacing, Purpose.PROBE) for place in places]
    clip = probe(shots)
    frames = [_small(clip(shot)["color"], 128) for shot in shots]
    opening, closing, beyond = frames[:3], frames[3:6], frames[6:]
    if cycle.is_repeat(closing[-1], opening):
        return Cycle(last - first)
    if beyond and cycle.is_repeat(beyond[0], opening):
        return Cycle(period)
    # A scene that goes on to something else after its range is not a cycle, however alike.
    stops = not beyond or cycle.is_repeat(beyond[0], closing[::-1]) or not beyond[0].any()
    if stops and cycle.is_smooth(opening, closing):
        return Cycle(period, bridged=True)
    steps = footage.frame_count - 1
    overlap = min(max(round(settings.loop_overlap * steps), 1), steps // 2) * spacing
    return Cycle(last - first - overlap, overlap)


def _small(frame: Image, side: int) -> Image:
    return resize(frame, within(size_of(frame), side))


def _cropped(
    plan: Plan, footage: Footage, probe: Probe, search: Search | None, least_gutter: float
) -> Plan:
    times = np.linspace(footage.first, footage.last, 17).tolist() if plan.is_ladder else plan.times
    if plan.cycle and plan.cycle.overlap:
        times = times + [time + plan.cycle.period for time in times]
    times = [time for time in times if time <= footage.last] + [footage.last]
    # A swing between two cells still has to fit, and so does a streak.
    if len(times) < 9 or plan.shutter.length:
        times += [(a + b) / 2 for a, b in pairwise(times)]
    if plan.shutter.length and not (footage.whole_frames or plan.is_ladder):
        times += [plan.shutter.span[0], plan.shutter_at(footage.last).span[1]]
    if footage.whole_frames:
        places = [(time - footage.first) / footage.spacing for time in times]
        nearby = [near(round(place, 5)) for place in places for near in (math.floor, math.ceil)]
        times = [footage.first + place * footage.spacing for place in nearby]
    shots = sorted({Shot.at(time, Purpose.PROBE) for time in times})
    clip = probe(shots)

    def look(shot: Shot) -> tuple[list[Window | None], Image]:
        picture, padding = clip(shot), 0 if footage.size else 1.5
        extents = [windows.extent(layer, padding) for layer in picture.values()]
        return extents, _small(picture["color"], 64)

    extents, thumbnails = zip(*each(look, shots), strict=True)
    content = None
    for extent in filter(None, chain(*extents)):
        content = extent.joined(content or extent)
    if search:
        content = search([shot.time for shot in shots], content, plan.cell)
    if content is None:
        raise EmptyFlipbook(footage)

    narrowest = max(0.02, max(plan.cell) / 60_000)  # Blender's frames stop at 65,536 px.
    # Frames that exist already are never enlarged to fill a cell, unless the cell is larger.
    least = min(plan.cell[0] / footage.size[0], 1) if footage.size else narrowest
    tight = windows.around(content, footage.aspect, plan.cell, 0, least)
    travel = _speed(thumbnails, [shot.time for shot in shots]) * plan.interval
    travel *= not plan.is_ladder
    # A lookup may cross this cell's gutter and the next one's before it meets anything.
    gutter = float(np.clip(travel / min(tight.width, tight.height) / 2, *GUTTER_RANGE))
    gutter = max(gutter, GUTTER_PIXELS / min(plan.cell), least_gutter)
    is_unscaled = footage.size and plan.cell[0] <= footage.size[0] and tight.width <= least + 1e-9
    if is_unscaled and not least_gutter:
        # What fits pixel for pixel is not shrunk for the gutter's sake, which would blur it.
        spare = min(1 - content.width / tight.width, 1 - content.height / tight.height) / 2
        return replace(
            plan, window=windows.snapped(tight, plan.cell), gutter=min(gutter, max(spare, 1e-6))
        )
    window = windows.around(content, footage.aspect, plan.cell, gutter, least)
    return replace(plan, window=windows.snapped(window, plan.cell), gutter=gutter)


def _speed(thumbnails: Sequence[Image], times: Sequence[float]) -> float:
    """How fast the quicker parts move, in frame sizes per frame."""

    def between(index: int) -> float:
        (passage,) = flow.track(thumbnails[index : index + 2], 64)
        moving = np.abs(passage.leaving[windows.visible(thumbnails[index])])
        gap = times[index + 1] - times[index]
        return float(np.percentile(moving, 90)) / gap if moving.size else 0

    pairs = range(len(times) - 1)
    return float(np.percentile(each(between, pairs[:: -(-len(pairs) // 24)]), 90))
