"""The array conventions of the whole program, and the operations that every step uses.

An `Image` is float32 (height, width, channels), top row first. A frame is an RGBA image in
linear light, premultiplied. A `Field` is float32 (height, width, 2): (x, y) offsets in image
sizes, so 1 is the whole width or height, with x to the right and y down. A `Size` is
(width, height) in pixels.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
Field = NDArray[Any]
Size = tuple[int, int]
# One moment's layers by name, each a premultiplied RGBA image. "color" is always there.
# A source may add "mask", a larger (height, width) alpha to find a distance field from.
Picture = dict[str, Image]
# An image that may be on disk until it is called for.
LazyImage = Callable[[], Image]
Store = Callable[[Image], LazyImage]  # Puts one away.


def size_of(image: Image) -> Size:
    return image.shape[1], image.shape[0]


def blank(size: Size, channels: int = 4) -> Image:
    return np.zeros((size[1], size[0], channels), np.float32)


def scaled_size(size: Size, scale: float) -> Size:
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def within(size: Size, longest_side: int) -> Size:
    """Shrink `size`, if need be, so that neither side is over `longest_side`."""
    return scaled_size(size, min(1, longest_side / max(size)))


def resize(image: Image, size: Size) -> Image:
    """Average when shrinking, and interpolate as a GPU does when enlarging."""
    width, height = size_of(image)
    if (width, height) == size:
        return image
    if (size[0] - width) * (size[1] - height) < 0:
        return resize(resize(image, (size[0], height)), size)
    shrinking = size[0] < width or size[1] < height
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)


def shrunk(image: Image, longest_side: int) -> Image:
    return resize(image, within(size_of(image), longest_side))


def thumbnail(image: Image, size: Size) -> Image:
    """Shrink by halves, which is several times as quick as `resize` and a little softer."""
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, size)


def at_least(image: Image, least: float) -> Image:
    """As `np.maximum`, which is three times as slow with a single number."""
    return cv2.max(image, (least,) * 4)  # type: ignore[call-overload]


def blur(image: Image, sigma: float) -> Image:
    """Gaussian blur; `sigma` is in pixels."""
    if sigma <= 0:
        return image
    return cv2.GaussianBlur(image, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)


def softened(image: Image, across: float, down: float) -> Image:
    """Blur by three taps each way. The two variances are in square pixels, and under 1."""
    x, y = (np.array([v / 2, 1 - v, v / 2], np.float32) for v in (across, down))
    return cv2.sepFilter2D(image, -1, x, y, borderType=cv2.BORDER_REPLICATE)


@lru_cache(maxsize=8)
def pixel_positions(size: Size) -> Image:
    """Return (height, width, 2): each pixel's own (column, row). Shared, so never change it."""
    return np.dstack(np.meshgrid(np.arange(size[0]), np.arange(size[1]))).astype(np.float32)


def onto(positions: Image, size: Size, other: Size) -> Image:
    """Turn (height, width, 2) places in an image of `size` into the same in one of size `other`."""
    if size == other:
        return positions
    scale = np.array(other) / size
    return cv2.transform(positions, np.column_stack([np.diag(scale), (scale - 1) / 2]))


def in_pixels(field: Field, size: Size) -> Image:
    """Return `field` at `size`, in that size's pixels."""
    return cv2.transform(resize(field, size), np.diag(size).astype(np.float32))


def from_pixels(offsets: Image) -> Field:
    """Turn (height, width, 2) offsets in their own pixels into a field."""
    return cv2.transform(offsets, np.diag(1 / np.array(size_of(offsets), np.float32)))


def look_up(image: Image, offset: Field, interpolation: int = cv2.INTER_LINEAR) -> Image:
    """Give each pixel the value found `offset` away from it, clamped to the image."""
    size = size_of(image)
    positions = pixel_positions(size) + in_pixels(offset, size)
    return cv2.remap(image, positions, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def mix(first: Image, second: Image, share: float) -> Image:
    return cv2.addWeighted(first, 1 - share, second, share, 0)


def weighted(image: Image, weight: Image) -> Image:
    """Multiply every channel of (height, width, channels) by a (height, width) weight."""
    # NumPy broadcasts slowly over a short last axis.
    return image * cv2.merge([weight] * image.shape[2])


def channel_sum(image: Image) -> Image:
    """Return (height, width): the sum of up to four channels."""
    return cv2.transform(image, np.ones((1, image.shape[2]), np.float32))


def brightest(frame: Image) -> Image:
    """Return (height, width): the largest of red, green and blue."""
    return np.maximum(np.maximum(frame[..., 0], frame[..., 1]), frame[..., 2])


def greatest_channel(image: Image) -> Image:
    """Return (height, width): the largest of all four."""
    return np.maximum(brightest(image), image[..., 3])


def presence(frame: Image) -> Image:
    """Return (height, width), 0 to 1: how much is there. Fire has light but no alpha."""
    return np.clip(greatest_channel(frame), 0, 1)


def with_detail(result: Image, soft: Image, sharp: Image) -> Image:
    """Give `result`, which some process made from `soft`, the detail that `sharp` has over `soft`.

    All are (height, width, channels). How strongly the process passes detail on is found around
    each pixel by regression, as in He, Sun and Tang's guided filter.
    """

    def mean(image: Image) -> Image:
        return cv2.blur(image, (3, 3))

    guide, target = soft.astype(np.float64), result.astype(np.float64)
    covariance = mean(guide * target) - mean(guide) * mean(target)
    variance = mean(guide * guide) - mean(guide) ** 2
    gain = covariance / (variance + 1e-7 + 1e-4 * mean(guide) ** 2)
    return (target + gain * (sharp - soft)).astype(np.float32)


def extend(values: Image, weight: Image) -> Image:
    """Keep (height, width, channels) `values` where `weight` is 1, and spread them where it is 0.

    `weight` is (height, width). Where nothing has any weight, the result is zero.
    """
    levels = [(weighted(values, weight), weight)]
    while max(levels[-1][1].shape) > 1:
        total, cover = (cv2.pyrDown(part) for part in levels[-1])
        # Four texels became one, so one covered texel in four is enough to count in full.
        boost = np.minimum(4, 1 / np.maximum(cover, 1e-12))
        levels.append((weighted(total, boost), cover * boost))
    total, cover = levels.pop()
    filled: Image = total / max(float(cover[0, 0]), 1e-12)
    for total, cover in reversed(levels):
        filled = total + weighted(cv2.pyrUp(filled, dstsize=size_of(total)), 1 - cover)
    return filled
