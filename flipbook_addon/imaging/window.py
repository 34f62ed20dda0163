"""Windows: the part of a source frame that a cell covers."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache, reduce
from typing import NamedTuple

import cv2
import numpy as np

from .arrays import Image, Size, blank, brightest, resize, size_of


class Window(NamedTuple):
    """Edges from the frame's top left corner, where 1 is the whole frame."""

    left: float = 0.0
    top: float = 0.0
    right: float = 1.0
    bottom: float = 1.0

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def seen_from(self, outer: Window) -> Window:
        """The same area, in the coordinates of an image that covers `outer`."""
        corner, span = np.tile(outer[:2], 2), np.tile([outer.width, outer.height], 2)
        return Window(*((np.array(self) - corner) / span).tolist())

    def placed_in(self, outer: Window) -> Window:
        """The inverse of `seen_from`."""
        corner, span = np.tile(outer[:2], 2), np.tile([outer.width, outer.height], 2)
        return Window(*(corner + np.array(self) * span).tolist())

    def joined(self, other: Window) -> Window:
        low, high = np.minimum(self, other).tolist(), np.maximum(self, other).tolist()
        return Window(*low[:2], *high[2:])

    def toward(self, other: Window, share: float) -> Window:
        return Window(*(a + float(share) * (b - a) for a, b in zip(self, other, strict=True)))


WHOLE = Window()


def enclosing(windows: Iterable[Window | None]) -> Window | None:
    found = [window for window in windows if window]
    return reduce(Window.joined, found) if found else None


def on_pixels(window: Window, size: Size) -> Window:
    """Grow `window` to whole pixels of a frame of this size."""
    pixels = np.tile(size, 2)
    edges = np.array(window) * pixels
    return Window(*(np.r_[np.floor(edges[:2] + 1e-4), np.ceil(edges[2:] - 1e-4)] / pixels).tolist())


def moved_inside(window: Window) -> Window:
    """Shift `window` into the frame, and shrink it only if it is larger."""
    size = np.minimum([window.width, window.height], 1)
    corner = np.clip(window[:2], 0, 1 - size)
    return Window(*corner.tolist(), *(corner + size).tolist())


def visible(frame: Image) -> Image:
    """Return (height, width) booleans: where an 8-bit texture would hold anything."""
    return (frame[..., 3] > 0.5 / 255) | (brightest(frame) > 1e-3)


def extent(frame: Image, padding: float = 0.0) -> Window | None:
    """The window around all that shows, grown by `padding` pixels but not past the frame."""
    left, top, width, height = cv2.boundingRect(visible(frame).astype(np.uint8))
    if not width:
        return None
    edges = np.array(
        [left - padding, top - padding, left + width + padding, top + height + padding]
    )
    return Window(*np.clip(edges / np.tile(size_of(frame), 2), 0, 1).tolist())


def around(content: Window, frame_aspect: float, cell: Size, gutter: float, least: float) -> Window:
    """The smallest window with square pixels that has `gutter` of each side free of `content`.

    `gutter` is a share of the cell; `least` is the narrowest window allowed, in frame widths.
    """
    height_per_width = frame_aspect * cell[1] / cell[0]
    width = max(content.width, content.height / height_per_width) / (1 - 2 * gutter)
    width = max(width, least)
    x, y = (content.left + content.right) / 2, (content.top + content.bottom) / 2
    height = width * height_per_width
    return Window(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def stretched_around(content: Window, gutter: float, least: tuple[float, float]) -> Window:
    """As `around`, with pixels of any shape. `least` is a width and a height, in frame sizes."""
    size = np.maximum(np.array([content.width, content.height]) / (1 - 2 * gutter), least)
    center = (np.array(content[:2]) + content[2:]) / 2
    return Window(*(center - size / 2).tolist(), *(center + size / 2).tolist())


def snapped(window: Window, cell: Size) -> Window:
    """Nudge `window` so that the frame's edges fall between the cell's pixels."""
    frame = np.maximum(np.floor(np.array(cell) / (window.width, window.height) + 1e-6), 1)
    center = np.array([window.left + window.right, window.top + window.bottom]) / 2
    corner = np.round(center * frame - np.array(cell) / 2)
    return Window(*(corner / frame).tolist(), *((corner + cell) / frame).tolist())


@lru_cache(maxsize=8)
def _coverage(start: float, end: float, source: int, count: int) -> Image:
    """Return (count, source): the share of each source pixel in each new one."""
    edges = np.linspace(start, end, count + 1)
    centers, reach = (edges[:-1] + edges[1:])[:, None] / 2, max((end - start) / count, 1) / 2
    if end - start < count:  # Enlarging must not fade the frame's own border.
        inside = (centers >= 0) & (centers <= source)
        centers = np.where(inside, np.clip(centers, 0.5, source - 0.5), centers)
    pixels = np.arange(source)
    overlap = np.minimum(centers + reach, pixels + 1) - np.maximum(centers - reach, pixels)
    return (np.maximum(overlap, 0) / (2 * reach)).astype(np.float32)


def cut(image: Image, window: Window, size: Size) -> Image:
    """Resample `window` of `image` to `size`. What lies outside the image is zero."""
    width, height = size_of(image)
    edges = np.array(window) * (width, height, width, height)
    if np.abs(edges - np.round(edges)).max() <= 1e-3:
        left, top, right, bottom = np.round(edges).astype(int).tolist()
        if (left, top, right, bottom) == (0, 0, width, height):
            return resize(image, size)
        if min(left, top, width - right, height - bottom) >= 0:
            return np.ascontiguousarray(resize(image[top:bottom, left:right], size), np.float32)
        canvas = blank((right - left, bottom - top), image.shape[2])
        part = image[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
        canvas[max(-top, 0) :, max(-left, 0) :][: part.shape[0], : part.shape[1]] = part
        return resize(canvas, size)
    rows = _blend_rows(image, _coverage(edges[1], edges[3], height, size[1]))
    columns = _blend_rows(
        np.atleast_3d(cv2.transpose(rows)), _coverage(edges[0], edges[2], width, size[0])
    )
    return cv2.transpose(columns)


def resampled(image: Image, window: Window, size: Size) -> Image:
    """As `cut`, for a (height, width) or RGBA render that should stay as sharp as a new one."""
    scale = np.array(size_of(image)) * (window.width, window.height) / size
    if scale.min() >= 1 and scale.max() >= 1.5:  # Lanczos would skip pixels.
        return cut(np.atleast_3d(image), window, size).reshape(size[1], size[0], *image.shape[2:])
    corner = np.array(window[:2]) * size_of(image) + (scale - 1) / 2
    matrix = np.column_stack([np.diag(scale), corner])

    def warped(source: Image, interpolation: int) -> Image:
        return cv2.warpAffine(source, matrix, size, flags=interpolation | cv2.WARP_INVERSE_MAP)

    # Lanczos rings, so each value is held to the range of those around it.
    low, high = (
        warped(f(image, np.ones((3, 3))), cv2.INTER_NEAREST) for f in (cv2.erode, cv2.dilate)
    )
    return np.clip(warped(image, cv2.INTER_LANCZOS4), low, high)


def _blend_rows(image: Image, coverage: Image) -> Image:
    # Each new row draws on a short run of old ones, so add up runs and skip the zeros.
    first, rows = np.argmax(coverage > 0, axis=1), np.arange(len(coverage))
    total = np.zeros((len(coverage), *image.shape[1:]), np.float32)
    for offset in range(int((coverage > 0).sum(axis=1).max())):
        source = np.minimum(first + offset, len(image) - 1)
        share = np.where(first + offset < len(image), coverage[rows, source], np.float32(0))
        if len(used := np.flatnonzero(share)):
            run = slice(used[0], used[-1] + 1)
            part = image[source[run]].astype(np.float32, copy=False)
            part *= share[run, None, None]
            total[run] += part
    return total
