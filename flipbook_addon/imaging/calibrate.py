"""Work out how another tool's motion texture is meant to be read."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Field, Image, look_up
from .parallel import parallel_map
from .playback import on_screen, screen_error

STRENGTHS = np.geomspace(0.001, 1, 19)


@dataclass(frozen=True)
class Calibration:
    scale: Image  # (x, y): what turns stored values, -1 to 1, into fields.
    error: float  # What is left, as a share of the error with no vectors.
    agreement: float  # Student's t, over the steps, for doing better than the reversed vectors.

    @property
    def is_convincing(self) -> bool:
        """Noise lowers the error a little by smearing, and by luck, but not at every step."""
        return self.error < 0.7 or (self.error < 0.97 and self.agreement > 5)


def calibrate(
    cells: Sequence[tuple[Image, Image]],
    stored: Sequence[tuple[Field, Field]],
    shapes: Sequence[float],
) -> Calibration:
    """Find the scale at which `stored` values best carry each cell onto the next, and back.

    `cells` and `stored` hold both ends of some steps. `shapes` are the ratios of y to x worth
    trying. The scale is in cell sizes for a stored 1, x right and y down. It minimizes the screen
    error of both warps, by a search over signs, shapes and strengths, and then a finer one.
    """
    shown = [[on_screen(cell) for cell in pair] for pair in cells]

    def errors(scale: Image) -> Image:
        """Return (steps,)."""
        factor = scale.astype(np.float32)
        return np.array(
            [
                screen_error(look_up(second, out * factor), truths[0])
                + screen_error(look_up(first, back * -factor), truths[1])
                for (first, second), truths, (out, back) in zip(cells, shown, stored, strict=True)
            ]
        )

    def best(scales: list[Image]) -> Image:
        return scales[int(np.argmin(np.sum(parallel_map(errors, scales), axis=1)))]

    ways = [np.array([x, y * shape]) for x in (1, -1) for y in (1, -1) for shape in shapes]
    scale = best([way * strength for way in ways for strength in STRENGTHS])
    scale = best([scale * nudge for nudge in np.geomspace(0.7, 1.43, 29)])
    left, unmoved = errors(scale), errors(scale * 0) + 1e-12
    gains = (errors(-scale) - left) / unmoved
    agreement = gains.mean() * math.sqrt(len(gains) - 1) / (gains.std() + 1e-9)
    return Calibration(scale, float(left.sum() / unmoved.sum()), float(agreement))
