"""Animated GIF, PNG and WebP, through OpenCV.

OpenImageIO will not do: Blender's has no GIF, and others draw no frame over the one before it.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...errors import FlipbookError
from ...files.color_spaces import SRGB, ColorSpace
from ...files.images import Stored, read_header

MOST_PIXELS = 1 << 29  # In all of a file's frames, which are held at once.
MOST_FRAMES = 100_000


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def is_animation(path: Path) -> bool:
    start = _start(path)
    is_png = start.startswith(b"\x89PNG") and b"\0\0\0\x08acTL" in start.partition(b"IDAT")[0]
    is_webp = start[8:16] == b"WEBPVP8X" and b"ANIM" in start
    return start.startswith(b"GIF8") or is_png or is_webp


def read(path: Path) -> tuple[list[Stored], list[float]]:
    """Return each frame, and for how many milliseconds it shows."""
    decode: Any = getattr(cv2, "imdecodeanimation", None)
    if not decode:
        raise FlipbookError(
            f"{path} is an animation, which takes OpenCV 4.12, and this is {cv2.__version__}. Pack"
            " it with an up-to-date 'flipbook' command, or save it as numbered frames."
        )
    start = _start(path)
    is_gif = start.startswith(b"GIF8")
    width, height = np.frombuffer(start[6:10].ljust(4), "<u2") if is_gif else read_header(path).size
    most = min(MOST_PIXELS // max(int(width) * int(height), 1), MOST_FRAMES)
    is_read, animation = (
        decode(np.fromfile(path, np.uint8)[None], 0, most + 1) if most else (1, None)
    )
    if not animation or len(animation.frames) > most:
        raise FlipbookError(f"{path} is too large to hold. Save it as numbered frames.")
    if not is_read:
        raise FlipbookError(f"Cannot read {path}: it is cut short or damaged. Replace the file.")
    orders = {1: cv2.COLOR_GRAY2RGBA, 3: cv2.COLOR_BGR2RGBA, 4: cv2.COLOR_BGRA2RGBA}
    frames = (cv2.cvtColor(f, orders[np.atleast_3d(f).shape[2]]) for f in animation.frames)
    stored = [Stored(frame, False, lambda: ColorSpace(SRGB)) for frame in frames]
    return stored, list(map(float, animation.durations))
