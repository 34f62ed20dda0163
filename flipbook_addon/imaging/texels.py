"""Frames to and from the values that a texture stores."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import DTypeLike

from .arrays import Image
from .color import to_linear, to_srgb, to_straight, with_alpha


def quantize(values: Image, dtype: DTypeLike) -> Image:
    """Store 0..1 values as `dtype`. A half rounds up, so a vector at rest is 128."""
    if np.issubdtype(dtype, np.floating):
        return values.astype(dtype)
    return (np.clip(values, 0, 1) * np.float32(np.iinfo(dtype).max) + 0.5).astype(dtype)


def normalized(stored: Image) -> Image:
    """Return stored values as a GPU reads them from a data texture: float32, 0 to 1."""
    if np.issubdtype(stored.dtype, np.floating):
        return stored.astype(np.float32)
    return stored.astype(np.float32) / np.float32(np.iinfo(stored.dtype).max)


def encode_color(straight_or_premultiplied: Image, dtype: DTypeLike) -> Image:
    """Store linear RGBA: as sRGB in whole numbers, or as it is in floats."""
    image = straight_or_premultiplied
    if not np.issubdtype(dtype, np.floating):
        image = with_alpha(to_srgb(image), image[..., 3])
    return quantize(image, dtype)


def ceiling_of(dtype: DTypeLike) -> float:
    return float(np.finfo(np.float16).max) if np.issubdtype(dtype, np.floating) else 1.0


def encode_frame(frame: Image, dtype: DTypeLike, *, straight: bool) -> Image:
    ceiling = ceiling_of(dtype)
    return encode_color(to_straight(frame, ceiling) if straight else frame.clip(0, ceiling), dtype)


@cache
def _light_table(levels: int) -> Image:
    values = np.linspace(0, 1, levels, dtype=np.float32)[None]
    return cv2.merge([*[to_linear(values)] * 3, values])


def decode_color(stored: Image) -> Image:
    """Return stored RGBA as a GPU reads it from a color texture: linear, alpha as it was."""
    if stored.dtype == np.uint8:
        return cv2.LUT(stored, _light_table(256))
    if stored.dtype == np.uint16:
        return with_alpha(_light_table(65536)[0, :, 0][stored], normalized(stored[..., 3]))
    return stored.astype(np.float32)
