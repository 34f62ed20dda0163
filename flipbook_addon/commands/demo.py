"""`flipbook demo`: build an example scene, bake it, and say where to look."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

import bpy

from ..blender.nodes.card import preview_scene
from ..files.scratch import scratch_folder
from ..progress import Event, Progress
from ..sources.scene import source as baking
from ..spec import textures
from ..spec.manifest import Manifest
from ..spec.settings import Settings
from .examples import explosion, splash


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


def run(name: str, out: Path, chosen: dict[str, Any], progress: Progress) -> Event:
    example: Any = {"explosion": explosion, "splash": splash}[name]
    settings = Settings(name=name).changed(**example.SETTINGS | chosen)
    scene_file, preview_file = f"{settings.name}.blend", f"{settings.name}_preview.blend"
    example.build()
    with scratch_folder() as scratch:
        saved = scratch / "scene.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(saved), compress=True)

        def write_scene(path: Path, manifest: Manifest) -> None:
            shutil.copyfile(saved, path)

        extras = {scene_file: write_scene, preview_file: _write_preview}
        # Its renders are not worth keeping.
        order = baking.Order(saved, lambda: bpy.context.scene, settings, out, scratch, extras)
        result = baking.bake(bpy.context.scene, order, progress)
    result["message"] += (
        f"\nThe atlas is {out / textures.file_names(settings)['color']}, and the scene is"
        f" {out / scene_file}."
        f"\nOpen {out / preview_file} in Blender and press Space to see it play."
    )
    return result
