"""A card with its empty corners cut off, so that a game draws fewer clear pixels."""

import math
from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np

from .arrays import Image, in_pixels, onto, pixel_positions, size_of
from .motion import Motion
from .parallel import parallel_map
from .playback import ColorCells

# Counterclockwise on screen, with y down.
DIRECTIONS = np.array([(1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)], float)
MASK_SIDE = 128
SAMPLE_TEXELS = 1.5  # The most that a lookup moves between two moments that are tried.


def reaches(cells: ColorCells, motion: Motion) -> Image:
    """Return (steps, 8): how far each step draws along DIRECTIONS, or minus infinity.

    It is measured from the cell's top left, where 1 is its whole side.
    """

    every = parallel_map(lambda image: _mask(cells.premultiplied(image())), cells.images)

    def reach(step: int) -> Image:
        """Return (8,): how far in each direction this step draws."""
        masks, fields = [every[(step + end) % len(every)] for end in (0, 1)], motion.of_step(step)
        size = max(map(size_of, masks))
        here, moves = pixel_positions(size), [in_pixels(field, size) for field in fields]
        count = math.ceil(max(cv2.norm(each, cv2.NORM_INF) for each in moves) / SAMPLE_TEXELS) + 2
        drawn = np.zeros(size[::-1], np.float32)
        for share, end in product(np.linspace(0, 1, count), (0, 1)):
            places = onto(cv2.scaleAdd(moves[end], end - share, here), size, size_of(masks[end]))
            drawn += cv2.remap(
                masks[end], places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
            )
        shows = (drawn > 0.002).astype(np.uint8)
        outlines, _ = cv2.findContours(shows, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not outlines:
            return np.full(len(DIRECTIONS), -np.inf)
        texel = 1 / np.array(size)
        places = (np.vstack(outlines).reshape(-1, 2) + 0.5) * texel
        # A texel more covers the pixels between those that were tried.
        return (places @ DIRECTIONS.T).max(axis=0) + np.abs(DIRECTIONS) @ texel

    return np.array(parallel_map(reach, range(cells.steps)))


def cut_box(furthest: Image) -> list[float]:
    """Return one step's octagon as its box's edges, and how much of each corner is cut off."""
    furthest = furthest if np.isfinite(furthest).all() else DIRECTIONS @ (0.5, 0.5)
    sides, diagonals = furthest[::2], furthest[1::2]
    right, top, left, bottom = sides
    top_right, top_left, bottom_left, bottom_right = sides + np.roll(sides, -1) - diagonals
    box = [-left, -top, right, bottom, top_left, top_right, bottom_left, bottom_right]
    return np.round(box, 4).tolist()


def around_all(corners: Sequence[Sequence[float]]) -> list[list[float]]:
    """The octagon that holds all of these points."""
    return octagon((np.array(corners) @ DIRECTIONS.T).max(axis=0))


def octagon(furthest: Image) -> list[list[float]]:
    """Return the corners of what reaches (8,) this far along each of DIRECTIONS."""
    corners = np.array([(0, 0), (0, 1), (1, 1), (1, 0)], float)
    for direction, limit in zip(DIRECTIONS, furthest, strict=True):
        corners = _clipped(corners, direction, limit) if np.isfinite(limit) else corners
    return np.round(corners, 5).tolist()


def _mask(frame: Image) -> Image:
    """Return small (height, width): 1 on and beside whatever is not wholly clear."""
    shows = (cv2.transform(frame, np.ones((1, 4), np.float32)) > 0).astype(np.float32)
    size = min(frame.shape[1], MASK_SIDE), min(frame.shape[0], MASK_SIDE)
    small = cv2.resize(shows, size, interpolation=cv2.INTER_AREA) > 0
    return cv2.dilate(small.astype(np.float32), np.ones((3, 3), np.uint8))


def _clipped(corners: Image, direction: Image, limit: float) -> Image:
    """Cut off the part of a convex polygon that lies past `limit` along `direction`."""
    kept, past = [], corners @ direction - limit
    for here, there, over, next_over in zip(
        corners, np.roll(corners, -1, 0), past, np.roll(past, -1), strict=True
    ):
        if over <= 0:
            kept.append(here)
        if over * next_over < 0:
            kept.append(here + (there - here) * over / (over - next_over))
    return np.array(kept)
