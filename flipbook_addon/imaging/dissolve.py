"""How one thing gives way to another over time."""

from typing import NamedTuple

import numpy as np

from .arrays import Image


class Dissolve(NamedTuple):
    """From `start`, for `overlap` frames, a loop turns from what is `period` later into itself."""

    start: float
    overlap: float
    period: float

    def share(self, time: float) -> float:
        """How much of the moment is its own, and not the later one's."""
        return float(eased((time - self.start) / self.overlap))


def eased(shares: Image | float) -> Image:
    shares = np.clip(shares, 0, 1)
    return shares * shares * (3 - 2 * shares)
