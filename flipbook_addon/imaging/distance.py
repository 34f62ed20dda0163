"""Signed distance fields. Distances are positive inside a shape."""

import cv2
import numpy as np

from .arrays import Image, Size, mix, pixel_positions, size_of


def to_other_side(inside: Image) -> Image:
    """Return (height, width): the exact distance in pixels to the nearest pixel that differs.

    `inside` is (height, width) booleans, and has both values.
    """
    first, second = (
        cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        for side in (inside, ~inside)
    )
    return first + second


def _edge_nearness(level: Image) -> Image:
    """Return (height, width): 1 over the distance to where `level` is 0, or 0 away from there."""

    def along_rows(level: Image) -> Image:
        left, right = level[:, :-1], level[:, 1:]
        rise = np.abs(left - right) * ((left > 0) != (right > 0))
        steepest = np.maximum(np.pad(rise, ((0, 0), (0, 1))), np.pad(rise, ((0, 0), (1, 0))))
        return steepest / np.maximum(np.abs(level), np.float32(1e-6))

    return np.hypot(along_rows(level), along_rows(level.T).T)


def signed_distance(alpha: Image, threshold: float) -> Image:
    """Return (height, width): pixels from the line where (height, width) `alpha` is `threshold`.

    The image's border is not an edge. With no edge at all, every distance is infinite. It is the
    exact Euclidean transform of the thresholded image, less how far each nearest pixel lies past
    the line, which is found by taking alpha as linear between pixels.
    """
    level = alpha - np.float32(threshold)
    inside = level > 0
    sign = np.where(inside, np.float32(1), np.float32(-1))
    if inside.all() or not inside.any():
        return sign * np.float32(np.inf)
    distance, nearness = to_other_side(inside), _edge_nearness(level)
    beside_edge = nearness > 0
    past_edge = np.where(beside_edge, 1 / np.maximum(nearness, 1), np.float32(0.5))
    # The nearest pixel lies some way past the edge. The squared distance's slope leads to it.
    square = distance * distance
    slope = [cv2.Sobel(square, -1, *way, ksize=1, scale=0.25) for way in ((1, 0), (0, 1))]
    nearest = pixel_positions(size_of(alpha)) - cv2.merge(slope)
    overshoot = cv2.remap(
        past_edge, nearest, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )
    return sign * np.where(beside_edge, past_edge, distance - overshoot)


def distance_layer(alpha: Image, size: Size, threshold: float, spread: float) -> Image:
    """Return an opaque gray image of `size`: 0.5 at the edge, and 1 `spread` widths inside it.

    `alpha` is (height, width), larger than `size` and of the same shape.
    """
    reach = np.float32(spread * alpha.shape[1])
    # Kept past the spread until it is sampled, so that the last texels before it are right.
    pixels = np.clip(signed_distance(alpha, threshold), -2 * reach, 2 * reach)
    gray = np.clip(0.5 + cv2.resize(pixels, size) / (2 * reach), 0, 1)
    return cv2.merge([gray, gray, gray, np.ones_like(gray)])


def with_opacity(layer: Image, opacity: Image) -> Image:
    """Put a (height, width) opacity in a distance layer's green."""
    return cv2.merge([layer[..., 0], opacity, layer[..., 2], layer[..., 3]])


def with_field(frame: Image, layer: Image) -> Image:
    """Mix a frame's distance layer into it. Vectors that are fitted to this move both well."""
    return mix(frame, cv2.merge([np.ascontiguousarray(layer[..., 0])] * 4), 0.8)
