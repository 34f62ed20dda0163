"""With the motion fixed, fit the color texels to the true frames, as large as those are.

Objective. Minimize the weighted squared difference between the played frames, enlarged as a GPU
does it, and the true ones: at every sample, and at each cell's own moment. A value's weight
is the slope of the screen's response there, squared. This is linear least squares. Each texel is
held to the range of the true pixels that it is blended into, so that an edge gets no halo. Each
small region is held to the light and the coverage that its cell's own frame has there. The squared
error alone would rather dim a spark than blur it.

Units. The unknowns are the cells' texels: linear RGBA, in the flipbook's own alpha mode.

Method. Projected descent from the plain averages, diagonally scaled and with momentum. A residual
is carried back to its cell by the transpose of the lookup, or more quickly by the opposite warp.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from .arrays import (
    Image,
    LazyImage,
    Size,
    Store,
    blank,
    in_pixels,
    onto,
    pixel_positions,
    resize,
    size_of,
    softened,
    weighted,
)
from .color import FAINTEST, premultiply, to_straight, with_alpha
from .motion import Motion
from .parallel import parallel_map
from .playback import DARK, LIGHT, ColorCells
from .quality import Sample
from .window import visible

MAGNIFICATION = 2  # A frame more than this many times the cell's size adds little to the fit.
# Set by hand, for the decibels that each second buys in the `budget` benchmark.
ROUNDS = 4
PACE, MOMENTUM = 1.5, 0.35
REGION = 7  # In texels: the side of a region whose light and coverage are kept.
# The fraction of those that a nearly empty region may lose or gain, and a full one. Rounding and
# compression add to it, above all for a spark.
LEEWAYS = 0.01, 0.045
# Premultiplied alpha is fitted as how much it darkens a light scene. Fitted by itself, it would
# spread further than the color at a bright edge, and leave a dark fringe.
_TO_SHADE = np.vstack([np.eye(4)[:3], [-1 / 3, -1 / 3, -1 / 3, LIGHT]]).astype(np.float32)
_FROM_SHADE = np.linalg.inv(_TO_SHADE)
_REGION = np.convolve(np.ones(REGION), np.ones(3)).astype(np.float32) / (3 * REGION)
# This spreads a texel as far as bilinear filtering does.
_TENT = np.array([1, 10, 1], np.float32) / 12


@dataclass(frozen=True)
class Anchor:
    """A cell's own frame, premultiplied, at `fitting_size`."""

    frame: LazyImage
    is_true: bool  # And not drawn between two frames.

    @property
    def weight(self) -> float:
        return 1.5 if self.is_true else 0.3


@dataclass(frozen=True)
class _Target:
    share: float
    truth: LazyImage  # In the flipbook's own alpha mode.
    weight: LazyImage


def fitting_size(frame: Size, cell: Size) -> Size:
    return min(frame[0], MAGNIFICATION * cell[0]), min(frame[1], MAGNIFICATION * cell[1])


def _for_cell(image: Image, cell: Size) -> Image:
    return resize(image, fitting_size(size_of(image), cell))


def fit_alone(cells: ColorCells, index: int, frame: Image) -> Image:
    """One cell's texels, fitted only to its own premultiplied `frame`."""
    now = before = cells.images[index]()
    cell, truth = size_of(now), _as_stored(_for_cell(frame, size_of(now)), cells)
    weight = _importance(truth, cells.straight)
    mass, bounds = _gathered(weight, cell), _bounds(cells, index, truth)
    kept = _kept(resize(frame, cell))
    for _ in range(ROUNDS):
        slope = _gathered(weight * _miss(truth, resize(now, size_of(truth)), cells), cell)
        now, before = _moved(cells, now, before, slope, mass, bounds, kept), now
    return now


def _as_stored(frame: Image, cells: ColorCells) -> Image:
    return to_straight(frame, cells.ceiling) if cells.straight else frame


def _miss(truth: Image, played: Image, cells: ColorCells) -> Image:
    return truth - played if cells.straight else cv2.transform(truth - played, _TO_SHADE)


def _moved(
    cells: ColorCells,
    now: Image,
    before: Image,
    slope: Image,
    mass: Image,
    bounds: Image,
    kept: Image,
) -> Image:
    change = np.float32(PACE) * slope / (mass + np.float32(1e-3))
    stored = change if cells.straight else cv2.transform(change, _FROM_SHADE)
    texels = _within(now + stored + np.float32(MOMENTUM) * (now - before), bounds)
    for _ in range(4):  # The bounds take back some of each.
        texels = _within(_conserved(cells, texels, kept), bounds)
    return texels


def _within(values: Image, bounds: Image) -> Image:
    return np.minimum(np.maximum(values, bounds[0]), bounds[1])


def _regional(image: Image) -> Image:
    return cv2.sepFilter2D(image, -1, _REGION, _REGION)


def _kept(averaged: Image) -> Image:
    """Return (3, height, width, 4): a premultiplied cell, and each region's least and most."""
    wanted = _regional(averaged)
    # A region that only grazes a large shape is judged by that shape, whose edge may move a little.
    most = cv2.dilate(wanted, np.ones((REGION, REGION), np.uint8))
    leeway = weighted(most, np.interp(most[..., 3], (0.1, 0.3), LEEWAYS).astype(np.float32))
    return np.array([averaged, wanted - leeway, wanted + leeway])


def _conserved(cells: ColorCells, texels: Image, kept: Image) -> Image:
    """Give each region of `texels` the light and coverage that `_kept` allows."""
    own = shown = cells.premultiplied(texels)
    if cells.straight:  # A GPU filters color and alpha apart, and multiplies them afterward.
        shown = premultiply(cv2.sepFilter2D(texels, -1, _TENT, _TENT))
    found, shape = _regional(shown), own + kept[0]
    lack = _within(found, kept[1:]) - found
    mended = own + shape * lack / (_regional(shape) + np.float32(1e-7))
    if not cells.straight:
        return mended
    alpha = np.ascontiguousarray(mended[..., 3])
    color = weighted(mended, 1 / np.maximum(alpha, np.float32(FAINTEST)))
    return with_alpha(
        np.where((np.minimum(alpha, own[..., 3]) > FAINTEST)[..., None], color, texels), alpha
    )


def fit_color(
    cells: ColorCells,
    motion: Motion,
    anchors: Sequence[Anchor],
    samples: Sequence[Sequence[Sample]],
    store: Store,
    tick: Callable[[], None] = lambda: None,
    *,
    exact: bool = False,
) -> ColorCells:
    """`samples[step]` are that step's true frames.

    `tick` is called ROUNDS + 1 times. `exact` takes the true transpose, for about 0.3 dB.
    """
    sizes, count = [size_of(image()) for image in cells.images], len(cells.images)
    size = size_of(anchors[0].frame())

    def target(share: float, frame: Image, weight: float) -> _Target:
        truth = _as_stored(resize(frame, size), cells)
        return _Target(share, store(truth), store(_importance(truth, cells.straight) * weight))

    own = parallel_map(lambda anchor: target(0, anchor.frame(), anchor.weight), anchors)
    between = parallel_map(lambda step: [target(s.share, s.frame(), 1) for s in step], samples)

    def summed(images: Sequence[LazyImage] | None) -> list[LazyImage]:
        """Each cell's weighted residuals, or with no `images` only their weights."""

        def of_step(step: int) -> list[LazyImage]:
            ends = [images[step](), images[(step + 1) % count]()] if images else None
            totals = _carried_back(cells, ends, motion, step, between[step], size, exact)
            return [
                store(_gathered(total, sizes[(step + end) % count]))
                for end, total in enumerate(totals)
            ]

        steps = parallel_map(of_step, range(len(between)))

        def of_cell(index: int) -> LazyImage:
            total = own[index].weight()
            if images:
                total = total * _miss(own[index].truth(), resize(images[index](), size), cells)
            sides = enumerate((index, (index - 1) % count))
            parts = (steps[step][end]() for end, step in sides if step < len(steps))
            return store(sum(parts, _gathered(total, sizes[index])))

        tick()
        return parallel_map(of_cell, range(count))

    masses = summed(None)
    bounds = parallel_map(lambda i: store(_bounds(cells, i, own[i].truth())), range(count))
    kept = parallel_map(lambda i: store(_kept(resize(anchors[i].frame(), sizes[i]))), range(count))
    current = earlier = list(cells.images)
    for _ in range(ROUNDS):
        parts = zip(current, earlier, summed(current), masses, bounds, kept, strict=True)
        moved = parallel_map(lambda each: store(_moved(cells, *(part() for part in each))), parts)
        current, earlier = moved, current
    return replace(cells, images=current)


def _importance(truth: Image, straight: bool) -> Image:
    """How much an error in each stored RGBA value shows: the screen is steeper in the dark."""
    alpha = np.ascontiguousarray(truth[..., 3])
    light = np.maximum(weighted(truth, alpha) if straight else truth, 0)
    over_dark = 1 / (light + (DARK * (1 - alpha) + np.float32(0.005))[..., None])
    over_light = 1 / (light + (LIGHT * (1 - alpha) + np.float32(0.005))[..., None])
    if not straight:
        return with_alpha(over_dark, over_light[..., :3].mean(axis=2))
    # Straight alpha brings its color in as well as hiding the backdrop.
    shows = (truth - DARK) ** 2 * over_dark + (truth - LIGHT) ** 2 * over_light
    return with_alpha(weighted(over_dark, alpha**2), shows[..., :3].mean(axis=2))


def _carried_back(
    cells: ColorCells,
    ends: Sequence[Image] | None,
    motion: Motion,
    step: int,
    targets: Sequence[_Target],
    size: Size,
    exact: bool,
) -> list[Image]:
    """For a step's two cells, the sum of its targets' weighted residuals where each was read."""
    here, totals = pixel_positions(size), [blank(size), blank(size)]
    vectors = [in_pixels(field, size) for field in motion.of_step(step)]

    def read(image: Image, end: int, reach: float) -> Image:
        places = onto(cv2.scaleAdd(vectors[end], reach, here), size, size_of(image))
        return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    for target in targets:
        share, residual = target.share, target.weight()
        if ends:
            first, second = (read(ends[end], end, end - share) for end in (0, 1))
            played = cv2.addWeighted(first, 1 - share, second, share, 0)
            residual = residual * _miss(target.truth(), played, cells)
        for end, part in enumerate((1 - share, share)):
            if exact:
                carried = _splat(residual, cv2.scaleAdd(vectors[end], end - share, here))
            else:
                carried = read(residual, end, share - end)
            totals[end] = cv2.scaleAdd(carried, part, totals[end])
    return totals


def _splat(image: Image, places: Image) -> Image:
    """The transpose of reading at (height, width, 2) `places`: add each pixel to those four."""
    width, height = size = size_of(image)
    places = np.clip(places, 0, np.array(size) - 1.001)
    corner = places.astype(np.intp)
    x, y = np.moveaxis(places - corner, -1, 0).reshape(2, -1)
    first = (corner[..., 1] * width + corner[..., 0]).ravel()
    pixels = np.concatenate([first, first + 1, first + width, first + width + 1])
    shares = np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])

    def spread(channel: Image) -> Image:
        sums = np.bincount(pixels, (shares * channel.ravel()).ravel(), width * height)
        return sums.astype(np.float32).reshape(height, width)

    return cv2.merge([spread(channel) for channel in cv2.split(image)])


def _gathered(image: Image, cell: Size) -> Image:
    """The transpose of enlarging: a box, after a blur that makes it as wide as bilinear's tent."""
    image = _for_cell(image, cell)
    variances = np.maximum((np.array(size_of(image)) / cell) ** 2 - 1, 0) / 6
    return resize(softened(image, *variances), cell)


def _bounds(cells: ColorCells, index: int, truth: Image) -> Image:
    """Return (2, height, width, 4): the least and the greatest that a cell's texels may be."""
    averaged = cells.images[index]()
    cell, reach = size_of(averaged), np.ones((2 * MAGNIFICATION + 1,) * 2, np.uint8)
    low, high = (
        cv2.resize(
            extreme(_for_cell(truth, cell), reach), cell, interpolation=cv2.INTER_NEAREST_EXACT
        )
        for extreme in (cv2.erode, cv2.dilate)
    )
    bounds = np.clip([low, high], 0, cells.ceiling)
    # What was empty stays empty, or the gutter would fill.
    return np.where(visible(cells.premultiplied(averaged))[..., None], bounds, averaged)
