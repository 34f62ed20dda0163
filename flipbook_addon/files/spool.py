"""Working images, in memory up to a budget and in a scratch file after that."""

from __future__ import annotations

import math
import tempfile
import threading
from types import TracebackType
from typing import Self

import numpy as np

from ..imaging.arrays import Image, LazyImage

MEMORY_BUDGET = 400 << 20
LARGEST_HALF = 65504


class Spool:
    def __init__(self, budget: int = MEMORY_BUDGET, halved_past: float = math.inf) -> None:
        """Images of more than `halved_past` values are kept as half floats."""
        self._halved_past = halved_past
        self._room, self._end, self._lock = budget, 0, threading.Lock()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._file.close()

    def __call__(self, image: Image) -> LazyImage:
        """Put `image` away, and return the function that fetches it."""
        if image.size > self._halved_past and image.dtype == np.float32 and image.ndim == 3:
            halves = self(np.clip(image, -LARGEST_HALF, LARGEST_HALF).astype(np.float16))
            return lambda: halves().astype(np.float32)
        with self._lock:
            if image.nbytes <= self._room:
                self._room -= image.nbytes
                return lambda: image
            start, shape, dtype = self._end, image.shape, image.dtype
            self._file.seek(start)
            self._end += self._file.write(np.ascontiguousarray(image).data)

        def fetch() -> Image:
            copy = np.empty(shape, dtype)
            with self._lock:
                self._file.seek(start)
                self._file.readinto(copy.data)
            return copy

        return fetch
