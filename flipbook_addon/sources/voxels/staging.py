"""Build a scene around .vdb files: upright, framed, lit, and with a good look."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ... import VERSION
from ...blender import compat, framing
from ...blender.nodes.graph import Graph
from ...spec.settings import OPTIONS, Settings
from ...spec.source_facts import VDB_PIVOT
from ...volume.matrices import moved, scaling
from ..cache import short_hash
from .simulations import IS_STAGED
from .survey import VdbSurvey

SIDE_PIXELS = 512
THICKNESS = 6  # The optical depth through the thicker smoke.
FIRE_LIGHT = 4  # Through the brighter fire.
FLAME_COLORS = {0: (0.5, 0.02, 0, 1), 0.4: (1, 0.16, 0.01, 1), 1: (1, 0.5, 0.1, 1)}
SUN_STRENGTH, SUN_TURN, SKY = 9, (0.9, 0, -0.9), (0.42, 0.46, 0.55, 1)
Y_TO_Z = Matrix.Rotation(math.pi / 2, 4, "X")


def _material(survey: VdbSurvey, settings: Settings) -> Any:
    material, smoke, fire = bpy.data.materials.new("Smoke"), survey.smoke, survey.fire
    g, gray = Graph(compat.node_tree(material)), settings.smoke_brightness
    g.tree.nodes.clear()
    thickness = settings.smoke_density * THICKNESS / smoke.through if smoke.name else 0
    inputs: dict[str, Any] = {"Density": thickness, "Density Attribute": smoke.name}
    inputs["Color"] = gray, gray, gray, 1
    if fire.name:
        heat = g.node("Attribute", attribute_name=fire.name).outputs["Fac"]
        flame = g.math("MAXIMUM", g.math("SUBTRACT", heat, fire.floor), 0)
        ramp = g.node("ValToRGB", "Flame", {0: g.math("DIVIDE", flame, fire.high)})
        ramp.color_ramp.elements.new(0.5)
        for stop, (place, color) in zip(
            ramp.color_ramp.elements, FLAME_COLORS.items(), strict=True
        ):
            stop.position, stop.color = place, color
        # Sunlit smoke would turn the flames pink, so it is soot where they are.
        is_burning = g.math("DIVIDE", flame, fire.high / 8)
        inputs["Color"] = g.mix("RGBA", is_burning, inputs["Color"], (*[gray / 8] * 3, 1))
        inputs["Emission Color"] = ramp.outputs[0]
        strength = settings.fire_strength * FIRE_LIGHT / fire.through
        inputs["Emission Strength"] = g.math("MULTIPLY", flame, strength)
    g.node(
        "OutputMaterial", inputs={"Volume": g.node("VolumePrincipled", inputs=inputs).outputs[0]}
    )
    return material


def _add(scene: Any, name: str, data: Any) -> Any:
    scene.collection.objects.link(item := bpy.data.objects.new(name, data))
    return item


def _empty_scene(first: int, last: int, fps: float) -> Any:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.frame_end, scene.frame_start = last, first
    scene.render.fps = max(round(fps), 1)
    scene.render.fps_base = scene.render.fps / fps
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.cycles.samples, scene.cycles.volume_bounces = 128, 1
    scene.view_settings.view_transform, scene.world = "Standard", bpy.data.worlds.new("Sky")
    compat.node_tree(scene.world).nodes["Background"].inputs[0].default_value = SKY
    sun = _add(scene, "Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.rotation_euler = SUN_STRENGTH, SUN_TURN
    return scene


def identity(survey: VdbSurvey, settings: Settings) -> str:
    """A hash of all that `build` goes by, besides the files."""
    looks = [getattr(settings, name) for name, option in OPTIONS.items() if option.only == "vdb"]
    return short_hash(looks, survey.frames, settings.views, VERSION)


def build(survey: VdbSurvey, settings: Settings) -> Any:
    """Replace the open file, and return its scene. The smoke starts at the object VDB_PIVOT."""
    upright = np.array(Y_TO_Z) if survey.is_y_up else np.eye(4)
    source = moved(upright, survey.boxes[0])
    place = scaling(1, -np.append(source[:, :2].mean(axis=0), source[:, 2].min())) @ upright

    # A flipbook has at least two cells, so a still is held for two frames.
    first, last = survey.frames or (1, 1 + (settings.output != "sequence"))
    scene = _empty_scene(first, last, settings.vdb_fps)
    volume: Any = bpy.data.volumes.new(survey.path.stem)
    volume.filepath, volume.is_sequence, volume[IS_STAGED] = (
        str(survey.path),
        bool(survey.frames),
        1,
    )
    volume.frame_start, volume.frame_offset, volume.frame_duration = (
        first,
        first - 1,
        last - first + 1,
    )
    volume.materials.append(_material(survey, settings))
    _add(scene, "Smoke", volume).matrix_world = Matrix(place.tolist())
    _add(scene, VDB_PIVOT, None)

    corners = moved(place, np.vstack(survey.boxes)).tolist()
    inwards = framing.view_axes(framing.FRONT, Vector(), settings.views)
    low, high = framing.bounds([Vector(corner) for corner in corners], inwards)
    scene.render.resolution_x, scene.render.resolution_y = framing.shaped(SIDE_PIXELS, high - low)
    scene.camera = framing.add_camera(scene, framing.FRONT, low, high)
    return scene
