"""Spend a texture where it lowers the error most: on which grid, which times and which windows."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..errors import UsageError
from ..imaging.arrays import Image
from ..imaging.fit_color import MAGNIFICATION
from ..imaging.playback import decibels
from ..imaging.window import WHOLE
from ..sources.protocol import Footage
from ..spec.job import Cells, Layout
from ..spec.options import Pair
from ..spec.settings import MOST_VARYING_CELLS, SMALLEST_CELL
from .crop import least_gutter, may_stretch
from .survey import DRIFT_LEFT, Survey

# None of these was fitted. They were set by hand, and the `budget` benchmark checks a change.
ATLASES = (256, 512, 1024, 2048, 4096)
GOOD_DECIBELS = 38  # With no atlas given, the smallest is taken that should reach this.
NEAR_DECIBELS = 0.5  # Where none does, the smallest that is this near the best.
MOST_ACROSS = 16
WORTH_A_FORMAT = 0.97  # Format 2 must cut the error to this share, since fewer players play it.
LONGEST_STEP = 4  # Times the mean.
# Moving a window moves all that is in it, and one vector must serve the steps on both sides.
# Each step's error grows by this much for each unit of that kink, in cell sizes.
KINK_COST = 12
# Texels of 4 to 3 pass for square. Those of 2 to 1 must play 1 dB better, and of 3 to 1, 2 dB.
FREE_STRETCH, STRETCH_POWER = 4 / 3, 0.6


def cell_count(footage: Footage, span: float, wanted: int | None, *, loop: bool) -> int:
    """How many cells there are for `span`: those `wanted`, or with None one for each frame."""
    frames = max(round(span / footage.spacing), 2) if loop else footage.frame_count
    if wanted is None:
        return frames
    return min(wanted, frames, footage.most_cells) if footage.most_cells else wanted


@dataclass(frozen=True)
class _Timing:
    knots: Image
    drift: float
    is_even: bool


class Choice(NamedTuple):
    layout: Layout  # With the atlas that was chosen.
    cells: Cells
    knots: list[float]  # Each cell's time, and then a loop's end.
    follows: bool
    error: float


@dataclass(frozen=True)
class Budget:
    survey: Survey
    footage: Footage
    span: float  # From the first cell to the last, or once around a loop.
    has_subframes: bool
    _timings: dict[int, _Timing] = field(default_factory=dict)  # By the count of steps.

    def best(self, layout: Layout) -> Choice:
        """Settle whichever of the grid, the atlas, the timing and the crop were left to us."""
        if isinstance(layout.cells, Cells):
            return self._choice(layout, layout.cells, math.prod(layout.cells.grid))
        if layout.atlas:
            return self._best_grid(layout, layout.atlas)
        found = [self._best_grid(layout, (side, side)) for side in ATLASES]
        wanted = min(GOOD_DECIBELS, max(decibels(each.error) for each in found) - NEAR_DECIBELS)
        return next(each for each in found if decibels(each.error) >= wanted)

    def _best_grid(self, layout: Layout, atlas: Pair) -> Choice:
        most = MOST_VARYING_CELLS if self.has_subframes else max(self._frames(layout), 2)
        sides, layout = range(1, MOST_ACROSS + 1), replace(layout, atlas=atlas)
        grids = [(a, b) for a in sides for b in sides if 2 <= a * b <= most]
        options = (
            Cells.filling(atlas, grid, layout.block) for grid in sorted(grids, key=math.prod)
        )
        choices = [
            self._choice(layout, cells, count)
            for cells in options
            if min(cells.size) >= SMALLEST_CELL and max(cells.grid) <= 3 * min(cells.grid)
            for count in self._counts(layout, cells.grid)
        ]
        if not choices:
            raise UsageError(
                f"No grid has cells of {SMALLEST_CELL} px or more in {atlas[0]} x {atlas[1]} px."
                " Use a larger atlas, or share it among fewer members."
            )
        return min(choices, key=lambda choice: choice.error * self._shape_cost(choice))

    def _shape_cost(self, choice: Choice) -> float:
        """Stretched texels turn round sparks into dashes, which a squared error hardly counts."""
        texels = self._texels(choice.layout, choice.cells.size, self._held(choice.layout))
        across, down = texels / (self.footage.aspect, 1)
        return max(max(across / down, down / across) / FREE_STRETCH, 1) ** STRETCH_POWER

    def _counts(self, layout: Layout, grid: Pair) -> list[int]:
        """How many cells to try. Part of a row may go unused, if the rest then fall on frames."""
        count, frames = math.prod(grid), self._frames(layout)
        if self.has_subframes or layout.loop:
            return [count]
        fewer = range(max(count - grid[0] + 1, 2), count)
        return [count, *(n for n in fewer if (frames - 1) % (n - 1) == 0)]

    def _frames(self, layout: Layout) -> int:
        return cell_count(self.footage, self.span, None, loop=layout.loop)

    def _choice(self, layout: Layout, cells: Cells, count: int) -> Choice:
        count = max(cell_count(self.footage, self.span, count, loop=layout.loop), 2)
        steps = count if layout.loop else count - 1
        if steps not in self._timings:
            self._timings[steps] = self._timing(steps, may_vary=layout.timing == "auto")
        timing, follows = self._timings[steps], False
        blur = self.survey.blur_error(self._texels(layout, cells.size, self._held(layout)))
        error = timing.drift + blur
        if layout.crop == "follow" and not (layout.loop or layout.sdf_spread):
            following = self._following_error(layout, cells.size, timing.knots, timing.drift)
            margin = WORTH_A_FORMAT if timing.is_even else 1
            follows = following < error * margin and not self.footage.is_pixel_art
            error = following if follows else error
        return Choice(layout, cells, timing.knots.tolist(), follows, error)

    def _timing(self, steps: int, *, may_vary: bool) -> _Timing:
        knots = self.footage.first + np.linspace(0, self.span, steps + 1)
        even = _Timing(knots, self._drift(knots), is_even=True)
        if not may_vary or (paced := self._paced(steps)) is None:
            return even
        uneven = _Timing(paced, self._drift(paced), is_even=False)
        return uneven if uneven.drift < even.drift * WORTH_A_FORMAT else even

    def _drift(self, knots: Image) -> float:
        error = self.survey.drift_error(knots)
        if self.has_subframes:
            return error
        # A cell between two frames is drawn from them, and the fit leaves some of that error.
        spacing = self.footage.spacing
        part = (knots - self.footage.first) / spacing % 1
        drawn = self.survey.drift_at(knots, np.full(len(knots), spacing))
        return error + DRIFT_LEFT * float(np.mean(drawn * 4 * part * (1 - part)))

    def _paced(self, steps: int) -> Image | None:
        """Times whose steps each add about as much error, or None if there is no room to choose."""
        first, spacing = self.footage.first, self.footage.spacing
        frames = round(self.span / spacing)
        if not self.has_subframes and steps >= frames:
            return None
        edges = first + np.linspace(0, self.span, 257)
        centers = (edges[1:] + edges[:-1]) / 2
        # A step's error grows about as its length to the power 1.5. The sum is then least where
        # cells are as dense as that error to the power 1 / 2.5.
        density = self.survey.drift_at(centers, np.full(len(centers), self.span / steps)) ** 0.4
        density = np.maximum(density, density.mean() / LONGEST_STEP)
        if not self.has_subframes:
            for _ in range(8):  # Cells can be no closer than frames.
                density = np.minimum(density, density.mean() * frames / steps)
        total = np.concatenate([[0], np.cumsum(density)])
        knots = np.interp(np.linspace(0, total[-1], steps + 1), total, edges)
        if self.has_subframes:
            return knots
        ranks = np.arange(steps + 1)
        slack = np.maximum.accumulate(np.round((knots - first) / spacing) - ranks)
        return first + (np.clip(slack, 0, frames - steps) + ranks) * spacing

    def _texels(self, layout: Layout, cell: Pair, sizes: Image) -> Image:
        """How many texels would span a frame, for cells that hold content of (..., 2) `sizes`."""
        gutter = 0 if layout.crop == "none" else least_gutter(cell, layout)
        texels = np.array(cell) * (1 - 2 * gutter) / sizes
        if layout.crop == "none" or may_stretch(self.footage, layout):
            return texels
        shape = np.array([self.footage.aspect, 1])
        return (texels / shape).min(axis=-1, keepdims=True) * shape

    def _held(self, layout: Layout) -> Image:
        """Return (2,): the width and height of what one window for all cells must hold."""
        held = WHOLE if layout.crop == "none" else self.survey.content
        return np.array([held.width, held.height])

    def _following_error(self, layout: Layout, cell: Pair, knots: Image, drift: float) -> float:
        survey, padded = self.survey, np.pad(knots, 1, "edge")
        held = map(survey.extent_between, padded[:-2], padded[2:])
        edges = np.array([extent or survey.content for extent in held])
        sizes = edges[:, 2:] - edges[:, :2]
        if self.footage.is_costly:
            whole = np.array([survey.content.width, survey.content.height])
            sizes = np.maximum(sizes, whole / MAGNIFICATION)
        shown = np.transpose([np.interp(survey.blur_times, knots, side) for side in sizes.T])
        kinks = np.abs(np.diff(edges, 2, axis=0)) / np.tile(sizes[1:-1], 2)
        kink = float(kinks.mean()) if kinks.size else 0
        return drift * (1 + KINK_COST * kink) + survey.blur_error(self._texels(layout, cell, shown))
