"""A plan: which moments, and which part of the frame, the cells show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ..imaging.arrays import Size, scaled_size
from ..imaging.grid import Grid
from ..imaging.shutter import Shutter
from ..imaging.window import WHOLE, Window, on_pixels
from ..sources.protocol import Footage, Framing, Placement
from ..spec.job import TILE, Cells, Storage
from ..spec.manifest import Packing
from ..spec.options import Pair
from .loops import Cycle

# Pixels across the effect at which playback is judged. A choice: about a quarter of a screen for
# what must be rendered, and half for what is only read.
VIEWING_SIDE, LARGEST_STORED_VIEW = 512, 1024


def mean_step(times: Sequence[float]) -> float:
    return (times[-1] - times[0]) / (len(times) - 1) if times[1:] else 1


@dataclass(frozen=True)
class Plan:
    grid: Pair
    cell: Size
    detail: Size  # Of the frames that cells are made from. It is larger where texels are fitted.
    shutters: list[Shutter]  # Each cell's moment and blur.
    has_subframes: bool  # Without them, moments between frames and blur are drawn by us.
    is_played: bool = False  # Whether a player draws the moments between its cells.
    cycle: Cycle | None = None
    held: float | None = None  # If its cells are drawings that are held, for how long the last is.
    window: Window = WHOLE
    windows: list[Window] | None = None  # Each cell's own, inside `window`.
    packing: Packing | None = None  # With one, `cell` is the mean of the cells' sizes.
    gutter: float = 0  # A share of the cell, on each side. It is 0 only with no crop.
    in_betweens: list[int] | None = None  # The most frames that each step is worth rendering.
    content: Window = WHOLE  # What the effect covers, if that was looked for.
    placement: Placement = field(default_factory=Placement)
    storage: Storage | None = None  # If a memory budget chose it.
    is_thrifty: bool = False  # It leaves some of its budget, since more would not show.

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Plan:
        """The inverse of `asdict`, after a trip through JSON."""
        parts: dict[str, Any] = {
            **{name: tuple(data[name]) for name in ("grid", "cell", "detail")},
            "cycle": data["cycle"] and Cycle(**data["cycle"]),
            "packing": data["packing"] and Packing.from_dict(data["packing"]),
            "storage": data["storage"] and Storage(*data["storage"]),
            "shutters": [Shutter(**each) for each in data["shutters"]],
            **{name: Window(*data[name]) for name in ("window", "content")},
            "placement": Placement(**data["placement"]),
            "windows": data["windows"] and [Window(*each) for each in data["windows"]],
        }
        return cls(**data | parts)

    @property
    def cells(self) -> Cells:
        return Cells(self.grid, self.cell)

    @property
    def tiling(self) -> Grid:
        """Where the cells are in every atlas but the vectors'."""
        own = self.packing
        return Grid(own.columns, own.rows, own.rectangles) if own else Grid(*self.grid)

    @property
    def tile(self) -> Size:
        return (TILE, TILE) if self.packing else self.cell

    def size_of(self, index: int) -> Size:
        return self.tiling.cell_size(self.tile, index)

    @cached_property
    def times(self) -> list[float]:
        return [shutter.moment for shutter in self.shutters]

    @property
    def own_period(self) -> float | None:
        """The period of a source that cycles by itself."""
        return self.cycle.period if self.cycle and not self.cycle.overlap else None

    @property
    def life(self) -> float:
        """From the first cell to the last, or once around a loop."""
        return (
            self.cycle.period if self.cycle else self.shutters[-1].moment - self.shutters[0].moment
        )

    @property
    def interval(self) -> float:
        return mean_step(self.times)

    @property
    def steps(self) -> list[tuple[float, float]]:
        """The start and end of each step that is played."""
        wrapped = [self.times[0] + self.cycle.period] if self.cycle else []
        return list(pairwise([*self.times, *wrapped])) if self.is_played else []

    @property
    def framing(self) -> Framing:
        return Framing(self.window, self.detail, self.own_period, holds_all=bool(self.gutter))

    def place(self, step: int, share: float = 0) -> Window:
        """The part of `window` that is drawn `share` of the way from a cell to the next."""
        if not self.windows:
            return WHOLE
        first, second = self.windows[step], self.windows[(step + 1) % len(self.windows)]
        return first.toward(second, share).seen_from(self.window)

    def on_screen(self, footage: Footage) -> Plan:
        """The same moments at the size that playback is judged at: the source's own, to a limit."""
        own = np.array(footage.resolution) * (self.window.width, self.window.height)
        limit = VIEWING_SIDE if footage.is_costly else LARGEST_STORED_VIEW
        frame = scaled_size(footage.resolution, min(limit / own.max(), 1))
        window = on_pixels(self.window, frame)
        size = round(frame[0] * window.width), round(frame[1] * window.height)
        return replace(self, window=window, windows=None, detail=size)
