"""Operators that start and stop a bake."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import bpy

from .. import properties
from . import job, paths, preview


class FLIPBOOK_OT_bake(bpy.types.Operator):
    """Render the scene into a flipbook, in a Blender of its own"""

    bl_idname = "flipbook.bake"
    bl_label = "Bake"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not job.is_running()

    def invoke(self, context: Any, event: Any) -> Any:
        book, scratch = properties.active(context.scene), Path(tempfile.mkdtemp(prefix="flipbook-"))
        copy = scratch / "scene.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(copy), copy=True)
        words = ["bake", str(copy), f"--name={paths.name_of(book)}"]
        job.start([*words, "--out", str(paths.folder_of(book))], scratch, preview.refresh)
        return {"FINISHED"}

    def execute(self, context: Any) -> Any:
        self.invoke(context, None)
        job.wait()
        if job.status.error:
            self.report({"ERROR"}, job.status.error)
            return {"CANCELLED"}
        return {"FINISHED"}


CLASSES = (FLIPBOOK_OT_bake,)
