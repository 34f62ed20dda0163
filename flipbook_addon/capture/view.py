"""The artist's view transform, applied by Blender itself so that every setting counts."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .. import compat
from ..files.images import read_stored
from ..imaging.arrays import Image, size_of
from ..imaging.color import clip_to_white
from ..imaging.texels import decode_color
from .renderer import save


def _is_plain(scene: Any) -> bool:
    view = scene.view_settings
    return (
        (view.view_transform, view.look, view.gamma) == ("Standard", "None", 1)
        and not (view.use_curve_mapping or view.use_white_balance)
        and scene.display_settings.display_device == "sRGB"
        and compat.works_in_rec709()
    )


def exposure(scene: Any) -> np.float32:
    return np.float32(2**scene.view_settings.exposure)


def view_transform(scene: Any, scratch: Path, light: Image) -> Image:
    """Map opaque (height, width, 4) scene light to linear display light."""
    if _is_plain(scene):
        return clip_to_white(light * exposure(scene))
    settings, path = scene.render.image_settings, scratch / "view.tif"
    compat.set_file_format(settings, "TIFF")
    settings.color_mode, settings.color_depth, settings.tiff_codec = "RGB", "16", "NONE"
    image: Any = bpy.data.images.new("Flipbook View", *size_of(light), float_buffer=True)
    try:
        image.pixels.foreach_set(np.ascontiguousarray(light[::-1], np.float32).ravel())
        save(image, path, scene)
    finally:
        bpy.data.images.remove(image)
    return decode_color(read_stored(path)[0])
