"""Plan a flipbook, a sequence or a ladder. They load probes and a few frames, but no cell."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..imaging import cycle
from ..imaging.fit_color import MAGNIFICATION
from ..imaging.packing import packed
from ..imaging.shutter import OPENS_AT, Shutter
from ..sources.protocol import Footage, FrameSource, Purpose, Shot
from ..spec.job import Cells, Layout, Storage, grid_for
from ..spec.settings import LARGEST_ATLAS
from . import budget, crop, schedule
from .emptiness import explained_if_empty
from .forecast import Forecast, cell_count, packed_sizes
from .in_betweens import MOST_IN_BETWEENS, count_in_betweens
from .loops import Cycle, find_cycle
from .plan import VIEWING_SIDE, Plan, mean_step
from .survey import Survey, take_survey


def _flipbook(source: FrameSource, layout: Layout, has_subframes: bool, loop: Cycle | None) -> Plan:
    footage = source.footage
    if loop and loop.overlap:
        footage = replace(footage, first=loop.start, last=loop.start + loop.period + loop.overlap)
    span = loop.period if loop else footage.last - footage.first
    survey, storage, is_thrifty, is_packed = None, None, False, False
    wanted = math.prod(layout.cells.grid) if isinstance(layout.cells, Cells) else 0
    if layout.grid_fits_frames and isinstance(layout.cells, Cells):
        wanted = len(footage.drawings) or min(
            cell_count(footage, span, None, loop=bool(loop)), wanted
        )
        grid = grid_for(wanted, loops=bool(loop))
        wanted = math.prod(grid) if has_subframes else wanted
        layout = replace(layout, cells=layout.cells._replace(grid=grid))
    if isinstance(cells := layout.cells, Cells) and not layout.may_vary:
        times, follows = _even_times(footage, span, wanted, loop), False
    else:
        survey = take_survey(
            source,
            footage,
            has_subframes,
            _viewing_side(footage, layout),
            has_gutter=layout.crop != "none",
        )
        choice = budget.best(Forecast(survey, footage, span, has_subframes), layout)
        layout, cells, knots, follows, _, storage, is_thrifty, is_packed = choice
        times = knots[:-1] if loop else knots
    held = None
    if 0 < len(footage.drawings) <= math.prod(cells.grid) and not (layout.blur or layout.has_echo):
        times, follows, is_packed = list(footage.drawings), False, False
        held = footage.last + footage.spacing - times[-1]
        storage = Storage(0, storage.color_format if storage else "")
    shutters = _shutters(times, footage, layout)
    plan = Plan(*cells, cells.size, shutters, has_subframes, not held, loop, held)
    plan = replace(plan, placement=source.place(), storage=storage, is_thrifty=is_thrifty)
    if layout.crop == "none":
        plan = replace(plan, detail=schedule.detail_for(plan, footage, layout, zooms=False))
    else:
        plan = _framed(plan, source, footage, layout, survey, follows=follows, is_packed=is_packed)
    return _with_in_betweens(plan, source) if footage.is_costly else plan


def _framed(
    plan: Plan,
    source: FrameSource,
    footage: Footage,
    layout: Layout,
    survey: Survey | None,
    *,
    follows: bool,
    is_packed: bool,
) -> Plan:
    """Give a flipbook its window, and each cell any window and rectangle of its own."""
    zooms, times = follows or is_packed, plan.times
    # Whole frames that were surveyed cost nothing more to look at.
    surveyed = survey.times if survey and not footage.is_costly else []
    shown = [*_times_to_hold(times, plan, footage), *surveyed]
    seen = crop.look_for_effect(source, shown, plan.cell, at_each_time=follows)
    if layout.cell_fits_effect:
        plan = replace(plan, cell=crop.cell_around(seen.content, plan.cells, footage, layout))
    plan = _cropped(plan, seen, footage, layout)
    if is_packed:  # Our shaders keep each lookup in its cell, so the gutter can be thin.
        gutter = crop.PACKED_GUTTER_PIXELS / min(plan.cell)
        window = crop.window_around(seen.content, gutter, footage, plan.cell, layout)
        plan = replace(plan, window=window, gutter=gutter)
    plan = replace(plan, detail=schedule.detail_for(plan, footage, layout, zooms=zooms))
    if not (survey and zooms):
        return plan
    blur = plan.shutters[0].length
    reach = blur + plan.interval * layout.has_echo, blur
    extents = dict(sorted((survey.extents | seen.extents).items()))
    edges = crop.followed(extents, times, reach) if follows else None
    if is_packed:
        assert layout.allowance and plan.storage
        encoding, atlas = replace(layout.allowance.encoding, storage=plan.storage), plan.cells.atlas
        held = np.tile(seen.content, (len(times), 1)) if edges is None else edges
        finest = math.prod(plan.detail) / (plan.window.width * plan.window.height)
        sizes = packed_sizes(survey, footage, times, held, math.prod(atlas), finest)
        # Only a cell that was searched, and is no blend with a loop's end, is known to be empty.
        for index, time in enumerate(times if follows else ()):
            if not crop.extent_between(extents, time - reach[0], time + reach[1]):
                sizes[index] = 1
        tilings = encoding.tilings(plan.cells, layout.atlas or (LARGEST_ATLAS,) * 2)
        plan = replace(plan, packing=packed(sizes, tilings))
    return replace(plan, windows=None if edges is None else crop.following_windows(edges, plan))


def _sequence(source: FrameSource, layout: Layout, has_subframes: bool, loop: Cycle | None) -> Plan:
    """One cell for each frame, which shows all of it."""
    cells = layout.cells
    assert isinstance(cells, Cells)
    footage = source.footage
    every = _even_times(footage, loop.period if loop else footage.last - footage.first, None, loop)
    times = [time for time in every if layout.frames[0] <= round(time) <= layout.frames[1]]
    shutters = _shutters(times, footage, layout)
    return Plan(*cells, cells.size, shutters, has_subframes, cycle=loop)


def _ladder(source: FrameSource, layout: Layout, has_subframes: bool, _: Cycle | None) -> Plan:
    """Every cell shows one moment. The shutter opens wider in each, up to the whole range."""
    footage, cells = source.footage, layout.cells
    assert isinstance(cells, Cells) and layout.blur
    position, shape = layout.blur.shutter_position, layout.blur.shutter_shape
    span = footage.last - footage.first
    moment = footage.first - OPENS_AT[position] * span
    lengths = np.linspace(0, span, math.prod(cells.grid))
    shutters = [Shutter(moment, length, position, shape) for length in lengths.tolist()]
    plan = Plan(*cells, cells.size, shutters, has_subframes, placement=source.place())
    if layout.crop == "none":
        return plan
    held = _times_to_hold(np.linspace(footage.first, footage.last, 33).tolist(), plan, footage)
    seen = crop.look_for_effect(source, held, plan.cell, at_each_time=False)
    return _cropped(plan, seen, footage, layout)


PLANNERS = {"flipbook": _flipbook, "sequence": _sequence, "ladder": _ladder}


def make_plan(source: FrameSource, layout: Layout, loop: Cycle | None = None) -> Plan:
    """`loop` is given where another view of the same motion has settled it."""
    if (has_subframes := source.footage.has_subframes) is None:
        has_subframes = _moves_between_frames(source)
    with explained_if_empty(source):
        loop = loop or (find_cycle(source, layout) if layout.loop else None)
        return PLANNERS[layout.output](source, layout, has_subframes, loop)


def _even_times(
    footage: Footage, span: float, wanted: int | None, loop: Cycle | None
) -> list[float]:
    count = cell_count(footage, span, wanted, loop=bool(loop))
    return np.linspace(footage.first, footage.first + span, count, endpoint=not loop).tolist()


def _shutters(times: Sequence[float], footage: Footage, layout: Layout) -> list[Shutter]:
    """A shutter's degrees are of the mean step."""
    if not (blur := layout.blur):
        return [Shutter(time, 0) for time in times]
    length = mean_step(times) * footage.shutter(blur.shutter) / 360
    return [Shutter(time, length, blur.shutter_position, blur.shutter_shape) for time in times]


def _cropped(plan: Plan, seen: crop.Sighting, footage: Footage, layout: Layout) -> Plan:
    window, gutter = crop.one_window(seen, footage, plan.cell, plan.interval, layout)
    return replace(plan, window=window, gutter=gutter, content=seen.content)


def _with_in_betweens(plan: Plan, source: FrameSource) -> Plan:
    footage, times = source.footage, plan.times
    if not plan.has_subframes:
        if plan.interval < 1.05 * footage.spacing:
            return plan
        places = np.round((np.array(times) - footage.first) / footage.spacing)
        times = (footage.first + places * footage.spacing).tolist()
    counts = count_in_betweens(source, times, plan.steps)
    if counts and plan.cycle and plan.cycle.overlap:  # Probes show nothing of the blend.
        blended = sum(time < plan.cycle.start + plan.cycle.overlap for time in times)
        counts[:blended] = [MOST_IN_BETWEENS] * blended
    return replace(plan, in_betweens=counts)


def _viewing_side(footage: Footage, layout: Layout) -> int:
    """How large the effect is taken to be on screen, if its source has that much detail."""
    across = max(layout.atlas or [0])
    if allowance := layout.allowance:  # About the side of the color atlas that it pays for.
        each = allowance.taken_by(Cells((4, 4), (64, 64)), Storage(budget.USUAL_MOTION_SCALE))
        across = min(round(256 * math.sqrt(allowance.size / each)), across or LARGEST_ATLAS)
    if across:
        side = min(across // 2, 4 * VIEWING_SIDE)
        return side if footage.is_costly else max(side, VIEWING_SIDE)
    return (
        MAGNIFICATION * max(layout.cells.size) if isinstance(layout.cells, Cells) else VIEWING_SIDE
    )


def _moves_between_frames(source: FrameSource) -> bool:
    """False if the picture changes in jumps at whole frames, and hardly at all between them."""
    first, span = source.footage.first, source.footage.last - source.footage.first
    frames = {math.floor(first + span * share) for share in (0.25, 0.6)}
    trios = [[Shot.at(f + part, Purpose.PROBE) for part in (0.1, 0.9, 1)] for f in sorted(frames)]
    clip = source.load([shot for trio in trios for shot in trio])
    pictures = [[clip(shot)["color"] for shot in trio] for trio in trios]
    within_frames = sum(cycle.difference(early, late) for early, late, _ in pictures)
    across_frames = sum(cycle.difference(late, following) for _, late, following in pictures)
    return across_frames <= 1.5 * within_frames


def _times_to_hold(times: list[float], plan: Plan, footage: Footage) -> list[float]:
    """The moments whose content must fit in the window, for cells that show `times`."""
    shutter = plan.shutters[0]
    if plan.cycle and plan.cycle.overlap:
        times = times + [time + plan.cycle.period for time in times]
    times = [time for time in times if time <= footage.last] + [footage.last]
    # A swing between two cells still has to fit, and so does a streak.
    if len(times) < 9 or shutter.length:
        times += [(a + b) / 2 for a, b in pairwise(times)]
    if not plan.has_subframes:
        places = [(time - footage.first) / footage.spacing for time in times]
        nearby = [near(round(place, 5)) for place in places for near in (math.floor, math.ceil)]
        return [footage.first + place * footage.spacing for place in nearby]
    return [*times, shutter.span[0], shutter.at(footage.last).span[1]]
