"""The data-blocks and files that a scene's render depends on, and which of them are missing."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import bpy

from .. import compat
from ..errors import FlipbookError
from ..snapshot import disk_cache_folder
from . import inspection, simulations

TYPES: Any = bpy.types


def absolute(path: str, owner: Any) -> Path:
    """As Blender reads it: ".." drops a name, even if that folder is a symbolic link."""
    found = bpy.path.native_pathsep(bpy.path.abspath(path, library=owner.library))
    return Path(os.path.normpath(found))


def reachable(
    roots: Iterable[Any], idle: Callable[[Any], set[Any]] = lambda block: set()
) -> set[Any]:
    """`roots` and all that they use, short of the data-blocks that `idle` gives for each user."""
    uses = defaultdict(set)
    for block, users in bpy.data.user_map().items():
        for user in users:
            uses[user].add(block)
    found, waiting = set(), list(roots)
    while waiting:
        if (block := waiting.pop()) not in found:
            found.add(block)
            waiting += uses[block] - idle(block)
    return found


def _nodes(block: Any) -> tuple[list[Any], list[Any]]:
    """A data-block's nodes: those that feed an output, and all of them."""
    tree = block if isinstance(block, TYPES.NodeTree) else getattr(block, "node_tree", None)
    if not tree:
        return [], []
    feeds = defaultdict(set)
    for link in tree.links:
        if not link.is_muted:
            feeds[link.to_node].add(link.from_node)
    live: set[Any] = set()
    waiting = [node for node in tree.nodes if "OUTPUT" in node.type]
    while waiting:
        if (node := waiting.pop()) not in live:
            live.add(node)
            waiting += feeds[node]
    return [node for node in live if not node.mute], list(tree.nodes)


def _rendered(scene: Any) -> set[Any]:
    """Leave out hidden objects, reference images and nodes that are not connected."""

    def held(nodes: list[Any]) -> set[Any]:
        return {getattr(node, name, None) for node in nodes for name in ("image", "node_tree")}

    def idle(block: Any) -> set[Any]:
        if isinstance(block, TYPES.Object) and block.type in ("EMPTY", "CAMERA"):
            return {block.data, *bpy.data.scenes}
        live, every = _nodes(block)
        return held(every) - held(live) | set(bpy.data.scenes)

    def may_show(item: Any) -> bool:
        if any(curve.data_path == "hide_render" for curve in compat.animation_curves(item)):
            return True
        return not (item.hide_render or all(each.hide_render for each in item.users_collection))

    shown = filter(may_show, inspection.view_layer(scene).objects)
    return reachable(filter(None, [*shown, scene.world]), idle)


def _numbered(path: Path, number: int) -> Path:
    def put(match: re.Match[str]) -> str:
        return f"{number:0{len(match[0])}}"

    return path.with_stem(re.sub(r"[0-9]+(?=[^0-9]*$)", put, path.stem))


def _sequence_files(path: Path, user: Any, frames: range) -> Iterator[Path]:
    """The files of an image user or a volume, for the frames within its own duration."""
    places = {frame - user.frame_start + 1 for frame in frames}
    for place in sorted(places.intersection(range(1, user.frame_duration + 1))):
        yield _numbered(path, place + user.frame_offset)


def _files_of(block: Any, frames: range) -> Iterator[Path]:
    for node in _nodes(block)[0]:
        if (image := getattr(node, "image", None)) and image.source == "SEQUENCE":
            yield from _sequence_files(absolute(image.filepath, image), node.image_user, frames)
    for modifier in getattr(block, "modifiers", ()):
        if modifier.type == "MESH_CACHE" and modifier.show_render and modifier.filepath:
            yield absolute(modifier.filepath, block)
    kinds = (TYPES.Image, TYPES.Volume, TYPES.CacheFile, TYPES.VectorFont)
    if not isinstance(block, kinds) or getattr(block, "packed_file", None):
        return
    source = getattr(block, "source", "FILE")
    if block.filepath in ("", "<builtin>") or source not in ("FILE", "MOVIE", "TILED"):
        return
    path = absolute(block.filepath, block)
    if source == "TILED":
        for number in (tile.number for tile in block.tiles):
            name = path.name.replace("<UDIM>", str(number))
            row, column = divmod(number - 1001, 10)
            yield path.with_name(name.replace("<UVTILE>", f"u{column + 1}_v{row + 1}"))
    elif isinstance(block, TYPES.Volume) and block.is_sequence:
        yield from _sequence_files(path, block, frames)
    else:
        yield path


def _lost_caches(scene: Any, frames: range) -> Iterator[tuple[str, Path]]:
    unbaked = simulations.unbaked_domains(scene)
    for domain in inspection.fluid_domains(scene):
        settings, item = domain.domain_settings, domain.id_data
        if domain in unbaked or item.hide_render:
            continue
        folder = absolute(settings.cache_directory, item) / "data"
        stored = {int(m[0]) for p in folder.glob("*") if (m := re.search(r"-?\d+$", p.stem))}
        baked = range(settings.cache_frame_start, settings.cache_frame_end + 1)
        for frame in (frame - settings.cache_frame_offset for frame in frames):
            if frame in baked and frame not in stored:
                yield f"Frame {frame} of the fluid cache of '{item.name}'", folder
    folder = disk_cache_folder(Path(bpy.data.filepath))
    for cache in simulations.point_caches(scene):
        on_disk = cache.is_baked and cache.use_disk_cache and not cache.use_external
        if on_disk and not cache.id_data.library and not any(folder.glob("*.bphys")):
            yield f"The simulation cache of '{cache.id_data.name}'", folder


def check(scene: Any, frames: range) -> None:
    """Stop before a missing file renders pink or empty."""
    lost = list(_lost_caches(scene, frames))
    for block in sorted(_rendered(scene), key=lambda block: block.name_full):
        if block.is_missing:
            library = block.library
            lost.append((f"The linked '{block.name}'", absolute(library.filepath, library)))
        else:
            paths = _files_of(block, frames)
            lost += [(f"A file of '{block.name}'", path) for path in paths if not path.is_file()]
    if lost:
        (what, path), more = lost[0], f" ({len(lost) - 1} more too)" * (len(lost) > 1)
        raise FlipbookError(
            f"{what} is missing: {path}{more}. Restore it, bake it again, or use File > External"
            " Data > Find Missing Files."
        )
