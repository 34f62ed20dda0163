"""Passes as layers of a picture: RGB values multiplied by a weight, which is their alpha.

That way blur, loops and interpolation treat them as they treat color.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from .arrays import Image, blur, channel_sum, extend, presence, weighted
from .color import unpremultiply, with_alpha

FACING = np.array([0, 0, 1e-4], np.float32)


def layer(values: Image, weight: Image) -> Image:
    """(height, width, 1 or 3) values and a (height, width) weight, as a layer."""
    rgb = values if values.shape[2] == 3 else np.repeat(values, 3, axis=2)
    return with_alpha(weighted(rgb.astype(np.float32), weight), weight)


def length(vectors: Image) -> Image:
    return cv2.sqrt(channel_sum(vectors * vectors))


def unit(vectors: Image) -> Image:
    """Scale (height, width, 3) vectors to length 1. Those with no length face the viewer."""
    vectors = vectors + FACING
    return weighted(vectors, 1 / np.maximum(length(vectors), np.float32(1e-9)))


def gray(light: Image) -> Image:
    return channel_sum(np.ascontiguousarray(light[..., :3])) / np.float32(3)


def heat_layer(glow: Image, color: Image) -> Image:
    """The light that the effect gives off itself, and all its light."""
    own, whole = gray(glow), gray(color)
    return with_alpha(cv2.merge([own, np.maximum(whole, own), np.zeros_like(own)]), presence(color))


def refitted(glow: Image, color: Image, fitted: Image) -> Image:
    """Give the fire its share of the change that a fit made from `color` to `fitted`."""
    own, whole = (blur(gray(light), 1) for light in (glow, color))
    share = np.clip(own / np.maximum(whole, np.float32(1e-6)), 0, 1)
    light = np.clip(glow + weighted(fitted - color, share), 0, max(glow.max(), 1))
    return with_alpha(light, glow[..., 3])


def normal_of_lights(lit: Sequence[Image]) -> Image:
    """Return (height, width, 3): the direction that a volume looks brightest from.

    `lit` is its light under each of LIGHTS. Thin smoke is alike from all sides, and faces us.
    """
    right, top, back, left, bottom, front = (blur(gray(light), 1) for light in lit)
    toward = np.maximum(front - back, 0) + (right + left + top + bottom) * np.float32(0.05)
    scale = 1 / np.maximum(right + left + top + bottom + front, np.float32(1e-6))
    return unit(weighted(cv2.merge([right - left, top - bottom, toward]), scale))


def surface_depth(depth: Image) -> Image:
    """Fill the (height, width) depth pass where its one sample missed, from its neighbors."""
    known = has_depth(depth)
    pairs = np.dstack([np.where(known, depth, np.float32(0))] * 2)  # OpenCV drops a lone channel.
    return extend(pairs, known.astype(np.float32))[..., 0]


def has_depth(depth: Image) -> Image:
    return (depth > 0) & (depth < 1e9)


def volume_depth(cuts: Sequence[float], shown: Sequence[Image], depth: Image) -> Image:
    """Return (height, width): the mean depth of all that shows, in the unit of `cuts`.

    `shown[k]` is how much shows in front of `cuts[k + 1]`, and `shown[-1]` how much shows in all.
    `depth` is the depth pass, which has surfaces only.
    """
    surface = np.where(has_depth(depth), depth, np.float32(np.inf))
    amounts = np.diff(np.maximum.accumulate(np.array(shown), axis=0), axis=0, prepend=0)
    middles = [*np.convolve(cuts, [0.5, 0.5], "valid"), cuts[-1]]
    total = sum(
        amount * np.where(surface < end, surface, middle)
        for amount, middle, end in zip(amounts, middles, [*cuts[1:], np.inf], strict=True)
    )
    # The slices have few samples, so they are pooled, unless a surface gives the answer.
    sums = np.dstack([total, amounts.sum(axis=0)]).astype(np.float32)
    sums = np.where(np.isfinite(surface)[..., None], sums, blur(sums, 1.5))
    return surface_depth(sums[..., 0] / np.maximum(sums[..., 1], 1e-9) * (sums[..., 1] > 1e-3))


def denoised(lit: Image) -> Image:
    """Return a layer as straight RGBA, with less noise. Cycles denoises no light group."""
    alpha, wide = np.ascontiguousarray(lit[..., 3]), blur(lit, 2)
    # Few samples scatter in thin smoke, and its light hardly varies there, so it is pooled.
    pooled = lit + wide * (1 - alpha)[..., None] ** 2 * np.float32(4)
    light = np.ascontiguousarray(unpremultiply(pooled, pooled[..., 3].copy())[..., :3])
    # Sampling noise grows with the square root of the light.
    root = cv2.sqrt(np.maximum(light, 0) + np.float32(0.02))
    grain = channel_sum(np.abs(root - cv2.blur(root, (3, 3))))[alpha > alpha.max() / 2]
    noise = float(np.median(grain) * 2 * root.mean()) if grain.size else 0
    return with_alpha(cv2.bilateralFilter(light, 5, 3 * noise + 1e-4, 1), alpha)
