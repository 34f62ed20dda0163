"""Which flipbook the panel is on, where it is written, and what is there now."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context

from ..blender import properties
from ..errors import FlipbookError
from ..files import cache
from ..locations import renders_folder
from ..spec.manifest import SUFFIX, Manifest, read_manifest
from . import job


def scene_of(context: Any) -> Any:
    return properties.source_scene(context.scene)


def book_of(context: Context) -> Any:
    return scene_of(context).flipbook.active


def absolute(path: str) -> Path:
    return properties.absolute(path, Path(bpy.data.filepath))


def name_of(book: Any) -> str:
    return properties.name_of(book, Path(bpy.data.filepath))


def result_of(context: Context) -> Path:
    """The current flipbook's manifest. A pack with no name of its own takes its source's."""
    book = book_of(context)
    if job.status.packed_for == name_of(book) and job.status.manifests:
        return job.status.manifests[-1]
    return absolute(book.out) / f"{name_of(book)}{SUFFIX}"


@lru_cache(maxsize=16)
def _read(path: Path, modified: int) -> Manifest:
    return read_manifest(path)


def peek(path: Path) -> Manifest | None:
    """Read a manifest cheaply enough for every redraw."""
    try:
        return _read(path, path.stat().st_mtime_ns)
    except (OSError, ValueError, FlipbookError):
        return None


@lru_cache(maxsize=1)
def cache_size(moment: int) -> int:
    """Bytes of kept renders. It is counted again only for a new `moment`."""
    return sum(entry.size for entry in cache.entries(renders_folder()))


def why_no_result(context: Context) -> str:
    return "" if peek(result_of(context)) else "Bake this flipbook first"
