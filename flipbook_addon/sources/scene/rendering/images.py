"""Pixels into Blender and out of it. A render result has none that Python can read."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ....blender import compat
from ....errors import FlipbookError
from ....files.images import read_texture
from ....imaging.arrays import Image, Size, size_of
from ..overrides import Overrides


def as_image(pixels: Image, overrides: Overrides) -> Any:
    """A Blender image of (height, width, 4) floats, which goes when `overrides` closes."""
    image: Any = bpy.data.images.new("Flipbook", *size_of(pixels), alpha=True, float_buffer=True)
    overrides.callback(bpy.data.images.remove, image)
    image.pixels.foreach_set(np.ascontiguousarray(pixels[::-1], np.float32).ravel())
    return image


def save(image: Any, path: Path, scene: Scene) -> None:
    try:
        image.save_render(str(path), scene=scene)
    except RuntimeError as error:
        raise FlipbookError(
            f"Cannot write a render to {path.parent}. Check that its disk has free space."
        ) from error


def save_result(scene: Scene, path: Path, file_format: str) -> None:
    """Save the scene's last render as an EXR of 32-bit floats."""
    settings = scene.render.image_settings
    compat.set_file_format(settings, file_format)
    settings.color_management, settings.color_mode = "FOLLOW_SCENE", "RGBA"
    settings.color_depth, settings.exr_codec = "32", "NONE"
    save(next(image for image in bpy.data.images if image.type == "RENDER_RESULT"), path, scene)


def composited(scene: Scene, size: Size, scratch: Path) -> Image:
    """Run a compositor that reads no render layer of `scene`. Return (height, width, 4)."""
    with Overrides() as overrides:
        overrides.set(scene.render, resolution_x=size[0], resolution_y=size[1])
        overrides.set(scene.render, resolution_percentage=100, use_border=False)
        # The result is the same on a GPU, which a farm's machine may not have.
        overrides.set(scene.render, use_compositing=True, compositor_device="CPU")
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            bpy.ops.render.render()
        save_result(scene, scratch / "composited.exr", "OPEN_EXR")
    return read_texture(scratch / "composited.exr")
