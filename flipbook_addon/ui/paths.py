"""Which flipbook the panel is on, where it is written, and what is there now."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context

from ..blender import checks, properties
from ..errors import FlipbookError
from ..files import cache
from ..locations import renders_folder
from ..spec import sets
from ..spec.gpu import size_text
from ..spec.job import Job
from ..spec.manifest import SUFFIX, Manifest, read_manifest
from ..spec.settling import settle
from ..spec.source_facts import SourceFacts
from . import changes, job


def scene_of(context: Any) -> Any:
    return properties.source_scene(context.scene)


def book_of(context: Context) -> Any:
    return scene_of(context).flipbook.active


def absolute(path: str) -> Path:
    return properties.absolute(path, Path(bpy.data.filepath))


def name_of(book: Any) -> str:
    return properties.name_of(book, Path(bpy.data.filepath))


_settled = lru_cache(maxsize=16)(settle)


def job_of(scene: Any, book: Any) -> Job:
    """What Bake would do, or else why it cannot. A redraw settles it again only after a change."""
    settings = properties.settings_of(book)
    return _settled(settings, checks.as_source(scene, name_of(book), settings), absolute(book.out))


def set_path(context: Context) -> Path:
    book = book_of(context)
    return absolute(book.out) / f"{name_of(book)}{sets.SUFFIX}"


def set_of(context: Context) -> sets.SetList | None:
    """The current flipbook's set, if that is what was baked last under its name."""
    path, alone = set_path(context), _own_manifest(context)
    is_later = _modified(path) > _modified(alone)
    return _peek(sets.read_set, path, _modified(path)) if is_later else None


def _own_manifest(context: Context) -> Path:
    """A pack with no name of its own takes its source's."""
    book = book_of(context)
    if job.status.packed_for == name_of(book) and job.status.packed:
        return job.status.packed
    return absolute(book.out) / f"{name_of(book)}{SUFFIX}"


def member_of(context: Context, found: sets.SetList) -> int:
    return min(scene_of(context).flipbook.member, len(found.members) - 1)


def result_of(context: Context) -> Path:
    """The manifest of the current flipbook, or of the chosen member of its set."""
    if found := set_of(context):
        return set_path(context).parent / found.members[member_of(context, found)]
    return _own_manifest(context)


def _modified(path: Path) -> int:
    with suppress(OSError, ValueError):
        return path.stat().st_mtime_ns
    return 0


@lru_cache(maxsize=16)
def _peek(read: Callable[[Path], Any], path: Path, modified: int) -> Any:
    with suppress(ValueError, FlipbookError):
        return read(path)
    return None


def peek(path: Path) -> Manifest | None:
    """Read a manifest cheaply enough for every redraw."""
    return _peek(read_manifest, path, _modified(path))


def why_out_of_date(context: Context) -> str:
    """What has changed since the result was made, or nothing."""
    book, path = book_of(context), result_of(context)
    if not ((manifest := peek(path)) and manifest.source):
        return ""
    try:
        facts: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in manifest.source.items()}
        source = SourceFacts(**facts)
        if source.kind == "bake":
            now = job_of(scene_of(context), book)
        else:
            now = _settled(properties.settings_of(book, source.kind), source, path.parent)
    except (FlipbookError, TypeError):
        return "the settings have changed"
    if now.recipe != manifest.recipe:
        return "the settings have changed"
    if source.kind != "bake":
        return ""
    made = _modified(path) / 1e9
    return "the scene has changed" if changes.last_edit(scene_of(context)) > made else ""


def true_frames_of(path: Path) -> Path | None:
    """The manifest of the true frames that the panel's bake kept, if they are still its own."""
    kept = cache.true_frames(renders_folder(), path)
    manifest, truth = peek(path), peek(kept)
    is_own = manifest and truth and truth.recipe == manifest.files.get(manifest.color.file)
    return kept if is_own else None


@lru_cache(maxsize=1)
def cache_size(moment: int) -> int:
    """Bytes of kept renders. It is counted again only for a new `moment`."""
    return sum(entry.size for entry in cache.entries(renders_folder()))


def why_no_result(context: Context) -> str:
    return "" if peek(result_of(context)) else "Bake this flipbook first"


def sizes_of(context: Context) -> list[str]:
    """What the result takes, with all of its set, on the GPU and on disk."""
    folder, found = result_of(context).parent, set_of(context)
    names = found.manifests if found else [result_of(context).name]
    return _sizes(folder, tuple(names), _modified(result_of(context)))


@lru_cache(maxsize=1)
def _sizes(folder: Path, names: tuple[str, ...], modified: int) -> list[str]:
    with suppress(OSError, FlipbookError):
        books = [read_manifest(folder / name) for name in names]
        disk = sum((folder / file).stat().st_size for book in books for file in book.textures())
        memory = sum(book.memory for book in books)
        return [f"GPU Memory: {size_text(memory)}"] * bool(memory) + [f"On Disk: {size_text(disk)}"]
    return []
