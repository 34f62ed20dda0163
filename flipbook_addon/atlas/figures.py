"""From each step's errors to the figures that a manifest reports."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..imaging.arrays import Image
from ..imaging.parallel import parallel_map
from ..imaging.playback import Cells, decibels
from ..imaging.window import WHOLE, Window, enclosing, extent
from .plan import Plan
from .steps import Step


def over_the_effect(
    errors: dict[int, list[float]], cells: Cells, places: Sequence[Window]
) -> dict[int, list[float]]:
    """Take each error over the effect's whole extent, so that empty texels earn nothing."""
    extents = parallel_map(lambda image: extent(cells.premultiplied(image())), cells.images)
    placed = (e and e.placed_in(place) for e, place in zip(extents, places, strict=True))
    effect = enclosing(placed) or WHOLE

    def share(step: int) -> float:
        drawn = places[step].toward(places[(step + 1) % len(places)], 0.5)
        return drawn.width * drawn.height / (effect.width * effect.height)

    return {step: [error * share(step) for error in pair] for step, pair in errors.items()}


def quality_entry(
    found: dict[int, list[float]], steps: Sequence[Step], plan: Plan
) -> dict[str, Any] | None:
    """The manifest's `quality` entry, or None where there is no true frame to measure on."""

    def in_decibels(pair: Sequence[float] | Image) -> dict[str, float]:
        return {"played": round(decibels(pair[0]), 2), "cross_fade": round(decibels(pair[1]), 2)}

    if not found:
        return None
    held_out = [index for index in found if steps[index].held_out]
    counted = held_out or list(found)
    lengths = np.diff(plan.spans)[counted, 0]
    return {
        **in_decibels(np.average([found[index] for index in counted], axis=0, weights=lengths)),
        "held_out": bool(held_out),
        "frames": sum(len(steps[index].evidence) for index in counted),
        "worst_step": max(found, key=lambda index: found[index][0]),
        "steps": [in_decibels(found[i]) if i in found else None for i in range(len(steps))],
    }
