"""Failures that the user can act on. Their text names the cause and the remedy."""

import errno
import sys
import tempfile
import traceback
from collections.abc import Callable

from .progress import Listener

LAST_WORDS = "Flipbook: "
NO_MEDIA_FOUNDATION = (
    "OpenCV cannot load. It needs Windows' media libraries, which the N and Server editions leave"
    " out. Add the Media Feature Pack in Settings, under Optional Features (on Server, add Media"
    " Foundation), and restart Windows."
)


class FlipbookError(Exception):
    exit_code = 1
    is_reported = False  # Whether a listener has had its error event.


class UsageError(FlipbookError):
    exit_code = 2


class Interrupted(FlipbookError):
    exit_code = 130


def already_reported(message: str, exit_code: int) -> FlipbookError:
    """A failure that ends a command, when its causes have each had their event."""
    kinds = {kind.exit_code: kind for kind in (UsageError, Interrupted)}
    error = kinds.get(exit_code, FlipbookError)(message)
    error.is_reported = True
    return error


def leave_last_words(message: str) -> None:
    """Say why this process cannot go on. Its parent finds that in the log, and ends it."""
    print(f"\n{LAST_WORDS}{message}", file=sys.stderr, flush=True)


def _explained(error: BaseException, verbose: bool) -> FlipbookError:
    if isinstance(error, FlipbookError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return Interrupted("Interrupted. Earlier output is unchanged.")
    if isinstance(error, MemoryError):
        return FlipbookError("Out of memory. Use a smaller cell or grid.")
    if isinstance(error, OSError) and error.errno == errno.EFBIG:
        file = error.filename or f"A file in {tempfile.gettempdir()}"
        return FlipbookError(
            f"{file} would be larger than this process may write. Raise its limit, as with"
            " 'ulimit -f', or use a disk that takes larger files."
        )
    if isinstance(error, OSError):
        cause = f"{error.strerror}: {error.filename}" if error.filename else error.strerror or error
        return FlipbookError(
            f"{cause}. Check the disk's free space and permissions, and try again."
        )
    if isinstance(error, ImportError) and "DLL load failed while importing cv2" in str(error):
        return FlipbookError(NO_MEDIA_FOUNDATION)
    if verbose:
        traceback.print_exception(error)
    return FlipbookError(
        f"Flipbook failed with {error!r}. Please report it, with the output of --verbose."
    )


def attempt(
    work: Callable[[], object], listener: Listener, verbose: bool = False
) -> FlipbookError | None:
    """Run `work`. Return its failure, if any, after sending one error event for it."""
    try:
        work()
    except (Exception, KeyboardInterrupt) as error:
        failure = _explained(error, verbose)
        if not failure.is_reported:
            listener({"event": "error", "message": str(failure)})
            failure.is_reported = True
        return failure
    return None
