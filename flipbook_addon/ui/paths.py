"""Where a flipbook in the panel is written, and what is there now."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy

from ..arguments import DEFAULT_OUT
from ..errors import FlipbookError
from ..files.manifest import SUFFIX, Manifest, read_manifest
from ..files.names import name_from


def name_of(book: Any) -> str:
    return book.name or name_from(Path(bpy.data.filepath).stem or "untitled")


def folder_of(book: Any) -> Path:
    """A file that was never saved has no folder of its own, so it borrows the user's."""
    beside = Path(bpy.data.filepath).parent if bpy.data.filepath else Path.home()
    return (
        beside
        / Path(bpy.path.abspath(book.out or f"//{DEFAULT_OUT}", start=str(beside))).expanduser()
    )


def manifest_of(book: Any) -> Path:
    return folder_of(book) / f"{name_of(book)}{SUFFIX}"


@lru_cache(maxsize=16)
def _read(path: Path, modified: int) -> Manifest:
    return read_manifest(path)


def peek(path: Path) -> Manifest | None:
    """Read a manifest cheaply enough for every redraw."""
    try:
        return _read(path, path.stat().st_mtime_ns)
    except (OSError, ValueError, FlipbookError):
        return None
