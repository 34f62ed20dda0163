"""Gather what is known about one step between two cells: its true frames, and its motion."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..imaging import flow
from ..imaging.arrays import Image, Size, Store, presence, resize, size_of, within
from ..imaging.distance import distance_layer, with_field
from ..imaging.fit_color import MAGNIFICATION, Anchor
from ..imaging.flow import FlowPair
from ..imaging.motion import settled, stenciled, where_it_helps
from ..imaging.playback import ColorCells
from ..imaging.quality import Sample, step_errors
from ..spec.job import Encoding
from . import edges
from .timeline import Timeline

SAMPLE_SPACING = 1 / 8  # Of a step. With wider gaps the fit learns its samples, not the motion.


class Step(NamedTuple):
    flow_pair: FlowPair  # At the motion texture's size.
    targets: list[Sample]  # For the fit: true frames, and others that are drawn between those.
    true: list[Sample]  # The true ones at their full size, where those are needed.
    evidence: list[Sample]  # The true frame nearest its middle, to tell if the vectors do harm.


def as_followed(frame: Image, timeline: Timeline, time: float) -> Image:
    """What the vectors have to follow in a cell or a true frame.

    A cell's stored field is from a finer image, whose edge lies elsewhere unless the threshold is a
    half. Following that one would make the shape swell between the cells.
    """
    if not (field := timeline.finish.sdf):
        return frame
    # A fade leaves the edge where it is.
    kept = edges.opacity(timeline.plan, timeline.finish, time, size := size_of(frame))
    shape = presence(frame) / np.maximum(kept, np.float32(1e-4))
    return with_field(frame, distance_layer(shape, size, field.sdf_threshold, field.sdf_spread))


def gather(
    timeline: Timeline,
    cells: ColorCells,
    anchors: Sequence[Anchor],
    step: int,
    encoding: Encoding,
    size: Size,
    store: Store,
) -> Step:
    """`cells` have any distance field mixed in, and the vectors are fitted at `size`."""
    schedule, cell, given = timeline.shots.schedule, timeline.plan.cell, timeline.fitted(step)
    motion_size = encoding.motion_size(timeline.plan.cells)

    if schedule.fits_color:
        ends = [anchors[index % len(anchors)].frame() for index in (step, step + 1)]
        size = within(size_of(ends[0]), max(MAGNIFICATION * max(size), *motion_size))
        first, last = (resize(end, size) for end in ends)
    else:
        first, last = (resize(cells.premultiplied(image), size) for image in cells.of_step(step))
    shares = [0, *given, 1]
    true = [resize(frame, size) for frame in given.values()]
    inner = zip(true, timeline.shots.steps[step].fitted.values(), strict=True)
    frames = [first, *(as_followed(frame, timeline, moment.time) for frame, moment in inner), last]
    fitted = [Sample(s, store(f)) for s, f in zip(shares[1:-1], frames[1:-1], strict=True)]
    # Between two cells that are the same, flow would find only the noise of the other renders.
    still = np.array_equal(first, last)
    is_rough = bool(true[1:]) and bool(schedule.rough_flow_side)
    flow_side = min(schedule.rough_flow_side if is_rough else schedule.flow_side, max(cell))
    hops = flow.track([first] * len(frames) if still else frames, flow_side, is_rough=is_rough)

    tracked, velocities = flow.join(hops), timeline.velocities(step)
    candidates = [flow.most_faithful(first, last, [*velocities, tracked])]
    if velocities and fitted:
        candidates += [*velocities, tracked]
    flow_pairs = [settled(candidate, first, last) for candidate in candidates]
    if len(flow_pairs) > 1:
        errors = step_errors(cells, step, fitted, *((p.leaving, p.arriving) for p in flow_pairs))
        flow_pairs = [flow_pairs[int(np.argmin(errors))]]
    (flow_pair,) = flow_pairs
    if fitted and not schedule.draws_frames:  # A longer fit does this itself, and better.
        middle = len(frames) // 2
        flow_pair = where_it_helps(flow_pair, [first, frames[middle], last], shares[middle])
    flow_pair = FlowPair(
        resize(flow_pair.leaving, motion_size), resize(flow_pair.arriving, motion_size)
    )

    # Texels that are fitted to a drawn frame would take on its faults.
    drawn, morph = [], flow.morph if schedule.fits_color else flow.rough_morph
    # With no true frame anywhere, a fit could only learn the flow again.
    has_truth = any(each.fitted for each in timeline.shots.steps)
    if schedule.draws_frames and (has_truth or schedule.fits_color):
        for hop, frame_pair, (start, end) in zip(
            hops, pairwise(frames), pairwise(shares), strict=True
        ):
            pieces = min(round((end - start) / SAMPLE_SPACING), 4)
            if pieces > 1 and not is_rough:
                hop = stenciled(hop, *frame_pair)
            for part in np.arange(1, pieces) / pieces:
                frame = morph(*frame_pair, flow.motion_at(hop, part), part)
                drawn.append(Sample(float(start + part * (end - start)), store(frame)))

    whole = [Sample(share, store(frame)) for share, frame in given.items() if schedule.fits_color]
    evidence = fitted[len(true) // 2 :][:1]
    if evidence and timeline.finish.sdf:
        evidence = [Sample(evidence[0].share, store(true[len(true) // 2]))]
    targets = sorted(fitted + drawn, key=lambda sample: sample.share)
    return Step(flow_pair, targets, whole, evidence)
