"""The sidebar and its operators. Bakes run in a child Blender, so no array code loads here."""

from pathlib import Path
from typing import Any

import bpy

from . import bake, camera, changes, effects, job, look, panels, preview, reuse, setup, shapes

CLASSES: tuple[Any, ...] = tuple(
    each
    for module in (bake, look, effects, preview, setup, camera, reuse, shapes, panels)
    for each in module.CLASSES
)
PRESETS = str(Path(__file__).parent.parent)
HOOKS: tuple[tuple[Any, Any], ...] = (
    (bpy.app.handlers.load_pre, job.on_load),
    (bpy.app.handlers.load_pre, look.on_load),
    (bpy.app.handlers.load_post, changes.on_load),
    (bpy.app.handlers.save_pre, changes.on_save),
    (bpy.app.handlers.depsgraph_update_post, changes.on_update),
    (bpy.app.handlers.blend_import_post, reuse.on_append),
    (bpy.types.TOPBAR_MT_file_import, reuse.import_menu_entry),
    (bpy.types.NODE_MT_add, shapes.add_menu_entry),
    (bpy.types.VIEW3D_MT_add, effects.add_menu_entry),
)


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    bpy.utils.register_preset_path(PRESETS)
    for place, hook in HOOKS:
        place.append(hook)


def unregister() -> None:
    look.stop()
    job.forget()
    panels.forget_thumbnails()
    for place, hook in HOOKS:
        place.remove(hook)
    bpy.utils.unregister_preset_path(PRESETS)
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
