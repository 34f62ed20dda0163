"""A card with its empty corners cut off, so that a game draws fewer clear pixels."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from .arrays import Image, look_up, size_of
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

    def reach(step: int) -> Image:
        """Return (8,): how far in each direction this step draws."""
        masks = [_mask(cells.premultiplied(image)) for image in cells.of_step(step)]
        size, fields = np.array(size_of(masks[0])), motion.of_step(step)
        longest = max(float(np.abs(field).max()) for field in fields) * size.max()
        furthest = np.full(len(DIRECTIONS), -np.inf)
        for share in np.linspace(0, 1, math.ceil(longest / SAMPLE_TEXELS) + 2):
            warped = (
                look_up(mask, fields[end] * np.float32(end - share))
                for end, mask in enumerate(masks)
            )
            if (points := cv2.findNonZero(cv2.max(*warped))) is None:
                continue
            texel = 1 / size
            places = (cv2.convexHull(points).reshape(-1, 2) + 0.5) * texel
            # A texel more covers the pixels between those that were tried.
            found = (places @ DIRECTIONS.T).max(axis=0) + np.abs(DIRECTIONS) @ texel
            furthest = np.maximum(furthest, found)
        return furthest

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
    """Return small (height, width) bytes: 255 on and beside whatever is not wholly clear."""
    shows = (cv2.transform(frame, np.ones((1, 4), np.float32)) > 0).astype(np.float32)
    size = min(frame.shape[1], MASK_SIDE), min(frame.shape[0], MASK_SIDE)
    small = cv2.resize(shows, size, interpolation=cv2.INTER_AREA) > 0
    return cv2.dilate(small.astype(np.uint8) * 255, np.ones((3, 3), np.uint8))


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
