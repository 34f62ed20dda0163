"""Fire as one channel: a mask, and a ramp that gives each of its values a color.

The ramp is in sRGB, so the mask's steps are about equally hard to see, at night too. A color's
place on it goes by the sum of its channels. That is continuous, so the mask filters cleanly.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..spec.kinds import RAMP_STOPS
from .arrays import Image, brightest, channel_sum
from .color import to_srgb

LEVELS = 3 * 255 + 1  # Of the sum of three channels.
SHOWS = 0.02  # In sRGB. A flame's own pixels are those that are brighter.
# The stops start closer together in the dark, where a halo is smooth and its steps would show.
CURVE, LEEWAY = 1.4, (0.85, 0.92, 1, 1.08, 1.15)


def _shown(light: Image) -> Image:
    return to_srgb(np.ascontiguousarray(light[..., :3]))


def tally(light: Image) -> Image:
    """Return (LEVELS, 4): at each level, the sum of the sRGB colors in `light`, and their count."""
    shown = _shown(light)
    colors = shown[brightest(shown) > SHOWS]
    levels = np.rint(colors.sum(axis=1) * 255).astype(np.intp)
    return np.column_stack([np.bincount(levels, each, LEVELS) for each in (*colors.T, None)])


@dataclass(frozen=True)
class Ramp:
    stops: Image  # (RAMP_STOPS, 3), in sRGB and from black. They are evenly spaced in the mask.

    @classmethod
    def fitted(cls, tallies: Iterable[Image]) -> Ramp | None:
        """None if nothing shows."""
        total = np.sum(list(tallies), axis=0)
        if not (levels := np.flatnonzero(total[:, 3])).size:
            return None
        colors = total[levels, :3] / total[levels, 3:]
        # A hot core has few pixels, but it is what the eye goes to.
        sums, weights = colors.sum(axis=1), total[levels, 3:] ** 0.25

        def solved(knots: Image) -> tuple[float, Image]:
            shares = np.column_stack([np.interp(sums, knots, one) for one in np.eye(len(knots))])
            # A stop that no color is near takes the hue of its neighbors.
            likely = np.column_stack([np.interp(knots, sums, hue) for hue in (colors.T / sums)])
            rows = np.vstack([shares * weights, 0.1 * np.eye(len(knots))])
            wanted = np.vstack([colors * weights, 0.1 * likely * knots[:, None]])
            stops = np.vstack([np.zeros(3), np.linalg.lstsq(rows[:, 1:], wanted, rcond=None)[0]])
            return float(np.square(rows @ stops - wanted).sum()), stops

        # Where a channel reaches white, the ramp has a corner, and a stop should be there.
        knots = usual = sums[-1] * np.linspace(0, 1, RAMP_STOPS) ** CURVE
        for index in [*range(2, RAMP_STOPS - 1)] * 2:
            moved = (np.r_[knots[:index], usual[index] * k, knots[index + 1 :]] for k in LEEWAY)
            rising = (each for each in moved if (np.diff(each) > 0.04 * sums[-1]).all())
            knots = min(rising, key=lambda each: solved(each)[0])
        return cls(solved(knots)[1].clip(0, 1).round(4))

    def mask(self, light: Image) -> Image:
        """Return (height, width), from 0 to 1."""
        knots, places = self.stops.sum(axis=1), np.linspace(0, 1, RAMP_STOPS)
        return np.interp(channel_sum(_shown(light)), knots, places).astype(np.float32)

    def miss(self, light: Image, mask: Image) -> tuple[float, int]:
        """The summed squared error in sRGB over the flame's own pixels, and their count."""
        shown, places = _shown(light), np.linspace(0, 1, RAMP_STOPS)
        there = brightest(shown) > SHOWS
        drawn = np.column_stack([np.interp(mask[there], places, each) for each in self.stops.T])
        return float(np.square(drawn - shown[there]).sum() / 3), int(there.sum())
