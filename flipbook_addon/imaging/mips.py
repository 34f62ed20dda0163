"""Smaller copies of an atlas, for a GPU to use at a distance."""

from collections.abc import Iterator

import numpy as np

from .arrays import Image, Size, resize, size_of, weighted
from .color import with_alpha
from .texels import decode_color, encode_color, normalized, quantize

SMALLEST_CELL = 4
BAND = 256  # Rows that are held as floats at a time.


def last_clean_level(cell: Size) -> int:
    """The last level at which a cell is whole texels, and at least SMALLEST_CELL of them."""
    level = 0
    while all(side % (2 << level) == 0 and side >= SMALLEST_CELL * 2 << level for side in cell):
        level += 1
    return level


def chain(atlas: Image, *, srgb: bool, straight: bool) -> Iterator[Image]:
    """Yield (height, width, 4) stored values at every size, down to one texel.

    Each texel is the plain mean of those under it, so cells stay apart while they divide evenly.
    """

    def smaller(stored: Image, size: Size) -> Image:
        values = decode_color(stored) if srgb else normalized(stored)
        small = resize(values, size)
        if straight:  # Color counts by its alpha, and never for nothing.
            weight = values[..., 3] + np.float32(1e-3)
            color = weighted(resize(weighted(values, weight), size), 1 / resize(weight, size))
            small = with_alpha(color, small[..., 3])
        return encode_color(small, stored.dtype) if srgb else quantize(small, stored.dtype)

    yield atlas
    while max(size_of(atlas)) > 1:
        width, height = size_of(atlas)
        bands = np.split(atlas, range(BAND, height, BAND)) if height % 2 == 0 else [atlas]
        atlas = np.vstack([smaller(b, (max(width // 2, 1), max(len(b) // 2, 1))) for b in bands])
        yield atlas
