"""Measure playback against true frames, and take back vectors that do harm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Field, Image, LazyImage, blur, channel_sum, resize, size_of, weighted
from .motion import Motion
from .parallel import parallel_map
from .playback import ColorCells, blend, on_screen, screen_error

# Within 0.05 dB, render noise decides. Removing vectors there would only unsettle the next step.
TIE = 1.012
# What is left of a harmful field after each try, once stilling only a part of it has failed.
WEAKENING = (0.5, 0.5, 0)


@dataclass(frozen=True)
class Sample:
    """A premultiplied frame from `share` of the way through a step."""

    share: float
    frame: LazyImage


def step_errors(
    cells: ColorCells, step: int, samples: Sequence[Sample], *ways: tuple[Field, Field] | None
) -> list[float]:
    """The mean screen error of playing one step in each of `ways`; None is a cross-fade."""
    pair, totals = cells.of_step(step), np.zeros(len(ways))
    for sample in samples:
        truth = on_screen(sample.frame())
        played = (cells.premultiplied(blend(pair, way, sample.share)) for way in ways)
        totals += [screen_error(frame, truth) for frame in played]
    return [float(total) / len(samples) for total in totals]


def _where_harmless(
    cells: ColorCells, step: int, sample: Sample, fields: tuple[Field, Field]
) -> Image:
    """Return (height, width) at the fields' size: 0 where a cross-fade is better, and else 1."""
    pair, size = cells.of_step(step), size_of(fields[0])
    truth = on_screen(resize(sample.frame(), size))

    def error(way: tuple[Field, Field] | None) -> Image:
        shown = on_screen(resize(cells.premultiplied(blend(pair, way, sample.share)), size))
        return blur(np.add(*np.vsplit(channel_sum((shown - truth) ** 2), 2)), max(size) / 48)

    return blur((error(fields) <= 1.1 * error(None) + 1e-6).astype(np.float32), max(size) / 96)


def without_harm(
    cells: ColorCells,
    motion: Motion,
    evidence: Sequence[Sequence[Sample]],
    as_stored: Callable[[Motion], Motion],
) -> tuple[Motion, dict[int, list[float]]]:
    """Take back the vectors of every step that plays worse than a cross-fade.

    They go first only where they do the harm, since the step beside it needs the rest of them.
    Also return, for each step that has `evidence`, its error as played and as a cross-fade.
    """
    fields, strikes = list(motion.fields), [0] * cells.steps
    errors: dict[int, list[float]] = {}
    suspects = measurable = [step for step in range(cells.steps) if evidence[step]]
    while suspects:
        stored = as_stored(replace(motion, fields=fields))

        def measure(step: int, stored: Motion = stored) -> list[float]:
            return step_errors(cells, step, evidence[step], stored.of_step(step), None)

        errors.update(zip(suspects, parallel_map(measure, suspects), strict=True))
        harmed = [step for step in suspects if errors[step][0] > errors[step][1] * TIE + 1e-7]
        changed: set[int] = set()
        for step in harmed:
            ends, tries = motion.ends(step), strikes[step]
            if not any(fields[end].any() for end in ends):
                continue
            if tries:
                kept = np.full(fields[0].shape[:2], WEAKENING[min(tries - 1, 2)], np.float32)
            else:
                kept = _where_harmless(cells, step, evidence[step][0], stored.of_step(step))
            for end in ends:
                fields[end] = weighted(fields[end], kept)
            strikes[step] += 1
            changed.update(ends)
        # A field may serve two steps, so its other step is checked again too.
        suspects = [step for step in measurable if changed & set(motion.ends(step))]
    return replace(motion, fields=fields), errors
