"""How many frames to render inside each step: none where motion is steady, more where it bends."""

from collections.abc import Sequence

import numpy as np

from ..imaging.arrays import within
from ..imaging.color import no_brighter_than_white
from ..imaging.parallel import parallel_map
from ..imaging.playback import decibels
from ..imaging.window import cut, enclosing, extent, on_pixels
from ..sources.protocol import FrameSource, Purpose, Shot
from .survey import THUMBNAIL_SIDE, drift_between

# Set by hand, for fewer renders at the same decibels in the `bake` benchmark.
FEWEST_CELLS = 9  # With fewer, a whole swing can pass between two of them unseen.
FEWEST_PIXELS = 32  # Across the effect, in a probe.
LONG_STEP = 1.5  # Frames. A longer step may hide something, so it always gets one.
# If a cell can be drawn this well from its two neighbors, its steps get none, or one.
STEADY_DECIBELS, SMOOTH_DECIBELS = 38, 34
MOST_IN_BETWEENS = 3


def count_in_betweens(
    source: FrameSource, times: Sequence[float], spans: Sequence[tuple[float, float]]
) -> list[int] | None:
    """A count for each of `spans`, from probes at the cells' `times`. None if they cannot tell."""
    if len(times) < FEWEST_CELLS:
        return None
    shots = [Shot.at(time, Purpose.PROBE) for time in times]
    clip = source.load(sorted(set(shots)))
    probes = parallel_map(lambda shot: no_brighter_than_white(clip(shot)["color"]), shots)
    if not (content := enclosing(map(extent, probes))):
        return None
    height, width = probes[0].shape[:2]
    content = on_pixels(content, (width, height))
    size = round(content.width * width), round(content.height * height)
    if max(size) < FEWEST_PIXELS:
        return None
    frames = [cut(probe, content, within(size, THUMBNAIL_SIDE)) for probe in probes]

    def drift(index: int) -> float:
        before, now, after = times[index - 1 : index + 2]
        share = (now - before) / (after - before) if after > before else 0.5
        return drift_between(frames[index - 1], frames[index], frames[index + 1], share)

    drifts = np.pad(parallel_map(drift, range(1, len(times) - 1)), 1, "edge")

    def count(step: int, length: float) -> int:
        likeness = decibels(drifts[step : step + 2].mean())
        if likeness < SMOOTH_DECIBELS or step == len(times) - 1:  # A loop's seam was not probed.
            return MOST_IN_BETWEENS
        return int(likeness < STEADY_DECIBELS or length > LONG_STEP)

    return [count(step, end - start) for step, (start, end) in enumerate(spans)]
