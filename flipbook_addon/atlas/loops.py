"""How a source is made to loop: it cycles already, or its end is blended into its start."""

from __future__ import annotations

from dataclasses import dataclass

from ..imaging import cycle
from ..imaging.arrays import shrunk
from ..sources.protocol import FrameSource, Purpose, Shot
from ..spec.job import Layout


@dataclass(frozen=True)
class Cycle:
    period: float
    overlap: float = 0  # Frames at the start that are blended with those at the end.
    bridged: bool = False  # The source has nothing between its last frame and its first.


def find_cycle(source: FrameSource, layout: Layout) -> Cycle:
    footage = source.footage
    first, last, spacing, count = footage.first, footage.last, footage.spacing, footage.frame_count
    period = last - first + spacing
    if count < 4:
        return Cycle(period, bridged=True)
    places = [0, 1, 2, count - 3, count - 2, count - 1]
    if footage.has_later_frames:
        places.append(count)
    shots = [Shot.at(first + place * spacing, Purpose.PROBE) for place in places]
    clip = source.load(shots)
    frames = [shrunk(clip(shot)["color"], 128) for shot in shots]
    opening, closing, beyond = frames[:3], frames[3:6], frames[6:]
    if cycle.is_repeat(closing[-1], opening):
        return Cycle(last - first)
    if beyond and cycle.is_repeat(beyond[0], opening):
        return Cycle(period)
    # A source that goes on to something else after its range is not a cycle, however alike.
    stops = not beyond or cycle.is_repeat(beyond[0], closing[::-1]) or not beyond[0].any()
    if stops and cycle.is_smooth(opening, closing):
        return Cycle(period, bridged=True)
    overlap = layout.overlap_steps(count - 1) * spacing
    return Cycle(last - first - overlap, overlap)
