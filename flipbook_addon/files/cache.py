"""The render cache: one folder for each version of a scene."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

FARM_FOLDER = ".flipbook-cache"
MARKER = "flipbook-scene.txt"
BUDGET = 20 << 30
KEPT_SECONDS = 7 * 24 * 3600  # Whatever the size, since a bake may still need it.


@dataclass(frozen=True)
class Entry:
    folder: Path
    scene: str
    size: int  # Bytes.
    used: float


def claim(folder: Path, scene: Path) -> None:
    """Make an entry's folder, or mark it as just used."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_bytes(os.fsencode(scene))


def true_frames(root: Path, manifest: Path) -> Path:
    """The manifest of the true frames that were kept for a flipbook, in an entry of their own."""
    name = hashlib.sha256(os.fsencode(manifest.resolve())).hexdigest()[:24]
    return root / name / "true_frames.json"


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # A running bake renames its files.
                total += (Path(parent) / name).lstat().st_size
    return total


def entries(root: Path) -> list[Entry]:
    """Only the folders that we made, from the longest unused."""
    found = [
        Entry(mark.parent, os.fsdecode(mark.read_bytes()), _size(mark.parent), mark.stat().st_mtime)
        for mark in root.glob(f"*/{MARKER}")
        if re.fullmatch("[0-9a-f]{24}", mark.parent.name)
    ]
    return sorted(found, key=lambda entry: entry.used)


def remove(entry: Entry) -> None:
    """Each part goes at once, so that an interruption cannot leave half of a simulation."""
    for part in filter(Path.is_dir, list(entry.folder.iterdir())):
        shutil.rmtree(part.replace(entry.folder / f"removed-{time.time_ns()}"))
    shutil.rmtree(entry.folder)


def clear(root: Path) -> None:
    for entry in entries(root):
        remove(entry)


def trim(root: Path) -> None:
    """Bring the cache within its budget, as far as entries of a week ago or more allow."""
    found = entries(root)
    excess = sum(entry.size for entry in found) - BUDGET
    for entry in found:
        if excess > 0 and entry.used < time.time() - KEPT_SECONDS:
            remove(entry)
            excess -= entry.size


def size_text(size: int) -> str:
    return f"{size / 2**30:.1f} GiB" if size >= 2**30 else f"{size / 2**20:.1f} MiB"
