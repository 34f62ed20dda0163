"""Failures that the user can act on. Their text names the cause and the remedy."""

import sys
import traceback
from collections.abc import Callable
from typing import Any

INTERRUPTED = 130
LAST_WORDS = "Flipbook: "
NO_MEDIA_FOUNDATION = (
    "OpenCV cannot load. It needs Windows' media libraries, which the N and Server editions leave"
    " out. Add the Media Feature Pack in Settings, under Optional Features (on Server, add Media"
    " Foundation), and restart Windows."
)


class FlipbookError(Exception):
    exit_code = 1


class UsageError(FlipbookError):
    exit_code = 2


def leave_last_words(message: str) -> None:
    """Say what to tell the user if this process crashes. Its parent finds that in the log."""
    print(f"\n{LAST_WORDS}{message}", file=sys.stderr, flush=True)


def guarded(
    work: Callable[[], int | None],
    listener: Callable[[dict[str, Any]], None],
    verbose: bool = False,
) -> int:
    """Run `work`, and turn any failure into one error event and an exit code."""
    try:
        return work() or 0
    except KeyboardInterrupt:
        message, code = "Interrupted. Earlier output is unchanged.", INTERRUPTED
    except FlipbookError as error:
        message, code = str(error), error.exit_code
    except MemoryError:
        message, code = "Out of memory. Use a smaller cell or grid.", 1
    except OSError as error:
        cause = f"{error.strerror}: {error.filename}" if error.filename else error.strerror or error
        message, code = f"{cause}. Check the disk's free space and permissions, and try again.", 1
    except Exception as error:
        if verbose:
            traceback.print_exc()
        message = f"Flipbook failed with {error!r}. Please report it, with the output of --verbose."
        if isinstance(error, ImportError) and "DLL load failed while importing cv2" in str(error):
            message = NO_MEDIA_FOUNDATION
        code = 1
    listener({"event": "error", "message": message})
    return code
