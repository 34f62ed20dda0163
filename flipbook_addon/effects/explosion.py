"""A cartoon explosion: puffs that cool from fire to smoke, and rocks thrown clear."""

import math
import random
from typing import Any

import bmesh
import bpy
from bpy.types import Material
from mathutils import Vector, noise

from ..blender import compat
from ..blender.nodes.graph import Graph
from .stage import add, empty_stage

LAST_FRAME = 61
SETTINGS = {"grid": (4, 4)}


def _lump(name: str, detail: int, roughness: float, material: Material) -> Any:
    shape, mesh = bmesh.new(), bpy.data.meshes.new(name)
    bmesh.ops.create_icosphere(shape, subdivisions=detail, radius=1)
    for vertex in shape.verts:
        distances: Any = noise.voronoi(vertex.co * 1.6)[0]
        vertex.co *= 1 + roughness * (0.5 - distances[0])
    shape.to_mesh(mesh)
    shape.free()
    mesh.materials.append(material)
    return mesh


def _cooling_material() -> Any:
    """Smoke that glows by its object's color's alpha, more in the hollows of a noise."""
    material = bpy.data.materials.new("Fire and Smoke")
    g = Graph(compat.node_tree(material))
    g.tree.nodes.clear()
    place = g.node("TexCoord").outputs["Object"]
    mottle = g.node("TexNoise", inputs={"Vector": place, "Scale": 1.8}).outputs[0]
    heat = g.math("MULTIPLY", g.node("ObjectInfo").outputs["Alpha"], 1.7, label="Heat")
    ramp = g.node(
        "ValToRGB", "Flame", {0: g.math("SUBTRACT", heat, g.math("MULTIPLY", mottle, 1.3))}
    )
    ramp.color_ramp.elements[1].color = (1, 0.85, 0.35, 1)
    ramp.color_ramp.elements.new(0.25).color = (0.55, 0.03, 0, 1)
    ramp.color_ramp.elements.new(0.6).color = (1, 0.3, 0.01, 1)
    glow = g.node("Emission", inputs={"Color": ramp.outputs[0]})
    smoke = g.node("BsdfDiffuse", inputs={"Color": (0.13, 0.12, 0.125, 1)})
    both = g.node("AddShader", inputs={0: glow.outputs[0], 1: smoke.outputs[0]})
    g.node("OutputMaterial", inputs={"Surface": both.outputs[0]})
    g.arrange()
    material.cycles.emission_sampling = "NONE"
    return material


def _throw(mesh: Any, chance: random.Random, reach: float, size: float, lift: float) -> None:
    item = add(mesh.name, mesh)
    angle = chance.uniform(0, math.tau)
    way = Vector((math.cos(angle), chance.uniform(-0.6, 0.6), math.sin(angle))) * reach
    spin, life = Vector([chance.gauss(0, 1.3) for _ in range(3)]), chance.uniform(0.85, 1.1)
    for frame in range(1, LAST_FRAME + 1, 2):
        age = (frame - 1) / (LAST_FRAME - 1)
        burst = 1 - 0.85 * math.exp(-4 * age)
        item.location = way * burst + Vector((0, 0, lift * age * age))
        item.rotation_euler = spin * (age + 0.3)
        item.scale = [size * burst * max(1 - (age / life) ** 5, 0)] * 3
        item.color[3] = max(1 - age * (0.9 + 0.45 * reach), 0)
        for path in ("location", "rotation_euler", "scale", "color"):
            item.keyframe_insert(path, frame=frame)


def build() -> None:
    scene, chance, material = empty_stage(LAST_FRAME, 7), random.Random(4), _cooling_material()
    add("Sun", bpy.data.lights.new("Sun", "SUN"), rotation_euler=(0.8, 0.5, -0.4)).data.energy = 6
    scene.world = bpy.data.worlds.new("Sky")
    compat.node_tree(scene.world).nodes["Background"].inputs[0].default_value = (0.5, 0.55, 0.7, 1)
    puff, rock = _lump("Puff", 4, 0.45, material), _lump("Rock", 1, 0.8, material)
    puff.shade_smooth()
    for _ in range(18):
        _throw(puff, chance, chance.uniform(0.2, 1.5), chance.uniform(0.55, 0.95), 0.8)
    for _ in range(14):
        _throw(rock, chance, chance.uniform(2, 2.8), chance.uniform(0.08, 0.17), -0.6)
