"""What other tools do: Farneback optical flow through every frame, with no fit."""

from __future__ import annotations

import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from reference import Book


def _hops(frames: list[Any]) -> list[Any]:
    """The flow from each 8-bit BGRA frame to the next, in pixels."""
    grays = [cv2.multiply(frame[..., 1], frame[..., 3], scale=1 / 255) for frame in frames]
    none: Any = None
    return [
        cv2.calcOpticalFlowFarneback(a, b, none, 0.5, 8, 15, 5, 5, 1.5, 0)
        for a, b in pairwise(grays)
    ]


def _frames(folder: Path) -> list[Any]:
    return [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in sorted(folder.iterdir())]


def plain_flow_packer(folder: Path, step: int = 4) -> float:
    """Return the seconds that it takes to track, tile and write."""
    started, frames = time.perf_counter(), _frames(folder)
    hops = _hops(frames)
    motion = np.vstack([np.sum(hops[i : i + step], axis=0) for i in range(0, len(hops), step)])
    cv2.imwrite("color.png", np.vstack(frames[::step]))
    cv2.imwrite("motion.png", cv2.convertScaleAbs(motion[..., [0, 1, 1]], alpha=8, beta=128))
    return time.perf_counter() - started


def with_plain_flow(book: Book, folder: Path) -> Book:
    """Give `book` such vectors for its own cells, unquantized and at the cells' full size."""
    frames = _frames(folder)
    hops, size = _hops(frames), np.array(frames[0].shape[1::-1])
    left, top, right, bottom = book.data["window"]
    span = np.array([right - left, bottom - top]) * size
    start = (book.uv() * span + size * (left, top) - 0.5).astype(np.float32)
    count, fields = len(hops) // book.steps, []
    for step in range(book.steps):
        here = start
        for hop in hops[step * count : (step + 1) * count]:
            here = here + cv2.remap(hop, here, None, cv2.INTER_LINEAR)
        fields.append((here - start) / span * (1, -1) / 2 + 0.5)
    fields.append(fields[-1])
    rows = range(0, len(fields), book.columns)
    book.motion = np.vstack([np.hstack(fields[first : first + book.columns]) for first in rows])
    book.strength = 1
    return book
