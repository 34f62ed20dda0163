"""Tell hand-drawn animation, in which each drawing is held for some frames."""

from collections.abc import Callable

import cv2
import numpy as np

from .arrays import Image, shrunk

# The largest change in the square root of a frame's values. A codec's noise stays under the first,
# and a new drawing is over the second.
SAME, NEW = 0.04, 0.12
FEWEST_DRAWINGS = 3


def find_drawings(frame: Callable[[int], Image], count: int, most: int) -> list[int]:
    """Return the frame on which each drawing starts. It is empty unless most of them are held."""

    def tones(index: int) -> Image:
        return cv2.sqrt(np.clip(shrunk(frame(index), 128), 0, 1) + np.float32(0.01))

    def has_a_hold(index: int) -> bool:
        first, second, third = map(tones, range(index - 1, index + 2))
        return min(cv2.norm(second, each, cv2.NORM_INF) for each in (first, third)) < SAME

    # Two quick looks spare most footage a reading of every frame.
    if count < 2 * FEWEST_DRAWINGS or not any(has_a_hold(count * n // 3) for n in (1, 2)):
        return []
    starts, shown = [0], tones(0)
    for index in range(1, count):
        if (change := cv2.norm(now := tones(index), shown, cv2.NORM_INF)) < SAME:
            continue
        if change < NEW or len(starts) == most:
            return []
        starts, shown = [*starts, index], now
    is_mostly_held = np.mean(np.diff([*starts, count]) > 1) > 0.5
    return starts if is_mostly_held and len(starts) >= FEWEST_DRAWINGS else []
