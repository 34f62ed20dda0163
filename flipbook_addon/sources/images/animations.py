"""Animated GIF and PNG through PyAV, and animated WebP, which that cannot read, through OpenCV.

OpenImageIO will not do: Blender's has no GIF, and others draw no frame over the one before it.
"""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...errors import FlipbookError
from ...files.color_spaces import SRGB, ColorSpace
from ...files.images import StoredImage, read_header
from ...files.video import damaged, opened_video
from ...imaging.arrays import Image, Size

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


def _too_large(path: Path) -> FlipbookError:
    return FlipbookError(f"{path} is too large to hold. Save it as numbered frames.")


def _most_frames(size: Size) -> int:
    return min(MOST_PIXELS // max(size[0] * size[1], 1), MOST_FRAMES)


def _webp(path: Path) -> list[tuple[Image, float]]:
    decode: Any = getattr(cv2, "imdecodeanimation", None)
    if not decode:
        raise FlipbookError(
            f"{path} is an animated WebP, which takes OpenCV 4.12, and this is {cv2.__version__}."
            " Pack it with an up-to-date 'flipbook' command, or save it as numbered frames."
        )
    if not (most := _most_frames(read_header(path).size)):
        raise _too_large(path)
    is_read, animation = decode(np.fromfile(path, np.uint8)[None], 0, most + 1)
    if len(animation.frames) > most:
        raise _too_large(path)
    if not is_read:
        raise damaged(path)
    frames = (cv2.cvtColor(frame, cv2.COLOR_BGRA2RGBA) for frame in animation.frames)
    return list(zip(frames, map(float, animation.durations), strict=True))


def _gif_or_png(path: Path) -> list[tuple[Image, float]]:
    data = path.read_bytes()
    # FFmpeg would take what there is of one that is cut short.
    if not (data.rstrip(b"\0\r\n ").endswith(b"\0;") if data[0] == ord("G") else b"IEND" in data):
        raise damaged(path)
    pages: list[tuple[Image, float]] = []
    with opened_video(path) as video:
        for frame in video.frames():
            if len(pages) == _most_frames(video.size):
                raise _too_large(path)
            pages.append((frame.pixels(), 1000 * frame.seconds))
    return pages


def read(path: Path) -> tuple[list[StoredImage], list[float]]:
    """Return each frame, and for how many milliseconds it shows."""
    pages = _webp(path) if _start(path).startswith(b"RIFF") else _gif_or_png(path)
    stored = [StoredImage(pixels, False, lambda: ColorSpace(SRGB)) for pixels, _ in pages]
    return stored, [round(milliseconds, 3) for _, milliseconds in pages]
