"""How a source is made to loop: it cycles already, or its end is blended into its start."""

import math
from dataclasses import dataclass

import numpy as np

from ..imaging import cycle
from ..imaging.arrays import shrunk
from ..imaging.parallel import parallel_map
from ..sources.protocol import END_FRAMES, FrameSource, Purpose, Shot
from ..spec.job import Layout

MOST_SHORTENING = 0.4  # The share of its length that a loop may give up for a better match.
# In a steady drift, moments differ by as much as they are apart. Over 1, the longest wins there.
LENGTH_WORTH = 1.25
MOST_RENDERS, MOST_READS = 64, 160  # Of the frames that are compared.


@dataclass(frozen=True)
class Cycle:
    start: float
    period: float
    overlap: float = 0  # Frames at the start that are blended with those at the end.
    bridged: bool = False  # The source has nothing between its last frame and its first.


def find_cycle(source: FrameSource, layout: Layout) -> Cycle:
    footage = source.footage
    first, last, spacing, count = footage.first, footage.last, footage.spacing, footage.frame_count
    end, gap = (footage.unthinned_last, 1) if footage.unthinned_last else (last, spacing)
    period = end - first + gap
    if count <= END_FRAMES or footage.drawings:
        return Cycle(first, period, bridged=True)

    steps = gap * np.arange(END_FRAMES)
    times = [*(first + steps), *(end - steps[::-1]), *[end + gap] * footage.has_later_frames]
    shots = [Shot.at(time, Purpose.PROBE) for time in times]
    clip = source.load(shots)
    frames = [shrunk(clip(shot)["color"], 128) for shot in shots]
    opening, closing, beyond = (frames[n * END_FRAMES :][:END_FRAMES] for n in range(3))
    if cycle.is_repeat(closing[-1], opening):
        return Cycle(first, end - first, bridged=end > last)
    if beyond and cycle.is_repeat(beyond[0], opening):
        return Cycle(first, period)
    # A source that goes on to something else after its range is not a cycle, however alike.
    stops = not beyond or cycle.is_repeat(beyond[0], closing[::-1]) or not beyond[0].any()
    if stops and cycle.is_smooth(opening, closing):
        return Cycle(first, period, bridged=True)
    overlap = layout.overlap_steps(count - 1)
    # A film's frames keep their numbers, so it uses them all.
    start, length = 0, count - 1 - overlap
    if layout.output == "flipbook":
        start, length = _best_match(source, overlap)
    return Cycle(first + start * spacing, length * spacing, overlap * spacing)


def _best_match(source: FrameSource, overlap: int) -> tuple[int, int]:
    """The start and the length, in frames of the source, of the loop whose ends are most alike."""
    footage = source.footage
    longest = footage.frame_count - 1 - overlap
    stride = math.ceil(footage.frame_count / (MOST_RENDERS if footage.is_costly else MOST_READS))
    spare, span = int(MOST_SHORTENING * longest / stride), overlap // stride + 1
    if not spare:
        return 0, longest
    steps = stride * np.arange(spare + span)
    ends = [
        [Shot.at(footage.first + place * footage.spacing, Purpose.PROBE) for place in places]
        for places in (steps, longest - stride * spare + steps)
    ]
    clip = source.load(sorted({*ends[0], *ends[1]}))
    apart = cycle.unlikeness(
        *(parallel_map(lambda shot: shrunk(clip(shot)["color"], 96), each) for each in ends)
    )
    # Both moments show most in the middle of the dissolve.
    weights = np.hanning(span + 2)[1:-1]

    def length(cuts: tuple[int, int]) -> int:
        return longest - stride * sum(cuts)

    def cost(cuts: tuple[int, int]) -> float:
        mismatch = np.diagonal(apart[cuts[0] :, spare - cuts[1] :])[:span] @ weights
        return float(mismatch / length(cuts) ** LENGTH_WORTH)

    best = min(((a, b) for a in range(spare + 1) for b in range(spare + 1 - a)), key=cost)
    return stride * best[0], length(best)
