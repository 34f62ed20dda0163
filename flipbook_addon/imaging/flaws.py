"""Measure what a warp draws that is not there, and smooth the vectors where that removes it.

A squared error hardly sees a thin vein or a lost spark, so the fit will make either to win a
little elsewhere. Each flaw is a way in which playback differs from both the true frame and a plain
cross-fade:

    a vein    a fine line, as along a tear, where both of those are smooth
    a blotch  a value outside the range that both of those have nearby
    a gap     a small thing that has less light or coverage than in both of those

All three come from vectors that differ between neighbors, since a rigid move makes none. So each
field is tried at a few smoothnesses, and each place takes the one whose error and flaws cost least.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from .arrays import (
    Field,
    Image,
    at_least,
    blur,
    channel_sum,
    greatest_channel,
    resize,
    scaled_size,
    size_of,
    weighted,
)
from .fit import seen
from .motion import Motion
from .parallel import parallel_map
from .playback import ColorCells, blend
from .quality import Sample

# The least that shows, in the square root of the screen's light, and the cost of each flaw beside
# the squared error. They were set by eye, on the starters.
FAINTEST_VEIN, FAINTEST_BLOTCH = 0.001, 0.04
HIDING_DETAIL = 0.008  # True detail this strong hides half of a vein.
LEAST_KEPT = 0.93  # Of a small thing's light or coverage.
VEIN_COST, BLOTCH_COST, GAP_COST = 20_000, 100, 300
MOST_ADDED_ERROR = 0.5  # As a fraction of the error that a place has, to be rid of its flaws.
SMOOTHINGS = (1.5, 4)  # In motion texels.
NEXT_TO, NEAR = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)
_BOX = np.full(3, 1 / 3, np.float32)  # `cv2.blur` would sum in doubles, at half the speed.


def _strongest(image: Image) -> Image:
    """Return (height, width): the greatest of the four channels, or zero."""
    return at_least(greatest_channel(image), 0)


def _detail(shown: Image) -> Image:
    return cv2.absdiff(shown, cv2.sepFilter2D(shown, -1, _BOX, _BOX))


def _nearby(frame: Image) -> Image:
    """Return, at half the size, the mean over about as many pixels as a small thing has."""
    return cv2.blur(resize(frame, scaled_size(size_of(frame), 0.5)), (7, 7))


class Flaws:
    """Finds flaws in frames that should show `truth`. `faded` is that moment's cross-fade.

    Frames are (height, width, 4) and premultiplied, and each flaw is (height, width).
    """

    def __init__(self, truth: Image, faded: Image) -> None:
        self.truth, plain = seen(truth), seen(faded)
        detail = _detail(self.truth)
        self.most_detail = cv2.dilate(np.maximum(detail, _detail(plain)), NEXT_TO) + FAINTEST_VEIN
        self.exposure = 1 / (1 + (cv2.dilate(_strongest(detail), NEAR) / HIDING_DETAIL) ** 2)
        self.low = cv2.erode(np.minimum(self.truth, plain), NEAR) - FAINTEST_BLOTCH
        self.high = cv2.dilate(np.maximum(self.truth, plain), NEAR) + FAINTEST_BLOTCH
        near = _nearby(truth)
        peak = cv2.dilate(_strongest(near), np.ones((7, 7), np.uint8))
        around = cv2.blur(resize(truth, size_of(near))[..., 3].copy(), (13, 13))
        is_small = ((around < 0.35 * near[..., 3]) & (peak < 0.2)).astype(np.float32)
        self.is_small = resize(is_small, size_of(truth))
        self.least = weighted(np.minimum(near, _nearby(faded)), is_small * np.float32(LEAST_KEPT))

    def veins(self, shown: Image) -> Image:
        return _strongest(_detail(shown) - self.most_detail) * self.exposure

    def blotches(self, shown: Image) -> Image:
        return _strongest(np.maximum(self.low - shown, shown - self.high))

    def gaps(self, played: Image) -> Image:
        lost = at_least(self.least - _nearby(played), 0)
        return resize(_strongest(lost * lost / (self.least + np.float32(1e-3))), size_of(played))

    def costs(self, played: Image) -> Image:
        """Return (height, width, 2): the squared error away from small things, and all else."""
        shown = seen(played)
        lines = VEIN_COST * self.veins(shown) ** 2 + BLOTCH_COST * self.blotches(shown) ** 2
        error = channel_sum((shown - self.truth) ** 2)
        rest = error * self.is_small + lines + GAP_COST * self.gaps(played)
        return cv2.merge([error * (1 - self.is_small), rest])


def without_flaws(cells: ColorCells, motion: Motion, samples: Sequence[Sequence[Sample]]) -> Motion:
    """Smooth each field where it has flaws. `samples[step]` are that step's true frames."""
    size = size_of(motion.fields[0])

    def smoothings(field: Field) -> list[Field]:
        return [field, *(blur(field, sigma) for sigma in SMOOTHINGS)]

    def costs_of_step(step: int) -> Image:
        pair, count = cells.of_step(step), len(samples[step])
        tries = list(zip(*map(smoothings, motion.of_step(step)), strict=True))
        costs = np.zeros((len(tries), *size[::-1], 2), np.float32)
        for index in {count // 4, 3 * count // 4} if count else ():
            sample = samples[step][index]
            faded = cells.premultiplied(blend(pair, None, sample.share))
            flaws = Flaws(resize(sample.frame(), size_of(faded)), faded)
            for cost, fields in zip(costs, tries, strict=True):
                played = cells.premultiplied(blend(pair, fields, sample.share))
                cost += resize(flaws.costs(played), size)
        return costs

    by_step = parallel_map(costs_of_step, range(cells.steps))

    def broadly(cost: Image, sigma: float) -> Image:
        return blur(resize(cost, scaled_size(size, 0.5)), sigma)

    def chosen(index: int) -> Field:
        served = (costs for step, costs in enumerate(by_step) if index in motion.ends(step))
        fitted, *costs = sum(served, np.zeros_like(by_step[0]))
        cost = fitted
        field, *fields = smoothings(motion.fields[index])
        for sigma, smooth, its_cost in zip(SMOOTHINGS, fields, costs, strict=True):
            at_first, now, then = (broadly(each, sigma) for each in (fitted, cost, its_cost))
            is_bearable = then[..., 0] < (1 + MOST_ADDED_ERROR) * at_first[..., 0] + 1e-4
            is_better = is_bearable & (1.1 * channel_sum(then) < channel_sum(now) - 1e-6)
            amount = resize(blur(is_better.astype(np.float32), sigma / 2), size)
            field = field + weighted(smooth - field, amount)
            cost = cost + weighted(its_cost - cost, amount)
        return field

    return replace(motion, fields=parallel_map(chosen, range(len(motion.fields))))
