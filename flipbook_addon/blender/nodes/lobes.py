"""The shapes of the lobes that light a card in Cycles. `scripts/refit.py` refits them."""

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
    """Return a vector that is right, up and toward the viewer."""
    turn, lean = math.radians(turn), math.radians(lean)
    across = length * math.sin(lean)
    return across * math.cos(turn), across * math.sin(turn), length * math.cos(lean)


SIDES, CORNERS = (0, 90, 180, 270), (45, 135, 225, 315)
ALL_ROUND = tuple(22.5 * step for step in range(16))
# These were fitted to the exact mix under random suns, and under a world of one color.
RINGS = (
    Ring((0,), 0, 46.9, 0.979, 0, 1.019),
    Ring(SIDES, 43.4, 40.9, 1.327, 41.3, 0.794),
    Ring(CORNERS, 46, 38.8, 1.034, 48.5, 0.890),
    Ring(SIDES, 82.8, 50.2, 0.984, 84.4, 1.030),
    Ring(CORNERS, 83.6, 41.3, 1.666, 85.2, 0.826),
    Ring(ALL_ROUND, 91, 36.7, 0.836, 94.6, 0.914),
    Ring(CORNERS, 115, 38.2, 0.129, 125, 0.912),
    Ring(SIDES, 115, 41.1, 0.134, 124.4, 0.953),
    Ring(CORNERS, 145, 36.0, 0.073, 147.3, 0.955),
    Ring(SIDES, 145, 36.8, 0.100, 152.8, 0.820),
    Ring((0,), 180, 42.5, 0.137, 180, 0.996),
)
# Measured on rendered smoke: 0.12 in Blender 5.2, and 0.28 in 4.5. One material serves both.
MISSED_OF_A_FLAT_WORLD = 0.19
# For a lobe on the card's horizon: its turn to either side of the normal, then its radius and its
# height, each as a slope and an offset over how far the normal leans. All are in radians, and were
# fitted to a backlit diffuse ball.
RIM_LOBES = {
    0: ((1, 0.05), (-0.06, 0.77)),
    0.42: ((0.78, 0.13), (-0.27, 0.68)),
    0.81: ((0.49, 0.14), (-0.35, 0.67)),
    1.2: ((0.12, 0.23), (-0.17, 0.36)),
}
