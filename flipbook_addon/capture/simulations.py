"""Make every simulation right at any frame, without touching the artist's caches."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from ..errors import FlipbookError
from ..progress import Progress
from ..snapshot import disk_cache_folder
from . import inspection


def point_caches(scene: Any) -> Iterator[Any]:
    if scene.rigidbody_world and scene.rigidbody_world.enabled:
        yield scene.rigidbody_world.point_cache
    for modifier in inspection.modifiers(scene, "CLOTH", "SOFT_BODY"):
        yield modifier.point_cache
    for modifier in inspection.modifiers(scene, "PARTICLE_SYSTEM"):
        system = modifier.particle_system
        if system.settings.type == "EMITTER" or system.use_hair_dynamics:
            yield system.point_cache
    for modifier in inspection.modifiers(scene, "DYNAMIC_PAINT"):
        canvas = modifier.canvas_settings
        yield from (surface.point_cache for surface in (canvas.canvas_surfaces if canvas else ()))


def unbaked_domains(scene: Any) -> list[Any]:
    return [
        modifier
        for modifier in inspection.fluid_domains(scene)
        if modifier.domain_settings.cache_type == "REPLAY"
        or not modifier.domain_settings.has_cache_baked_data
    ]


def bake_unbaked(scene: Any, last: int, folder: Path, progress: Progress) -> None:
    """Bake point caches and fluids up to frame `last`, with all their files under `folder`."""
    domains = unbaked_domains(scene)
    caches = [c for c in point_caches(scene) if not (c.is_baked or c.use_external)]
    advance = progress.stage("Baking simulations", len(domains) + bool(caches))
    for index, domain in enumerate(domains):
        # The folder comes first: a change of type empties whatever folder is set.
        domain.domain_settings.cache_directory = str(folder / f"fluid_{index}")
        domain.domain_settings.cache_type = "ALL"
    if any(cache.use_disk_cache for cache in caches):
        _move_house(folder / "scene.blend")
    if caches:
        for cache in caches:
            cache.use_library_path = False
            cache.frame_end = max(min(cache.frame_end, last), cache.frame_start + 1)
        bpy.ops.ptcache.bake_all(bake=True)
        advance()
    for domain in domains:
        _bake_fluid(domain, last)
        advance()


def _move_house(blend: Path) -> None:
    """Continue as a copy of the file, since turning a disk cache off would delete it."""
    blend.parent.mkdir(parents=True, exist_ok=True)
    original = disk_cache_folder(Path(bpy.data.filepath))
    if original.is_dir():
        shutil.copytree(original, disk_cache_folder(blend), dirs_exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(blend), relative_remap=True)


def _bake_fluid(domain: Any, last: int) -> None:
    settings, item = domain.domain_settings, domain.id_data
    settings.cache_frame_end = max(min(settings.cache_frame_end, last), settings.cache_frame_start)
    with bpy.context.temp_override(object=item, active_object=item):
        bpy.ops.fluid.bake_all()
    if not settings.has_cache_baked_data:
        raise FlipbookError(f"The fluid in '{item.name}' did not bake. Bake it in Blender first.")


def _has_zone(tree: Any) -> bool:
    return bool(tree) and any(
        node.type == "SIMULATION_OUTPUT" or (node.type == "GROUP" and _has_zone(node.node_tree))
        for node in tree.nodes
    )


def play_zones(scene: Any, last: int, progress: Progress) -> None:
    """Play simulation zones through, which fills their memory caches. Baked ones only read."""
    zoned = [m for m in inspection.modifiers(scene, "NODES") if _has_zone(m.node_group)]
    if not zoned:
        return
    custom = scene.use_custom_simulation_range
    starts = [scene.simulation_frame_start if custom else scene.frame_start]
    for modifier in zoned:
        # Only the viewport's evaluation simulates, so each zone has to be visible to it.
        modifier.show_viewport = modifier.id_data.use_simulation_cache = True
        modifier.id_data.hide_viewport = False
        for collection in modifier.id_data.users_collection:
            collection.hide_viewport = False
        starts += [b.frame_start for b in modifier.bakes if b.use_custom_simulation_frame_range]
    scene.use_preview_range = False
    scene.frame_end = max(scene.frame_end, last)
    advance = progress.stage("Playing simulations", last + 1 - min(starts))
    for frame in range(min(starts), last + 1):
        scene.frame_set(frame)
        advance()
