"""Share an atlas's texels among cells, and give each cell a rectangle.

A cell's scale is free, so the rectangles are stretched a little to fill rows with no gap.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..spec.kinds import Rectangle
from ..spec.manifest import Packing
from .arrays import Image, Size

FAINTEST = 0.3  # No cell has less than this fraction of the mean density of texels.


def shared_out(texels: float, windows: Image, needs: Image, finest: float) -> Image:
    """Return (cells, 2): each cell's width and height, in square texels that add up to `texels`.

    `windows` is (cells, 2): what each covers, in any unit. `needs` is (cells,): its squared slopes,
    times how long it shows. `finest` is the most texels to a square unit.
    """
    areas = windows.prod(axis=1)
    # Blur's error is need / density, and their sum is least at these densities.
    density = np.sqrt(needs / areas) + 1e-9
    density = np.maximum(density, FAINTEST * np.average(density, weights=areas))
    for _ in range(8):  # What the finest cannot use goes to the others.
        density = np.minimum(density * texels / (density @ areas), finest)
    return np.maximum(windows * np.sqrt(density)[:, None], 1)


def _divided(total: int, weights: Image) -> Image:
    """Return whole numbers, each at least 1, that add up to `total` about as `weights` do."""
    beyond = np.maximum(weights * total / weights.sum() - 1, 1e-9)
    ends = np.rint(np.cumsum(beyond) / beyond.sum() * (total - len(weights))).astype(int)
    return np.diff(ends, prepend=0) + 1


def _in_rows(sizes: Image, tiles: Size, count: int) -> Image | None:
    """Return (cells, 4) rectangles in about `count` rows, or None if those do not fit."""
    order = np.argsort(-sizes[:, 1], kind="stable")
    widths = sizes[order, 0]
    places = ((np.cumsum(widths) - widths / 2) / widths.sum() * count).astype(int)
    rows = [order[places == row] for row in np.unique(places)]
    if len(rows) > tiles[1] or max(map(len, rows)) > tiles[0]:
        return None
    heights = _divided(tiles[1], np.array([sizes[row].prod(axis=1).sum() for row in rows]))
    found = np.zeros((len(sizes), 4), int)
    for row, height, bottom in zip(rows, heights, np.cumsum(heights), strict=True):
        found[row, 2] = across = _divided(tiles[0], sizes[row, 0])
        found[row, 0], found[row, 1], found[row, 3] = (
            np.cumsum(across) - across,
            bottom - height,
            height,
        )
    return found


def packed(sizes: Image, tilings: Sequence[Size]) -> Packing | None:
    """Fill the atlas of `tilings` that best keeps the proportions of (cells, 2) `sizes`."""

    def blur(rectangles: Image) -> float:
        return float(sizes.prod(axis=1) @ ((sizes / rectangles[:, 2:]) ** 2).sum(axis=1))

    def tries(tiles: Size) -> Iterator[Image | None]:
        rows = sizes[:, 0].sum() / math.sqrt(sizes.prod(axis=1).sum() * tiles[0] / tiles[1])
        return (_in_rows(sizes, tiles, max(round(rows) + more, 1)) for more in (-1, 0, 1))

    found = [(tiles, each) for tiles in tilings for each in tries(tiles) if each is not None]
    if not found:
        return None
    tiles, best = min(found, key=lambda each: blur(each[1]))
    return Packing(*tiles, [Rectangle(*each) for each in best.tolist()])
