"""The `flipbook` command: where each command runs, what it prints, and how it exits."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TextIO

from ..child import run_child, serve
from ..commands import farm as farms
from ..commands.batch import bake_each
from ..errors import UsageError, guarded
from ..files import cache
from ..locations import renders_folder
from ..progress import Listener, Progress, Terminal, json_lines
from ..spec.settings import Settings
from .arguments import parse


def _pack(arguments: Namespace, progress: Progress) -> None:
    from ..commands.pipeline import pack

    settings = Settings().changed(**arguments.chosen)
    for note in settings.idle_notes(arguments.chosen):
        progress.note(note)
    progress.send(pack(arguments.source, arguments.out, settings, progress))


def _import(arguments: Namespace, progress: Progress) -> None:
    from ..commands.import_sheets import adopt

    settings = Settings().changed(**arguments.chosen)
    progress.send(adopt(arguments.color, arguments.motion, arguments.out, settings))


def _export(arguments: Namespace, progress: Progress) -> None:
    from ..export.exporting import export

    settings = Settings().changed(**arguments.chosen)
    if settings.engine == "none" and not settings.review:
        raise UsageError("There is nothing to export. Give --engine NAME, --review, or both.")
    progress.send(export(arguments.manifest, arguments.out or arguments.manifest.parent, settings))


def _cache(arguments: Namespace, progress: Progress) -> None:
    root = arguments.cache or renders_folder()
    found = cache.entries(root)
    total = sum(entry.size for entry in found)
    if arguments.action == "clear":
        cache.clear(root)
        lines = [f"Removed {cache.size_text(total)} from {root}"]
    else:
        lines = [f"{cache.size_text(entry.size):>11}  {entry.scene}" for entry in found]
        lines.append(f"{cache.size_text(total):>11}  in {root}")
    progress.send(
        {"event": "done", "message": "\n".join(lines), "bytes": total, "folder": str(root)}
    )


def _farm(arguments: Namespace, progress: Progress) -> None:
    progress.send(farms.write_job(arguments))


WITHOUT_BLENDER = {
    "pack": _pack,
    "import": _import,
    "export": _export,
    "cache": _cache,
    "farm": _farm,
}


def _listener(words: Sequence[str], out: TextIO) -> Listener:
    return json_lines(out) if "--json" in words else Terminal(out)


def run(words: Sequence[str], listener: Listener, *, own_blender: bool = False) -> int:
    """Run one command. With `own_blender`, this process is a Blender that it may use up."""

    def work() -> int | None:
        arguments = parse(words)
        if arguments.command in WITHOUT_BLENDER:
            return WITHOUT_BLENDER[arguments.command](arguments, Progress(listener))
        if (
            arguments.command == "bake"
            and len(arguments.files) > 1
            and arguments.file_index is None
        ):
            return bake_each(words, arguments.files, listener)
        if own_blender:
            from ..commands import material as blender_commands

            return blender_commands.run(arguments, Progress(listener))
        return run_child(words, listener)

    return guarded(work, listener, "--verbose" in words)


def main() -> int:
    for stream in (sys.stdout, sys.stderr):  # Redirected on Windows, they have a local code page.
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    return run(sys.argv[1:], _listener(sys.argv[1:], sys.stdout))


def main_as_blender_command(words: Sequence[str]) -> int:
    """`blender -c flipbook ...`. Standard output is kept for results; Blender's log is dropped."""
    if {"-h", "--help", "--version"} & set(words):
        return run(words, _listener(words, sys.stdout))
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace") as out:
        os.dup2(2 if "--verbose" in words else os.open(os.devnull, os.O_WRONLY), 1)
        return run(words, _listener(words, out), own_blender=True)


def main_as_child(request: Path) -> None:
    serve(request, partial(run, own_blender=True))
