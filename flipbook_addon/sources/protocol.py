"""What every source of frames has in common, be it a scene, a sequence or a sheet."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from ..imaging.arrays import Picture, Size


class Purpose(StrEnum):
    """Why a frame is wanted, which decides how much a render of it may cost."""

    CELL = "cell"
    CHECK = "check"  # Kept from the fit, to measure playback.
    FIT = "fit"
    VELOCITY = "velocity"  # Its layers are velocity images, as `flow.from_velocities` takes.
    PROBE = "probe"  # The whole source frame, for planning. All others show the cell's window.


class Shot(NamedTuple):
    time: float
    purpose: Purpose

    @classmethod
    def at(cls, time: float, purpose: Purpose) -> Shot:
        """Round the time, so that two ways of working it out name the same shot."""
        return cls(round(float(time), 5) + 0.0, purpose)


Clip = Callable[[Shot], Picture]


@dataclass(frozen=True)
class Footage:
    first: float
    last: float
    fps: float
    aspect: float  # The frame's width over its height.
    spacing: float = 1  # From one frame's number to the next.
    whole_frames: bool = False  # Nothing true exists between frames.
    size: Size | None = None  # Of stored frames. A scene can be rendered at any size.
    is_pixel_art: bool = False  # Its frames are never blended.
    has_velocity: bool = False
    render_size: Size | None = None  # A scene's own resolution.

    @property
    def frame_count(self) -> int:
        return round((self.last - self.first) / self.spacing) + 1
