"""The window that holds the effect, or one for each cell, and the gutter around it."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..imaging import flow
from ..imaging import window as windows
from ..imaging.arrays import Image, Picture, Size, scaled_size, shrunk
from ..imaging.fit_color import MAGNIFICATION
from ..imaging.parallel import parallel_map
from ..imaging.window import Window, enclosing
from ..sources.protocol import Footage, FrameSource, Purpose, Shot
from ..spec.job import TILE, Cells, Layout
from .emptiness import EmptyFlipbook
from .plan import Plan

GUTTER_RANGE = (0.03, 0.125)  # Shares of the cell, on each side. Set by hand.
GUTTER_PIXELS, PACKED_GUTTER_PIXELS = 2, 1
MOST_SPEED_PAIRS = 24
LEAD = 0.2  # A window grows this far toward the next one, since most effects grow fastest at first.

Extents = dict[float, Window | None]  # By rising time.
Reach = tuple[float, float]  # The frames before a moment, and after it, that blur and echo show.


@dataclass(frozen=True)
class Sighting:
    """Where the effect was seen."""

    extents: Extents
    content: Window
    speed: float  # Of the quicker parts, in frame sizes per frame.


def may_stretch(footage: Footage, layout: Layout) -> bool:
    """Whether texels need not be square. Distances and pixel art are measured in texels."""
    is_free = layout.is_budgeted or layout.crop == "follow"
    return bool(is_free) and not (layout.sdf_spread or footage.is_pixel_art)


def least_gutter(cell: Size, layout: Layout) -> float:
    # A distance field needs room to fall to nothing, or a glow would end at the card's edge.
    field = min((layout.sdf_spread * cell[0] + 1) / min(cell), 0.25) if layout.sdf_spread else 0
    return max(GUTTER_RANGE[0], GUTTER_PIXELS / min(cell), field)


def extent_of(probe: Picture, footage: Footage) -> Window | None:
    return enclosing(windows.extent(layer, footage.probe_blur) for layer in probe.values())


def look_for_effect(
    source: FrameSource, times: Sequence[float], cell: Size, *, at_each_time: bool
) -> Sighting:
    """With `at_each_time`, each extent holds what probes miss, as `content` always does."""
    shots = sorted({Shot.at(time, Purpose.PROBE) for time in times})
    times, clip = [shot.time for shot in shots], source.load(shots)

    def look(shot: Shot) -> tuple[Window | None, Image]:
        picture = clip(shot)
        return extent_of(picture, source.footage), shrunk(picture["color"], 64)

    found, thumbnails = zip(*parallel_map(look, shots), strict=True)
    extents = dict(zip(times, found, strict=True))
    if at_each_time:
        extents = {time: source.search([time], seen, cell) for time, seen in extents.items()}
    content = enclosing(extents.values())
    if not (content := content if at_each_time else source.search(times, content, cell)):
        raise EmptyFlipbook(source.footage)
    return Sighting(extents, content, _speed(thumbnails, times))


def cell_around(content: Window, most: Cells, footage: Footage, layout: Layout) -> Size:
    """Return a cell in the shape of `content`, with no more texels than stored frames can fill."""
    height = footage.resolution[1]
    sides = np.array([content.width * footage.aspect * height, content.height * height])
    sides /= 1 - 2 * least_gutter(most.size, layout)
    scale = max(most.size) / sides.max()
    sides = sides * scale if footage.has_finer_detail or scale < 1 else sides + 2 * GUTTER_PIXELS
    # At this multiple, the vectors' atlas compresses too, and two mips keep the cells apart.
    width, height = np.clip(np.ceil(sides / 8 - 1e-6) * 8, 16, most.size).astype(int).tolist()
    return width, height


def one_window(
    seen: Sighting, footage: Footage, cell: Size, interval: float, layout: Layout
) -> tuple[Window, float]:
    """Return the window, and its gutter as a share of the cell.

    `interval` is the frames that a cell is warped over.
    """
    content, least = seen.content, _narrowest(footage, cell)
    stretches = may_stretch(footage, layout)
    if stretches:
        tight = windows.stretched_around(content, 0, _smallest(footage, cell))
    else:
        tight = windows.around(content, footage.aspect, cell, 0, least)
    # A lookup may cross this cell's gutter and the next one's before it meets anything.
    crossed = seen.speed * interval / min(tight.width, tight.height) / 2
    gutter = max(min(crossed, GUTTER_RANGE[1]), least_gutter(cell, layout))
    is_unscaled = cell[0] <= footage.resolution[0] and tight.width <= least + 1e-9
    if is_unscaled and not (stretches or footage.has_finer_detail or layout.sdf_spread):
        # What fits pixel for pixel is not shrunk for the gutter's sake, which would blur it.
        spare = min(1 - content.width / tight.width, 1 - content.height / tight.height) / 2
        return windows.snapped(tight, cell), min(gutter, max(spare, 1e-6))
    return window_around(content, gutter, footage, cell, layout), gutter


def window_around(
    content: Window, gutter: float, footage: Footage, cell: Size, layout: Layout
) -> Window:
    if not may_stretch(footage, layout):
        least = _narrowest(footage, cell)
        return windows.snapped(windows.around(content, footage.aspect, cell, gutter, least), cell)
    window = windows.stretched_around(content, gutter, _smallest(footage, cell))
    if footage.has_finer_detail:
        return windows.snapped(window, cell)
    return windows.on_pixels(window, footage.resolution)


def extent_between(extents: Extents, start: float, end: float) -> Window | None:
    """Return the window around all that shows, by the nearest times that enclose these two."""
    times = list(extents)
    first = max(bisect(times, start + 1e-4) - 1, 0)
    return enclosing(extents[time] for time in times[first : bisect(times, end - 1e-4) + 1])


def followed(extents: Extents, times: Sequence[float], reach: Reach = (0, 0)) -> Image | None:
    """Return (cells, 4): the edges of tight windows, whose mix holds the effect through each step.

    Each also holds all of the step before it, so that what fades away is not cut off.
    """

    def held(start: float, end: float) -> Window | None:
        return extent_between(extents, start - reach[0], end + reach[1])

    found = list(map(held, [times[0], *times], times))
    if not (filled := [index for index, extent in enumerate(found) if extent]):
        return None
    # An empty cell keeps the nearest window, so that nothing sweeps across the card.
    nearest = [found[min(filled, key=lambda other: abs(other - n))] for n in range(len(times))]
    outward = np.array([-1, -1, 1, 1])
    edges = np.array(nearest) * outward
    for step, (start, end) in reversed(list(enumerate(pairwise(times)))):
        edges[step] += LEAD * np.maximum(edges[step + 1] - edges[step], 0)
        for time in (time for time in extents if start < time < end):
            fraction = (time - start) / (end - start)
            if extent := held(time, time):
                least = (outward * extent - fraction * edges[step + 1]) / (1 - fraction)
                edges[step] = np.maximum(edges[step], least)
    return edges * outward


def following_windows(edges: Image, plan: Plan) -> list[Window]:
    """Return windows on the plan's pixels that hold (cells, 4) `edges`, and a gutter.

    In a grid, no window has fewer of those pixels than a cell has texels.
    """

    def window(index: int) -> Window:
        content, size = Window(*edges[index]).seen_from(plan.window), plan.size_of(index)
        gutter = max(plan.gutter, min(PACKED_GUTTER_PIXELS / min(size), GUTTER_RANGE[1]))
        least = np.divide((TILE, TILE) if plan.packing else size, plan.detail)
        wanted = windows.moved_inside(windows.stretched_around(content, gutter, tuple(least)))
        return windows.on_pixels(wanted, plan.detail).placed_in(plan.window)

    return [window(index) for index in range(len(edges))]


def _narrowest(footage: Footage, cell: Size) -> float:
    """The least width of a window, in frame widths."""
    if footage.has_finer_detail:
        return max(0.02, max(cell) / 60_000)  # Blender's frames stop at 65,536 px.
    return min(cell[0] / footage.resolution[0], 1)  # Only a larger cell enlarges its pixels.


def _smallest(footage: Footage, cell: Size) -> tuple[float, float]:
    """The least width and height of a window that may stretch, in frame sizes."""
    if footage.has_finer_detail:
        least = _narrowest(footage, scaled_size(cell, MAGNIFICATION))
        return least, least
    width, height = footage.resolution
    return min(cell[0] / width, 1), min(cell[1] / height, 1)


def _speed(thumbnails: Sequence[Image], times: Sequence[float]) -> float:
    def between(index: int) -> float:
        (pair,) = flow.track(thumbnails[index : index + 2], 64, is_rough=True)
        moving = np.abs(pair.leaving[windows.visible(thumbnails[index])])
        gap = times[index + 1] - times[index]
        return float(np.percentile(moving, 90)) / gap if moving.size else 0

    count = len(times) - 1
    chosen = range(0, count, math.ceil(count / MOST_SPEED_PAIRS))
    return float(np.percentile(parallel_map(between, chosen), 90))
