"""Gather what is known about one step between two cells: its true frames, and its motion."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..imaging import flow
from ..imaging.arrays import Image, Size, Store, presence, resize, within
from ..imaging.color import with_alpha
from ..imaging.distance import with_field
from ..imaging.flow import FlowPair
from ..imaging.motion import settled, stenciled, where_it_helps
from ..imaging.playback import Cells
from ..imaging.quality import Sample, step_errors
from ..spec.settings import Settings
from .timeline import Timeline

FLOW_SIDE = {"draft": 128, "standard": 128, "best": 256}
FIT_SIDE = {"draft": 128, "standard": 512, "best": 1024}
SAMPLE_SPACING = 1 / 8  # Of a step. With wider gaps the fit learns its samples, not the motion.


@dataclass(frozen=True)
class Step:
    flow_pair: FlowPair  # At the motion texture's size.
    targets: list[Sample]  # For the fit: true frames, and others that are drawn between those.
    evidence: list[Sample]  # True frames to measure on.
    held_out: bool  # Whether the evidence was kept from the fit.


def as_followed(frame: Image, settings: Settings) -> Image:
    """What the vectors have to follow in a frame."""
    return with_field(frame, settings.sdf_threshold, settings.sdf_spread) if settings.sdf else frame


def gather(timeline: Timeline, cells: Cells, step: int, motion_size: Size, store: Store) -> Step:
    """`cells` are as `as_followed` gives them."""
    settings, given = timeline.settings, timeline.step(step)
    quality, cell = settings.quality, timeline.plan.cell
    size = within(cell, max(FIT_SIDE[quality], *motion_size))

    def truth(frame: Image, size: Size) -> Image:
        frame = resize(frame, size)
        # Straight alpha cannot hold fire as it is, and the vectors are not to blame for that.
        return with_alpha(frame, presence(frame)) if settings.straight else frame

    first, last = (resize(cells.premultiplied(image), size) for image in cells.of_step(step))
    shares = [0, *given.fitted, 1]
    true = [truth(frame, size) for frame in given.fitted.values()]
    frames = [first, *(as_followed(frame, settings) for frame in true), last]
    fitted = [Sample(s, store(f)) for s, f in zip(shares[1:-1], frames[1:-1], strict=True)]
    # Between two cells that are the same, flow would find only the noise of the other renders.
    still = np.array_equal(first, last)
    hops = flow.track([first] * len(frames) if still else frames, FLOW_SIDE[quality])

    tracked, velocities = flow.join(hops), given.velocities
    candidates = [flow.most_faithful(first, last, [*velocities, tracked])]
    if velocities and fitted:
        candidates += [*velocities, tracked]
    flow_pairs = [settled(candidate, first, last) for candidate in candidates]
    if len(flow_pairs) > 1:
        errors = step_errors(cells, step, fitted, *((p.leaving, p.arriving) for p in flow_pairs))
        flow_pairs = [flow_pairs[int(np.argmin(errors))]]
    (flow_pair,) = flow_pairs
    if fitted and quality == "draft":  # The fit does this itself, and better.
        middle = len(frames) // 2
        flow_pair = where_it_helps(flow_pair, [first, frames[middle], last], shares[middle])
    flow_pair = FlowPair(
        resize(flow_pair.leaving, motion_size), resize(flow_pair.arriving, motion_size)
    )

    drawn = []
    if quality != "draft":
        for hop, ends, (start, end) in zip(hops, pairwise(frames), pairwise(shares), strict=True):
            hop = stenciled(hop, *ends)
            pieces = min(round((end - start) / SAMPLE_SPACING), 4)
            for part in np.arange(1, pieces) / pieces:
                frame = flow.morph(*ends, flow.motion_at(hop, part), part)
                drawn.append(Sample(float(start + part * (end - start)), store(frame)))
    evidence = [Sample(s, store(truth(f, cell))) for s, f in given.held_out.items()] or [
        Sample(s, store(frame)) for s, frame in zip(given.fitted, true, strict=True)
    ]
    targets = sorted(fitted + drawn, key=lambda sample: sample.share)
    return Step(flow_pair, targets, evidence, bool(given.held_out))
