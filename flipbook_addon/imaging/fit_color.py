"""With the motion fixed, adjust the color cells so that their warped blends are right too.

Objective. Minimize the weighted squared difference between the played frames and the true ones, at
every sample and at each cell's own moment. A value's weight is the slope of the screen's response
there, squared. With the motion fixed, this is linear least squares.

Units. The unknowns are the cells' texels: linear RGBA, in the flipbook's own alpha mode.

Method. A few rounds of over-relaxed, diagonally scaled descent, as in SIRT. Each residual is spread
back over the four texels that its lookup read, and divided by the weight that they received.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from .arrays import (
    Field,
    Image,
    LazyImage,
    Store,
    in_pixels,
    pixel_positions,
    resize,
    size_of,
    weighted,
)
from .color import to_straight, with_alpha
from .motion import Motion
from .parallel import parallel_map
from .playback import DARK, Cells, blend
from .quality import Sample
from .window import visible

ROUNDS = 5
OVERSHOOT = 1.7  # The update is stable up to 2.


def fit_color(
    cells: Cells,
    motion: Motion,
    samples: Sequence[Sequence[Sample]],
    store: Store,
    tick: Callable[[], None] = lambda: None,
) -> Cells:
    """Weighted least squares over every sample and every cell's own true frame."""
    originals = cells.images

    def corrected(cells: Cells, index: int) -> LazyImage:
        cell, original = cells.images[index](), originals[index]()
        mass = _importance(original, cells.straight)
        change = (original - cell) * mass
        for offset, weight, residual in _residuals(cells, motion, samples, index):
            spread = _splat([residual * weight, weight], offset)
            change, mass = change + spread[0], mass + spread[1]
        cell = np.clip(cell + OVERSHOOT * change / (mass + np.float32(1e-3)), 0, cells.ceiling)
        np.minimum(cell[..., 3], 1, out=cell[..., 3])
        # What was empty stays empty, or the gutter would fill.
        near = cv2.dilate(visible(cells.premultiplied(original)).astype(np.uint8), np.ones((3, 3)))
        return store(np.where(near[..., None] > 0, cell, original))

    for _ in range(ROUNDS):
        images = parallel_map(lambda i, c=cells: corrected(c, i), range(len(originals)), tick)  # type: ignore[misc]
        cells = replace(cells, images=images)
    return cells


def _importance(truth: Image, straight: bool) -> Image:
    """How much an error in each stored RGBA value shows: the screen is steeper in the dark."""
    alpha = np.ascontiguousarray(truth[..., 3])
    light = weighted(truth, alpha) if straight else truth
    weight = 1 / (light + (DARK * (1 - alpha) + np.float32(0.005))[..., None])
    return with_alpha(weighted(weight, alpha**2) if straight else weight, np.ones_like(alpha))


def _residuals(
    cells: Cells, motion: Motion, samples: Sequence[Sequence[Sample]], index: int
) -> Iterator[tuple[Field, Image, Image]]:
    """For each sample that shows cell `index`: where it looks, its weight, and what it lacks."""
    for end, step in enumerate((index, (index - 1) % len(cells.images))):
        if step >= cells.steps:
            continue
        pair, fields = cells.of_step(step), motion.of_step(step)
        for sample in samples[step]:
            truth = resize(sample.frame(), size_of(pair[0]))
            truth = to_straight(truth, cells.ceiling) if cells.straight else truth
            part = sample.share if end else 1 - sample.share
            yield (
                fields[end] * np.float32(end - sample.share),
                _importance(truth, cells.straight) * np.float32(part),
                truth - blend(pair, fields, sample.share),
            )


def _splat(images: Sequence[Image], offset: Field) -> list[Image]:
    """The transpose of `look_up`: add each pixel's values to the four texels that it read."""
    width, height = size = size_of(images[0])
    place = np.clip(pixel_positions(size) + in_pixels(offset, size), 0, np.array(size) - 1.001)
    corner = place.astype(np.intp)
    x, y = np.moveaxis(place - corner, -1, 0).reshape(2, -1)
    first = (corner[..., 1] * width + corner[..., 0]).ravel()
    texels = np.concatenate([first, first + 1, first + width, first + width + 1])
    shares = np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])

    def spread(channel: Image) -> Image:
        sums = np.bincount(texels, (shares * channel.ravel()).ravel(), width * height)
        return sums.astype(np.float32).reshape(height, width)

    return [cv2.merge([spread(channel) for channel in cv2.split(image)]) for image in images]
