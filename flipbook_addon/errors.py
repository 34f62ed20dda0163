"""Failures that the user can act on. Their text names the cause and the remedy."""

import traceback
from collections.abc import Callable
from typing import Any

INTERRUPTED = 130


class FlipbookError(Exception):
    exit_code = 1


class UsageError(FlipbookError):
    exit_code = 2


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
        code = 1
    listener({"event": "error", "message": message})
    return code
