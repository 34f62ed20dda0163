"""Run a program for a benchmark, and take its time and its memory."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from drawn import flags
from outside import FLIPBOOK, blender_script
from reference import Book


class Run(NamedTuple):
    seconds: float
    mebibytes: float
    cores: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.mebibytes:.0f} MiB, {self.cores:.1f} cores busy"


def _mebibytes_under(pid: int | str) -> float:
    """Return what a process and its children hold. `wait4` misses a bake's Blender."""
    with suppress(OSError):  # It has ended, or this is not Linux.
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20 + sum(map(_mebibytes_under, children))
    return 0


def measured(*command: Any, env: Any = None, keeps_renders: bool = False) -> Run:
    if not keeps_renders:
        shutil.rmtree(os.environ["FLIPBOOK_CACHE"], ignore_errors=True)
    started = time.perf_counter()
    with Path("log").open("w") as log:
        child = subprocess.Popen([str(word) for word in command], stdout=log, stderr=log, env=env)
        peak = 0.0
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            peak = max(peak, _mebibytes_under(child.pid))
            time.sleep(0.03)
    _, status, usage = ended
    if status:
        sys.exit(Path("log").read_text())
    seconds = time.perf_counter() - started
    return Run(
        seconds, max(peak, usage.ru_maxrss / 1024), (usage.ru_utime + usage.ru_stime) / seconds
    )


def flipbook(command: str, source: Any, **options: Any) -> Run:
    return measured(*FLIPBOOK, command, source, *flags({"out": "out", "name": "case"} | options))


def result() -> Book:
    return Book("out/case.flipbook.json")


def scene(code: str) -> Path:
    blender_script(f"{code}\nscenes.save(Path.cwd())")
    return Path("scene.blend")


def cells_alone(blend: Path, frames: range, size: int) -> Run:
    code = f"import bpy; r = bpy.context.scene.render; r.resolution_x = r.resolution_y = {size}"
    words = ["--python-expr", code, "-o", "//cells/", "-f", ",".join(map(str, frames))]
    return measured(os.environ["BLENDER"], "-b", blend, *words)
