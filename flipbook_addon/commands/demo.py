"""`flipbook demo`: build an example scene, bake it, and say where to look."""

import shutil
from pathlib import Path
from typing import Any, cast

import bpy

from ..blender import properties
from ..blender.blend_files import open_to_bake
from ..blender.nodes.card import preview_scene
from ..blender.nodes.inspecting import world_of
from ..effects import catalog, explosion, fire, splash
from ..progress import Progress
from ..scratch import scratch_folder
from ..sources.scene.opening import SceneFile
from ..spec.manifest import Manifest
from ..spec.settings import Settings, overridden
from ..spec.surroundings import SURROUNDINGS
from .requests import Demo
from .scene_files import Wanted
from .scene_work import open_work

EXAMPLES = {"explosion": explosion, "splash": splash, "fire": fire}


def _write_preview(path: Path, manifest: Manifest) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    empty: Any = bpy.context.scene
    preview_scene(manifest, path.parent).world = world_of(SURROUNDINGS["DARK"])
    bpy.data.scenes.remove(empty)
    for screen in bpy.data.screens:
        for area in screen.areas:
            if area.type == "VIEW_3D":
                shading = area.spaces[0].shading  # type: ignore[attr-defined]
                shading.type = "MATERIAL"
                shading.use_scene_lights = shading.use_scene_world = True
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)


def _built(name: str) -> dict[str, Any]:
    """Replace the open file, and return the options to bake it with."""
    if example := EXAMPLES.get(name):
        example.build()
        return example.SETTINGS
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return catalog.build(name, bpy.context.scene)


def demo(request: Demo, progress: Progress) -> None:
    options, out = overridden(_built(request.example), request.options), request.out
    settings, scene = Settings().changed(**options), cast(Any, bpy.context.scene)
    properties.store(scene.flipbook.active, options)
    job = Wanted(settings, request.example, out).settled(bpy.context.scene)
    scene_file, preview_file = f"{job.name}.blend", f"{job.name}_preview.blend"
    with scratch_folder() as scratch:
        saved = scratch / "scene.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(saved), compress=True)

        def write_scene(path: Path, manifest: Manifest) -> None:
            shutil.copyfile(saved, path)

        def reopen() -> Any:
            open_to_bake(saved, "off")
            return bpy.context.scene

        extras = {scene_file: write_scene, preview_file: _write_preview}
        file = SceneFile(saved, reopen)
        # Its renders are not worth keeping, so the cache is the scratch folder.
        with open_work(bpy.context.scene, file, job, scratch, progress, extras=extras) as work:
            done = work.finish(work.plans())
    done["message"] += (
        f"\nThe atlas is {out / job.encoding.file_names(job.name)['color']}, and the scene is"
        f" {out / scene_file}."
        f"\nOpen {out / preview_file} in Blender and press Space to see it play."
    )
    progress.send(done)
