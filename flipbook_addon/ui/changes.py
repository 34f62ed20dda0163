"""Notice when the artist changes a scene, and keep the time of that in the file."""

import time
from pathlib import Path
from typing import Any

import bpy

from ..blender import snapshot

# These are also sent for a mere change of selection, or of our own settings.
UNTELLING = bpy.types.Scene, bpy.types.Collection, bpy.types.Object

_edited: dict[int, float] = {}  # When each scene last was, by its session_uid.
_outlines: dict[int, tuple[Any, ...]] = {}
SAVED = "edited"  # The same, among a scene's flipbook settings.


def _outline(scene: Any) -> tuple[Any, ...]:
    """The scene's own settings that change the picture most often."""
    render, view = scene.render, scene.view_settings
    return (
        *(scene.frame_start, scene.frame_end, render.fps, render.engine),
        *(render.resolution_x, render.resolution_y, scene.eevee.taa_render_samples),
        *(view.view_transform, view.look, view.exposure, view.gamma),
        *(block and block.session_uid for block in (scene.camera, scene.world)),
        hasattr(scene, "cycles") and (scene.cycles.samples, scene.cycles.volume_bounces),
        frozenset(item.session_uid for item in scene.objects if not item.hide_render),
    )


def watch(scene: Any) -> None:
    """Take the scene as it is now for unchanged."""
    _outlines[scene.session_uid] = _outline(scene)


@bpy.app.handlers.persistent
def on_update(scene: Any, depsgraph: Any) -> None:
    # The first update of a scene lists all that it has.
    if (before := _outlines.get(scene.session_uid)) is None:
        return watch(scene)
    is_edit = any(
        each.is_updated_transform or each.is_updated_geometry
        if isinstance(each.id, bpy.types.Object)
        else not isinstance(each.id, UNTELLING)
        for each in depsgraph.updates
    )
    if not is_edit:
        watch(scene)
    if is_edit or before != _outlines[scene.session_uid]:
        mark_edited(scene)
    return None


def mark_edited(scene: Any) -> None:
    _edited[scene.session_uid] = time.time()


def last_edit(scene: Any) -> float:
    return _edited.get(scene.session_uid) or scene.flipbook.get(SAVED, 0)


@bpy.app.handlers.persistent
def on_save(path: str, *_: Any) -> None:
    for scene in () if snapshot.is_copy(Path(path)) else bpy.data.scenes:
        if scene.session_uid in _edited and not scene.library:
            scene.flipbook[SAVED] = _edited[scene.session_uid]  # type: ignore[attr-defined]


@bpy.app.handlers.persistent
def on_load(*_: Any) -> None:
    for known in (_edited, _outlines):
        known.clear()
    watch(bpy.context.scene)
