"""Notice when Mantaflow fails. It runs Python of its own, and Blender only prints the errors."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

from ....errors import FlipbookError, leave_last_words

_failures: list[str] = []


@contextmanager
def watched() -> Iterator[None]:
    earlier = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if trace and "mantaMsg" in trace.tb_frame.f_globals and not _failures:
            _failures.append(
                f"Mantaflow, Blender's fluid solver, failed ({error}). It does not work in the bpy"
                " module. Bake with the Blender application, or put a Volume object that loads the"
                " fluid's cache in place of its domain."
            )
            leave_last_words(_failures[0])  # Blender often crashes next.
        earlier(kind, error, trace)

    sys.excepthook = hook
    try:
        yield
    finally:
        sys.excepthook = earlier
        _failures.clear()


def check() -> None:
    """Refuse to go on if a fluid may have come out empty."""
    if _failures:
        raise FlipbookError(_failures[0])
