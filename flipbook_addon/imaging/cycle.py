"""Tell whether an animation already loops, and find how to blend one that does not."""

from collections.abc import Sequence

import cv2
import numpy as np

from .arrays import Field, Image, blur, mix, size_of
from .flow import stencil, track


def unlikeness(first: Sequence[Image], second: Sequence[Image]) -> Image:
    """Return (first, second), from 0 for the same frame to 1 for two with nothing in common.

    It is a share of what they show, so that two empty frames are no match.
    """
    # The root weighs thin smoke about as a screen does.
    early, late = ([np.sqrt(blur(f, 0.8).clip(0, 1)) for f in each] for each in (first, second))
    apart = np.array([[cv2.norm(a, b, cv2.NORM_L1) for b in late] for a in early])
    whole = np.add.outer([a.sum() for a in early], [b.sum() for b in late])
    return (apart + 1e-3) / (whole + 1e-3)


def difference(first: Image, second: Image, softness: float = 0.8) -> float:
    """Mean absolute difference of two frames, blurred by `softness` pixels to hide render noise."""
    return float(np.abs(blur(first - second, softness)).mean())


def is_repeat(frame: Image, opening: Sequence[Image]) -> bool:
    """Whether `frame` is the first of `opening` again, judged by how the second differs."""
    return difference(frame, opening[0]) <= 0.3 * difference(opening[0], opening[1])


def is_smooth(opening: Sequence[Image], closing: Sequence[Image]) -> bool:
    """Whether the cut from the end to the start is like any other frame. Each has three frames."""

    def at(softness: float) -> bool:
        one, two = (
            max(difference(ends[0], ends[gap], softness) for ends in (opening, closing[::-1]))
            for gap in (1, 2)
        )
        return difference(closing[-1], opening[0], softness) <= max((one + two) / 2, 1.05 * one)

    # Fine, fast detail changes wholly in one frame, so the broad shape has to agree as well.
    return at(0.8) and at(max(size_of(opening[0])) / 24)


def alignment(late: Image, early: Image) -> Field:
    """A broad field that carries `late` toward `early`. They share no detail, only their shape."""
    (flow_pair,) = track([late, early], 64)
    field = mix(stencil(flow_pair.leaving, late), stencil(flow_pair.arriving, early), 0.5)
    return blur(field, max(size_of(field)) / 24)
