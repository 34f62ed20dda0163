"""Spend a budget of texels or of bytes where it lowers the error most, and no more than shows."""

import math
from bisect import bisect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ..errors import UsageError
from ..files import blocks
from ..imaging.arrays import Size, resize
from ..imaging.color import premultiply
from ..imaging.playback import decibels, on_screen, screen_error
from ..imaging.texels import decode_color, encode_frame
from ..spec import gpu
from ..spec.job import Allowance, Cells, Layout, Storage, grid_for
from ..spec.options import Pair
from ..spec.settings import LARGEST_ATLAS, MOST_VARYING_CELLS, SMALLEST_CELL
from .forecast import Choice, Forecast
from .survey import SAMPLE_SIDE

# These were set by hand, and the `budget` and `memory` benchmarks check a change.
ATLASES = (256, 512, 1024, 2048, 4096)
GOOD_DECIBELS = 38  # With no budget given, the smallest atlas is taken that should reach this.
NEAR_DECIBELS = 0.5  # Where none does, the smallest that is this near the best.
ENOUGH_DECIBELS = 45  # A budget is left unspent past this.
UNSEEN_DECIBELS = 0.05  # And where it would gain less than this.
THRIFT = 0.7  # Each try at spending less takes this share of the one before.
MOST_ACROSS, USUAL_MOTION_SCALE = 16, 0.25
CODEC_LEFT = 0.6  # The share of compression's error that still shows once a cell is enlarged.


def best(forecast: Forecast, layout: Layout) -> Choice:
    """Settle whichever of the sizes, the formats, the timing and the crop were left to us."""
    if layout.allowance:
        return _thrifty(_Spender(forecast, layout, layout.allowance).best)
    if isinstance(layout.cells, Cells):
        return forecast.choice(layout, layout.cells, math.prod(layout.cells.grid))
    if atlas := layout.atlas:
        found = _thrifty(partial(_best_in_atlas, forecast, layout, atlas))
        return found._replace(layout=layout)
    every = [_best_in_atlas(forecast, layout, (side, side)) for side in ATLASES]
    wanted = min(GOOD_DECIBELS, max(decibels(each.error) for each in every) - NEAR_DECIBELS)
    return next(each for each in every if decibels(each.error) >= wanted)


def _thrifty(best_for: Callable[[float], Choice]) -> Choice:
    """`best_for` is given the share of the budget that it may spend."""
    found, share = best_for(1), THRIFT
    enough = min(ENOUGH_DECIBELS, decibels(found.error) - UNSEEN_DECIBELS)
    with suppress(UsageError):  # No cells fit in so little.
        while decibels((less := best_for(share)).error) >= enough:
            found = found if less.cells == found.cells else less._replace(is_thrifty=True)
            share *= THRIFT
    return found


def _grids(forecast: Forecast, layout: Layout) -> list[Pair]:
    if drawings := forecast.footage.drawings:
        return [grid_for(len(drawings), loops=layout.loop)]
    most = MOST_VARYING_CELLS if forecast.has_subframes else max(forecast.frames(layout), 2)
    sides = [
        n
        for n in range(1, MOST_ACROSS + 1)
        if n.bit_count() == 1 or not layout.target.needs_powers_of_two
    ]
    grids = (
        (a, b) for a in sides for b in sides if 2 <= a * b <= most and max(a, b) <= 3 * min(a, b)
    )
    return sorted(grids, key=math.prod)


def _least(forecast: Forecast, choices: list[Choice]) -> Choice:
    return min(choices, key=lambda choice: choice.error * forecast.shape_cost(choice))


def _best_in_atlas(forecast: Forecast, layout: Layout, atlas: Pair, share: float = 1) -> Choice:
    width, height = (round(side * math.sqrt(share)) for side in atlas)
    layout = replace(layout, atlas=(width, height))
    options = (
        Cells.filling((width, height), grid, layout.target) for grid in _grids(forecast, layout)
    )
    choices = [
        forecast.choice(layout, cells, count)
        for cells in options
        if min(cells.size) >= SMALLEST_CELL
        for count in forecast.counts(layout, cells.grid)
    ]
    if not choices:
        raise UsageError(
            f"No grid has cells of {SMALLEST_CELL} px or more in {width} x {height} px."
            " Use a larger atlas, or share it among fewer members."
        )
    return _least(forecast, choices)


class _Spender:
    """Chooses the cells and their storage for an allowance of bytes."""

    def __init__(self, forecast: Forecast, layout: Layout, allowance: Allowance) -> None:
        self.forecast, self.layout, self.allowance = forecast, layout, allowance
        self._codec_error, self._largest = cache(self._measure_codec), cache(self._find_largest)
        self._shape = forecast.held(layout) * (forecast.footage.aspect, 1)

    def best(self, share: float) -> Choice:
        """The grid and the storage are chosen in turn, since every pair would take too long."""
        allowed, storages = self.allowance.size * share, self.allowance.storages
        grids = [self.allowance.grid] if self.allowance.grid else _grids(self.forecast, self.layout)
        usual = min(storages[::-1], key=lambda each: abs(each.motion_scale - USUAL_MOTION_SCALE))
        found = self._among(grids, [usual], allowed) or self._among(grids[:1], storages, allowed)
        if not found:
            raise UsageError(
                f"No cells fit in {gpu.size_text(allowed)}. Raise --memory or --atlas."
            )
        for _ in range(2):
            found = self._among([found.cells.grid], storages, allowed) or found
            assert found.storage
            count = math.prod(found.cells.grid)
            near = [grid for grid in grids if count / 2 <= math.prod(grid) <= 2 * count]
            found = self._among(near, [found.storage], allowed) or found
        return found

    def _among(self, grids: list[Pair], storages: list[Storage], allowed: float) -> Choice | None:
        choices = [
            self._compressed(self.forecast.choice(self.layout, cells, count, storage))
            for storage in storages
            for grid in grids
            if (cells := self._largest(grid, storage, allowed))
            for count in (
                [math.prod(grid)]
                if self.allowance.grid
                else self.forecast.counts(self.layout, grid)
            )
        ]
        return _least(self.forecast, choices) if choices else None

    def _find_largest(self, grid: Pair, storage: Storage, allowed: float) -> Cells | None:
        """The largest cells that fit, about in the effect's shape."""
        layout, stacked = self.layout, self.allowance.members if self.allowance.is_shared else 1
        most = Cells.filling(
            layout.atlas or (LARGEST_ATLAS, LARGEST_ATLAS // stacked), grid, layout.target
        ).size

        def cells(width: float, height: float) -> Cells:
            wanted = map(min, (width, height), most)
            sides = map(layout.target.side_within, wanted, grid, [storage.color_format] * 2)
            return Cells(grid, (max(next(sides), 1), max(next(sides), 1)))

        def longest(cells_of: Callable[[int], Cells], start: int) -> Cells:
            lengths = range(start, max(most) + 1)
            end = bisect(
                lengths, allowed, key=lambda n: self.allowance.taken_by(cells_of(n), storage)
            )
            return cells_of(start + end - 1)

        across, down = self._shape / self._shape.max()
        width, height = longest(lambda n: cells(n * across, n * down), SMALLEST_CELL).size
        # Both sides were rounded down, which may leave room to lengthen one.
        if width / across < height / down:
            found = longest(lambda n: cells(n, height), width)
        else:
            found = longest(lambda n: cells(width, n), height)
        fits = (
            min(found.size) >= SMALLEST_CELL and self.allowance.taken_by(found, storage) <= allowed
        )
        return found if fits else None

    def _compressed(self, choice: Choice) -> Choice:
        assert choice.storage
        name = replace(self.allowance.encoding, storage=choice.storage).gpu_format(
            "color", choice.cells.atlas
        )
        if not gpu.is_compressed(name):
            return choice
        # It is measured at the nearest power of two, and falls about as the cell's side grows.
        side = math.sqrt(math.prod(choice.cells.size))
        measured = min(2 ** round(math.log2(side)), SAMPLE_SIDE)
        return choice._replace(
            error=choice.error + self._codec_error(name, measured) * measured / side
        )

    def _measure_codec(self, name: str, side: int) -> float:
        """What compression adds to the error of cells that are about `side` texels across."""
        straight, samples = self.allowance.encoding.straight, self.forecast.survey.samples
        width, height = np.maximum(
            np.rint(side * self._shape / math.sqrt(self._shape.prod())), 1
        ).astype(int)
        size: Size = int(width), int(height)
        plain = encode_frame(
            np.vstack([resize(each, size) for each in samples]), np.uint8, straight=straight
        )
        before, after = (decode_color(each) for each in (plain, blocks.as_played(plain, name)))
        before, after = (premultiply(each) if straight else each for each in (before, after))
        return CODEC_LEFT * screen_error(after, on_screen(before))
