"""Say why a flipbook has nothing in it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import FlipbookError
from ..imaging.window import visible
from ..sources.protocol import Footage, FrameSource, Purpose, Shot

MOST_PROBES = 250


class EmptyFlipbook(FlipbookError):
    def __init__(self, footage: Footage) -> None:
        super().__init__(f"Every cell is empty. {footage.empty_advice}")


@contextmanager
def explained_if_empty(source: FrameSource) -> Iterator[None]:
    """Tell an effect that is not there from one that comes and goes between two cells."""
    try:
        yield
    except EmptyFlipbook as error:
        footage = source.footage
        places = range(0, footage.frame_count, math.ceil(footage.frame_count / MOST_PROBES))
        shots = [Shot.at(footage.first + n * footage.spacing, Purpose.PROBE) for n in places]
        clip = source.load(shots)
        if not (seen := [shot.time for shot in shots if visible(clip(shot)["color"]).any()]):
            raise
        first = max(seen[0] - footage.spacing, footage.first)
        last = min(seen[-1] + footage.spacing, footage.last)
        raise FlipbookError(
            f"The effect shows only between the cells, from frame {seen[0]:.9g} to {seen[-1]:.9g}."
            f" Give --frames {first:.9g}-{last:.9g}, or use more cells."
        ) from error
