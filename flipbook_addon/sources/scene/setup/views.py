"""See the scene from another side, by turning its cameras around the pivot."""

from typing import Any

import bpy
from bpy.types import Scene
from mathutils import Vector

from ....blender import compat, framing, node_trees
from ....blender.nodes.graph import Graph

# The outputs that give a world its direction.
DIRECTIONS = {
    "TEX_COORD": ("Generated", "Normal", "Object", "Reflection"),
    "NEW_GEOMETRY": ("Position", "Normal", "True Normal", "Incoming"),
}


def turn(scene: Scene, pivot: Vector, angle: float, *, with_lights: bool) -> None:
    """Turn the cameras by `angle` radians, counterclockwise from above, with their animation."""
    table = bpy.data.objects.new("Flipbook Turntable", None)
    scene.collection.objects.link(table)
    table.matrix_world = framing.turntable(pivot, angle)
    turned = {scene.camera, *(marker.camera for marker in scene.timeline_markers)} - {None}
    if with_lights:
        turned |= {item for item in scene.objects if item.type == "LIGHT" and not _is_carried(item)}
        _turn_world(scene.world, angle)
    for item in turned:
        if not turned.intersection(_parents(item)):
            constraint: Any = item.constraints.new("COPY_TRANSFORMS")
            constraint.target, constraint.mix_mode = table, "BEFORE_FULL"


def _parents(item: Any) -> list[Any]:
    return [item.parent, *_parents(item.parent)] if item.parent else []


def _is_carried(light: Any) -> bool:
    """Whether it is part of the effect, as a torch's light is."""
    return any(parent.type in (*compat.DRAWN_TYPES, "ARMATURE") for parent in _parents(light))


def _turn_world(world: Any, angle: float) -> None:
    for tree in node_trees.with_groups(node_trees.tree_of(world)) if world else ():
        g = Graph(tree)
        for node in list(tree.nodes):
            vector = node.inputs.get("Vector") if node.type.startswith("TEX_") else None
            if node.type == "TEX_SKY" and not (vector and vector.enabled):
                node.sun_rotation -= angle  # It counts clockwise.
            elif vector and not vector.is_linked:
                g.feed(vector, g.node("TexCoord").outputs["Generated"])
        for link in list(tree.links):
            if link.from_socket.name in DIRECTIONS.get(link.from_node.type, ()):
                inputs = {"Vector": link.from_socket, "Angle": -angle}
                back = g.node("VectorRotate", inputs=inputs, rotation_type="Z_AXIS")
                g.feed(link.to_socket, back.outputs[0])
