"""A hash of all in a .blend that decides how one scene renders."""

from typing import Any

import bpy
from bpy.types import Scene

from ....files.blend_digest import blend_digest
from ....scratch import scratch_folder
from ..simulation import simulations
from . import inspection


def forget_session_state(scene: Scene) -> None:
    """Undo what an artist changes between two bakes without changing the picture.

    That includes the scene's flipbook settings, which count apart.
    """
    scene.property_unset("flipbook")
    for layer in scene.view_layers:
        layer.objects.active = None
        for item in layer.objects:
            item.select_set(False, view_layer=layer)
    if not simulations.writes_as_it_plays(scene):
        with bpy.context.temp_override(scene=scene, view_layer=inspection.view_layer(scene)):
            scene.frame_set(scene.frame_start)


def roots(scene: Scene, *, runs_scripts: bool) -> set[Any]:
    """The data-blocks that a render starts from. A file's scripts may read any of them."""
    if not runs_scripts:
        return {scene}
    interface = ("SCREEN", "WORKSPACE", "WINDOWMANAGER", "BRUSH", "LIBRARY")
    return {block for block in bpy.data.user_map() if block.id_type not in interface}


def of_data(blocks: set[Any]) -> str:
    """A hash of these data-blocks, and of all that they use."""
    with scratch_folder() as scratch:
        path = scratch / "scene.blend"
        bpy.data.libraries.write(str(path), blocks, path_remap="NONE", compress=False)
        return blend_digest(path)
