"""Take turns with other processes: our own by a lock, and strangers by waiting."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import FlipbookError

PATIENCE_SECONDS = 5
ACCESS_DENIED, SHARING_VIOLATION = 5, 32  # Windows' errors for a file that is open elsewhere.


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock that the system frees if we are killed, and leave no file behind."""
    from filelock import FileLock  # It takes longer to load than the whole add-on.

    with FileLock(path):
        try:
            yield
        finally:
            # A waiter notices that its file is gone. On Windows, the lock removes the file itself.
            if sys.platform != "win32":
                with suppress(OSError):
                    path.unlink()


def move(source: Path, target: Path, name: Path | None = None) -> None:
    """Rename a file over another. A failure is told of `name`, or else of `target`.

    Windows refuses while either is open elsewhere, and a virus scanner opens every new file.
    """
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in (ACCESS_DENIED, SHARING_VIOLATION):
                raise
            if time.monotonic() > deadline:
                raise FlipbookError(
                    f"{name or target} is open in another program, or is read-only. Close it or"
                    " make it writable, and try again. Earlier output is unchanged."
                ) from error
        time.sleep(0.05)
