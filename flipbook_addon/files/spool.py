"""Working images, in memory up to a budget and in a scratch file after that."""

import itertools
import math
import tempfile
import threading
import weakref
from collections import deque
from contextlib import suppress
from types import TracebackType
from typing import Self

import numpy as np

from ..imaging.arrays import Image, LazyImage
from ..scratch import explained_if_full

MEMORY_BUDGET = 400 << 20
PAGE = 128 << 10  # Bytes. The file is given out in these, so that any gap can be filled.
LARGEST_HALF = 65504


class Spool:
    """An image's room is used again once nothing holds the function that fetches it."""

    def __init__(self, budget: int = MEMORY_BUDGET, halved_past: float = math.inf) -> None:
        """Images of more than `halved_past` values are kept as half floats."""
        self._halved_past = halved_past
        self._room, self._lock = budget, threading.Lock()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._pages = itertools.count()
        # These two are added to from any thread and at any moment, and so without the lock.
        self._spare_pages: deque[int] = deque()
        self._freed_bytes: deque[int] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        with suppress(OSError):  # On a full disk, it tries again to write what it could not.
            self._file.close()

    def __call__(self, image: Image) -> LazyImage:
        """Put `image` away, and return the function that fetches it."""
        if image.size > self._halved_past and image.dtype == np.float32 and image.ndim == 3:
            halves = self(np.clip(image, -LARGEST_HALF, LARGEST_HALF).astype(np.float16))
            return lambda: halves().astype(np.float32)
        with self._lock:
            while self._freed_bytes:
                self._room += self._freed_bytes.pop()
            return self._in_memory(image) if image.nbytes <= self._room else self._on_disk(image)

    def _in_memory(self, image: Image) -> LazyImage:
        def fetch() -> Image:
            return image

        self._room -= image.nbytes
        weakref.finalize(fetch, self._freed_bytes.append, image.nbytes)
        return fetch

    def _on_disk(self, image: Image) -> LazyImage:
        shape, dtype, pages = image.shape, image.dtype, []
        with explained_if_full():
            for part in _in_pages(np.ascontiguousarray(image)):
                pages.append(self._spare_pages.pop() if self._spare_pages else next(self._pages))
                self._file.seek(pages[-1] * PAGE)
                self._file.write(part)
            self._file.flush()

        def fetch() -> Image:
            copy = np.empty(shape, dtype)
            with self._lock:
                for page, part in zip(pages, _in_pages(copy), strict=True):
                    self._file.seek(page * PAGE)
                    self._file.readinto(part)
            return copy

        weakref.finalize(fetch, self._spare_pages.extend, pages)
        return fetch


def _in_pages(image: Image) -> list[memoryview]:
    data = image.reshape(-1).view(np.uint8).data
    return [data[start : start + PAGE] for start in range(0, len(data), PAGE)]
