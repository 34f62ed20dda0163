"""Work out how another tool's motion texture is meant to be read."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .arrays import Field, Image, look_up
from .playback import on_screen, screen_error
from .workers import each

STRENGTHS = np.geomspace(0.001, 1, 19)


def calibrate(
    cells: Sequence[tuple[Image, Image]],
    stored: Sequence[tuple[Field, Field]],
    shapes: Sequence[float],
) -> tuple[Image, float]:
    """Find the (x, y) scale that turns `stored` values, -1 to 1, into fields.

    `cells` and `stored` hold both ends of some steps. `shapes` are the ratios of y to x worth
    trying. Also return the error that is left, as a share of the error with no vectors.
    """
    shown = [[on_screen(cell) for cell in pair] for pair in cells]

    def error(scale: Image) -> float:
        factor, total = scale.astype(np.float32), 0.0
        for (first, second), truths, (out, back) in zip(cells, shown, stored, strict=True):
            total += screen_error(look_up(second, out * factor), truths[0])
            total += screen_error(look_up(first, back * -factor), truths[1])
        return total

    def best(scales: list[Image]) -> Image:
        return scales[int(np.argmin(each(error, scales)))]

    ways = [np.array([x, y * shape]) for x in (1, -1) for y in (1, -1) for shape in shapes]
    scale = best([way * strength for way in ways for strength in STRENGTHS])
    scale = best([scale * nudge for nudge in np.geomspace(0.7, 1.43, 29)])
    return scale, error(scale) / max(error(scale * 0), 1e-12)
