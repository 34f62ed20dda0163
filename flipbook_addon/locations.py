"""Where Blender and our own folders are on this machine."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from .errors import FlipbookError

OLDEST_BLENDER = (4, 5)
INSTALL_PATTERNS = (
    "Applications/Blender*.app/Contents/MacOS/Blender",
    "Blender Foundation/Blender*/blender.exe",
    "Steam/steamapps/common/Blender/blender.exe",
    ".local/share/Steam/steamapps/common/Blender/blender",
    "opt/blender*/blender",
    "blender*/blender",
    "snap/bin/blender",
)


def user_folder() -> Path:
    if sys.platform == "win32":
        base = Path(os.environ["LOCALAPPDATA"])
    elif sys.platform == "darwin":
        base = Path.home() / "Library/Caches"
    else:
        base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return base / "flipbook"


def tools_folder() -> Path:
    """Where the repository's scripts keep their private Blender and packages."""
    return user_folder() / "tools"


def find_blender() -> Path | None:
    """Return the program that $BLENDER names, or else an installed one that is new enough."""
    if named := os.environ.get("BLENDER"):
        if found := shutil.which(named):
            return Path(found).absolute()
        raise FlipbookError(f"BLENDER is set to {named}, which is not a program. Fix or unset it.")
    return next((path for path in _installed() if _version(path) >= OLDEST_BLENDER), None)


def _installed() -> Iterator[Path]:
    if on_path := shutil.which("blender"):
        yield Path(on_path)
    windows = [os.environ.get(name) for name in ("PROGRAMFILES", "PROGRAMFILES(X86)")]
    for base in (*map(Path, filter(None, windows)), Path.home(), Path("/")):
        for pattern in INSTALL_PATTERNS:
            yield from sorted(base.glob(pattern), reverse=True)
    yield from tools_folder().glob("bin/blender")


def _version(program: Path) -> tuple[int, ...]:
    try:
        banner = subprocess.run([program, "--version"], capture_output=True).stdout
    except OSError:
        return ()
    match = re.search(rb"Blender (\d+)\.(\d+)", banner)
    return tuple(map(int, match.groups())) if match else ()
