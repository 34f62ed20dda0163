"""Every picture that a plan needs, and the source's shots that each is made from. No pixels."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..imaging.dissolve import Dissolve
from ..sources.protocol import Footage, Framing, Purpose, Shot
from .plan import Plan
from .schedule import Schedule
from .whole_frames import frames_under

# Error peaks mid-step and vanishes at the cells. As 4t(1 - t) squared, it is at its mean near here.
TYPICAL_SHARES = (0.32, 0.68)
FEWEST_CHECKS, MOST_CHECKS, CHECKED_PIXELS = 16, 64, 1024**2
ALIGNMENT_KNOTS = 4  # A blend is aligned at a few moments only. One for each frame would shimmer.


class LoopedShots(NamedTuple):
    """A moment of the flipbook's own time. A loop may blend its `late` shot into the early one."""

    early: Shot
    late: Shot | None = None
    progress: float = 1


class TimedShots(NamedTuple):
    time: float
    own: LoopedShots
    echo: LoopedShots | None


class StepShots(NamedTuple):
    fitted: dict[float, TimedShots]  # By its share of the step.
    velocities: list[Shot]  # Evenly spaced, from its start to its end.


class Check(NamedTuple):
    """A moment to measure playback at."""

    step: int
    share: float


class Order(NamedTuple):
    shots: list[Shot]
    framing: Framing


class ShotList:
    def __init__(self, footage: Footage, plan: Plan, schedule: Schedule, *, has_echo: bool) -> None:
        self.footage, self.plan, self.schedule = footage, plan, schedule
        self._has_echo, self._spans, self.screen = has_echo, plan.steps, plan.on_screen(footage)
        self.cells = [
            self._moment(each.moment, Purpose.CELL, n) for n, each in enumerate(plan.shutters)
        ]
        self.steps = [self._step(index) for index in range(len(self._spans))]
        checks, self.held_out = self._checks()
        self.checks = {check: self._in_step(*check, Purpose.CHECK) for check in checks}

    @cached_property
    def orders(self) -> tuple[Order, Order]:
        """What to ask the source for: to make the flipbook from, and to measure it on."""
        fitted = (moment for step in self.steps for moment in step.fitted.values())
        velocities = (shot for step in self.steps for shot in step.velocities)
        making = {*self._shots([*self.cells, *fitted]), *velocities}
        measuring = set(self._shots(self.checks.values()))
        return _order(making, self.plan), _order(measuring, self.screen)

    def is_true(self, index: int) -> bool:
        """Whether a cell is a frame of the source, and not drawn between two."""
        place = (self.cells[index].time - self.footage.first) / self.footage.spacing
        return self.plan.has_subframes or abs(place - round(place)) < 0.05

    def is_drawn(self, shot: Shot) -> bool:
        """Whether the source lacks this shot, so that it is drawn from the frames around it."""
        is_bridged = self.plan.cycle and self.plan.cycle.bridged and shot.time > self.footage.last
        return bool(is_bridged) or not self.plan.has_subframes

    def aligning(self, knot: int) -> tuple[Shot, Shot]:
        """Probes of a loop's end and of its start, at one of the knots of their blend."""
        loop = self.plan.cycle
        assert loop
        frames = round(knot / (ALIGNMENT_KNOTS - 1) * loop.overlap / self.footage.spacing)
        time = loop.start + frames * self.footage.spacing
        return Shot.at(time + loop.period, Purpose.PROBE), Shot.at(time, Purpose.PROBE)

    def _shots(self, moments: Iterable[TimedShots]) -> Iterator[Shot]:
        for looped in (each for m in moments for each in (m.own, m.echo) if each):
            for shot in filter(None, (looped.early, looped.late)):
                yield from (
                    frames_under(shot, self.footage, self.plan) if self.is_drawn(shot) else [shot]
                )
            if looped.late:
                knot = int(looped.progress * (ALIGNMENT_KNOTS - 1))
                yield from (*self.aligning(knot), *self.aligning(knot + 1))

    def _moment(self, time: float, purpose: Purpose, cell: int) -> TimedShots:
        """It has the blur of `cell`."""
        loop, shutter = self.plan.cycle, self.plan.shutters[cell]
        first = loop.start if loop else self.footage.first

        def looped(time: float) -> LoopedShots:
            early = Shot.at(time, purpose, shutter)._replace(detail=self._detail(purpose, cell))
            if not loop or not loop.overlap or time >= first + loop.overlap:
                return LoopedShots(early)
            if self.footage.blends_volumes:
                return LoopedShots(
                    early._replace(dissolve=Dissolve(first, loop.overlap, loop.period))
                )
            late = early._replace(time=Shot.at(time + loop.period, purpose).time)
            progress = (time - first) / loop.overlap
            return LoopedShots(early, late, progress) if progress > 0 else LoopedShots(late)

        if (earlier := time - self.plan.interval) < first - 1e-6:
            earlier = earlier + loop.period if loop else first
        return TimedShots(time, looped(time), looped(earlier) if self._has_echo else None)

    def _detail(self, purpose: Purpose, cell: int) -> float:
        """A packed cell whose texels are coarse is rendered smaller, and so is its step."""
        plan, fineness = self.plan, self.schedule.fineness.get(purpose)
        if not (plan.packing and self.footage.is_costly and fineness):
            return 1
        place = plan.place(cell)
        wanted = fineness * np.divide(plan.size_of(cell), plan.detail) / (place.width, place.height)
        # In a few steps, so that another bake may find it in the cache.
        return min(max(math.ceil(8 * math.sqrt(wanted.prod()) - 0.3), 2) / 8, 1)

    def _in_step(self, step: int, share: float, purpose: Purpose) -> TimedShots:
        start, end = self._spans[step]
        return self._moment(start + share * (end - start), purpose, step)

    def _step(self, step: int) -> StepShots:
        wanted, (start, end), footage = self.schedule.true_frames, self._spans[step], self.footage
        if self.plan.in_betweens and not self.schedule.is_exhaustive:
            wanted = min(wanted, self.plan.in_betweens[step])
        shares = [(k + 1) / (wanted + 1) for k in range(wanted)]
        if not self.plan.has_subframes:
            true = self._true_shares(step)
            shares = _nearest(true, shares) if len(true) > wanted else true
        fitted = {share: self._in_step(step, share, Purpose.FIT) for share in shares}
        loop = self.plan.cycle
        if not footage.has_velocity or (
            loop and (start < loop.start + loop.overlap or (loop.bridged and end > footage.last))
        ):
            return StepShots(fitted, [])
        hops = min(math.ceil((end - start) / 2), self.schedule.velocity_hops)
        times = np.linspace(start, end, hops + 1)
        return StepShots(fitted, [Shot.at(time, Purpose.VELOCITY) for time in times])

    def _true_shares(self, step: int) -> list[float]:
        """Where in a step the source has a frame. With subframes, two stand for them all."""
        if self.plan.has_subframes:
            return list(TYPICAL_SHARES)
        (start, end), spacing, first = self._spans[step], self.footage.spacing, self.footage.first
        inner = range(
            math.floor((start - first) / spacing + 0.05) + 1,
            math.ceil((min(end, self.footage.last + spacing) - first) / spacing - 0.05),
        )
        return [(first + place * spacing - start) / (end - start) for place in inner]

    def _checks(self) -> tuple[list[Check], bool]:
        """Moments that are spread evenly in time, and whether nothing was fitted to them."""
        steps = range(len(self._spans))
        inner = [self._true_shares(step) for step in steps]
        spare = [sorted(set(inner[step]) - set(self.steps[step].fitted)) for step in steps]
        if not any(inner):
            return [], False
        if self.footage.is_costly or self.plan.shutters[0].length:
            return self._few_checks(spare if all(spare) else inner), all(spare)
        # One frame alone would not stand for its step, so with fewer to spare, all are measured.
        held_out = all(len(shares) >= 2 for shares in spare)
        own = [[0.0] if self.is_true(step) else [] for step in steps]
        pool = spare if held_out else [own[step] + inner[step] for step in steps]
        every = [Check(step, share) for step in steps for share in pool[step]]
        most = int(
            np.clip(CHECKED_PIXELS / math.prod(self.screen.detail), FEWEST_CHECKS, MOST_CHECKS)
        )
        if len(every) <= most:
            return every, held_out
        # The golden ratio keeps them from all falling at one share of their steps.
        places = ((n + n * 0.618 % 1) / most for n in range(most))
        return sorted({every[int(place * len(every))] for place in places}), held_out

    def _few_checks(self, shares: list[list[float]]) -> list[Check]:
        spans = np.array(self._spans)
        steps = [step for step, each in enumerate(shares) if each]
        parts = (np.arange(self.schedule.costly_checks) + 0.5) / self.schedule.costly_checks
        checks = set()
        for number, time in enumerate(spans[0, 0] + parts * np.ptp(spans)):
            outside = np.maximum(spans[steps, 0] - time, time - spans[steps, 1])
            step = steps[int(np.argmin(outside))]
            (share,) = _nearest(shares[step], [TYPICAL_SHARES[number % 2]])
            checks.add(Check(step, share))
        return sorted(checks)


def _nearest(shares: Sequence[float], targets: Sequence[float]) -> list[float]:
    if not shares:
        return []
    return sorted({min(shares, key=lambda share: abs(share - target)) for target in targets})


def _order(shots: set[Shot], plan: Plan) -> Order:
    # A better frame of the same moment serves, if there is one anyway.
    best = {next(better for better in shot.or_better if better in shots) for shot in shots}
    return Order(sorted(best, key=lambda shot: (shot.purpose, shot)), plan.framing)
