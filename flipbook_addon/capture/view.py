"""The artist's view transform, applied by Blender itself so that every setting counts."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from .. import compat
from ..files.images import read_stored
from ..imaging.arrays import Image
from ..imaging.color import clip_to_white
from ..imaging.texels import decode_color
from .overrides import Overrides
from .renderer import as_image, save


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
    with Overrides() as overrides:
        save(as_image(light, overrides), path, scene)
    return decode_color(read_stored(path)[0])
