"""One hash of everything that decides how a scene renders."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ..files.blend_digest import blend_digest
from ..files.output import digest
from ..files.scratch import scratch_folder
from ..snapshot import disk_cache_folder
from . import dependencies, inspection, simulations

PACKAGE = Path(__file__).parent.parent
SAMPLED_BYTES = 4096


def _glance(path: Path) -> str:
    """Stands in for the hash of one file of a cache or sequence, which may be gigabytes in all."""
    status = path.stat()
    with path.open("rb") as file:
        start = file.read(SAMPLED_BYTES)
        file.seek(status.st_size // 2)
        sample = hashlib.sha256(start + file.read(SAMPLED_BYTES)).hexdigest()
    return f"{path.name} {status.st_size} {status.st_mtime_ns} {sample}"


def _contents(path: Path, *, with_siblings: bool = False) -> list[str]:
    if path.is_dir() or with_siblings:
        pattern = re.sub(r"([0-9]|<UDIM>|<UVTILE>)+", "*", glob.escape(path.name))
        files = path.rglob("*") if path.is_dir() else path.parent.glob(pattern)
        return [_glance(file) for file in sorted(files) if file.is_file() and file.name[0] != "."]
    return [digest(path)] if path.is_file() else []


def _outside_files(scene: Any, blocks: set[Any]) -> Iterator[object]:
    # What Blender has left of a simulation that we bake ourselves does not matter.
    ignored = {d.domain_settings.cache_directory for d in simulations.unbaked_domains(scene)}
    data: Any = bpy.data
    libraries = {block.library for block in blocks if block.library}
    paths = data.file_path_map(subset=[*(blocks - set(data.scenes)), *libraries])
    for block in sorted(paths, key=lambda block: (block.id_type, block.name_full)):
        many = getattr(block, "is_sequence", False) or getattr(block, "source", "") in (
            "SEQUENCE",
            "TILED",
        )
        for path in sorted(set(filter(None, paths[block])) - ignored):
            yield path, _contents(dependencies.absolute(path, block), with_siblings=many)
    if any(cache.is_baked and cache.use_disk_cache for cache in simulations.point_caches(scene)):
        for file in (bpy.data.filepath, *sorted(bpy.path.abspath(k.filepath) for k in libraries)):
            yield _contents(disk_cache_folder(Path(file)))
    if config := os.environ.get("OCIO"):
        yield _contents(Path(config))


def _settle(scene: Any) -> None:
    """Undo what an artist changes between two bakes without changing the picture."""
    scene.property_unset("flipbook")
    for layer in scene.view_layers:
        layer.objects.active = None
        for item in layer.objects:
            item.select_set(False, view_layer=layer)
    # Changing frame would run a simulation that is not baked, perhaps into the artist's cache.
    if not simulations.needs_baking(scene):
        with bpy.context.temp_override(scene=scene, view_layer=inspection.view_layer(scene)):
            scene.frame_set(scene.frame_start)


def fingerprint(scene: Any, place: str, *, runs_scripts: bool) -> str:
    """This drops the scene's flipbook settings, which count apart."""
    _settle(scene)
    roots = {scene}
    if runs_scripts:  # They may read anything in the file.
        interface = ("SCREEN", "WORKSPACE", "WINDOWMANAGER", "BRUSH", "LIBRARY")
        roots |= {block for block in bpy.data.user_map() if block.id_type not in interface}
    with scratch_folder() as scratch:
        path = scratch / "scene.blend"
        bpy.data.libraries.write(str(path), roots, path_remap="NONE", compress=False)
        stored = blend_digest(path)
    ourselves = [file.read_bytes().splitlines() for file in sorted(PACKAGE.rglob("*.py"))]
    program = bpy.app.version_string, bpy.app.build_hash, ourselves
    outside = list(_outside_files(scene, dependencies.reachable(roots)))
    return hashlib.sha256(
        ascii([program, place, runs_scripts, scene.name, stored, outside]).encode()
    ).hexdigest()[:24]
