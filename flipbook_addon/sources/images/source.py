"""Stored images, as a source of frames."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Semaphore
from typing import NamedTuple

from ...imaging.arrays import Image, Picture, Size, presence, scaled_size, size_of
from ...imaging.color import apply_view, exceeds_white
from ...imaging.window import Window, cut
from ...spec.options import Pair
from ..protocol import Clip, Footage, Framing, Placement, Purpose, Shot, Unkeyed

MOST_PIXELS_AT_ONCE = 100_000_000  # In the frames that are being read.


class Patch(NamedTuple):
    """All of one frame that holds anything."""

    layers: Picture
    place: Window


@dataclass
class ImageSource:
    """A FrameSource. Reading a frame is cheap enough to do whenever it is asked for."""

    name: str
    footage: Footage
    patch: Callable[[float, bool], Patch]  # Given a frame's number, and whether to read its passes.
    probe_size: Size
    files: list[Path]
    description: str  # One line that says what it was taken to be.
    alpha: str  # As --source-alpha names it.
    has_masks: bool  # Whether cells come with a mask to find a distance field from.
    grid: Pair | None  # A sheet's own.
    placement: Placement
    unkeyed: Unkeyed | None  # If anything was keyed out.

    def frame(self, time: float) -> Image:
        """All of it, at the size of a probe."""
        layers, place = self.patch(time, False)
        return cut(layers["color"], Window().seen_from(place), self.probe_size)

    def load(self, shots: Sequence[Shot], framing: Framing | None = None) -> Clip:
        readers = Semaphore(max(MOST_PIXELS_AT_ONCE // math.prod(self.footage.resolution), 1))

        def picture(shot: Shot) -> Picture:
            with readers:
                return self._picture(shot, framing)

        return picture

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        return content  # Its probes are its own pixels, and miss nothing.

    def place(self) -> Placement:
        return self.placement

    def _picture(self, shot: Shot, framing: Framing | None) -> Picture:
        if shot.purpose == Purpose.PROBE or not framing:
            return {"color": self.frame(shot.time)}
        layers, place = self.patch(shot.time, shot.purpose == Purpose.CELL)
        frame, window, cell = layers["color"], framing.window.seen_from(place), framing.size
        if self.footage.is_pixel_art:  # Enlarged, its pixels stay square.
            times = max(round(cell[0] / (size_of(frame)[0] * window.width)), 1)
            frame = frame.repeat(times, axis=0).repeat(times, axis=1)
        picture = {k: cut(layer, window, cell) for k, layer in (layers | {"color": frame}).items()}
        if self.has_masks and shot.purpose == Purpose.CELL:
            fineness = math.ceil(size_of(frame)[0] * window.width / cell[0] - 1e-3)
            mask = cut(frame, window, scaled_size(cell, fineness))
            picture["mask"] = presence(apply_view(mask) if exceeds_white(mask) else mask)
        return picture
