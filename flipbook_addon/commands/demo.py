"""`flipbook demo`: build an example scene, bake it, and say where to look."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

import bpy

from ..blender.nodes.card import preview_scene
from ..progress import Progress
from ..scratch import scratch_folder
from ..sources.scene.opening import SceneFile
from ..spec import textures
from ..spec.manifest import Manifest
from ..spec.settings import Settings
from .examples import explosion, fire, splash
from .requests import Demo
from .scene_jobs import open_job

EXAMPLES = {"explosion": explosion, "splash": splash, "fire": fire}


def _write_preview(path: Path, manifest: Manifest) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    empty: Any = bpy.context.scene
    preview_scene(manifest, path.parent)
    bpy.data.scenes.remove(empty)
    for screen in bpy.data.screens:
        for area in screen.areas:
            if area.type == "VIEW_3D":
                area.spaces[0].shading.type = "MATERIAL"  # type: ignore[attr-defined]
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=True)


def demo(request: Demo, progress: Progress) -> None:
    example, out = EXAMPLES[request.example], request.out
    settings = Settings(name=request.example).changed(**{**example.SETTINGS, **request.options})
    scene_file, preview_file = f"{settings.name}.blend", f"{settings.name}_preview.blend"
    example.build()
    with scratch_folder() as scratch:
        saved = scratch / "scene.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(saved), compress=True)

        def write_scene(path: Path, manifest: Manifest) -> None:
            shutil.copyfile(saved, path)

        extras = {scene_file: write_scene, preview_file: _write_preview}
        file = SceneFile(saved, lambda: bpy.context.scene)
        # Its renders are not worth keeping, so the cache is the scratch folder.
        with open_job(bpy.context.scene, file, settings, out, scratch, progress, extras) as job:
            done = job.finish(job.make_plans())
    done["message"] += (
        f"\nThe atlas is {out / textures.file_names(settings)['color']}, and the scene is"
        f" {out / scene_file}."
        f"\nOpen {out / preview_file} in Blender and press Space to see it play."
    )
    progress.send(done)
