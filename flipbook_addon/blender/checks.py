"""What a scene needs in order to be baked at all. These are quick enough for every redraw."""

from __future__ import annotations

import bpy

from ..errors import FlipbookError
from ..spec import textures
from ..spec.settings import Settings
from . import compat


def frame_range(scene: bpy.types.Scene, settings: Settings) -> tuple[int, int]:
    return settings.frames or (scene.frame_start, scene.frame_end)


def check_scene(scene: bpy.types.Scene, settings: Settings) -> None:
    textures.check_range(*frame_range(scene, settings), settings)
    markers = scene.timeline_markers
    if not (settings.camera or scene.camera or any(marker.camera for marker in markers)):
        raise FlipbookError(
            f"The scene '{scene.name}' has no camera. Add one, as with Set Up Camera."
        )
    if scene.render.engine not in ("CYCLES", compat.EEVEE):
        raise FlipbookError(
            f"The scene renders with {scene.render.engine}. Set it to Cycles or EEVEE."
        )
