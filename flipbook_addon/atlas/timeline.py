"""The flipbook's own time: any moment of it, from a source that may lack that moment or a loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ..imaging import cycle, flow
from ..imaging.arrays import Field, Image, Picture, blank, mix, resize, size_of, weighted, within
from ..imaging.color import no_brighter_than_white
from ..imaging.distance import distance_layer, with_opacity
from ..imaging.fit_color import fitting_size
from ..imaging.flow import FlowPair
from ..imaging.parallel import parallel_map
from ..imaging.shutter import with_echo
from ..imaging.window import cut, resampled
from ..sources.protocol import Clip, Footage, Framing, Purpose, Shot
from ..spec.settings import Settings
from . import edges
from .plan import Plan
from .whole_frames import WholeFrames, morphed

FITTED_FRAMES = {"draft": 1, "standard": 3, "best": 7}  # In each step, at most.
# Error peaks mid-step and vanishes at the cells; here it is near its mean.
TYPICAL_SHARES = (0.32, 0.68)
MOST_CHECKS, MOST_COSTLY_CHECKS = 64, 6
MOST_VELOCITY_HOPS = 4
ALIGNMENT_KNOTS = 4
LIGHT = ("color", "emission", "glow")  # The layers that an echo can add to.


@dataclass(frozen=True)
class StepFrames:
    """The true frames between two cells, each by its share of the step."""

    fitted: dict[float, Image]
    velocities: list[FlowPair]  # The step's motion, by each kind of velocity that the source has.


class Check(NamedTuple):
    """A moment to measure playback at."""

    step: int
    share: float


class Timeline:
    """It loads only what `cell`, `step` and `check` ask for, so `orders` can list its shots."""

    def __init__(self, clip: Clip, footage: Footage, plan: Plan, settings: Settings) -> None:
        self.clip, self.footage, self.plan, self.settings = clip, footage, plan, settings
        self._frames = WholeFrames(self._layers, footage, settings, plan.own_period)
        self._alignment: Callable[[int], Field] = cache(self._find_alignment)

    @property
    def is_magnified(self) -> bool:
        """Whether texels are fitted to frames that are larger than a cell."""
        return self.settings.texels == "fitted" and self.plan.detail != self.plan.cell

    @property
    def fits_together(self) -> bool:
        """Whether texels are fitted to the frames between cells too, which takes much longer."""
        settings = self.settings
        if self.plan.is_ladder or settings.sdf or self.footage.is_pixel_art:
            return False
        is_budgeted = self.is_magnified and bool(settings.atlas) and settings.quality != "draft"
        return settings.quality == "best" or is_budgeted

    def is_true(self, index: int) -> bool:
        """Whether a cell is a frame of the source, and not drawn between two."""
        place = (self.plan.times[index] - self.footage.first) / self.footage.spacing
        return self.plan.has_subframes or abs(place - round(place)) < 0.05

    def cell(self, index: int) -> Picture:
        return self._placed(self._picture(self.plan.times[index], Purpose.CELL), index, 0)

    def step(self, index: int) -> StepFrames:
        fitted = {
            share: self._placed(self._in_step(index, share, Purpose.FIT), index, share)["color"]
            for share in self._fitted_shares(index)
        }
        velocities, plan = self._velocity_flows(index), self.plan
        if plan.windows:
            ends = plan.place(index), plan.place(index, 1)
            velocities = [flow.between_windows(pair, *ends, plan.cell) for pair in velocities]
        return StepFrames(fitted, velocities)

    def check(self, check: Check) -> Image:
        return self._in_step(*check, Purpose.CHECK)["color"]

    def true_frames(self, most_pixels: int, longest_side: int, most: int) -> dict[float, Image]:
        """By time, some of the frames that the flipbook is made from, in its whole window."""
        plan, size = self.plan, within(self.plan.detail, longest_side)
        inner = [
            Shot(start + share * (end - start), Purpose.FIT)
            for step, (start, end) in enumerate(plan.spans)
            for share in self._fitted_shares(step)
        ]
        cells = [Shot(time, Purpose.CELL) for n, time in enumerate(plan.times) if self.is_true(n)]
        shots = [] if plan.is_ladder else sorted(inner + cells)
        places = np.linspace(
            0, len(shots) - 1, min(len(shots), most, most_pixels // math.prod(size))
        )
        shots = [shots[round(place)] for place in places]
        frames = parallel_map(lambda shot: resize(self._picture(*shot)["color"], size), shots)
        return {shot.time: frame for shot, frame in zip(shots, frames, strict=True)}

    def checks(self) -> tuple[list[Check], bool]:
        """Moments that are spread evenly in time, and whether nothing was fitted to them."""
        steps = range(len(self.plan.spans))
        inner = [self._true_shares(step) for step in steps]
        spare = [sorted(set(inner[step]) - set(self._fitted_shares(step))) for step in steps]
        if not any(inner):
            return [], False
        if self.footage.is_costly or self.plan.shutter.length:
            return self._few_checks(spare if all(spare) else inner), all(spare)
        # One frame alone would not stand for its step, so with fewer to spare, all are measured.
        held_out = all(len(shares) >= 2 for shares in spare)
        own = [[0.0] if self.is_true(step) else [] for step in steps]
        pool = spare if held_out else [own[step] + inner[step] for step in steps]
        every = [Check(step, share) for step in steps for share in pool[step]]
        if len(every) <= MOST_CHECKS:
            return every, held_out
        # The golden ratio keeps them from all falling at one share of their steps.
        places = ((n + n * 0.618 % 1) / MOST_CHECKS for n in range(MOST_CHECKS))
        return sorted({every[int(place * len(every))] for place in places}), held_out

    def _few_checks(self, shares: list[list[float]]) -> list[Check]:
        spans = np.array(self.plan.spans)
        steps = [step for step, each in enumerate(shares) if each]
        parts = (np.arange(MOST_COSTLY_CHECKS) + 0.5) / MOST_COSTLY_CHECKS
        checks = set()
        for number, time in enumerate(spans[0, 0] + parts * np.ptp(spans)):
            outside = np.maximum(spans[steps, 0] - time, time - spans[steps, 1])
            step = steps[int(np.argmin(outside))]
            (share,) = _nearest(shares[step], [TYPICAL_SHARES[number % 2]])
            checks.add(Check(step, share))
        return sorted(checks)

    def _in_step(self, step: int, share: float, purpose: Purpose) -> Picture:
        start, end = self.plan.spans[step]
        return self._picture(start + share * (end - start), purpose)

    def _placed(self, picture: Picture, step: int, share: float) -> Picture:
        """The part of a picture that its moment's own window shows."""
        if not self.plan.windows:
            return picture
        place, size = self.plan.place(step, share), fitting_size(self.plan.detail, self.plan.cell)
        return {name: resampled(layer, place, size) for name, layer in picture.items()}

    def _layers(self, shot: Shot) -> Picture:
        """The shot's layers, as these settings want them."""
        picture, settings = dict(self.clip(shot)), self.settings
        light, mask = picture.pop("light", None), picture.pop("mask", None)
        if light is not None and settings.file_format.keeps_scene_light:
            picture["color"] = light
        if shot.purpose != Purpose.CELL:
            return {"color": picture["color"]}
        if mask is not None:
            looks = settings.sdf_threshold, settings.sdf_spread
            picture["sdf"] = distance_layer(mask, self.plan.cell, *looks)
        return picture

    def _picture(self, time: float, purpose: Purpose) -> Picture:
        picture, settings = self._looped(time, purpose), self.settings
        if settings.echo != "none" and not self.plan.is_ladder:
            earlier = time - self.plan.interval
            if earlier < self.footage.first - 1e-6:
                earlier = (
                    earlier + self.plan.cycle.period if self.plan.cycle else self.footage.first
                )
            previous = self._looped(earlier, purpose)
            picture = {
                name: _echoed(name, layer, previous[name], settings)
                for name, layer in picture.items()
            }
        if not settings.file_format.keeps_scene_light:
            picture = picture | {"color": no_brighter_than_white(picture["color"])}
        if not settings.fades:
            return picture
        kept = edges.opacity(self.plan, settings, time, size_of(picture["color"]))
        return {
            name: with_opacity(layer, kept) if name == "sdf" else weighted(layer, kept)
            for name, layer in picture.items()
        }

    def _looped(self, time: float, purpose: Purpose) -> Picture:
        loop = self.plan.cycle
        if not loop or not loop.overlap or time >= self.footage.first + loop.overlap:
            return self._source(time, purpose)
        late = self._source(time + loop.period, purpose)
        if (progress := (time - self.footage.first) / loop.overlap) <= 0:
            return late
        knot, part = divmod(progress * (ALIGNMENT_KNOTS - 1), 1)
        motion = mix(self._alignment(int(knot)), self._alignment(int(knot) + 1), part)
        eased = progress * progress * (3 - 2 * progress)
        return morphed(late, self._source(time, purpose), motion, eased)

    def _true_shares(self, step: int) -> list[float]:
        """Where in a step the source has a frame. With subframes, two stand for them all."""
        if self.plan.has_subframes:
            return list(TYPICAL_SHARES)
        (start, end), spacing, first = (
            self.plan.spans[step],
            self.footage.spacing,
            self.footage.first,
        )
        inner = range(
            math.floor((start - first) / spacing + 0.05) + 1,
            math.ceil((min(end, self.footage.last + spacing) - first) / spacing - 0.05),
        )
        return [(first + place * spacing - start) / (end - start) for place in inner]

    def _fitted_shares(self, step: int) -> list[float]:
        wanted = FITTED_FRAMES[self.settings.quality]
        if not self.footage.is_costly:  # With fewer, small quick things are lost track of.
            wanted = max(wanted, FITTED_FRAMES["standard"])
        if self.plan.in_betweens and self.settings.quality != "best":
            wanted = min(wanted, self.plan.in_betweens[step])
        ideal = [(k + 1) / (wanted + 1) for k in range(wanted)]
        if self.plan.has_subframes:
            return ideal
        shares = self._true_shares(step)
        return _nearest(shares, ideal) if len(shares) > wanted else shares

    def _velocity_flows(self, step: int) -> list[FlowPair]:
        start, end = self.plan.spans[step]
        loop = self.plan.cycle
        blended = loop and (
            start < self.footage.first + loop.overlap or (loop.bridged and end > self.footage.last)
        )
        if not self.footage.has_velocity or blended:
            return []
        hops = min(math.ceil((end - start) / 2), MOST_VELOCITY_HOPS)
        pictures = [
            self.clip(Shot.at(t, Purpose.VELOCITY)) for t in np.linspace(start, end, hops + 1)
        ]
        return [
            flow.from_velocities([picture[kind] for picture in pictures], (end - start) / hops)
            for kind in sorted(set.intersection(*map(set, pictures)) - {"color"})
        ]

    def _source(self, time: float, purpose: Purpose) -> Picture:
        loop = self.plan.cycle
        if not self.plan.has_subframes:
            return self._frames.exposed(self.plan.exposure.shutter_at(time), purpose)
        if loop and loop.bridged and time > self.footage.last:
            return self._frames.at(time, purpose)
        return self._layers(Shot.at(time, purpose))

    def _find_alignment(self, knot: int) -> Field:
        """Alignment is found at a few moments only; one for each frame would shimmer."""
        assert self.plan.cycle
        frames = round(
            knot / (ALIGNMENT_KNOTS - 1) * self.plan.cycle.overlap / self.footage.spacing
        )
        time = self.footage.first + frames * self.footage.spacing
        late, early = (
            cut(self.clip(Shot.at(t, Purpose.PROBE))["color"], self.plan.window, (64, 64))
            for t in (time + self.plan.cycle.period, time)
        )
        return cycle.alignment(late, early)


def _echoed(name: str, layer: Image, previous: Image, settings: Settings) -> Image:
    """What is not light cannot be added to, but must cover as much as the color does."""
    if settings.echo == "blend" or name in LIGHT:
        return with_echo(layer, previous, settings.echo_strength, settings.echo)
    if name != "sdf":
        return with_echo(layer, previous, settings.echo_strength, "behind")
    is_inside = settings.echo_strength > settings.sdf_threshold
    return np.maximum(layer, previous) if is_inside else layer


def _nearest(shares: Sequence[float], targets: Sequence[float]) -> list[float]:
    if not shares:
        return []
    return sorted({min(shares, key=lambda share: abs(share - target)) for target in targets})


class Order(NamedTuple):
    shots: list[Shot]
    framing: Framing


def orders(footage: Footage, plan: Plan, settings: Settings) -> tuple[Order, Order]:
    """Every shot that assembly will ask for: to make the flipbook from, and to measure it on."""
    is_played = settings.output == "flipbook"

    def make(timeline: Timeline) -> None:
        for index in range(len(plan.times)):
            timeline.cell(index)
        for index in range(len(plan.spans) if is_played else 0):
            timeline.step(index)

    def measure(timeline: Timeline) -> None:
        for check in timeline.checks()[0] if is_played else ():
            timeline.check(check)

    screen = plan.on_screen(footage)
    return _order(footage, plan, settings, make), _order(footage, screen, settings, measure)


def _order(
    footage: Footage, plan: Plan, settings: Settings, ask: Callable[[Timeline], None]
) -> Order:
    """Find the shots by asking for them from a blank source."""
    asked: set[Shot] = set()

    def record(shot: Shot) -> Picture:
        asked.add(shot)
        return {"color": blank((8, 8))}

    ask(Timeline(record, footage, plan, settings))
    # A better frame of the same moment serves, if there is one anyway.
    best = {
        next(Shot(time, better) for better in purpose.or_better if Shot(time, better) in asked)
        for time, purpose in asked
    }
    return Order(sorted(best, key=lambda shot: (shot.purpose, shot.time)), plan.framing)
