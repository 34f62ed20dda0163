"""A stand-in camera that steps aside and turns back, so that only one distance stays put."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ....blender import compat
from ....errors import FlipbookError
from ....imaging.arrays import Image
from ....spec.job import Jitter
from ..overrides import Overrides
from ..rendering.engine import Engine

POSITIONS = {"toggle": 2, "disc": 16}


def check(scene: Any, jitter: Jitter) -> None:
    if jitter.focus_object and jitter.focus_object not in scene.objects:
        raise FlipbookError(f"The scene has no object '{jitter.focus_object}' to focus on.")
    if scene.camera and scene.camera.data.type not in ("PERSP", "ORTHO"):
        raise FlipbookError("Jitter needs a perspective or orthographic camera. Turn it off.")


def _focus_distance(scene: Any, camera: Any, jitter: Jitter) -> float:
    depsgraph, lens = bpy.context.evaluated_depsgraph_get(), camera.data.dof
    if jitter.focus_object:
        targets = [scene.objects[jitter.focus_object]]
    elif jitter.focus_distance:
        return jitter.focus_distance
    elif lens.use_dof and not lens.focus_object:
        return lens.focus_distance
    elif lens.use_dof:
        targets = [lens.focus_object]
    else:
        targets = [o for o in scene.objects if o.type in compat.DRAWN_TYPES and not o.hide_render]
    inward = camera.matrix_world.normalized().inverted()
    depths = [
        -(inward @ item.evaluated_get(depsgraph).matrix_world.translation).z for item in targets
    ]
    return max(float(np.median(depths or [10])), 1e-3)


def step_aside(
    engine: Engine, overrides: Overrides, time: float, offset: Image, jitter: Jitter
) -> None:
    """Make a stand-in the scene's camera. `offset` is (x, y), a share of the jitter angle."""
    scene = engine.scene
    engine.go_to(time)
    camera = scene.camera.evaluated_get(bpy.context.evaluated_depsgraph_get())
    distance = _focus_distance(scene, camera, jitter)
    lens: Any = scene.camera.data.copy()
    lens.animation_data_clear()
    stand_in = bpy.data.objects.new("Flipbook Jitter", lens)
    overrides.callback(bpy.data.cameras.remove, lens)
    scene.collection.objects.link(stand_in)

    x, y = (offset * math.tan(math.radians(jitter.jitter_angle))).tolist()
    move = Matrix.Translation((x * distance, y * distance, 0))
    if lens.type == "ORTHO":
        turn = Vector((0, 0, 1)).rotation_difference(Vector((x, y, 1))).to_matrix().to_4x4()
        move = Matrix.Translation((0, 0, -distance)) @ turn @ Matrix.Translation((0, 0, distance))
    else:
        # A lens shift turns the view as a rotation would, but holds the whole focal plane still.
        sensor = lens.sensor_height if lens.sensor_fit == "VERTICAL" else lens.sensor_width
        lens.shift_x -= x * lens.lens / sensor
        lens.shift_y -= y * lens.lens / sensor
    stand_in.matrix_world = camera.matrix_world.normalized() @ move
    overrides.set(scene, camera=stand_in)
    for marker in scene.timeline_markers:
        if marker.camera:
            overrides.set(marker, camera=stand_in)
