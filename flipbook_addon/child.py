"""Run a command in a Blender of its own, and read its events."""

from __future__ import annotations

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from .errors import FlipbookError
from .locations import find_blender
from .progress import Event, Listener

MARK = "@flipbook "  # Sets our events apart from all else that Blender prints.
PACKAGES_VARIABLE = "FLIPBOOK_PACKAGES"
BUNDLED = ("cv2", "ispc_texcomp")
ENTRY = Path(__file__).with_name("child_entry.py")


def _program() -> list[str]:
    bpy = sys.modules.get("bpy")
    blender = bpy.app.binary_path if bpy else find_blender()
    if blender:
        return [str(blender), "--background", "--python-exit-code", "1", "--python", str(ENTRY)]
    if bpy or importlib.util.find_spec("bpy"):
        return [sys.executable, "-P", str(ENTRY)]
    raise FlipbookError(
        "Blender 4.5 or later was not found. Install it from blender.org, or set the BLENDER"
        " environment variable to its path."
    )


def _package_folders() -> str:
    """Where our compiled packages are. Any Python can load them, Blender's included."""
    specs = [importlib.util.find_spec(name) for name in BUNDLED]
    folders = {str(Path(spec.origin).parent.parent) for spec in specs if spec and spec.origin}
    return os.pathsep.join(sorted(folders))


class Child:
    """A running command. It ends by itself if this process does, since its input then closes."""

    def __init__(self, words: Sequence[str], scratch: Path, *, verbose: bool = False) -> None:
        """The child's temporary files go in `scratch`, for the caller to delete however it ends."""
        self.verbose = verbose
        self.process = subprocess.Popen(
            [*_program(), "--", *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={
                **os.environ,
                PACKAGES_VARIABLE: _package_folders(),
                **dict.fromkeys(("FLIPBOOK_SCRATCH", "TMPDIR", "TEMP"), str(scratch)),
            },
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def events(self) -> Iterator[Event]:
        """Yield events until the child ends. If it dies with no error event, make one."""
        assert self.process.stdout
        last_lines: deque[str] = deque(maxlen=3)
        exit_code = None
        with self.process.stdout as lines:
            for line in lines:
                noise, mark, message = line.partition(MARK)
                if not mark:
                    if self.verbose:
                        print(noise, end="", file=sys.stderr)
                    last_lines.extend(filter(None, [noise.strip()]))
                elif (event := json.loads(message))["event"] == "exit":
                    exit_code = event["code"]
                else:
                    yield event
        status = self.process.wait()
        self.stop()
        # Blender may crash while it shuts down, after the work is done.
        self.exit_code = 1 if exit_code is None else exit_code
        if exit_code is None:
            yield {
                "event": "error",
                "message": f"Blender stopped unexpectedly (status {status}). Check that the scene"
                f" renders and that memory is not short. It last said: {' | '.join(last_lines)}",
            }

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        assert self.process.stdin
        self.process.stdin.close()


def run_child(words: Sequence[str], listener: Listener) -> int:
    """Run a command to its end, and return its exit code."""
    with tempfile.TemporaryDirectory(prefix="flipbook-", ignore_cleanup_errors=True) as scratch:
        child = Child(words, Path(scratch), verbose="--verbose" in words)
        try:
            for event in child.events():
                listener(event)
        finally:
            child.stop()
    return child.exit_code
