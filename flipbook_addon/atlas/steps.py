"""Gather what is known about one step between two cells: its true frames, and its motion."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..imaging import flow
from ..imaging.arrays import Image, Size, Store, presence, resize, size_of, within
from ..imaging.color import with_alpha
from ..imaging.distance import distance_layer, with_field
from ..imaging.fit_color import MAGNIFICATION, Anchor
from ..imaging.flow import FlowPair
from ..imaging.motion import settled, stenciled, where_it_helps
from ..imaging.playback import Cells
from ..imaging.quality import Sample, step_errors
from ..spec.settings import Settings
from . import edges
from .timeline import Timeline

FLOW_SIDE = {"draft": 128, "standard": 128, "best": 256}
ROUGH_FLOW_SIDE = 96  # Enough to start from, where the fit has true frames to go on with.
FIT_SIDE = {"draft": 128, "standard": 512, "best": 1024}
SAMPLE_SPACING = 1 / 8  # Of a step. With wider gaps the fit learns its samples, not the motion.


class Step(NamedTuple):
    flow_pair: FlowPair  # At the motion texture's size.
    targets: list[Sample]  # For the fit: true frames, and others that are drawn between those.
    true: list[Sample]  # The true ones at their full size, where those are needed.
    evidence: list[Sample]  # The true frame nearest its middle, to tell if the vectors do harm.


def _as_followed(frame: Image, timeline: Timeline, step: int, share: float) -> Image:
    """What the vectors have to follow in a true frame."""
    settings, (start, end), size = timeline.settings, timeline.plan.spans[step], size_of(frame)
    if not settings.sdf:
        return frame
    # A fade leaves the edge where it is.
    kept = edges.opacity(timeline.plan, settings, start + share * (end - start), size)
    shape = presence(frame) / np.maximum(kept, np.float32(1e-4))
    layer = distance_layer(shape, size, settings.sdf_threshold, settings.sdf_spread)
    return with_field(frame, layer)


def vector_fit_size(cell: Size, settings: Settings) -> Size:
    return within(cell, max(FIT_SIDE[settings.quality], *settings.motion_size(cell)))


def gather(
    timeline: Timeline,
    cells: Cells,
    anchors: Sequence[Anchor],
    step: int,
    motion_size: Size,
    store: Store,
) -> Step:
    """`cells` have any distance field mixed in."""
    settings, given = timeline.settings, timeline.step(step)
    quality, size = settings.quality, vector_fit_size(timeline.plan.cell, settings)

    def truth(frame: Image, size: Size) -> Image:
        frame = resize(frame, size)
        # Straight alpha cannot hold fire as it is, and the vectors are not to blame for that.
        return with_alpha(frame, presence(frame)) if settings.straight else frame

    if timeline.fits_together:
        ends = [anchors[index % len(anchors)].frame() for index in (step, step + 1)]
        size = within(size_of(ends[0]), max(MAGNIFICATION * max(size), *motion_size))
        first, last = (truth(end, size) for end in ends)
    else:
        first, last = (resize(cells.premultiplied(image), size) for image in cells.of_step(step))
    shares = [0, *given.fitted, 1]
    true = [truth(frame, size) for frame in given.fitted.values()]
    inner = zip(true, given.fitted, strict=True)
    frames = [first, *(_as_followed(frame, timeline, step, share) for frame, share in inner), last]
    fitted = [Sample(s, store(f)) for s, f in zip(shares[1:-1], frames[1:-1], strict=True)]
    # Between two cells that are the same, flow would find only the noise of the other renders.
    still = np.array_equal(first, last)
    flow_side = min(FLOW_SIDE[quality], max(timeline.plan.cell))
    if len(true) > 1 and quality == "standard" and not timeline.fits_together:
        flow_side = min(flow_side, ROUGH_FLOW_SIDE)
    hops = flow.track([first] * len(frames) if still else frames, flow_side)

    tracked, velocities = flow.join(hops), given.velocities
    candidates = [flow.most_faithful(first, last, [*velocities, tracked])]
    if velocities and fitted:
        candidates += [*velocities, tracked]
    flow_pairs = [settled(candidate, first, last) for candidate in candidates]
    if len(flow_pairs) > 1:
        errors = step_errors(cells, step, fitted, *((p.leaving, p.arriving) for p in flow_pairs))
        flow_pairs = [flow_pairs[int(np.argmin(errors))]]
    (flow_pair,) = flow_pairs
    if fitted and quality == "draft":  # A longer fit does this itself, and better.
        middle = len(frames) // 2
        flow_pair = where_it_helps(flow_pair, [first, frames[middle], last], shares[middle])
    flow_pair = FlowPair(
        resize(flow_pair.leaving, motion_size), resize(flow_pair.arriving, motion_size)
    )

    drawn = []
    if quality != "draft":
        for hop, frame_pair, (start, end) in zip(
            hops, pairwise(frames), pairwise(shares), strict=True
        ):
            hop = stenciled(hop, *frame_pair)
            pieces = min(round((end - start) / SAMPLE_SPACING), 4)
            for part in np.arange(1, pieces) / pieces:
                frame = flow.morph(*frame_pair, flow.motion_at(hop, part), part)
                drawn.append(Sample(float(start + part * (end - start)), store(frame)))

    whole = [
        Sample(share, store(truth(frame, size_of(frame))))
        for share, frame in given.fitted.items()
        if timeline.fits_together
    ]
    evidence = fitted[len(true) // 2 :][:1]
    if evidence and settings.sdf:
        evidence = [Sample(evidence[0].share, store(true[len(true) // 2]))]
    targets = sorted(fitted + drawn, key=lambda sample: sample.share)
    return Step(flow_pair, targets, whole, evidence)
