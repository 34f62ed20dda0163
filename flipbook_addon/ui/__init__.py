"""The sidebar and its operators. Bakes run in a child Blender, so no array code loads here."""

from __future__ import annotations

import bpy

from . import bake, job, panels, preview

CLASSES = (*bake.CLASSES, *preview.CLASSES, *panels.CLASSES)


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    bpy.app.handlers.load_pre.append(job.on_load)


def unregister() -> None:
    job.forget()
    bpy.app.handlers.load_pre.remove(job.on_load)
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
