"""Make every simulation right at any frame, without touching the artist's caches."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from .. import compat
from ..errors import FlipbookError
from ..progress import Progress
from ..snapshot import disk_cache_folder
from . import inspection, mantaflow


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
    return list(filter(compat.is_unbaked_domain, inspection.fluid_domains(scene)))


def _unbaked_caches(scene: Any) -> list[Any]:
    return [cache for cache in point_caches(scene) if not (cache.is_baked or cache.use_external)]


def needs_baking(scene: Any) -> bool:
    return bool(unbaked_domains(scene) or _unbaked_caches(scene))


def bake_into_copy(scene: Any, last: int, blend: Path, progress: Progress) -> None:
    """Save the file as `blend`, with its point caches and fluids baked up to frame `last`.

    Its folder gets all the caches, and the session goes on as that file.
    """
    domains, caches = unbaked_domains(scene), _unbaked_caches(scene)
    advance = progress.stage("Baking simulations", len(domains) + bool(caches))
    for index, domain in enumerate(domains):
        # The folder comes first: a change of type empties whatever folder is set.
        domain.domain_settings.cache_directory = f"{blend.parent / 'fluid'}_{index}"
        domain.domain_settings.cache_type = "ALL"
        domain.show_viewport = True
    # Disk caches follow the file's name. Turning one off instead would delete it.
    if (original := disk_cache_folder(Path(bpy.data.filepath))).is_dir():
        shutil.copytree(original, disk_cache_folder(blend), dirs_exist_ok=True)
    _save_as(blend)
    if caches:
        for cache in caches:
            cache.use_library_path = False
            cache.frame_end = max(min(cache.frame_end, last), cache.frame_start + 1)
        bpy.ops.ptcache.bake_all(bake=True)
        advance()
    for domain in domains:
        _bake_fluid(domain, last)
        # A farm's machines may each have the folder somewhere else.
        domain.domain_settings.cache_directory = bpy.path.relpath(
            domain.domain_settings.cache_directory
        )
        advance()
    _save_as(blend)


def _save_as(blend: Path) -> None:
    blend.unlink(missing_ok=True)  # Or Blender keeps a backup.
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(blend), relative_remap=True)
    except RuntimeError as error:
        raise FlipbookError(f"Cannot write {blend}. Check that its disk has free space.") from error


def _bake_fluid(domain: Any, last: int) -> None:
    settings, item = domain.domain_settings, domain.id_data
    settings.cache_frame_end = max(min(settings.cache_frame_end, last), settings.cache_frame_start)
    with bpy.context.temp_override(object=item, active_object=item):
        bpy.ops.fluid.bake_all()
    mantaflow.check()
    if not settings.has_cache_baked_data:
        raise FlipbookError(f"The fluid in '{item.name}' did not bake. Bake it in Blender first.")


def has_linked_unbaked(scene: Any) -> bool:
    """Whether a bake would be lost on saving, since it belongs to another file."""
    return any(each.id_data.library for each in (*unbaked_domains(scene), *_unbaked_caches(scene)))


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
