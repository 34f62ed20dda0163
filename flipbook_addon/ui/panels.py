"""The Flipbook tab of the 3D view's sidebar."""

from __future__ import annotations

from typing import Any

import bpy

from .. import properties
from ..progress import time_left
from . import job


class FLIPBOOK_PT_main(bpy.types.Panel):
    bl_space_type, bl_region_type = "VIEW_3D", "UI"
    bl_category = bl_label = "Flipbook"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        for name in ("name", "grid", "cell", "quality", "crop", "alpha", "out"):
            layout.prop(properties.active(context.scene), name)
        if job.is_running():
            text = f"{job.status.stage}  {time_left(job.status.seconds_left)}"
            layout.progress(factor=job.status.fraction, text=text)
        layout.operator("flipbook.bake")
        layout.operator("flipbook.preview")
        if job.status.error:
            layout.label(text=job.status.error, icon="ERROR")


CLASSES = (FLIPBOOK_PT_main,)
