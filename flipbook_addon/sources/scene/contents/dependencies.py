"""The data-blocks and files that a scene's render depends on, and which of them are missing."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, NodeTree, Scene

from ....blender import compat, node_trees
from ....blender.snapshot import disk_cache_folder
from ....errors import FlipbookError
from ..simulation import simulations
from . import feeds, inspection, node_files
from .inspection import absolute

TYPES: Any = bpy.types


def reachable(
    roots: Iterable[Any], idle: Callable[[Any], set[Any]] = lambda block: set()
) -> set[Any]:
    """Collect `roots` and all that they use, but for what `idle` gives for each user."""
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


def _held(owners: Iterable[Any]) -> set[Any]:
    """The data-blocks of some nodes or modifiers."""
    names = ("image", "clip", "node_tree", "node_group", "texture")
    return {getattr(owner, name, None) for owner in owners for name in names} - {None}


def unneeded(block: ID) -> set[Any]:
    """What a data-block refers to, but does not need in order to render."""
    idle: set[Any] = set(bpy.data.sounds) if isinstance(block, Scene) else set()
    if isinstance(block, TYPES.Object):
        if block.type in ("EMPTY", "CAMERA"):  # Their data holds only reference images.
            idle.add(block.data)
        idle |= _held(block.modifiers) - _held(m for m in block.modifiers if m.show_render)
    elif tree := node_trees.tree_of(block):
        idle |= _held(tree.nodes) - _held(node_trees.live_nodes(tree))
    return idle


def shown(scene: Scene) -> list[Any]:
    """The objects that render on some frame."""
    layers = inspection.view_layers(scene)
    return [item for layer in layers for item in inspection.shown_in(layer.layer_collection)]


def rendered(scene: Scene) -> set[Any]:
    """Leave out hidden objects, reference images, and nodes and modifiers with no effect."""
    composited = _held(node_trees.live_nodes(feeds.tree_in_use(scene)))
    roots = filter(None, [*shown(scene), scene.world, *composited])
    return reachable(roots, lambda block: {*bpy.data.scenes, *unneeded(block)})


def _drops_own_geometry(modifier: Any) -> bool:
    if modifier.type == "NODES" and modifier.node_group:
        links = node_trees.live_links(modifier.node_group)
        given = (link.from_socket for link in links if link.from_node.type == "GROUP_INPUT")
        return not any(socket.type == "GEOMETRY" for socket in given)
    return modifier.type == "MESH_TO_VOLUME" and bool(modifier.object)


def is_filled_by_modifier(block: ID) -> bool:
    """Whether it is a Volume whose path is unused. Blender may save such a path as //../../../."""
    if not isinstance(block, TYPES.Volume):
        return False
    users = (item for item in bpy.data.objects if item.data == block)
    return all(any(m.show_render and _drops_own_geometry(m) for m in u.modifiers) for u in users)


def holds_whole_frames(scene: Scene) -> bool:
    """Whether something that renders is known to stand still between frames."""
    blocks = rendered(scene)
    return any(domain.id_data in blocks for domain in inspection.fluid_domains(scene)) or any(
        getattr(block, "source", "") in ("SEQUENCE", "MOVIE")
        or (
            isinstance(block, TYPES.Volume)
            and block.is_sequence
            and not is_filled_by_modifier(block)
        )
        for block in blocks
    )


def only_smoke_moves(scene: Scene, simulated: set[Any]) -> bool:
    """Whether all that renders is surely the same at every moment, but for those objects' smoke."""

    def may_change(block: Any) -> bool:
        owners = block, node_trees.tree_of(block)
        if any(getattr(owner, "animation_data", None) for owner in owners):
            return True
        if isinstance(block, TYPES.Object):
            is_timed = block.type == "VOLUME" and block not in simulated
            acts = any(modifier.type != "FLUID" for modifier in block.modifiers)
            is_liquid = block not in simulated and block in domains
            return is_timed or acts or is_liquid or block.constraints or block.rigid_body
        return getattr(block, "source", "") in ("SEQUENCE", "MOVIE")

    handlers, domains = bpy.app.handlers, {m.id_data for m in inspection.fluid_domains(scene)}
    is_driven = handlers.frame_change_pre or handlers.frame_change_post or scene.timeline_markers
    blocks = {scene, *rendered(scene), *reachable([scene.camera])}
    return not (is_driven or feeds.tree_in_use(scene) or any(map(may_change, blocks)))


def numbered(path: Path, number: int) -> Path:
    def put(match: re.Match[str]) -> str:
        return f"{number:0{len(match[0])}}"

    return path.with_stem(re.sub(r"[0-9]+(?=[^0-9]*$)", put, path.stem))


def _sequence_files(path: Path, user: Any, frames: range) -> Iterator[Path]:
    """The files of an image user or a volume, for the frames within its own duration."""
    places = {frame - user.frame_start + 1 for frame in frames}
    for place in sorted(places.intersection(range(1, user.frame_duration + 1))):
        yield numbered(path, place + user.frame_offset)


def _files_of_nodes(tree: NodeTree, frames: range) -> Iterator[Path]:
    for node in node_trees.live_nodes(tree):
        if (image := getattr(node, "image", None)) and image.source == "SEQUENCE":
            user = getattr(node, "image_user", node)  # The compositor's node is its own.
            if hasattr(user, "frame_duration"):
                yield from _sequence_files(absolute(image.filepath, image), user, frames)
        elif node.type in ("TEX_IES", "SCRIPT") and node.mode == "EXTERNAL" and node.filepath:
            yield absolute(node.filepath, tree)


def files_of(block: ID, frames: range) -> Iterator[Path]:
    yield from _files_of_nodes(node_trees.tree_of(block), frames)
    if isinstance(block, TYPES.Object):
        yield from (absolute(text.value, text.owner) for text in node_files.certain_paths(block))
    for modifier in getattr(block, "modifiers", ()):
        if modifier.type == "MESH_CACHE" and modifier.show_render and modifier.filepath:
            yield absolute(modifier.filepath, block)
    kinds = (TYPES.Image, TYPES.Volume, TYPES.CacheFile, TYPES.VectorFont, TYPES.MovieClip)
    if not isinstance(block, kinds) or getattr(block, "packed_file", None):
        return
    if is_filled_by_modifier(block):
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


def _lost_caches(scene: Scene, frames: range) -> Iterator[tuple[str, Path]]:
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


def check(scene: Scene, first: float, last: float) -> None:
    """Stop before a missing file renders pink or empty."""
    scale = compat.time_scale(scene)
    frames = range(math.floor(first * scale), math.floor(last * scale) + 1)
    lost = list(_lost_caches(scene, frames))
    composited = _files_of_nodes(feeds.tree_in_use(scene), frames)
    lost += [("A file of the compositor", path) for path in composited if not path.is_file()]
    for block in sorted(rendered(scene), key=lambda block: block.name_full):
        if block.is_missing:
            library = block.library
            lost.append((f"The linked '{block.name}'", absolute(library.filepath, library)))
        else:
            paths = files_of(block, frames)
            lost += [(f"A file of '{block.name}'", path) for path in paths if not path.is_file()]
    if lost:
        (what, path), more = lost[0], f" ({len(lost) - 1} more too)" if len(lost) > 1 else ""
        raise FlipbookError(
            f"{what} is missing: {path}{more}. Restore it, bake it again, or use File > External"
            " Data > Find Missing Files."
        )
