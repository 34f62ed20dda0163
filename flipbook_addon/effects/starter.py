"""What every starter effect is: one volume whose material does all the moving, on its own stage.

Nothing is simulated. So any frame can be drawn at once, loops are exact, and the controls are live.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bmesh
import bpy
from mathutils import Matrix, Vector

from ..blender import compat
from ..blender.nodes.tracing import FLOAT, Tracer, eased, fill_group, node_value, wire
from ..playback.values import Operand, Value
from ..spec.effects import CONTROLS

FPS = 30
MARGIN = 0.1  # From the volume to the frame's edge, in its own space.
FIRE = {
    0.0: (0, 0, 0),
    0.2: (0.16, 0.006, 0),
    0.42: (0.85, 0.09, 0.003),
    0.62: (1.3, 0.36, 0.012),
    0.82: (1.7, 0.85, 0.1),
    1.0: (2.2, 1.6, 0.75),
}
SOOT = 0.015, 0.015, 0.015, 1
SUN_STRENGTH, SUN_TURN, SKY = 9, (0.85, 0, -1.0), (0.3, 0.33, 0.4, 1)


class Given(NamedTuple):
    """What a shape is made from."""

    place: Value  # In the volume's own space.
    age: Value  # From 0 on the scene's first frame to 1 on its last.
    turbulence: Value
    heat: Value
    smoke: Value
    seed: Value  # A far place, to add to where noise is read.


class Fields(NamedTuple):
    """The voxel renderer skips the noise wherever `near` is 0, so that must use none."""

    near: Value  # 1 in the effect. It falls to 0 before the volume's walls.
    density: Operand
    glow: Operand = 0
    temperature: Operand = 0  # Along the ramp of colors.


@dataclass(frozen=True)
class Starter:
    shape: Callable[[Given], Fields]
    frames: int
    meters: float  # For each unit of its own space, at a Size of 1.
    low: tuple[float, float, float]  # The corners of its volume, in that space.
    high: tuple[float, float, float]
    settings: Mapping[str, Any]
    smoke_color: tuple[float, float, float] = (0.5, 0.5, 0.5)
    fire_colors: Mapping[float, Sequence[float]] = field(default_factory=dict)
    controls: Sequence[str] = tuple(CONTROLS)


def _drive(owner: Any, path: str, expression: str, index: int = -1, /, **sources: Any) -> None:
    """Each source is a data-block and a path in it. Such simple expressions need no Python."""
    driver = owner.driver_add(path, index).driver
    for name, (block, inner) in sources.items():
        variable = driver.variables.new()
        variable.name, target = name, variable.targets[0]
        target.id_type, target.id, target.data_path = block.id_type, block, inner
    driver.expression = expression


def _shape_group(starter: Starter, label: str) -> Any:
    def body(g: Tracer, inputs: Any) -> dict[str, Any]:
        place, pattern = (
            node_value("TexCoord", output="Object", size=3),
            inputs["Seed"] * (7.3, 3.1, 5.7),
        )
        others = map(inputs.get, ("Age", "Turbulence", "Heat", "Smoke"))
        shape = starter.shape(Given._make([place, *others, pattern]))
        each_meter = shape.near / (inputs["Size"] * starter.meters)
        found: dict[str, Any] = {"Density": each_meter * shape.density}
        if starter.fire_colors:
            found |= {"Glow": each_meter * shape.glow, "Temperature": shape.temperature}
        return found

    outputs = ("Density", "Glow", "Temperature") if starter.fire_colors else ("Density",)
    tree = bpy.data.node_groups.new(f"{label} Shape", "ShaderNodeTree")
    ports = (dict.fromkeys(names, FLOAT) for names in (("Age", *starter.controls), outputs))
    return fill_group(tree, next(ports), next(ports), body)


def _material(starter: Starter, label: str, scene: Any, controls: Any) -> Any:
    material = bpy.data.materials.new(label)
    g = Tracer(compat.node_tree(material))
    g.tree.nodes.clear()
    shape = g.group(_shape_group(starter, label))
    sockets, ends = shape.data.inputs, {k: (scene, f"frame_{k}") for k in ("start", "end")}
    _drive(sockets["Age"], "default_value", "(frame - start) / max(end - start, 1)", **ends)
    for name in starter.controls:
        _drive(sockets[name], "default_value", "value", value=(controls, f'["{name}"]'))
    inputs = {"Color": (*starter.smoke_color, 1), "Density": shape["Density"]}
    if starter.fire_colors:
        ramp = g.node("ValToRGB", "Fire Colors", {0: shape["Temperature"]})
        stops = ramp.color_ramp.elements
        for place, color in starter.fire_colors.items():
            (stops[-int(place)] if place in (0, 1) else stops.new(place)).color = *color, 1
        # Lit smoke would turn the fire pink, so it is soot wherever it is hot.
        hot = eased(wire(shape["Temperature"]), -0.5, 0.25)
        inputs["Color"] = g.mix("RGBA", hot, inputs["Color"], SOOT, "Smoke Color")
        inputs |= {"Emission Color": ramp.outputs[0], "Emission Strength": shape["Glow"]}
    volume = g.node("VolumePrincipled", inputs=inputs)
    g.node("OutputMaterial", inputs={"Volume": volume.outputs[0]})
    g.arrange()
    return material


def _add(scene: Any, name: str, data: Any, parent: Any = None) -> Any:
    scene.collection.objects.link(item := bpy.data.objects.new(name, data))
    item.parent = parent
    return item


def _add_controls(starter: Starter, label: str, scene: Any) -> Any:
    controls = _add(scene, f"{label} Controls", None)
    for name in starter.controls:
        controls[name], low, high, tooltip = CONTROLS[name]
        limits = {"min": low, "max": high, "soft_min": low, "soft_max": high}
        controls.id_properties_ui(name).update(
            default=controls[name], description=tooltip, **limits
        )
    for axis in range(3):
        _drive(controls, "scale", f"size * {starter.meters}", axis, size=(controls, '["Size"]'))
    return controls


def _add_camera(starter: Starter, scene: Any, controls: Any) -> None:
    low, high = Vector(starter.low), Vector(starter.high)
    sides, lens = high - low + Vector((2 * MARGIN,) * 3), bpy.data.cameras.new("Camera")
    longer = max(sides.x, sides.z)
    scene.render.resolution_x, scene.render.resolution_y = (
        round(256 * side / longer) for side in (sides.x, sides.z)
    )
    lens.type, lens.clip_start, lens.clip_end = "ORTHO", 0.001, 5000
    _drive(lens, "ortho_scale", f"size * {starter.meters * longer:g}", size=(controls, '["Size"]'))
    scene.camera = camera = _add(scene, "Camera", lens, controls)
    camera.location, camera.rotation_euler.x = (low + high) / 2 - Vector((0, 3, 0)), math.pi / 2


def build(starter: Starter, label: str, scene: Any) -> None:
    """Fill an empty scene."""
    scene.frame_start, scene.frame_end, scene.render.fps = 1, starter.frames, FPS
    scene.frame_current = starter.frames // 4
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.cycles.samples, scene.cycles.volume_bounces = 64, 0
    scene.view_settings.view_transform, scene.world = "Standard", bpy.data.worlds.new("Sky")
    compat.node_tree(scene.world).nodes["Background"].inputs[0].default_value = SKY
    sun = _add(scene, "Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.rotation_euler = SUN_STRENGTH, SUN_TURN
    scene.flipbook.controls = controls = _add_controls(starter, label, scene)
    _add_camera(starter, scene, controls)

    low, high, mesh = Vector(starter.low), Vector(starter.high), bpy.data.meshes.new(label)
    place = Matrix.LocRotScale((low + high) / 2, None, high - low)
    bmesh.ops.create_cube(box := bmesh.new(), size=1, matrix=place)
    box.to_mesh(mesh)
    box.free()
    mesh.materials.append(_material(starter, label, scene, controls))
    _add(scene, label, mesh, controls).display_type = "WIRE"
