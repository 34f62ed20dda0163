"""What the example scenes share."""

import math
from typing import Any

import bpy


def add(name: str, data: Any, **values: Any) -> Any:
    item = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(item)
    for key, value in values.items():
        setattr(item, key, value)
    return item


def empty_stage(last_frame: int, width: float) -> Any:
    """A new file with a camera that looks along Y at a square `width` meters across."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, last_frame
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = 256
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 24, 1, False
    scene.view_settings.view_transform = "Standard"
    lens = bpy.data.cameras.new("Camera")
    lens.type, lens.ortho_scale = "ORTHO", width
    scene.camera = add("Camera", lens, location=(0, -12, 0), rotation_euler=(math.pi / 2, 0, 0))
    return scene
