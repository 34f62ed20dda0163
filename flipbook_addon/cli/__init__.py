"""The `flipbook` command: what it prints, and how it exits."""

import os
import sys
from collections.abc import Sequence
from typing import TextIO

from ..commands import dispatch
from ..errors import attempt
from ..progress import Listener, json_lines
from .arguments import parse
from .terminal import Terminal


def _listener(arguments: Sequence[str], out: TextIO) -> Listener:
    return json_lines(out) if "--json" in arguments else Terminal(out)


def run(arguments: Sequence[str], listener: Listener, *, own_blender: bool = False) -> int:
    """Run one command, and return its exit code. See `dispatch.run` for `own_blender`."""
    failure = attempt(
        lambda: dispatch.run(parse(arguments), listener, own_blender=own_blender),
        listener,
        verbose="--verbose" in arguments,
    )
    return failure.exit_code if failure else 0


def main() -> int:
    for stream in (sys.stdout, sys.stderr):  # Redirected on Windows, they have a local code page.
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    return run(sys.argv[1:], _listener(sys.argv[1:], sys.stdout))


def main_as_blender_command(arguments: Sequence[str]) -> int:
    """`blender -c flipbook ...`. Standard output is kept for results; Blender's log is dropped."""
    if {"-h", "--help", "--version"} & set(arguments):
        return run(arguments, _listener(arguments, sys.stdout))
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace") as out:
        os.dup2(2 if "--verbose" in arguments else os.open(os.devnull, os.O_WRONLY), 1)
        return run(arguments, _listener(arguments, out), own_blender=True)
