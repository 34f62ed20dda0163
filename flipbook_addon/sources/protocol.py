"""What every source of frames answers: the picture at this time, in this window, at this cost.

Nothing after a source asks which kind it is. It asks the source's `Footage` what it can do.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from ..imaging.arrays import Image, Picture, Size, scaled_size
from ..imaging.shutter import Shutter
from ..imaging.window import Window

# Before a layer's name, for its copy in the scene's own light. It is there only if that differs.
UNVIEWED = "unviewed "
END_FRAMES = 3  # At each end of a source. They tell whether it loops by itself.


class Purpose(StrEnum):
    """Why a frame is wanted, which decides how much a render of it may cost."""

    CELL = "cell"
    CHECK = "check"  # To measure playback on.
    FIT = "fit"
    VELOCITY = "velocity"  # Its layers are velocity images, as `flow.from_velocities` takes.
    PROBE = "probe"  # The whole frame, sharp, at whatever size is cheap. It needs no framing.

    @property
    def or_better(self) -> list[Purpose]:
        """The purposes whose frames will do for this one, best first."""
        ranked = [Purpose.CELL, Purpose.CHECK, Purpose.FIT]
        return ranked[: ranked.index(self) + 1] if self in ranked else [self]


# Shares of a cell's samples. The fit averages noise away, but it needs the cells' own detail.
# They were set by hand, on the `bake` benchmark.
SAMPLE_SHARES = {Purpose.CELL: 1, Purpose.CHECK: 0.25, Purpose.FIT: 0.125}


class Shot(NamedTuple):
    """One picture that is asked of a source."""

    time: float
    purpose: Purpose
    length: float = 0  # How long its shutter is open, in frames.
    position: str = "center"
    shape: str = "box"
    dissolve: tuple[float, ...] = ()  # A loop's Dissolve, for a source that blends its volumes.
    detail: float = 1  # The fraction of its framing's width and height that it needs.

    @classmethod
    def at(cls, time: float, purpose: Purpose, shutter: Shutter | None = None) -> Shot:
        """It is rounded, so that two ways of working it out name the same shot."""
        sharp = cls(round(float(time), 5) + 0.0, purpose)
        if not (shutter and shutter.length):
            return sharp
        return cls(sharp.time, purpose, round(shutter.length, 5), shutter.position, shutter.shape)

    @property
    def shutter(self) -> Shutter:
        return Shutter(self.time, self.length, self.position, self.shape)

    @property
    def or_better(self) -> list[Shot]:
        """The shots that will do for this one, best first."""
        return [self._replace(purpose=purpose) for purpose in self.purpose.or_better]


@dataclass(frozen=True)
class Framing:
    """What the shots of one plan share."""

    window: Window
    size: Size
    period: float | None = None  # Of a source that cycles by itself.
    holds_all: bool = False  # Nothing shows outside the window.

    def of(self, shot: Shot) -> Framing:
        return replace(self, size=scaled_size(self.size, shot.detail))


@dataclass(frozen=True)
class Footage:
    """A source's range and shape, and what it can do."""

    first: float
    last: float
    fps: float
    aspect: float  # The frame's width over its height.
    resolution: Size  # Its own.
    empty_advice: str  # What to check if nothing shows.
    spacing: float = 1  # From one frame's number to the next.
    # If only some frames were kept, the number of the very last. The END_FRAMES were all kept.
    unthinned_last: float | None = None
    has_subframes: bool | None = False  # None if only probes can tell.
    has_velocity: bool = False
    checks_light: bool = False  # Its frames to measure on have the six-way layers too.
    blends_volumes: bool = False  # It can dissolve a loop's end into its start before shading.
    has_later_frames: bool = False  # It goes on past `last`.
    has_finer_detail: bool = False  # It can be drawn at any size, and not only enlarged.
    is_costly: bool = False  # Each frame is a render, so a draft goes without those it can.
    is_pixel_art: bool = False  # Its frames are never blended.
    drawings: tuple[float, ...] = ()  # When each starts, if it is drawings that are held.
    most_cells: int | None = None  # Past this, more cells would hold nothing new.
    longest_shutter: float = 0  # Of the objects that have their own, in degrees.
    probe_blur: float = 0  # How far off an edge may be in a probe, in its pixels.
    fixed_cost: float = 0.03  # The share of a cell's time that even the cheapest render takes.

    def cost(self, shot: Shot) -> float:
        """A rough share of one cell's render time, for the progress bar."""
        if shot.purpose == Purpose.VELOCITY:
            return 0.03
        return self.fixed_cost + (1 - self.fixed_cost) * SAMPLE_SHARES.get(shot.purpose, 0)

    def shutter(self, usual: float) -> float:
        """The longest that anything has, in degrees."""
        return max(usual, self.longest_shutter)

    @property
    def frame_count(self) -> int:
        return round((self.last - self.first) / self.spacing) + 1


@dataclass(frozen=True)
class Placement:
    """Where the frame stands in a game, as far as the source knows."""

    frame_size: list[float] | None = None  # Its width and height in meters.
    pivot: list[float] | None = None  # From its top left, where 1 is the whole frame.
    notes: list[str] = field(default_factory=list)  # What cuts the effect off, if anything does.
    view: dict[str, Any] | None = None  # The fields of the manifest's View, unless it is plain.


# Gives one shot's picture. It may be called from several threads.
Clip = Callable[[Shot], Picture]
# Gives a window of the frame that is nearest to a time, as it was before it was keyed.
Unkeyed = Callable[[float, Window, Size], Image]


class FrameSource(Protocol):
    footage: Footage

    def load(self, shots: Sequence[Shot], framing: Framing | None = None) -> Clip:
        """Do all the costly work for `shots`, and return a clip that has them."""

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        """Grow `content` by what probes at `times` missed, but a cell of this size would show."""

    def place(self) -> Placement: ...


class Renderable(Protocol):
    """A source whose frames are worth keeping. `RenderCache` makes a FrameSource of it."""

    footage: Footage
    version: str  # 24 hexadecimal digits, which change with the content.
    look: str  # The same, for the settings that change its pixels, and for the release.

    def render(
        self, shots: Sequence[Shot], framing: Framing | None
    ) -> Iterator[tuple[Shot, Picture]]: ...

    def search(
        self, times: Sequence[float], content: Window | None, cell: Size
    ) -> Window | None: ...

    def place(self) -> Placement: ...
