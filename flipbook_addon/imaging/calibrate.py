"""Work out how another tool's motion texture is meant to be read, and whether it belongs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from . import flow
from .arrays import Field, Image, look_up, presence, size_of
from .parallel import parallel_map
from .playback import on_screen, screen_error

STRENGTHS = np.geomspace(0.001, 1, 19)
LEAST_SHOWN = 0.2  # A cell with less than this share of its neighbor has popped in or out.
# The least fraction of what optical flow explains. Over 29 pairs of simulated and published sheets,
# noise reached 0.09, another effect's vectors 0.52, and a sheet's own at least 0.64.
CONVINCING = 0.6


@dataclass(frozen=True)
class Calibration:
    scale: Image  # (x, y): what turns stored values, -1 to 1, into fields.
    # The share of the change from cell to cell that is explained, in the typical step: by the
    # vectors, and by optical flow.
    explained: float
    flow_explains: float

    @property
    def is_convincing(self) -> bool:
        return self.explained > CONVINCING * max(self.flow_explains, 0)


class _CellPair:
    """Two cells, made equally strong, so that a fade does not count as motion left unexplained."""

    def __init__(self, cells: tuple[Image, Image], stored: tuple[Field, Field]) -> None:
        levels = [_level(cell) for cell in cells]
        self.cells = [
            c * np.float32(min(levels) / max(n, 1e-9)) for c, n in zip(cells, levels, strict=True)
        ]
        self.stored, self._shown = stored, [on_screen(cell) for cell in self.cells]
        self.pops = min(levels) <= LEAST_SHOWN * max(levels)
        self.change = self._error(stored[0] * 0, stored[1] * 0)

    def _error(self, out: Field, back: Field) -> float:
        first, second = self.cells
        pulled = screen_error(look_up(second, out), self._shown[0])
        return pulled + screen_error(look_up(first, -back), self._shown[1])

    def explained(self, scale: Image) -> float:
        out, back = (field * scale.astype(np.float32) for field in self.stored)
        return 1 - self._error(out, back) / self.change

    def explained_by_flow(self) -> float:
        (found,) = flow.track(self.cells, max(size_of(self.cells[0])))
        return 1 - self._error(found.leaving, found.arriving) / self.change


def _level(cell: Image) -> float:
    """How strongly the effect shows where it is, whatever its size."""
    there = presence(cell)
    return float((there * there).sum() / (there.sum() + 1e-9))


def calibrate(
    cells: Sequence[tuple[Image, Image]],
    stored: Sequence[tuple[Field, Field]],
    shapes: Sequence[float],
    strength: float | None = None,
) -> Calibration:
    """Find the scale at which `stored` values best carry each cell onto the next, and back.

    `cells` and `stored` hold both ends of some steps. `shapes` are the ratios of y to x worth
    trying. The scale is in cell sizes for a stored 1, x right and y down. It is found by a search
    over signs, shapes and strengths, and then a finer one; with `strength`, only over signs. A step
    counts by how much it changes, to a limit, so that a few with great changes do not decide.
    """
    steps = [step for step in map(_CellPair, cells, stored) if step.change > 1e-9 and not step.pops]

    if not steps:
        return Calibration(np.array([1, -1]) * (strength or STRENGTHS[0]), 0, 0)
    changes = np.array([step.change for step in steps])
    weights = np.minimum(changes, np.percentile(changes, 80))

    def typical(measure: Callable[[_CellPair], float]) -> float:
        # A step that is made much worse counts for no more than one that is wholly explained.
        return float(np.average([max(measure(step), -1) for step in steps], weights=weights))

    def explained(scale: Image) -> float:
        return typical(lambda step: step.explained(scale))

    def best(scales: list[Image]) -> Image:
        return scales[int(np.argmax(parallel_map(explained, scales)))]

    ways = [np.array([x, y * shape]) for x in (1, -1) for y in (-1, 1) for shape in shapes]
    scale = best([way * each for way in ways for each in ([strength] if strength else STRENGTHS)])
    if not strength:
        scale = best([scale * nudge for nudge in np.geomspace(0.7, 1.43, 29)])
    return Calibration(scale, explained(scale), typical(_CellPair.explained_by_flow))
