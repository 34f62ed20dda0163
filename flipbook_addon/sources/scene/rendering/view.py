"""The artist's view transform, applied by Blender itself so that every setting counts."""

from contextlib import suppress
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Scene
from mathutils import Color

from ....blender import compat
from ....files.images import read_texture
from ....imaging.arrays import Image
from ....imaging.color import clip_to_white, with_alpha
from ....imaging.texels import decode_color
from ....spec.manifest import ViewTransform
from ..overrides import Overrides
from .images import as_image, save

SRGB_DISPLAYS = ("sRGB", "sRGB - Display")  # In Blender's own configuration, and in ACES'.
NUMBERS = ("exposure", "gamma", "white_balance_temperature", "white_balance_tint")


def _copy_curves(source: Any, target: Any) -> None:
    for name in ("black_level", "white_level", "tone", "extend", "use_clip"):
        setattr(target, name, getattr(source, name))
    for old, new in zip(source.curves, target.curves, strict=True):
        while len(new.points) > 2:
            new.points.remove(new.points[1])
        while len(new.points) < len(old.points):
            new.points.new(0.5, 0.5)
        for point, copy in zip(old.points, new.points, strict=True):
            copy.location, copy.handle_type = point.location, point.handle_type
    target.update()


def set_up(scene: Scene) -> None:
    """Give the scene the view that its saved renders have, for an sRGB display as textures are."""
    output, view = scene.render.image_settings, scene.view_settings
    is_own = output.color_management == "OVERRIDE" and not output.has_linear_colorspace
    source = output.view_settings if is_own else view
    transform, look = source.view_transform, source.look
    for display in SRGB_DISPLAYS:
        with suppress(TypeError):
            scene.display_settings.display_device = display
    # An HDR display's views, such as "AgX - HDR 1000 nits", each have a namesake for sRGB.
    for name in (transform.partition(" - ")[0], transform):
        with suppress(TypeError):
            view.view_transform = name
    with suppress(TypeError):
        view.look = look
    if is_own:
        names = (*NUMBERS, "use_white_balance", "use_curve_mapping")
        Overrides().set(view, **{name: getattr(source, name) for name in names})
        if source.use_curve_mapping:
            _copy_curves(source.curve_mapping, view.curve_mapping)
    output.color_management = "FOLLOW_SCENE"


def _is_plain(scene: Scene) -> bool:
    view = scene.view_settings
    return (
        (view.view_transform, view.look, view.gamma) == ("Standard", "None", 1)
        and not (view.use_curve_mapping or view.use_white_balance)
        and scene.display_settings.display_device == "sRGB"
        and compat.works_in_rec709()
    )


def record(scene: Scene) -> dict[str, Any] | None:
    """Return the fields of the manifest's View, or None where light is shown as it is."""
    view = scene.view_settings
    found = ViewTransform(
        scene.display_settings.display_device,
        view.view_transform,
        view.look,
        view.exposure,
        view.gamma,
    )
    return None if astuple(found)[1:] == ("Standard", "None", 0, 1) else asdict(found)


def in_rec709(layer: Image) -> Image:
    """Convert an RGBA layer from the file's working space to the linear Rec.709 of games."""
    if compat.works_in_rec709():
        return layer
    primaries = [Color(axis).from_scene_linear_to_rec709_linear() for axis in np.eye(3).tolist()]
    light = layer[..., :3] @ np.array(primaries, np.float32)
    return with_alpha(np.maximum(light, 0), layer[..., 3])


def exposure(scene: Scene) -> np.float32:
    return np.float32(2**scene.view_settings.exposure)


def view_transform(scene: Scene, scratch: Path, light: Image) -> Image:
    """Map opaque (height, width, 4) scene light to linear display light."""
    if _is_plain(scene):
        return clip_to_white(light * exposure(scene))
    settings, path = scene.render.image_settings, scratch / "view.tif"
    compat.set_file_format(settings, "TIFF")
    settings.color_mode, settings.color_depth, settings.tiff_codec = "RGB", "16", "NONE"
    with Overrides() as overrides:
        save(as_image(light, overrides), path, scene)
    return decode_color(read_texture(path))
