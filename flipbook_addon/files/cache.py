"""The render cache: one folder for each version of a scene."""

import hashlib
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..scratch import is_held
from .locks import locked

FARM_FOLDER = ".flipbook-cache"
MARKER = "flipbook-scene.txt"
TIDYING = ".tidying.lock"  # Held while an entry is taken into use, or removed.
BUDGET = 20 << 30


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


@contextmanager
def in_use(folder: Path, scene: Path) -> Iterator[None]:
    """Claim an entry, and keep every process from removing it meanwhile."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        with locked(folder.with_name(TIDYING)):
            claim(folder, scene)
            stack.enter_context(locked(folder / f"{uuid.uuid4().hex[:12]}.user"))
        yield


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


def _remove(folder: Path) -> None:
    """Each part goes at once, so that an interruption cannot leave half of a simulation."""
    for part in filter(Path.is_dir, list(folder.iterdir())):
        shutil.rmtree(part.replace(folder / f"removed-{time.time_ns()}"))
    shutil.rmtree(folder)


def _shrink(root: Path, most: int) -> int:
    """Remove the longest unused entries until `most` bytes are left. Return the bytes removed."""
    if not root.is_dir():
        return 0
    with locked(root / TIDYING):
        found, removed = entries(root), 0
        excess = sum(entry.size for entry in found) - most
        for entry in found:
            if removed < excess and not any(map(is_held, entry.folder.glob("*.user"))):
                _remove(entry.folder)
                removed += entry.size
    return removed


def discard_if_only(folder: Path, pattern: str) -> None:
    """Remove an entry that nobody is using, unless it has folders that do not match."""
    with locked(folder.with_name(TIDYING)):
        parts = (part for part in folder.glob("*") if part.is_dir())
        is_used = any(map(is_held, folder.glob("*.user")))
        if folder.is_dir() and not is_used and all(part.match(pattern) for part in parts):
            _remove(folder)


def clear(root: Path) -> int:
    """Remove all but what running bakes use. Return the bytes removed."""
    return _shrink(root, 0)


def trim(root: Path) -> None:
    """Bring the cache within its budget, as far as running bakes allow."""
    _shrink(root, BUDGET)


def size_text(size: int) -> str:
    return f"{size / 2**30:.1f} GiB" if size >= 2**30 else f"{size / 2**20:.1f} MiB"
