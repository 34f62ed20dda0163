"""Make every simulation right at any frame, without touching the artist's caches."""

import math
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ....blender import compat
from ....blender.snapshot import disk_cache_folder
from ....errors import FlipbookError
from ....progress import Progress
from ..contents import inspection, node_files
from ..setup import viewport
from . import mantaflow, zones

FIRST_WITH_MANTAFLOW = (2, 82, 7)
FLUID_PARTS = "data", "noise", "mesh", "particles"  # The folders of a domain's cache.


def point_caches(scene: Scene) -> Iterator[Any]:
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


def unbaked_domains(scene: Scene) -> list[Any]:
    return list(filter(compat.is_unbaked_domain, inspection.fluid_domains(scene)))


def unbaked_caches(scene: Scene) -> list[Any]:
    return [cache for cache in point_caches(scene) if not (cache.is_baked or cache.use_external)]


def writes_as_it_plays(scene: Scene) -> bool:
    """Whether a change of frame would run a simulation, perhaps into the artist's cache."""
    return bool(unbaked_domains(scene) or unbaked_caches(scene))


def needs_baking(scene: Scene) -> bool:
    return writes_as_it_plays(scene) or bool(zones.not_on_disk(scene))


def has_any(scene: Scene) -> bool:
    return bool([*inspection.fluid_domains(scene), *point_caches(scene), *zones.every(scene)])


def check_can_vary(scene: Scene) -> None:
    """An action or a seed changes what every simulation does, so each must be ours to bake."""
    zoned = (zone.modifier for zone in zones.every(scene))
    for each in (*inspection.fluid_domains(scene), *point_caches(scene), *zoned):
        if each.id_data.library or getattr(each, "use_external", False):
            raise FlipbookError(
                f"The simulation of '{each.id_data.name}' is linked or external, so it cannot be"
                " run again for each action or seed. Make it local, or bake them one at a time."
            )


def cannot_be_kept(scene: Scene, *, is_varied: bool) -> bool:
    """Whether a bake would be lost on saving.

    A linked one belongs to another file. Under time stretching, Blender holds all of a zone's
    frames in memory, but writes only a few.
    """
    if compat.time_scale(scene) != 1 and (zones.every if is_varied else zones.not_on_disk)(scene):
        return True
    return any(each.id_data.library for each in (*unbaked_domains(scene), *unbaked_caches(scene)))


def check(scene: Scene) -> None:
    """Blender opens the smoke of its old solver as Fluid modifiers of no type, which do nothing."""
    idle = [m.id_data for m in inspection.modifiers(scene, "FLUID") if m.fluid_type == "NONE"]
    if not idle or inspection.fluid_domains(scene):
        return
    version = tuple(bpy.data.version)
    is_old = version < FIRST_WITH_MANTAFLOW
    if suspects := idle if is_old else list(filter(inspection.is_volume, idle)):
        age = f"is from Blender {version[0]}.{version[1]}," if is_old else "may have begun"
        raise FlipbookError(
            f"The Fluid modifier of '{suspects[0].name}' has no type. The file {age}"
            " before 2.82 replaced the smoke solver and dropped its settings. Set"
            " the domain and its flows up again, as with Quick Smoke, or remove the modifier."
        )


def reach_frame(scene: Scene, last: float) -> None:
    """Let zones run up to frame `last`, if it is past the scene's range, where they stop."""
    scene.use_preview_range = False
    if last > scene.frame_end:
        scene.frame_end = math.ceil(last * max(compat.time_scale(scene), 1)) + 1


def bake_into_copy(
    scene: Scene,
    last: float,
    blend: Path,
    progress: Progress,
    vary: Callable[[], None] | None,
    twin: Path | None = None,
) -> None:
    """Save the file as `blend`, with its simulations baked a little past frame `last`.

    Its folder gets all the caches, and the session goes on as that file. With `vary`, which
    changes the scene, those that the artist baked are baked again too. `twin` is the folder of
    a copy that differs only in its look, whose simulations are then taken as they are.
    """
    domains = inspection.fluid_domains(scene) if vary else unbaked_domains(scene)
    end = math.ceil((last + 1) * compat.time_scale(scene))
    for index, domain in enumerate(domains):
        # The folder comes first: a change of type empties whatever folder is set.
        domain.domain_settings.cache_directory = f"{blend.parent / 'fluid'}_{index}"
        domain.domain_settings.cache_type = "ALL"
        domain.show_viewport = True
    # Disk caches follow the file's name. Turning one off instead would delete it.
    original = Path(bpy.data.filepath)
    if disk_cache_folder(original).is_dir():
        shutil.copytree(disk_cache_folder(original), disk_cache_folder(blend), dirs_exist_ok=True)
    _save_as(blend)
    node_files.rebase(original)
    if vary:  # Only now, since a change empties the caches, which were the artist's until here.
        _free_bakes(scene, domains)
        vary()
    caches, zoned = unbaked_caches(scene), zones.not_on_disk(scene)
    stage = "Reusing simulations" if twin else "Baking simulations"
    advance = progress.stage(stage, len([*domains, *caches[:1], *zoned[:1]]))
    viewport.show_all_that_renders(scene)
    viewport.use_render_detail(scene, [*(c.id_data for c in caches), *(z.item for z in zoned)])
    reach_frame(scene, last)
    if caches:
        _bake_point_caches(scene, end, twin)
        advance()
    for domain in domains:
        _bake_fluid(domain, end, twin)
        advance()
    if zoned:
        unbaked = zones.point_beside_the_file(scene)
        if twin:
            for zone in unbaked:
                _take_folder(blend.parent / zone.bake.directory.removeprefix("//"), twin)
        else:
            zones.bake(scene, unbaked)
        advance()
    _save_as(blend)


def _free_bakes(scene: Scene, domains: list[Any]) -> None:
    for cache in point_caches(scene):
        cache.use_library_path = False
        with bpy.context.temp_override(point_cache=cache):
            bpy.ops.ptcache.free_bake()
    for domain in domains:
        with bpy.context.temp_override(object=domain.id_data, active_object=domain.id_data):
            bpy.ops.fluid.free_all()
    zones.free(scene)


def _save_as(blend: Path) -> None:
    blend.unlink(missing_ok=True)  # Or Blender keeps a backup.
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(blend), relative_remap=True)
    except RuntimeError as error:
        raise FlipbookError(f"Cannot write {blend}. Check that its disk has free space.") from error


def _bake_point_caches(scene: Scene, end: int, twin: Path | None) -> None:
    for number, cache in enumerate(unbaked_caches(scene)):
        cache.use_library_path = False
        cache.frame_end = max(min(cache.frame_end, end), cache.frame_start + 1)
        if not cache.id_data.library:  # On disk, another look can take it.
            # Blender's own names can be too long for Windows, and for rigid bodies it crashes.
            cache.name, cache.index = f"flipbook{number}", 0
            cache.use_disk_cache = True
    # A file that opens past the first frame can have its rigid bodies at the origin until then.
    scene.update_tag()
    for item in (item for item in scene.objects if item.rigid_body):
        item.update_tag(refresh={"OBJECT", "DATA", "TIME"})
    if twin:
        bpy.context.evaluated_depsgraph_get()  # Blender empties outdated caches here.
        for cache in unbaked_caches(scene):
            with bpy.context.temp_override(point_cache=cache):
                bpy.ops.ptcache.bake_from_cache()
        _take_folder(disk_cache_folder(Path(bpy.data.filepath)), twin)
    for layer in scene.view_layers:
        if unbaked_caches(scene):
            with bpy.context.temp_override(view_layer=layer):
                bpy.ops.ptcache.bake_all(bake=True)


def _share(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # Some disks have no hard links.
        shutil.copy2(source, target)


def _take_folder(folder: Path, twin: Path) -> None:
    """Fill a folder with the files of its namesake in `twin`."""
    shutil.rmtree(folder, ignore_errors=True)
    if (twin / folder.name).is_dir():  # A simulation that starts too late has written none.
        shutil.copytree(twin / folder.name, folder, copy_function=_share)


def _adopt(settings: Any, twin: Path) -> None:
    """Take a baked cache's files for the domain's own."""
    bpy.context.evaluated_depsgraph_get()  # Blender empties an outdated cache, so let it do so now.
    _take_folder(folder := Path(settings.cache_directory), twin)
    for part in FLUID_PARTS:
        setattr(settings, f"has_cache_baked_{part}", any(folder.glob(f"{part}/*")))


def _bake_fluid(domain: Any, end: int, twin: Path | None) -> None:
    settings, item = domain.domain_settings, domain.id_data
    settings.cache_frame_end = max(min(settings.cache_frame_end, end), settings.cache_frame_start)
    if twin:
        _adopt(settings, twin)
    else:
        with bpy.context.temp_override(object=item, active_object=item):
            bpy.ops.fluid.bake_all()
    mantaflow.check()
    if not settings.has_cache_baked_data:
        raise FlipbookError(f"The fluid in '{item.name}' did not bake. Bake it in Blender first.")
    # A farm's machines may each have the folder somewhere else.
    settings.cache_directory = bpy.path.relpath(settings.cache_directory)
