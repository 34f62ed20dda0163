"""The engine's formula, and how close its picture is to the truth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from .arrays import (
    Field,
    Image,
    LazyImage,
    Size,
    look_up,
    mix,
    pixel_positions,
    resize,
    scaled_size,
    size_of,
)
from .color import premultiply, to_srgb
from .window import Window

# Error is judged over a dark and a light scene, so that wrong alpha costs as wrong color does.
DARK, LIGHT = 0.03, 0.7


def blend(cells: tuple[Image, Image], fields: tuple[Field, Field] | None, share: float) -> Image:
    """What an engine computes `share` of the way between two cells; no fields is a cross-fade."""
    if fields is None:
        return mix(*cells, share)
    first = look_up(cells[0], fields[0] * np.float32(-share))
    return mix(first, look_up(cells[1], fields[1] * np.float32(1 - share)), share)


@dataclass(frozen=True)
class ColorCells:
    """Color cells as a GPU reads them: linear, in the flipbook's own alpha mode."""

    images: Sequence[LazyImage]
    straight: bool
    loop: bool
    ceiling: float = 1  # The brightest color that the texture can store.

    @property
    def steps(self) -> int:
        return len(self.images) if self.loop else len(self.images) - 1

    def of_step(self, step: int) -> tuple[Image, Image]:
        """Return the step's two cells at one size. Packed ones each have their own."""
        first, second = self.as_stored(step)
        size = max(first.shape[1], second.shape[1]), max(len(first), len(second))
        return resize(first, size), resize(second, size)

    def as_stored(self, step: int) -> tuple[Image, Image]:
        return self.images[step](), self.images[(step + 1) % len(self.images)]()

    def premultiplied(self, image: Image) -> Image:
        return premultiply(image) if self.straight else image


def play(
    cells: ColorCells,
    step: int,
    fields: tuple[Field, Field] | None,
    share: float,
    place: Window,
    size: Size,
) -> Image:
    """Return the premultiplied frame that a screen of `size` shows, with the cell at `place`.

    As on a GPU, each of the screen's pixels makes its own lookups.
    """
    pair = cells.as_stored(step)
    density = np.divide(size_of(pair[0]), np.multiply(size, (place.width, place.height))).max()
    fine = scaled_size(size, max(round(density), 1))  # A GPU would use mipmaps instead.
    span = np.multiply(fine, (place.width, place.height))
    corner = (0.5 - np.multiply(place[:2], fine)) / span
    here = cv2.transform(pixel_positions(fine), np.column_stack([np.diag(1 / span), corner]))

    def read(image: Image, places: Image) -> Image:
        texels = cv2.transform(places, np.column_stack([np.diag(size_of(image)), (-0.5, -0.5)]))
        return cv2.remap(image, texels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    first, second = (
        read(cell, cv2.scaleAdd(read(fields[end], here), end - share, here) if fields else here)
        for end, cell in enumerate(pair)
    )
    frame = cells.premultiplied(mix(first, second, share))
    frame[cv2.inRange(here, np.zeros(2), np.ones(2)) == 0] = 0
    return resize(frame, size)


def backdrop_matrix(backdrop: float) -> Image:
    """The (3, 5) affine matrix that puts premultiplied RGBA over a gray."""
    return np.hstack([np.eye(3), np.tile([-backdrop, backdrop], (3, 1))]).astype(np.float32)


_OVER_EACH = [
    np.vstack([backdrop_matrix(gray), np.zeros(5)]).astype(np.float32) * 65535
    for gray in (DARK, LIGHT)
]
_SRGB = to_srgb(np.linspace(0, 1, 65536, dtype=np.float32)[None])[0]


def on_screen(frame: Image) -> Image:
    """Return (2 * height, width, 4): sRGB over the dark and the light backdrop, and a zero.

    OpenCV is several times faster with four channels than with three.
    """
    light = np.vstack([cv2.transform(frame, matrix) for matrix in _OVER_EACH])
    return _SRGB.take(light.astype(np.intp), mode="clip")


def screen_error(frame: Image, truth_on_screen: Image) -> float:
    """Mean squared difference, at the truth's size, of what the screen would show."""
    width, height = size_of(truth_on_screen)
    shown = on_screen(resize(frame, (width, height // 2)))
    return cv2.norm(shown, truth_on_screen, cv2.NORM_L2SQR) / (0.75 * shown.size)


def decibels(error: float) -> float:
    """Peak signal-to-noise ratio. 3 dB more is half the error; 100 is a perfect match."""
    return -10 * math.log10(max(error, 1e-10))
