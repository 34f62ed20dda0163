"""Measure playback against true frames, and take back vectors that do harm."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Field, LazyImage
from .motion import Motion
from .parallel import parallel_map
from .playback import Cells, blend, on_screen, screen_error

# Within 0.05 dB, render noise decides. Removing vectors there would only unsettle the next step.
TIE = 1.012


@dataclass(frozen=True)
class Sample:
    """A premultiplied frame from `share` of the way through a step."""

    share: float
    frame: LazyImage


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
    evidence: Sequence[Sequence[Sample]],
    as_stored: Callable[[Motion], Motion],
) -> tuple[Motion, dict[int, list[float]]]:
    """Weaken, then remove, the vectors of every step that plays worse than a cross-fade.

    Also return, for each step that has `evidence`, its error as played and as a cross-fade.
    """
    fields, strikes = list(motion.fields), [0] * len(motion.fields)
    errors: dict[int, list[float]] = {}
    suspects = measurable = [step for step in range(cells.steps) if evidence[step]]
    while suspects:
        stored = as_stored(replace(motion, fields=fields))

        def measure(step: int, stored: Motion = stored) -> list[float]:
            return step_errors(cells, step, evidence[step], stored.of_step(step), None)

        errors.update(zip(suspects, parallel_map(measure, suspects), strict=True))
        harmed = [step for step in suspects if errors[step][0] > errors[step][1] * TIE + 1e-7]
        changed = {end for step in harmed for end in motion.ends(step) if fields[end].any()}
        for end in changed:
            strikes[end] += 1
            fields[end] = fields[end] * np.float32(0.5 if strikes[end] < 3 else 0)
        # A field may serve two steps, so its other step is checked again too.
        suspects = [step for step in measurable if changed & set(motion.ends(step))]
    return replace(motion, fields=fields), errors
