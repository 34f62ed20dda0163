"""The sidebar and its operators. Bakes run in a child Blender, so no array code loads here."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from . import bake, camera, job, panels, preview, reuse, setup, shapes

CLASSES: tuple[Any, ...] = tuple(
    each
    for module in (bake, preview, setup, camera, reuse, shapes, panels)
    for each in module.CLASSES
)
PRESETS = str(Path(__file__).parent.parent)


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    bpy.utils.register_preset_path(PRESETS)
    bpy.app.handlers.load_pre.append(job.on_load)
    bpy.app.handlers.blend_import_post.append(reuse.on_append)
    bpy.types.TOPBAR_MT_file_import.append(reuse.import_menu_entry)
    bpy.types.NODE_MT_add.append(shapes.add_menu_entry)


def unregister() -> None:
    job.forget()
    panels.forget_thumbnails()
    bpy.types.NODE_MT_add.remove(shapes.add_menu_entry)
    bpy.types.TOPBAR_MT_file_import.remove(reuse.import_menu_entry)
    bpy.app.handlers.blend_import_post.remove(reuse.on_append)
    bpy.app.handlers.load_pre.remove(job.on_load)
    bpy.utils.unregister_preset_path(PRESETS)
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
