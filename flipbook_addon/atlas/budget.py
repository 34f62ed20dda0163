"""Spend a texture where it lowers the error most: on which grid, which times and which windows."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ..imaging.arrays import Image
from ..imaging.fit_color import MAGNIFICATION
from ..imaging.playback import decibels
from ..imaging.window import WHOLE
from ..sources.protocol import Footage
from ..spec.settings import MOST_VARYING_CELLS, SMALLEST_CELL, Settings
from .crop import least_gutter, may_stretch
from .survey import DRIFT_LEFT, Survey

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


@dataclass(frozen=True)
class Layout:
    settings: Settings  # With its atlas and grid settled.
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

    def best_layout(self, settings: Settings) -> Layout:
        """Settle whichever of the grid, the atlas, the timing and the crop were left to us."""
        if not settings.has_auto_grid:
            return self._layout(settings, math.prod(settings.grid))
        if settings.atlas:
            return self._best_grid(settings)
        found = [self._best_grid(replace(settings, atlas=(side, side))) for side in ATLASES]
        wanted = min(GOOD_DECIBELS, max(decibels(each.error) for each in found) - NEAR_DECIBELS)
        return next(each for each in found if decibels(each.error) >= wanted)

    def _best_grid(self, settings: Settings) -> Layout:
        most = MOST_VARYING_CELLS if self.has_subframes else max(self._frames(settings), 2)
        sides = range(1, MOST_ACROSS + 1)
        grids = [(a, b) for a in sides for b in sides if 2 <= a * b <= most]
        options = [replace(settings, grid=grid) for grid in sorted(grids, key=math.prod)]
        layouts = [
            self._layout(each, count)
            for each in options
            if min(each.cell_size(self.footage.aspect)) >= SMALLEST_CELL
            and max(each.grid) <= 3 * min(each.grid)
            for count in self._counts(each)
        ]
        return min(layouts, key=lambda layout: layout.error * self._shape_cost(layout.settings))

    def _shape_cost(self, settings: Settings) -> float:
        """Stretched texels turn round sparks into dashes, which a squared error hardly counts."""
        across, down = self._texels(settings, self._held(settings)) / (self.footage.aspect, 1)
        return max(max(across / down, down / across) / FREE_STRETCH, 1) ** STRETCH_POWER

    def _counts(self, settings: Settings) -> list[int]:
        """How many cells to try. Part of a row may go unused, if the rest then fall on frames."""
        count, frames = math.prod(settings.grid), self._frames(settings)
        if self.has_subframes or settings.loop:
            return [count]
        fewer = range(max(count - settings.grid[0] + 1, 2), count)
        return [count, *(n for n in fewer if (frames - 1) % (n - 1) == 0)]

    def _frames(self, settings: Settings) -> int:
        return cell_count(self.footage, self.span, None, loop=settings.loop)

    def _layout(self, settings: Settings, count: int) -> Layout:
        count = max(cell_count(self.footage, self.span, count, loop=settings.loop), 2)
        steps = count if settings.loop else count - 1
        if steps not in self._timings:
            self._timings[steps] = self._timing(steps, may_vary=settings.timing == "auto")
        timing = self._timings[steps]
        error, follows = timing.drift + self._blur(settings), False
        if settings.crop == "follow" and not (settings.loop or settings.sdf):
            following = self._following_error(settings, timing.knots, timing.drift)
            margin = WORTH_A_FORMAT if timing.is_even else 1
            follows = following < error * margin and not self.footage.is_pixel_art
            error = following if follows else error
        return Layout(settings, timing.knots.tolist(), follows, error)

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

    def _texels(self, settings: Settings, sizes: Image) -> Image:
        """How many texels would span a frame, for cells that hold content of (..., 2) `sizes`."""
        cell = settings.cell_size(self.footage.aspect)
        gutter = 0 if settings.crop == "none" else least_gutter(cell, settings)
        texels = np.array(cell) * (1 - 2 * gutter) / sizes
        if settings.crop == "none" or may_stretch(self.footage, settings):
            return texels
        shape = np.array([self.footage.aspect, 1])
        return (texels / shape).min(axis=-1, keepdims=True) * shape

    def _held(self, settings: Settings) -> Image:
        """Return (2,): the width and height of what one window for all cells must hold."""
        held = WHOLE if settings.crop == "none" else self.survey.content
        return np.array([held.width, held.height])

    def _blur(self, settings: Settings) -> float:
        return self.survey.blur_error(self._texels(settings, self._held(settings)))

    def _following_error(self, settings: Settings, knots: Image, drift: float) -> float:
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
        return drift * (1 + KINK_COST * kink) + survey.blur_error(self._texels(settings, shown))
