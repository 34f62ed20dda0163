"""The ramp that colors a lit card's fire, and whether a mask on it is enough."""

from collections.abc import Sequence

import numpy as np

from ..imaging.arrays import LazyImage
from ..imaging.parallel import parallel_map
from ..imaging.playback import decibels
from ..imaging.ramp import Ramp, tally

RAMP_HOLDS = 33  # Decibels over the flame in every cell. Set by eye, in Godot at night.
COMPACT_HOLDS = 28  # Over all cells, with fitted light. A glow would cost it half its texels.


def ramp_of(fires: Sequence[LazyImage], *, is_compact: bool = False) -> tuple[Ramp | None, bool]:
    """Return the ramp of each cell's fire, if any shows, and whether it misses their colors."""
    if not (ramp := Ramp.fitted(parallel_map(lambda fire: tally(fire()), fires))):
        return None, False

    def miss(fire: LazyImage) -> tuple[float, int, float]:
        light = fire()
        return *ramp.miss(light, np.round(255 * ramp.mask(light)) / 255), light[..., :3].max()

    errors, counts, peaks = np.transpose(parallel_map(miss, fires))
    # A few stray pixels in a nearly empty cell are not worth a texture.
    worst = (errors / np.maximum(counts, counts.max() / 4)).max()
    error, least = (
        (errors.sum() / counts.sum(), COMPACT_HOLDS) if is_compact else (worst, RAMP_HOLDS)
    )
    return ramp, decibels(error) < least or peaks.max() > 1.001
