"""A cartoon splash on one card, drawn with the distance node groups and baked to a field."""

import math
import random
from typing import Any

import bpy

from ..blender import compat
from ..blender.nodes import shapes
from ..blender.nodes.card import card_mesh
from ..blender.nodes.graph import Feed, Graph
from .stage import add, empty_stage

LAST_FRAME = 46
SETTINGS = {"grid": (4, 4), "cell": (64, 0), "sdf": True}
DROPS = 12


def _key(socket: Any, values: list[Any]) -> None:
    for frame, value in enumerate(values, start=1):
        socket.default_value = value
        socket.keyframe_insert("default_value", frame=frame)


def _water(g: Graph, uv: Feed) -> Feed:
    """A blob that bursts into drops, and is hollowed out from the middle."""
    chance, ages = random.Random(2), [n / (LAST_FRAME - 1) for n in range(LAST_FRAME)]
    bursts = [1 - (1 - age) ** 2 for age in ages]
    blob, hole = (g.group(shapes.circle(), label, {"Vector": uv}) for label in ("Blob", "Hole"))
    _key(blob.data.inputs["Radius"], [0.06 + 0.16 * burst for burst in bursts])
    _key(hole.data.inputs["Radius"], [0.42 * age - 0.1 for age in ages])
    water = blob[0]
    for first in range(0, DROPS, shapes.BALLS):
        balls = g.group(shapes.metaballs(), inputs={"Vector": uv, "Distance": water})
        balls.data.inputs["Smoothness"].default_value = 0.09
        for n in range(shapes.BALLS):
            angle = math.tau * (first + n + chance.uniform(-0.25, 0.25)) / DROPS
            reach, size = chance.uniform(0.3, 0.44), chance.uniform(0.035, 0.06)
            x, y = reach * math.cos(angle), reach * math.sin(angle)
            centers = [(0.5 + x * burst, 0.5 + y * burst, 0) for burst in bursts]
            _key(balls.data.inputs[f"Center {n + 1}"], centers)
            _key(balls.data.inputs[f"Radius {n + 1}"], [size * (1 - 0.8 * a**2) for a in ages])
        water = balls[0]
    return g.group(shapes.subtract(), inputs={"A": water, "B": hole[0]})[0]


def build() -> None:
    scene = empty_stage(LAST_FRAME, 2)
    scene.cycles.samples = 4
    material = bpy.data.materials.new("Water")
    g = Graph(compat.node_tree(material))
    g.tree.nodes.clear()
    uv = g.node("UVMap").outputs[0]
    water = _water(g, uv)
    deep = g.math("MULTIPLY", water, -18, label="Depth", clamp=True)
    color = g.mix("RGBA", deep, (0.55, 0.9, 1, 1), (0.02, 0.3, 0.85, 1))
    mask = g.group(shapes.fill(), inputs={"Vector": uv, "Distance": water})["Mask"]
    clear, paint = g.node("BsdfTransparent"), g.node("Emission", inputs={"Color": color})
    both = g.node("MixShader", inputs={0: mask, 1: clear.outputs[0], 2: paint.outputs[0]})
    g.node("OutputMaterial", inputs={"Surface": both.outputs[0]})
    g.arrange()
    material.cycles.emission_sampling = "NONE"
    add("Splash", card_mesh("Splash", 1), rotation_euler=(math.pi / 2, 0, 0))
    bpy.data.meshes["Splash"].materials.append(material)
