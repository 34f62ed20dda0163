"""Run array work on every core. NumPy and OpenCV release the interpreter lock."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import cv2
import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 12  # Each holds a few frames, so this also bounds memory.


@contextmanager
def own_threads() -> Iterator[None]:
    """We split the work by cell. OpenCV's own threads would compete, and make DIS vary."""
    earlier = cv2.getNumThreads()
    cv2.setNumThreads(1)
    # Freeing one large block makes glibc reuse memory, instead of mapping pages for each image.
    np.empty(30 << 20, np.uint8)
    try:
        yield
    finally:
        cv2.setNumThreads(earlier)


def parallel_map(
    work: Callable[[Item], Result], items: Iterable[Item], tick: Callable[[], None] = lambda: None
) -> list[Result]:
    """Return `work(item)` for every item, in order, and call `tick` after each."""
    pool = ThreadPoolExecutor(min(cv2.getNumberOfCPUs(), MOST_WORKERS))
    results = []
    try:
        for result in pool.map(work, items):
            results.append(result)
            tick()
    finally:
        pool.shutdown(cancel_futures=True)
    return results
