"""Measure playback against true frames, and take back vectors that do harm."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Field, Shelved
from .motion import Motion
from .playback import Cells, blend, on_screen, screen_error
from .workers import each

# Within 0.05 dB, render noise decides. Removing vectors there would only unsettle the next step.
TIE = 1.012


@dataclass(frozen=True)
class Sample:
    """A premultiplied frame from `share` of the way through a step."""

    share: float
    frame: Shelved


def step_errors(
    cells: Cells, step: int, samples: Sequence[Sample], *ways: tuple[Field, Field] | None
) -> list[float]:
    """The mean screen error of playing one step in each of `ways`; None is a cross-fade."""
    pair, totals = cells.of_step(step), np.zeros(len(ways))
    for sample in samples:
        truth = on_screen(sample.frame())
        played = (cells.premultiplied(blend(pair, way, sample.share)) for way in ways)
        totals += [screen_error(frame, truth) for frame in played]
    return [float(total) / len(samples) for total in totals]


def without_harm(
    cells: Cells,
    motion: Motion,
    evidence: Sequence[Sequence[Sequence[Sample]]],
    as_stored: Callable[[Motion], Motion],
) -> Motion:
    """Weaken, then remove, the vectors of every step that plays worse than a cross-fade.

    `evidence[step]` holds sets of samples, and the step must pass on each set.
    """
    fields, strikes = list(motion.fields), [0] * len(motion.fields)
    suspects = list(range(cells.steps))
    while suspects:
        stored = as_stored(replace(motion, fields=fields))

        def is_harmed(step: int, stored: Motion = stored) -> bool:
            sets = filter(None, evidence[step])
            errors = (step_errors(cells, step, s, stored.of_step(step), None) for s in sets)
            return any(moved > faded * TIE + 1e-7 for moved, faded in errors)

        harmed = [s for s, bad in zip(suspects, each(is_harmed, suspects), strict=True) if bad]
        changed = {end for step in harmed for end in motion.ends(step) if fields[end].any()}
        for end in changed:
            strikes[end] += 1
            fields[end] = fields[end] * np.float32(0.5 if strikes[end] < 3 else 0)
        # A field may serve two steps, so its other step is checked again too.
        suspects = [step for step in range(cells.steps) if changed & set(motion.ends(step))]
    return replace(motion, fields=fields)
