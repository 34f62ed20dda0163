"""The suns that a lit card is rendered under, besides the six along its axes.

Directions are in the card's space: x right, y up, z toward the viewer. Light is gray, and is
multiplied by alpha.
"""

import math
from itertools import product

import numpy as np

from ..spec.kinds import LIGHTS, SIX_WAY_LINEAR_SHARE
from .arrays import Image, Picture
from .color import with_alpha

AXES = np.array(list(LIGHTS.values()), np.float32)
# (24, 3): the corners of a rhombicuboctahedron, four around each axis and 30 degrees from it.
OBLIQUE = np.array(
    [np.roll(signs, turn) * np.roll((1 + math.sqrt(2), 1, 1), turn)
     for turn in range(3) for signs in product((1, -1), repeat=3)], np.float32
) / np.float32(math.sqrt(5 + 2 * math.sqrt(2)))  # fmt: skip
LAYERS = tuple(f"suns_{n}" for n in range(len(OBLIQUE) // 3))  # Each holds three.


def mixed_roots(six: Image, toward: Image = OBLIQUE) -> Image:
    """Return (..., suns): the square root of the six-way mix of (..., 6) light under AXES."""
    along = toward @ AXES.T
    odd = along * (SIX_WAY_LINEAR_SHARE + (1 - SIX_WAY_LINEAR_SHARE) * np.abs(along))
    return np.maximum(np.sqrt(np.maximum(six, 0)) @ ((along * along + odd) / 2).T, 0)


def as_layers(light: Image, alpha: Image) -> Picture:
    """Return the LAYERS of (height, width, 24) light under OBLIQUE."""
    parts = np.dsplit(light.astype(np.float32), len(LAYERS))
    return {
        k: with_alpha(np.ascontiguousarray(p), alpha) for k, p in zip(LAYERS, parts, strict=True)
    }
