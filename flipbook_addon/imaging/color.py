"""Light as it is stored and shown: sRGB, the two alpha modes, and view transforms."""

from collections.abc import Callable

import cv2
import numpy as np

from .arrays import Image, at_least, brightest, extend, weighted

# Less than this rounds to zero in an 8-bit alpha channel.
FAINTEST = 0.5 / 255
FULL_GLOW = 0.1  # Light with no alpha that is plain to see.
SOLID = 0.98  # With less, a fire would show a darker patch where its smoke is that thick.
_ALPHA_ON_COLOR = np.array([[0, 0, 0, 1, 0]] * 3 + [[0, 0, 0, 0, 1]], np.float32)


def to_linear(encoded: Image) -> Image:
    curve = cv2.pow(np.maximum(encoded + np.float32(0.055), 0) / np.float32(1.055), 2.4)
    return np.where(encoded <= 0.04045, encoded / np.float32(12.92), curve.reshape(encoded.shape))


def to_srgb(light: Image) -> Image:
    light = np.clip(light, 0, 1)
    curve = cv2.pow(np.maximum(light, np.float32(0.003)), 1 / 2.4).reshape(light.shape)
    return np.where(light <= 0.0031308, light * np.float32(12.92), curve * 1.055 - 0.055)


def with_alpha(color: Image, alpha: Image) -> Image:
    """Return RGBA from (height, width, 3 or 4) color and (height, width) alpha."""
    image = cv2.cvtColor(color, cv2.COLOR_RGB2RGBA) if color.shape[2] == 3 else color.copy()
    image[..., 3] = alpha
    return image


def premultiply(straight: Image) -> Image:
    return straight * cv2.transform(straight, _ALPHA_ON_COLOR)


def unpremultiply(frame: Image, alpha: Image) -> Image:
    """Divide a frame by (height, width) `alpha`, and carry color under transparent pixels."""
    color = weighted(frame, 1 / np.maximum(alpha, np.float32(FAINTEST)))
    return with_alpha(extend(color, (alpha >= FAINTEST).astype(np.float32)), alpha)


def with_fire_opacity(frame: Image, opacity: float) -> Image:
    """Let light that has too little alpha hide that share of what it would need to."""
    if not opacity:
        return frame
    alpha = frame[..., 3]
    if (lacking := np.minimum(brightest(frame), 1) - alpha).max() <= 0:
        return frame
    return with_alpha(frame, alpha + np.float32(opacity) * at_least(lacking, 0))


def to_straight(frame: Image, ceiling: float = 1.0) -> Image:
    """Straight alpha that looks the same over black. `ceiling` is the largest storable color.

    Light with too little alpha to carry it, as fire has, gets more alpha.
    """
    alpha = np.maximum(frame[..., 3], np.minimum(brightest(frame), 1))
    if ceiling == 1:
        # Round alpha first, or dim fire would take on the rounding of its tiny alpha.
        glow = np.ceil(np.minimum(brightest(frame), 1) * 255 - 0.25) / np.float32(255)
        alpha = np.maximum(np.round(frame[..., 3] * 255) / np.float32(255), glow)
    return np.clip(unpremultiply(frame, alpha), 0, ceiling)


def clip_to_white(light: Image) -> Image:
    return np.clip(light, 0, 1)


def dim_to_white(light: Image) -> Image:
    """Scale down what is above white, which keeps its hue. Clipping would turn fire pale."""
    return weighted(light, 1 / np.maximum(brightest(light), 1))


def exceeds_white(frame: Image) -> bool:
    """By more than rounding."""
    return bool(frame.max() > 1.001)


def no_brighter_than_white(frame: Image) -> Image:
    return apply_view(frame, dim_to_white) if exceeds_white(frame) else frame


def apply_view(frame: Image, view: Callable[[Image], Image] = clip_to_white) -> Image:
    """Apply a view transform to a premultiplied frame of scene light.

    `view` maps opaque (height, width, 4) scene light to display light, both linear. A surface's
    color is divided by its alpha first, as in a saved render. Glow, the light that alpha cannot
    account for, is viewed as it is, so fire looks as it does over black.
    """
    alpha, peak = np.clip(frame[..., 3], 0, 1), np.maximum(brightest(frame), np.float32(1e-12))
    # The edge of a surface brighter than white is not glow.
    surface = cv2.dilate(
        np.where(alpha > SOLID, peak / np.maximum(alpha, SOLID), 0), np.ones((5, 5))
    )
    needed = peak / np.maximum(surface, 1)
    glow = np.maximum(1 - alpha / needed, 0)
    # Within a glow, an edge is viewed as the glow is, or it would be a dark ring.
    beside = cv2.dilate(np.where(needed > 3 * alpha, peak, 0), np.ones((3, 3)))
    glow = np.maximum(glow, np.minimum(beside / np.float32(FULL_GLOW), 1))
    cover = np.clip(np.maximum(alpha + (1 - alpha) * glow, needed), 1e-6, 1)
    shown = view(with_alpha(weighted(frame, 1 / cover), np.ones_like(alpha)))
    return with_alpha(weighted(shown, np.where((alpha > 0) | (peak > 1e-6), cover, 0)), alpha)
