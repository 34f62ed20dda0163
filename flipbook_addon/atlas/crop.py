"""`--crop auto`: the window that holds the whole effect, and the gutter around it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..imaging import flow
from ..imaging import window as windows
from ..imaging.arrays import Image, Size, shrunk
from ..imaging.parallel import parallel_map
from ..imaging.window import Window
from ..sources.protocol import Footage, FrameSource, Purpose, Shot
from .emptiness import EmptyFlipbook

GUTTER_RANGE = (0.03, 0.125)  # Shares of the cell, on each side.
GUTTER_PIXELS = 2
MOST_SPEED_PAIRS = 24


def find_window(
    source: FrameSource, times: Sequence[float], cell: Size, interval: float, least_gutter: float
) -> tuple[Window, float]:
    """Return the window for what shows at `times`, and its gutter as a share of the cell.

    `interval` is the frames that a cell is warped over.
    """
    footage = source.footage
    shots = sorted({Shot.at(time, Purpose.PROBE) for time in times})
    times, clip = [shot.time for shot in shots], source.load(shots)

    def look(shot: Shot) -> tuple[list[Window | None], Image]:
        picture = clip(shot)
        extents = [windows.extent(layer, footage.probe_blur) for layer in picture.values()]
        return extents, shrunk(picture["color"], 64)

    extents, thumbnails = zip(*parallel_map(look, shots), strict=True)
    content = None
    for extent in filter(None, chain(*extents)):
        content = extent.joined(content or extent)
    if not (content := source.search(times, content, cell)):
        raise EmptyFlipbook(footage)

    least = _narrowest(footage, cell)
    tight = windows.around(content, footage.aspect, cell, 0, least)
    travel = _speed(thumbnails, times) * interval
    # A lookup may cross this cell's gutter and the next one's before it meets anything.
    gutter = float(np.clip(travel / min(tight.width, tight.height) / 2, *GUTTER_RANGE))
    gutter = max(gutter, GUTTER_PIXELS / min(cell), least_gutter)
    is_unscaled = cell[0] <= footage.resolution[0] and tight.width <= least + 1e-9
    if is_unscaled and not (footage.has_finer_detail or least_gutter):
        # What fits pixel for pixel is not shrunk for the gutter's sake, which would blur it.
        spare = min(1 - content.width / tight.width, 1 - content.height / tight.height) / 2
        return windows.snapped(tight, cell), min(gutter, max(spare, 1e-6))
    window = windows.around(content, footage.aspect, cell, gutter, least)
    return windows.snapped(window, cell), gutter


def _narrowest(footage: Footage, cell: Size) -> float:
    """The least width of a window, in frame widths."""
    if footage.has_finer_detail:
        return max(0.02, max(cell) / 60_000)  # Blender's frames stop at 65,536 px.
    return min(cell[0] / footage.resolution[0], 1)  # Only a larger cell enlarges its pixels.


def _speed(thumbnails: Sequence[Image], times: Sequence[float]) -> float:
    """How fast the quicker parts move, in frame sizes per frame."""

    def between(index: int) -> float:
        (pair,) = flow.track(thumbnails[index : index + 2], 64)
        moving = np.abs(pair.leaving[windows.visible(thumbnails[index])])
        gap = times[index + 1] - times[index]
        return float(np.percentile(moving, 90)) / gap if moving.size else 0

    count = len(times) - 1
    chosen = range(0, count, math.ceil(count / MOST_SPEED_PAIRS))
    return float(np.percentile(parallel_map(between, chosen), 90))
