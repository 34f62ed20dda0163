"""Make sense of another tool's six-way maps. Lights are (height, width, 6), in LIGHTS' order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..spec.kinds import LIGHTS
from .arrays import Image, blur, weighted
from .color import to_linear, with_alpha

KNOTS = np.linspace(0, 1, 17)
MOST_PIXELS = 200_000
DIMLY_LIT = 0.03, 0.1  # The smoke's light in a picture, as a share of a mean map's.
# With no picture to go by, these stand for its light and its fire. They were set by eye.
USUAL_LIGHT = np.array([0.35, 0.55, 0.1, 0.15, 0.05, 0.3], np.float32)
USUAL_FIRE = np.array([[0, 0, 0], [0.6, 0.1, 0], [1, 0.45, 0.05], [1, 0.8, 0.3], [1, 1, 0.85]])


class Maps(NamedTuple):
    """One frame's."""

    lights: Image  # Multiplied by alpha.
    alpha: Image
    mask: Image | None  # Of the fire.


class LightColors(NamedTuple):
    """The colors that gray maps leave out."""

    smoke: Image  # (3,), with a mean of 1.
    ramp: Image  # (knots, 3): the fire's linear light, evenly along its mask.

    @classmethod
    def usual(cls) -> LightColors:
        return cls(np.ones(3, np.float32), to_linear(USUAL_FIRE.astype(np.float32)))

    @classmethod
    def fitted(cls, maps: Sequence[Maps], colors: Sequence[Image]) -> LightColors:
        """Explain premultiplied pictures as some mix of the six lights, and a ramp of fire."""
        lights = np.vstack([each.lights.reshape(-1, 6) for each in maps])
        masks = [np.zeros_like(m.alpha) if m.mask is None else m.mask for m in maps]
        mask = np.concatenate([each.ravel() for each in masks])
        color = np.vstack([each[..., :3].reshape(-1, 3) for each in colors])
        shown = np.flatnonzero(lights.any(axis=1) | (mask > 0))
        shown = shown[:: len(shown) // MOST_PIXELS + 1]
        hats = np.maximum(1 - np.abs(mask[shown, None] - KNOTS[1:]) / KNOTS[1], 0)
        # Dim pixels count for more, as they do on a screen.
        weight = 1 / np.sqrt(color[shown].max(axis=1, keepdims=True) + 0.02)
        # A knot that no pixel reaches follows its neighbor.
        even = np.hstack([np.zeros((len(KNOTS) - 2, 6)), np.diff(np.eye(len(KNOTS) - 1), axis=0)])
        terms = np.vstack([np.hstack([lights[shown], hats]) * weight, 0.1 * even])
        wanted = np.vstack([color[shown] * weight, np.zeros((len(even), 3))])
        found = np.linalg.lstsq(terms, wanted, rcond=None)[0]
        totals = lights[shown].sum(axis=0)
        smoke = np.maximum(totals @ found[:6], 0)
        # Smoke that the picture hardly lights shows only its fire's color, so it stays gray.
        trust = np.interp(smoke.mean() / (totals.mean() + 1e-6), DIMLY_LIT, (0, 1))
        smoke = 1 + trust * (smoke / (smoke.mean() + 1e-9) - 1)
        ramp = np.vstack([np.zeros(3), np.maximum(found[6:], 0)])
        return cls(smoke.astype(np.float32), ramp)

    def fire(self, mask: Image) -> Image:
        """(height, width, 3) linear light."""
        knots = np.linspace(0, 1, len(self.ramp))
        return np.dstack([np.interp(mask, knots, each) for each in self.ramp.T]).astype(np.float32)

    def smoke_under(self, maps: Maps, light: Image = USUAL_LIGHT) -> Image:
        """Premultiplied RGBA, for a (6,) share of each light."""
        tint = np.broadcast_to(self.smoke, (*maps.alpha.shape, 3))
        return with_alpha(weighted(tint, maps.lights @ light), maps.alpha)


def misplaced(maps: Sequence[Maps]) -> dict[str, str]:
    """Each light from the side whose map is plainly brightest on another side, and that side."""
    leans, sides = np.zeros((6, 2)), {k: way[:2] for k, way in LIGHTS.items() if not way[2]}
    for lights, alpha, _ in maps:
        down, right = np.gradient(blur(alpha, max(alpha.shape) / 50))
        own = lights - lights.mean(axis=2, keepdims=True)
        leans += np.einsum("yxl,yxw->lw", own, np.dstack([-right, down]))
    strengths = np.linalg.norm(leans, axis=1)
    found = {
        name: max(sides, key=lambda side: lean @ sides[side])
        for name, lean, strength in zip(LIGHTS, leans, strengths, strict=True)
        if strength > 0.6 * strengths.max() > 0
    }
    return {name: side for name, side in found.items() if name != side}
