"""Decide, before the costly work, which moments and which part of the frame the cells show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..imaging import cycle
from ..imaging.arrays import Size, scaled_size, shrunk, within
from ..imaging.fit_color import MAGNIFICATION
from ..imaging.shutter import OPENS_AT, Shutter
from ..imaging.window import WHOLE, Window, on_pixels
from ..sources.protocol import Footage, FrameSource, Framing, Placement, Purpose, Shot
from ..spec import textures
from ..spec.options import Pair
from ..spec.settings import SMALLEST_CELL, Settings
from . import crop
from .budget import Budget, cell_count
from .emptiness import explained_if_empty
from .in_betweens import MOST_IN_BETWEENS, count_in_betweens
from .survey import take_survey

VIEWING_SIDE = 512
LARGEST_STORED_VIEW = 1024
NOTICEABLY_LARGER = 1.2  # With less detail than this over the cell's, fitting texels gains nothing.


@dataclass(frozen=True)
class Cycle:
    period: float
    overlap: float = 0  # Frames at the start that are blended with those at the end.
    bridged: bool = False  # The source has nothing between its last frame and its first.


@dataclass(frozen=True)
class Plan:
    grid: Pair
    cell: Size
    detail: Size  # Of the frames that cells are made from. It is larger where texels are fitted.
    times: list[float]
    cycle: Cycle | None
    shutter: Shutter  # Of the first cell; of the last, in a ladder.
    has_subframes: bool  # Without them, moments between frames and blur are drawn by us.
    is_ladder: bool = False  # Its times are then how long the shutter is open.
    window: Window = WHOLE
    windows: list[Window] | None = None  # Each cell's own, inside `window`.
    gutter: float = 0  # A share of the cell, on each side. It is 0 only with no crop.
    in_betweens: list[int] | None = None  # The most frames that each step is worth rendering.
    content: Window = WHOLE  # What the effect covers, if that was looked for.
    placement: Placement = field(default_factory=Placement)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Plan:
        """The inverse of `asdict`, after a trip through JSON."""
        parts: dict[str, Any] = {
            **{name: tuple(data[name]) for name in ("grid", "cell", "detail")},
            "cycle": data["cycle"] and Cycle(**data["cycle"]),
            "shutter": Shutter(**data["shutter"]),
            **{name: Window(*data[name]) for name in ("window", "content")},
            "placement": Placement(**data["placement"]),
            "windows": data["windows"] and [Window(*each) for each in data["windows"]],
        }
        return cls(**data | parts)

    @property
    def own_period(self) -> float | None:
        """The period of a source that cycles by itself."""
        return self.cycle.period if self.cycle and not self.cycle.overlap else None

    @property
    def interval(self) -> float:
        """From one cell's time to the next, on average."""
        return (self.times[-1] - self.times[0]) / (len(self.times) - 1) if self.times[1:] else 1

    def place(self, step: int, share: float = 0) -> Window:
        """The part of `window` that is drawn `share` of the way from a cell to the next."""
        if not self.windows:
            return WHOLE
        first, second = self.windows[step], self.windows[(step + 1) % len(self.windows)]
        return first.toward(second, share).seen_from(self.window)

    def on_screen(self, footage: Footage) -> Plan:
        """The same moments at the size that playback is judged at: the source's own, to a limit."""
        own = np.array(footage.resolution) * (self.window.width, self.window.height)
        limit = VIEWING_SIDE if footage.is_costly else LARGEST_STORED_VIEW
        frame = scaled_size(footage.resolution, min(limit / own.max(), 1))
        window = on_pixels(self.window, frame)
        size = round(frame[0] * window.width), round(frame[1] * window.height)
        return replace(self, window=window, windows=None, detail=size)

    @property
    def spans(self) -> list[tuple[float, float]]:
        """Each step's start and end."""
        wrapped = [self.times[0] + self.cycle.period] if self.cycle else []
        return list(pairwise([*self.times, *wrapped]))

    @property
    def exposure(self) -> Framing:
        """How each cell is to look, its blur included."""
        parts = self.window, self.detail, self.shutter, self.is_ladder, self.own_period
        return Framing(*parts, holds_all=bool(self.gutter))

    @property
    def framing(self) -> Framing:
        """What the source is asked for."""
        if self.has_subframes:
            return self.exposure
        return replace(self.exposure, shutter=Shutter(0, 0), is_ladder=False)


def check(footage: Footage, settings: Settings) -> None:
    """Refuse a job that cannot be done at all."""
    cell = None if settings.has_auto_grid else cell_size(footage, settings)
    textures.check(settings, footage.aspect, cell)


def cell_size(footage: Footage, settings: Settings) -> Size:
    cell = settings.cell_size(footage.aspect)
    if "cell" in settings.asked or settings.atlas:
        return cell
    if settings.output == "sequence":
        return footage.resolution
    if footage.has_finer_detail:
        return cell
    width, height = within(footage.resolution, max(cell))
    return settings.storable((max(width, SMALLEST_CELL), max(height, SMALLEST_CELL)))


def make_plan(source: FrameSource, settings: Settings) -> Plan:
    """This loads probes, and a few frames to choose a grid by, but none that a cell needs."""
    footage = source.footage
    has_subframes = footage.has_subframes
    if has_subframes is None:
        has_subframes = _moves_between_frames(source)
    with explained_if_empty(source):
        if settings.output == "ladder":
            return _framed(_ladder(footage, settings, has_subframes), source, settings)
        loop = _find_cycle(source, settings) if settings.loop else None
        span = loop.period if loop else footage.last - footage.first
        if not (settings.has_auto_grid or settings.may_vary):
            times = _even_times(footage, settings, span)
            plan = _animation(footage, settings, times, loop, has_subframes)
            return _with_in_betweens(_framed(plan, source, settings), source, settings)
        survey = take_survey(source, has_subframes, _viewing_side(footage, settings))
        layout = Budget(survey, footage, span, has_subframes).best_layout(settings)
        times = layout.knots[:-1] if loop else layout.knots
        plan = _animation(footage, layout.settings, times, loop, has_subframes)
        plan = _framed(plan, source, layout.settings, survey.times, follows=layout.follows)
        return _with_in_betweens(plan, source, settings)


def _with_in_betweens(plan: Plan, source: FrameSource, settings: Settings) -> Plan:
    footage, times = source.footage, plan.times
    if not footage.is_costly or settings.output != "flipbook":
        return plan
    if not plan.has_subframes:
        if plan.interval < 1.05 * footage.spacing:
            return plan
        places = np.round((np.array(times) - footage.first) / footage.spacing)
        times = (footage.first + places * footage.spacing).tolist()
    counts = count_in_betweens(source, times, plan.spans)
    if counts and plan.cycle and plan.cycle.overlap:  # Probes show nothing of the blend.
        blended = sum(time < footage.first + plan.cycle.overlap for time in times)
        counts[:blended] = [MOST_IN_BETWEENS] * blended
    return replace(plan, in_betweens=counts)


def _viewing_side(footage: Footage, settings: Settings) -> int:
    """How large the effect is taken to be on screen, if its source has that much detail."""
    if not settings.atlas:
        return VIEWING_SIDE if settings.has_auto_grid else MAGNIFICATION * max(settings.cell)
    side = min(max(settings.atlas) // 2, 4 * VIEWING_SIDE)
    return side if footage.is_costly else max(side, VIEWING_SIDE)


def _framed(
    plan: Plan,
    source: FrameSource,
    settings: Settings,
    surveyed: Sequence[float] = (),
    *,
    follows: bool = False,
) -> Plan:
    """Give `plan` its windows, and the size of the frames to make its cells from."""
    footage = source.footage
    if settings.output != "sequence":
        plan = replace(plan, placement=source.place())
    if settings.crop == "none" or settings.output == "sequence":
        return replace(plan, detail=_detail(plan, footage, settings, follows))
    # Whole frames that were surveyed cost nothing more to look at.
    times = [*_times_to_hold(plan, footage), *(() if footage.is_costly else surveyed)]
    seen = crop.look_for_effect(source, times, plan.cell, at_each_time=follows)
    interval = 0 if plan.is_ladder else plan.interval
    window, gutter = crop.one_window(seen, footage, plan.cell, interval, settings)
    plan = replace(plan, window=window, gutter=gutter, content=seen.content)
    plan = replace(plan, detail=_detail(plan, footage, settings, follows))
    if not follows:
        return plan
    # A cell shows through both of its steps, and blur and echo reach further.
    blur, echo = plan.shutter.length, plan.interval if settings.echo != "none" else 0
    padded = [plan.times[0], *plan.times, plan.times[-1]]
    spans = [(a - blur - echo, b + blur) for a, b in zip(padded, padded[2:], strict=False)]
    windows = crop.following_windows(seen, spans, gutter, window, plan.detail, plan.cell)
    return replace(plan, windows=windows)


def _detail(plan: Plan, footage: Footage, settings: Settings, follows: bool) -> Size:
    # Stored frames are always taken large, so that playback is measured at that size too.
    is_wanted = not footage.is_costly or follows or (settings.atlas and settings.texels == "fitted")
    is_exact = settings.sdf or footage.is_pixel_art
    if settings.output != "flipbook" or is_exact or not is_wanted:
        return plan.cell
    most = np.array(plan.cell) * MAGNIFICATION
    # Renders and blur cost by the pixel, so they get no more than the fit needs.
    if not footage.is_costly and settings.blur == "none":
        most = np.maximum(most * (MAGNIFICATION if follows else 1), VIEWING_SIDE)
    own = np.array(footage.resolution) * (plan.window.width, plan.window.height)
    detail = most if footage.has_finer_detail else np.minimum(own, most)
    if (detail < NOTICEABLY_LARGER * np.array(plan.cell)).all():
        return plan.cell
    width, height = np.maximum(np.round(detail), plan.cell).astype(int).tolist()
    return width, height


def _ladder(footage: Footage, settings: Settings, has_subframes: bool) -> Plan:
    first, span, cell = footage.first, footage.last - footage.first, cell_size(footage, settings)
    position = settings.shutter_position
    shutter = Shutter(first - OPENS_AT[position] * span, span, position, settings.shutter_shape)
    times = np.linspace(0, span, math.prod(settings.grid)).tolist()
    return Plan(settings.grid, cell, cell, times, None, shutter, has_subframes, is_ladder=True)


def _even_times(footage: Footage, settings: Settings, span: float) -> list[float]:
    wanted = None if settings.output == "sequence" else math.prod(settings.grid)
    count = cell_count(footage, span, wanted, loop=settings.loop)
    times = np.linspace(
        footage.first, footage.first + span, count, endpoint=not settings.loop
    ).tolist()
    if settings.output == "sequence" and settings.frames:
        times = [t for t in times if settings.frames[0] <= round(t) <= settings.frames[1]]
    return times


def _animation(
    footage: Footage,
    settings: Settings,
    times: list[float],
    loop: Cycle | None,
    has_subframes: bool,
) -> Plan:
    cell = cell_size(footage, settings)
    shutter = Shutter(footage.first, 0, settings.shutter_position, settings.shutter_shape)
    plan = Plan(settings.grid, cell, cell, times, loop, shutter, has_subframes)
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


def _find_cycle(source: FrameSource, settings: Settings) -> Cycle:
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
    overlap = settings.overlap_steps(count - 1) * spacing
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
