"""Small pictures for the panel: one frame as a bake would draw it, or the cells so far."""

import math
import tempfile
import uuid
from pathlib import Path

import numpy as np

from ..imaging.arrays import Image, resize, scaled_size, size_of
from ..imaging.color import no_brighter_than_white, to_srgb, with_alpha, with_fire_opacity
from ..progress import Progress

SIDE = 256
BACKDROP = np.float32(0.09)  # Both soot and pale smoke show against it.


def show(frame: Image, fire_opacity: float, progress: Progress) -> None:
    """Send a premultiplied frame, as 8-bit RGBA from the bottom row up. The panel deletes it."""
    frame = with_fire_opacity(no_brighter_than_white(frame), fire_opacity)
    light = frame[..., :3] + (1 - frame[..., 3:]) * BACKDROP
    pixels = with_alpha(to_srgb(light), np.ones(1)).clip(0, 1)[::-1]
    path = Path(tempfile.gettempdir(), f"{uuid.uuid4().hex[:12]}.rgba")
    path.write_bytes(np.rint(255 * pixels).astype(np.uint8).tobytes())
    progress.send({"event": "picture", "path": str(path), "size": list(size_of(frame))})


class ContactSheet:
    """It fills up in the order in which cells are rendered."""

    def __init__(self, count: int, fire_opacity: float, progress: Progress) -> None:
        self._across, self._opacity, self._progress = (
            math.isqrt(count - 1) + 1,
            fire_opacity,
            progress,
        )
        self._side, self._count = max(SIDE // self._across, 1), 0
        self._sheet = np.zeros((self._side * self._across,) * 2 + (4,), np.float32)

    def add(self, frame: Image) -> None:
        width, height = scaled_size(size_of(frame), self._side / max(size_of(frame)))
        row, column = divmod(self._count % self._across**2, self._across)
        top, left = (
            n * self._side + (self._side - own) // 2 for n, own in ((row, height), (column, width))
        )
        self._sheet[top : top + height, left : left + width] = resize(frame, (width, height))
        self._count += 1
        show(self._sheet, self._opacity, self._progress)
