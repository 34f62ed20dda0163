"""The `flipbook` command: where each command runs, what it prints, and how it exits."""

from __future__ import annotations

import os
import sys
import tempfile
import traceback
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TextIO

from .arguments import parse
from .child import MARK, Child
from .errors import FlipbookError
from .locations import OLDEST_BLENDER
from .progress import Listener, Progress, Terminal, json_lines
from .settings import Settings

INTERRUPTED = 130


def _pack(arguments: Namespace, progress: Progress) -> None:
    from .pipeline import pack  # OpenCV takes a moment to load, and --help does not need it.

    settings = Settings().changed(**arguments.chosen)
    progress.send(pack(arguments.source, arguments.out, settings, progress))


WITHOUT_BLENDER = {"pack": _pack}


def guarded(work: Callable[[], int | None], listener: Listener, verbose: bool = False) -> int:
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


def _listener(words: Sequence[str], out: TextIO) -> Listener:
    return json_lines(out) if "--json" in words else Terminal(out)


def run(words: Sequence[str], listener: Listener, *, own_blender: bool = False) -> int:
    """Run one command. With `own_blender`, this process is a Blender that it may use up."""

    def work() -> int | None:
        arguments = parse(words)
        if arguments.command in WITHOUT_BLENDER:
            return WITHOUT_BLENDER[arguments.command](arguments, Progress(listener))
        if own_blender:
            _check_version()
            from .blender_commands import COMMANDS

            return COMMANDS[arguments.command](arguments, Progress(listener))
        with tempfile.TemporaryDirectory(prefix="flipbook-", ignore_cleanup_errors=True) as scratch:
            child = Child(words, Path(scratch), verbose=arguments.verbose)
            try:
                for event in child.events():
                    listener(event)
            finally:
                child.stop()
        return child.exit_code

    return guarded(work, listener, "--verbose" in words)


def _check_version() -> None:
    import bpy

    if bpy.app.version < OLDEST_BLENDER:
        raise FlipbookError(
            f"This is Blender {bpy.app.version_string}, and Flipbook needs 4.5 or later."
            " Set the BLENDER environment variable to a newer one."
        )


def main() -> int:
    return run(sys.argv[1:], _listener(sys.argv[1:], sys.stdout))


def main_as_blender_command(words: Sequence[str]) -> int:
    """`blender -c flipbook ...`. Standard output is kept for results; Blender's log is dropped."""
    if "-h" in words or "--help" in words:
        return run(words, _listener(words, sys.stdout))
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as out:
        os.dup2(2 if "--verbose" in words else os.open(os.devnull, os.O_WRONLY), 1)
        return run(words, _listener(words, out), own_blender=True)


def main_as_child(words: Sequence[str]) -> int:
    listener = json_lines(sys.stdout, prefix=f"\n{MARK}")
    code = run(words, listener, own_blender=True)
    listener({"event": "exit", "code": code})
    return code
