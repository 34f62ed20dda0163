"""The shutter, as a list of weighted exposures, and the looks that are built from exposures."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .arrays import Image, weighted
from .color import with_alpha

OPENS_AT = {"center": -0.5, "trailing": -1.0, "leading": 0.0}  # In shutter lengths.
STILL_PIXELS = 0.25
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Exposure(NamedTuple):
    time: float
    weight: float


@dataclass(frozen=True)
class Shutter:
    """Open for `length` frames around `moment`."""

    moment: float
    length: float
    position: str = "center"
    shape: str = "box"

    @property
    def span(self) -> tuple[float, float]:
        start = self.moment + OPENS_AT[self.position] * self.length
        return start, start + self.length

    def at(self, moment: float) -> Shutter:
        return replace(self, moment=moment)

    def exposures(self, count: int) -> list[Exposure]:
        """Split the shutter into even slots. Each is exposed at its center of weight."""
        along = (np.arange(count * 16).reshape(count, 16) + 0.5) / (count * 16)
        weights = self._weights(along)
        centers = (along * weights).sum(axis=1) / weights.sum(axis=1)
        shares = weights.sum(axis=1) / weights.sum()
        times = self.span[0] + centers * self.length
        return list(map(Exposure, times.tolist(), shares.tolist()))

    def _weights(self, along: Image) -> Image:
        if self.shape == "box":
            return np.ones_like(along)
        if self.shape == "triangle":
            return 1 - np.abs(2 * along - 1)
        peak = -OPENS_AT[self.position]
        return (1 - np.abs(along - peak) / max(peak, 1 - peak)) ** 2


def subframes_for(pixels: float, gap: float, cap: int) -> int:
    """How many exposures keep a streak `pixels` long free of gaps over `gap` pixels."""
    return 1 if pixels < STILL_PIXELS else min(max(math.ceil(pixels / gap - 1e-3), 2), cap)


def jitter_offsets(pattern: str, count: int) -> Image:
    """Return (count, 2) places in the unit disc, centered, and in no order that follows time."""
    index = np.arange(count)
    if pattern == "toggle":
        return np.outer(1 - 2 * (index % 2), [math.sqrt(0.5)] * 2)
    # Opposite pairs on a sunflower spiral, from the rim and from the middle by turns.
    pair, pairs = index // 2, (count + 1) // 2
    ring = np.where(pair % 2, pair // 2, pairs - 1 - pair // 2)
    angle = ring * GOLDEN_ANGLE + math.pi * (index % 2)
    return np.sqrt((ring + 0.5) / pairs)[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)


def over(front: Image, back: Image, cover: Image | None = None) -> Image:
    """Premultiplied `front` over `back`. It hides by (height, width) `cover`, or by its alpha."""
    return front + weighted(back, 1 - (front[..., 3] if cover is None else cover))


def with_echo(image: Image, previous: Image, strength: float, how: str) -> Image:
    """Bring some of the previous image in: "blend" it, "add" its light, or lay it "behind"."""
    if how == "blend":
        return image + (previous - image) * np.float32(strength)
    echo = previous * np.float32(strength)
    if how == "behind":
        return over(image, echo)
    return with_alpha(image + echo, image[..., 3] + echo[..., 3] * (1 - image[..., 3]))
