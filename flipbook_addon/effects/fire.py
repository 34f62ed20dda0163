"""A simulated burst of fire that rolls up into smoke, drawn by the voxel renderer."""

from typing import Any

import bmesh
import bpy

from ..blender import compat
from ..blender.nodes.graph import Graph
from .stage import add, empty_stage

LAST_FRAME, FUEL_FRAMES = 40, 22
RESOLUTION, DOMAIN = 80, (3.6, 3.6, 5)
SETTINGS = {
    "renderer": "voxel",
    "grid": (4, 4),
    "lit": True,
    "engine": "godot",
}


def _material() -> Any:
    material = bpy.data.materials.new("Fire and Smoke")
    g = Graph(compat.node_tree(material))
    g.tree.nodes.clear()
    flame = g.node("VolumeInfo").outputs["Flame"]
    kelvin = g.math("MULTIPLY_ADD", flame, 1300, 1000, label="Kelvin")
    # Soot is dark in the flames, and pales as it cools.
    color = g.mix("RGBA", g.math("MULTIPLY", flame, 8), (0.4, 0.4, 0.4, 1), (0.04, 0.04, 0.04, 1))
    inputs = {"Color": color, "Density": 20}
    inputs |= {"Emission Color": g.node("Blackbody", inputs={0: kelvin}).outputs[0]}
    inputs |= {"Emission Strength": g.math("MULTIPLY", g.math("POWER", flame, 2), 3.5)}
    g.node(
        "OutputMaterial", inputs={"Volume": g.node("VolumePrincipled", inputs=inputs).outputs[0]}
    )
    g.arrange()
    return material


def _fluid(name: str, shape: Any, kind: str, **values: Any) -> Any:
    mesh = bpy.data.meshes.new(name)
    shape.to_mesh(mesh)
    shape.free()
    modifier = add(name, mesh, **values).modifiers.new("Fluid", "FLUID")
    modifier.fluid_type = kind
    return modifier


def _add_fuel() -> None:
    bmesh.ops.create_icosphere(ball := bmesh.new(), subdivisions=2, radius=0.5)
    flow = _fluid("Fuel", ball, "FLOW", location=(0, 0, 0.45), hide_render=True).flow_settings
    flow.flow_type, flow.flow_behavior, flow.fuel_amount = "FIRE", "INFLOW", 1.6
    flow.use_initial_velocity, flow.velocity_normal, flow.velocity_coord = True, 5, (0, 0, 4)
    flow.use_texture, flow.noise_texture = True, bpy.data.textures.new("Lumps", "CLOUDS")
    flow.noise_texture.noise_scale, flow.noise_texture.contrast = 0.35, 4
    for frame, is_on in ((1, True), (FUEL_FRAMES, False)):
        flow.use_inflow, flow.texture_offset = is_on, frame / 6
        for path in ("use_inflow", "texture_offset"):
            flow.keyframe_insert(path, frame=frame)


def build() -> None:
    scene = empty_stage(LAST_FRAME, DOMAIN[2] + 0.2)
    scene.camera.location.z = DOMAIN[2] / 2
    scene.render.resolution_x = 192
    add("Sun", bpy.data.lights.new("Sun", "SUN"), rotation_euler=(0.9, 0, -0.9)).data.energy = 9
    scene.world = bpy.data.worlds.new("Sky")
    compat.node_tree(scene.world).nodes["Background"].inputs[0].default_value = (0.4, 0.45, 0.55, 1)
    _add_fuel()
    bpy.ops.object.effector_add(type="TURBULENCE")
    bpy.context.object.field.strength, bpy.context.object.field.size = 3, 0.5
    bmesh.ops.create_cube(box := bmesh.new(), size=1)
    modifier = _fluid("Domain", box, "DOMAIN", location=(0, 0, DOMAIN[2] / 2), scale=DOMAIN)
    modifier.id_data.data.materials.append(_material())
    domain = modifier.domain_settings
    domain.cache_directory, domain.cache_frame_end = "//fire_cache", LAST_FRAME
    domain.resolution_max, domain.use_adaptive_domain = RESOLUTION, True
    domain.use_adaptive_timesteps, domain.use_collision_border_bottom = False, True
    domain.vorticity, domain.flame_vorticity, domain.flame_smoke, domain.beta = 0.2, 1, 2, 0.6
