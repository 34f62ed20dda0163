"""The shapes of the lobes that light a card in Cycles. `scripts/refit.py` refits them."""

from __future__ import annotations

import math
from typing import NamedTuple


class Ring(NamedTuple):
    """Like lobes around the view's axis. Angles are in degrees, and from the viewer."""

    turns: tuple[float, ...]  # Around that axis, from the right.
    lean: float  # Of the lobe.
    width: float  # Where a toon lobe is gone. For a refraction, 100 times its Beckmann alpha.
    height: float
    mixed_lean: float  # Of the direction that the six lights are mixed for.
    mixed_length: float  # Of that direction. A shorter one gives more contrast.

    @property
    def refracts(self) -> bool:
        """The others are toon lobes, which see only the side of the card that they lean to."""
        return self.lean > 100


def direction(turn: float, lean: float, length: float = 1) -> tuple[float, float, float]:
    """Right, up and away from the viewer."""
    turn, lean = math.radians(turn), math.radians(lean)
    across = length * math.sin(lean)
    return across * math.cos(turn), across * math.sin(turn), -length * math.cos(lean)


SIDES, CORNERS = (0, 90, 180, 270), (45, 135, 225, 315)
ALL_ROUND = tuple(22.5 * step for step in range(16))
# These were fitted to the exact mix under random suns, and under a world of one color.
RINGS = (
    Ring((0,), 0, 47.0, 0.978, 0, 1.019),
    Ring(SIDES, 43.4, 41.0, 1.331, 41.3, 0.792),
    Ring(CORNERS, 46, 39.0, 1.029, 48.5, 0.891),
    Ring(SIDES, 82.8, 50.3, 0.982, 84.4, 1.030),
    Ring(CORNERS, 83.6, 41.3, 1.671, 85.3, 0.824),
    Ring(ALL_ROUND, 91, 38.4, 0.841, 93.1, 0.894),
    Ring(CORNERS, 115, 50.3, 0.220, 130.8, 0.860),
    Ring(SIDES, 115, 51.9, 0.198, 128.7, 0.920),
    Ring((0,), 180, 53.0, 0.320, 180, 0.991),
)
# For a lobe on the card's horizon: its turn to either side of the normal, then its radius and its
# height, each as a slope and an offset over how far the normal leans. All are in radians, and were
# fitted to a backlit diffuse ball.
RIM_LOBES = {
    0: ((1, 0.05), (-0.06, 0.77)),
    0.42: ((0.78, 0.13), (-0.27, 0.68)),
    0.81: ((0.49, 0.14), (-0.35, 0.67)),
    1.2: ((0.12, 0.23), (-0.17, 0.36)),
}
