"""The files beside a .blend that its render reads: what they hold, and whether they change."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object, Scene

from ....blender.snapshot import disk_cache_folder
from ....errors import FlipbookError
from ....files.publishing import digest
from ..simulation import simulations
from . import dependencies, inspection, node_files

SAMPLED_BYTES = 4096
IMPORTED_SUFFIXES = (".csv", ".obj", ".ply", ".stl", ".txt", ".vdb")
# A simulation's cache may be in any folder. Only the files named like these are its own.
POINT_CACHE_FILES = ["*.bphys"]
CACHE_FILES = [
    *POINT_CACHE_FILES,
    *(
        f"{part}/*_*[0-9].{suffix}"  # Mantaflow.
        for part in ("config", "data", "noise", "mesh", "particles", "guiding")
        for suffix in ("vdb", "uni", "raw", "obj", "bobj.gz")
    ),
    *(f"{kind}_*[0-9].exr" for kind in ("disp", "foam", "normal", "spray")),  # An ocean.
    # Geometry nodes' bakes, by themselves or each in a folder that its number names.
    *(f"{bake}{files}" for bake in ("", "[0-9]*/") for files in ("meta/*.json", "blobs/*.blob")),
]


def sampled_hash(path: Path) -> str:
    """Stands in for the hash of one file of a cache or sequence, which may be gigabytes in all."""
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(SAMPLED_BYTES)
        file.seek(size // 2)
        return f"{size} {hashlib.sha256(start + file.read(SAMPLED_BYTES)).hexdigest()}"


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return (status := path.stat()).st_size, status.st_mtime_ns
    return None


class OutsideFiles:
    """The files that a scene reads, as they were when the bake began."""

    def __init__(self) -> None:
        self._stamps: dict[Path, tuple[int, int] | None] = {}
        self.contents: list[object] = []

    def watch(self, path: Path) -> None:
        self._stamps[path] = _stamp(path)

    def add(self, path: Path) -> None:
        if os.path.isfile(path):  # noqa: PTH113 (It takes any text.)
            self.watch(path)
            self.contents.append(digest(path))

    def add_each(self, paths: Iterable[Path]) -> None:
        for path in sorted(paths):
            if path.is_file() and not path.name.startswith("."):
                self.watch(path)
                self.contents.append((path.name, self._stamps[path], sampled_hash(path)))

    def check(self) -> None:
        for path, stamp in self._stamps.items():
            if _stamp(path) != stamp:
                raise FlipbookError(
                    f"{path} changed during the bake, whose frames would no longer agree."
                    " Bake again."
                )


def _matching(folder: Path, patterns: Iterable[str]) -> set[Path]:
    is_there = os.path.isdir(folder)  # noqa: PTH112
    return {path for pattern in patterns if is_there for path in folder.glob(pattern)}


def _numbered_like(path: Path) -> list[Path]:
    """The frames or tiles that one path stands for. Blender varies only its last number."""
    parts = re.split(r"<UDIM>|<UVTILE>", path.stem)
    parts = parts if parts[1:] else re.split(r"[0-9]+(?=[^0-9]*$)", path.stem)
    pattern = "(?:[0-9]+|u[0-9]+_v[0-9]+)".join(map(re.escape, parts)) + re.escape(path.suffix)
    return [other for other in _matching(path.parent, ["*"]) if re.fullmatch(pattern, other.name)]


def _add_imports(files: OutsideFiles, item: Object) -> None:
    """Where nodes put a path together, every file that they could import from there counts."""
    certain = {text.value for text in node_files.certain_paths(item)}
    for text in node_files.possible_paths(item):
        path = inspection.absolute(text.value, text.owner)
        if text.value in certain:
            files.add(path)
        elif path.is_absolute() and path != path.parent:
            folder = path if os.path.isdir(path) else path.parent  # noqa: PTH112
            files.add_each(p for p in folder.glob("*") if p.suffix.lower() in IMPORTED_SUFFIXES)


def outside_files(scene: Scene, roots: set[Any]) -> OutsideFiles:
    """Collect the files of the data-blocks `roots`, and of all that they use."""
    blocks = dependencies.reachable(roots, dependencies.unneeded)
    # What Blender has left of a simulation that we bake ourselves does not matter.
    ignored = {d.domain_settings.cache_directory for d in simulations.unbaked_domains(scene)}
    data: Any = bpy.data
    files, libraries = OutsideFiles(), {block.library for block in blocks if block.library}
    paths = data.file_path_map(subset=[*(blocks - set(data.scenes)), *libraries])
    for block in sorted(paths, key=lambda block: (block.id_type, block.name_full)):
        if dependencies.is_filled_by_modifier(block):
            continue
        source = getattr(block, "source", "")
        many = getattr(block, "is_sequence", False) or source in ("SEQUENCE", "TILED")
        for text in sorted(set(filter(None, paths[block])) - ignored):
            files.contents.append(text)
            path = inspection.absolute(text, block)
            if many:
                files.add_each(_numbered_like(path))
            else:
                files.add(path)
            if block.id_type == "OBJECT":
                files.add_each(_matching(path, CACHE_FILES))
        if block.id_type == "OBJECT":
            _add_imports(files, block)
    if any(cache.is_baked and cache.use_disk_cache for cache in simulations.point_caches(scene)):
        for file in (bpy.data.filepath, *sorted(bpy.path.abspath(k.filepath) for k in libraries)):
            files.add_each(_matching(disk_cache_folder(Path(file)), POINT_CACHE_FILES))
    if config := os.environ.get("OCIO"):
        files.add(Path(config))
    return files
