"""Predict how well some cells would play, with the times and the windows that suit them best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..imaging.arrays import Image
from ..imaging.fit_color import MAGNIFICATION
from ..imaging.packing import shared_out
from ..imaging.window import WHOLE
from ..sources.protocol import Footage
from ..spec.job import Cells, Layout, Storage
from ..spec.options import Pair
from .crop import followed, least_gutter, may_stretch
from .survey import DRIFT_LEFT, Survey

# None of these was fitted. They were set by hand, and the `budget` benchmark checks a change.
WORTH_A_FORMAT = 0.97  # Format 2 must cut the error to this share, since fewer players play it.
LONGEST_STEP = 4  # Times the mean.
# Moving a window moves all that is in it, and one vector must serve the steps on both sides.
# Each step's error grows by this much for each unit of that kink, in cell sizes.
KINK_COST = 12
DUAL_KINK = 0.25  # The fraction of that which is left where each step has vectors of its own.
# Texels of 4 to 3 pass for square. Those of 2 to 1 must play 1 dB better, and of 3 to 1, 2 dB.
FREE_STRETCH, STRETCH_POWER = 4 / 3, 0.6
# These three were measured on the `memory` benchmark's dice. A cross-fade keeps this share of its
# mid-step error over a step. Vectors of so many texels across take half of that away.
FADE_LEFT = 0.65
HALF_FOLLOWED, FOLLOWING_POWER = 3.3, 1.8
PACKED_LEFT = 0.95  # Of a packed cell's side, after its gutter and its stretch.
LEAST_PACKED_CELL = 24  # Smaller ones are too few tiles across to choose their size.
UNEXPLAINED = 0.97  # The share of a cross-fade's error past which tracking counts for nothing.


def cell_count(footage: Footage, span: float, wanted: int | None, *, loop: bool) -> int:
    """How many cells there are for `span`: those `wanted`, or with None one for each frame."""
    frames = max(round(span / footage.spacing), 2) if loop else footage.frame_count
    if wanted is None:
        return frames
    return min(wanted, frames, footage.most_cells) if footage.most_cells else wanted


def packed_sizes(
    survey: Survey,
    footage: Footage,
    times: Sequence[float],
    edges: Image,
    texels: int,
    finest: float,
) -> Image:
    """Return (cells, 2) texels for (cells, 4) windows. `finest` is the most for a whole frame."""
    needs = np.interp(times, survey.times, survey.contrast) * np.gradient(times)
    windows = (edges[:, 2:] - edges[:, :2]) * (footage.aspect, 1)
    return shared_out(texels, windows, needs, finest / footage.aspect)


@dataclass(frozen=True)
class _Timing:
    knots: Image
    drift: float
    fade: float  # What a cross-fade would lose.
    is_even: bool


class Choice(NamedTuple):
    layout: Layout  # With the atlas that was chosen.
    cells: Cells
    knots: list[float]  # Each cell's time, and then a loop's end.
    follows: bool
    error: float
    storage: Storage | None = None
    is_thrifty: bool = False
    is_packed: bool = False


@dataclass(frozen=True)
class Forecast:
    survey: Survey
    footage: Footage
    span: float  # From the first cell to the last, or once around a loop.
    has_subframes: bool
    # By the count of steps, and whether they may be uneven.
    _timings: dict[tuple[int, bool], _Timing] = field(default_factory=dict)
    _windows: dict[tuple[float, ...], Image] = field(default_factory=dict)  # By the cells' times.

    def shape_cost(self, choice: Choice) -> float:
        """Stretched texels turn round sparks into dashes, which a squared error hardly counts."""
        texels = self._texels(choice.layout, choice.cells.size, self.held(choice.layout))
        across, down = texels / (self.footage.aspect, 1)
        return max(max(across / down, down / across) / FREE_STRETCH, 1) ** STRETCH_POWER

    def counts(self, layout: Layout, grid: Pair) -> list[int]:
        """How many cells to try. Part of a row may go unused, if the rest then fall on frames."""
        count, frames = math.prod(grid), self.frames(layout)
        if self.has_subframes or layout.loop:
            return [count]
        fewer = range(max(count - grid[0] + 1, 2), count)
        return [count, *(n for n in fewer if (frames - 1) % (n - 1) == 0)]

    def frames(self, layout: Layout) -> int:
        return cell_count(self.footage, self.span, None, loop=layout.loop)

    def choice(
        self, layout: Layout, cells: Cells, count: int, storage: Storage | None = None
    ) -> Choice:
        count = max(cell_count(self.footage, self.span, count, loop=layout.loop), 2)
        steps, may_vary = count if layout.loop else count - 1, layout.timing == "auto"
        if (steps, may_vary) not in self._timings:
            self._timings[steps, may_vary] = self._timing(steps, may_vary=may_vary)
        timing = self._timings[steps, may_vary]
        drift = self._drift_as_stored(timing, layout, cells, storage) if storage else timing.drift
        texels = self._texels(layout, cells.size, self.held(layout))
        error = drift + self._blur(texels, storage)
        found = Choice(layout, cells, timing.knots.tolist(), False, error, storage)
        may_follow = layout.crop == "follow" and not (layout.loop or layout.sdf_spread)
        # Packing would resample stored frames that a grid holds pixel for pixel.
        is_exact = (texels >= self.footage.resolution).all() and not self.footage.is_costly
        is_packed = layout.may_pack and min(cells.size) >= LEAST_PACKED_CELL and not is_exact
        tries = [False] * is_packed + [True] * (may_follow and not self.footage.is_pixel_art)
        zoomed = (found._replace(follows=follows, is_packed=is_packed) for follows in tries)
        zoomed = (each._replace(error=self._zoomed_error(each, drift)) for each in zoomed)
        best = min(zoomed, key=lambda each: each.error, default=found)
        return best if best.error < error * (WORTH_A_FORMAT if timing.is_even else 1) else found

    def _timing(self, steps: int, *, may_vary: bool) -> _Timing:
        knots = self.footage.first + np.linspace(0, self.span, steps + 1)
        even = _Timing(knots, self._drift(knots), self._fade(knots), is_even=True)
        if not may_vary or (paced := self._paced(steps)) is None:
            return even
        uneven = _Timing(paced, self._drift(paced), self._fade(paced), is_even=False)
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

    def _fade(self, knots: Image) -> float:
        return self.survey.without_vectors.drift_error(knots) * FADE_LEFT / DRIFT_LEFT

    def _drift_as_stored(
        self, timing: _Timing, layout: Layout, cells: Cells, storage: Storage
    ) -> float:
        """The fewer texels the vectors have, the nearer playback comes to a cross-fade."""
        assert layout.allowance
        size = replace(layout.allowance.encoding, storage=storage).motion_size(cells)
        side = math.sqrt(math.prod(size))
        lost = 1 / (1 + (side / HALF_FOLLOWED) ** FOLLOWING_POWER) if storage.motion_scale else 1
        # Where tracking explains nothing, as when only the light changes, a fit will not either.
        if timing.drift / DRIFT_LEFT > UNEXPLAINED * timing.fade / FADE_LEFT:
            return timing.fade
        return timing.drift + (timing.fade - timing.drift) * lost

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

    def held(self, layout: Layout) -> Image:
        """Return (2,): the width and height of what one window for all cells must hold."""
        held = WHOLE if layout.crop == "none" else self.survey.content
        return np.array([held.width, held.height])

    def _blur(self, texels: Image, storage: Storage | None) -> float:
        survey, light_scale = self.survey, (storage or Storage(0)).light_scale
        of_light = survey.blur_error(survey.light_blur, texels * light_scale)
        return survey.blur_error(survey.blur, texels) + of_light

    def _followed(self, knots: list[float]) -> Image:
        if (key := tuple(knots)) not in self._windows:
            found = followed(self.survey.extents, knots)
            self._windows[key] = self._one_window(knots) if found is None else found
        return self._windows[key]

    def _one_window(self, knots: list[float]) -> Image:
        return np.tile(self.survey.content, (len(knots), 1))

    def _zoomed_error(self, choice: Choice, drift: float) -> float:
        """Predict the error of cells that have windows or rectangles of their own."""
        survey, knots, (layout, cells) = self.survey, choice.knots, choice[:2]
        edges = self._followed(knots) if choice.follows else self._one_window(knots)
        sizes, whole = edges[:, 2:] - edges[:, :2], self.held(layout)
        kinks = np.abs(np.diff(edges, 2, axis=0)) / np.tile(sizes[1:-1], 2)
        kink = float(kinks.mean()) if kinks.size else 0
        if choice.is_packed and layout.allowance:
            kink *= DUAL_KINK if layout.allowance.encoding.motion_layout == "dual" else 1
        rendered = self._texels(layout, cells.size, whole / MAGNIFICATION)
        if choice.is_packed:
            finest = rendered if self.footage.is_costly else self.footage.resolution
            spent = math.prod(cells.atlas) * len(knots) // (len(knots) - layout.loop)
            own = packed_sizes(survey, self.footage, knots, edges, spent, math.prod(finest))
            texels = np.minimum(own * PACKED_LEFT / sizes, finest)
        else:
            texels = self._texels(layout, cells.size, sizes)
            texels = np.minimum(texels, rendered) if self.footage.is_costly else texels
        shown = np.transpose([np.interp(survey.blur_times, knots, 1 / side) for side in texels.T])
        return drift * (1 + KINK_COST * kink) + self._blur(1 / shown, choice.storage)
