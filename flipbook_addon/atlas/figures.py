"""Measure playback as a viewer sees it: at one size for every layout, over the effect's extent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..imaging.arrays import Image, look_up, mix, resize, size_of
from ..imaging.motion import Motion
from ..imaging.parallel import parallel_map
from ..imaging.playback import ColorCells, decibels, on_screen, play, screen_error
from ..imaging.window import WHOLE, Window, enclosing, extent
from ..spec.report import MOST_GAIN
from .shot_list import TYPICAL_SHARES, Check
from .timeline import Timeline

FRAMES_FOR_WORTH = 6
POWER_RANGE = (2.2, 4)  # Of a cross-fade's error over its step. 4 is theory's; 2.2 is by hand.
AS_GOOD = 0.06  # A quarter of a decibel more error still counts as playing as well.


class _Errors(NamedTuple):
    played: float
    cross_fade: float
    extent: Window | None


@dataclass(frozen=True)
class Playback:
    """A finished flipbook, as the engine has it."""

    cells: ColorCells
    motion: Motion
    averaged: ColorCells  # What a plain cross-fade would have.


def measure(
    screen: Timeline, book: Playback, step_errors: dict[int, list[float]]
) -> dict[str, Any] | None:
    """The manifest's `quality` entry, or None where there is no true frame to measure on.

    `screen` gives the true frames. `step_errors` say how the steps compare with each other.
    """
    shots, checks, plan = screen.shots, list(screen.shots.checks), screen.shots.plan
    if not checks:
        return None

    def truth(check: Check) -> Image:
        return screen.picture(shots.checks[check])["color"]

    def place(check: Check) -> Window:
        shown = plan.place(*check).placed_in(plan.window)
        return shown.seen_from(screen.plan.window)

    def errors(check: Check) -> _Errors:
        frame, (step, share) = truth(check), check
        seen, where = on_screen(frame), (place(check), size_of(frame))
        played = play(book.cells, step, book.motion.of_step(step), share, *where)
        faded = play(book.averaged, step, None, share, *where)
        return _Errors(screen_error(played, seen), screen_error(faded, seen), extent(frame))

    def blur(check: Check) -> float:
        """What a cell of this very moment would lose."""
        frame, shown = truth(check), place(check)
        texels = np.maximum(
            np.round(np.divide(plan.size_of(check.step), (shown.width, shown.height))), 1
        )
        return screen_error(resize(frame, (int(texels[0]), int(texels[1]))), on_screen(frame))

    found = parallel_map(errors, checks)
    pairs = np.array([each[:2] for each in found])
    few = checks[:: math.ceil(len(checks) / FRAMES_FOR_WORTH)]
    (played, faded), floor = pairs.mean(axis=0), np.mean(parallel_map(blur, few))
    drift = max(played - floor, 0) + AS_GOOD * played + 1e-12
    gain = _worth(book, [check.step for check in few], drift, faded - floor)

    effect = enclosing(each.extent for each in found) or WHOLE
    pairs /= effect.width * effect.height
    steps = _by_step(checks, pairs, step_errors)
    return {
        **_in_decibels(pairs.mean(axis=0)),
        "like_cells": round(gain * len(plan.times)),
        "blur_share": round(min(float(floor / max(played, 1e-12)), 1), 2),
        "size": list(screen.plan.detail),
        "held_out": shots.held_out,
        "frames": len(checks),
        "worst_step": max(steps, key=lambda step: steps[step][0]),
        "steps": [_in_decibels(steps[i]) if i in steps else None for i in range(book.cells.steps)],
        "measured_steps": sorted({check.step for check in checks if check.share}),
    }


def _in_decibels(pair: Image) -> dict[str, float]:
    return {"played": round(decibels(pair[0]), 2), "cross_fade": round(decibels(pair[1]), 2)}


def _by_step(
    checks: Sequence[Check], pairs: Image, step_errors: dict[int, list[float]]
) -> dict[int, Image]:
    """Each step's two errors. One with no check takes its fitted frame's, on the checks' scale."""
    inside = np.array([check.step if check.share else -1 for check in checks])
    steps = {int(step): pairs[inside == step].mean(axis=0) for step in set(inside) - {-1}}
    both = [step for step in steps if step in step_errors]
    fitted = np.sum([step_errors[step] for step in both], axis=0)
    if np.all(fitted):
        scale = np.sum([steps[step] for step in both], axis=0) / fitted
        return {step: scale * pair for step, pair in step_errors.items()} | steps
    return steps


def _worth(book: Playback, steps: Sequence[int], played: float, cross_fade: float) -> float:
    """How many times the cells a cross-fade would need, for its drift to fall to `played`.

    Drift is the error that cells lose by being few. It falls as a power of the step's length: 4
    for smooth motion, and about 2 at sharp edges. Blending moved copies of a cell shows which.
    """
    if played >= cross_fade:
        return 1
    share = TYPICAL_SHARES[0]

    def ghosting(step: int) -> list[float]:
        cell = book.averaged.premultiplied(book.averaged.images[step]())
        field, seen = book.motion.of_step(step)[0], on_screen(cell)

        def faded(length: float) -> Image:
            ends = (look_up(cell, field * np.float32(length * (share - end))) for end in (0, 1))
            return mix(next(ends), next(ends), share)

        return [screen_error(faded(length), seen) + 1e-12 for length in (1, 1 / 3)]

    whole, third = np.sum(parallel_map(ghosting, steps), axis=0)
    power = np.clip(math.log(whole / third, 3), *POWER_RANGE)
    return float(min((cross_fade / played) ** (1 / power), MOST_GAIN))
