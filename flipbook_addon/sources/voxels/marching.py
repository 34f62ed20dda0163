"""March rays through a lattice, front to back."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from ...imaging.arrays import Image
from ...imaging.parallel import quick_map
from .bricks import Bricks
from .lattice import BATCH, CORES, SIDE, Lattice

STEP = 1.0  # In nodes.
RUN = 8  # Steps between two looks at whether a ray is in empty space, or opaque.
OPAQUE = 7.0  # In optical depth. Less than a thousandth shows behind that.
RAYS_IN_A_BATCH = (2048, 16384)


class Rays(NamedTuple):
    origins: Image  # (3, count)
    directions: Image  # (3, count), each of length 1.
    lengths: Image  # (count,)


def transmitted(depth: Image) -> Image:
    """The share of light that gets through an optical depth."""
    # Tinier results would be denormal numbers, which are slow.
    return cv2.exp(-np.minimum(depth, np.float32(30)).reshape(1, -1)).reshape(depth.shape)


def own_share(depth: Image) -> Image:
    """What a step of this optical depth leaves of the light that it gives off itself."""
    depth = np.maximum(depth, np.float32(1e-3))
    return (1 - transmitted(depth)) / depth


def span_in_box(origins: Image, directions: Image, low: Any, high: Image) -> tuple[Image, Image]:
    """Where each ray enters and leaves a box, in units of its direction. Corners are (3, 1)."""
    slowness = 1 / np.where(np.abs(directions) < 1e-9, np.float32(1e-9), directions)
    first, second = (low - origins) * slowness, (high - origins) * slowness
    return np.minimum(first, second).max(axis=0), np.maximum(first, second).min(axis=0)


def march(lit: Bricks, rays: Rays) -> Image:
    """Return (rays, channels): the opacity, and then what is seen of each other channel.

    The first channel of `lit` is extinction. The others are given off along each unit of length.
    """
    lattice, step = lit.lattice, STEP * lit.lattice.spacing
    origins = lattice.inverse[:3, :3] @ rays.origins + lattice.inverse[:3, 3:]
    strides = lattice.inverse[:3, :3] @ rays.directions * step
    high = (np.array(lattice.shape)[:, None] - 1) * SIDE
    enters, leaves = span_in_box(origins, strides, np.full((3, 1), SIDE), high)
    # Samples keep their places along a ray, whatever the bounds are on this frame.
    start = np.ceil(np.maximum(enters, 0))
    steps = np.minimum(leaves + 1, rays.lengths / step) - start
    hits = np.flatnonzero((enters < leaves) & (steps > 0)) if lattice.count else np.zeros(0, int)
    seen = np.zeros((len(steps), lit.channels), np.float32)

    def work(some: Image) -> None:
        firsts = origins[:, some] + strides[:, some] * start[some]
        places, ways = firsts.astype(np.float32), strides[:, some].astype(np.float32)
        seen[some] = _march(lit, places, ways, steps[some].astype(np.float32), step)

    size = int(np.clip(math.ceil(len(hits) / CORES), *RAYS_IN_A_BATCH))
    count = math.ceil(len(hits) / size)
    # Runs of neighbors, dealt out in turn, keep the batches about equally costly.
    turn = np.arange(len(hits)) // 256 % max(count, 1)
    quick_map(work, [hits[turn == index] for index in range(count)])
    return seen


def _past_empty_space(lattice: Lattice, places: Image, strides: Image) -> Image:
    """How many steps take each ray out of the empty block that it is in. 0 if it is in none."""
    held, cells, flat = lattice.find(places)
    sides = lattice.emptiness.take(flat).astype(np.int32)
    walls = ((cells & -sides) + sides * (strides > 0)) * SIDE
    ahead = np.abs(walls.astype(np.float32) - held) / np.maximum(np.abs(strides), np.float32(1e-9))
    ahead[np.abs(strides) < 1e-6] = np.inf
    return np.maximum(np.ceil(ahead.min(axis=0)), 1) * (sides > 0)


def _march(lit: Bricks, places: Image, strides: Image, left: Image, step: float) -> Image:
    """`places` and `strides` are in node indices, and `left` is in steps of the length `step`."""
    seen, depth = np.zeros((len(left), lit.channels), np.float32), np.zeros(len(left), np.float32)
    going, run = np.arange(len(left)), np.arange(RUN, dtype=np.float32)[:, None]
    while going.size:
        skipped = _past_empty_space(lit.lattice, places, strides)
        inside = np.flatnonzero(skipped == 0)
        for start in range(0, inside.size, BATCH // RUN):
            some = inside[start : start + BATCH // RUN]
            rays = going.take(some)
            points = places.take(some, 1)[:, None] + strides.take(some, 1)[:, None] * run
            values = lit.at_indices(points.reshape(3, -1)).reshape(RUN, len(some), -1)
            lengths = np.clip(left.take(some) - run + 0.5, 0, 1) * np.float32(step)
            thickness = values[..., 0] * lengths
            behind = np.cumsum(thickness, axis=0) + depth.take(rays)
            weights = transmitted(behind - thickness) * own_share(thickness) * lengths
            seen[rays] += np.einsum("kr,krc->rc", weights, values)
            depth[rays] = behind[-1]
        skipped[inside] = RUN
        left = left - skipped
        kept = np.flatnonzero((left > -0.5) & (depth.take(going) < OPAQUE))
        places = (places + strides * skipped).take(kept, 1)
        going, strides, left = going.take(kept), strides.take(kept, 1), left.take(kept)
    seen[:, 0] = -np.expm1(-depth)
    return seen
