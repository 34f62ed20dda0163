"""The point that a game places an effect by, and that a set's views turn around."""

from typing import Any

import bpy
from mathutils import Vector

from . import compat


def pivot_point(scene: Any, name: str) -> Vector:
    """In the world, at the present frame. `name` is the artist's choice of an object, if any."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    if name:
        return scene.objects[name].evaluated_get(depsgraph).matrix_world.translation.copy()
    return _origin([item.evaluated_get(depsgraph) for item in _sources(scene)])


def _sources(scene: Any) -> list[Any]:
    """The objects that the effect starts from: a fluid's emitters, or else all that is drawn."""
    flows = [
        item
        for item in scene.objects
        if any(
            m.type == "FLUID" and m.fluid_type == "FLOW" and m.show_render for m in item.modifiers
        )
    ]
    drawn = filter(compat.draws, scene.objects)
    return flows or [item for item in drawn if not (item.hide_render or item.is_holdout)]


def _origin(items: list[Any]) -> Vector:
    """The scene's origin, if the effect starts on or over it. Or else its objects' own."""
    if not items:
        return Vector()
    corners = [item.matrix_world @ Vector(corner) for item in items for corner in item.bound_box]
    spans = [(min(axis), max(axis)) for axis in zip(*corners, strict=True)]
    size = max(high - low for low, high in spans)
    reaches = zip(spans, (size / 4, size / 4, size), strict=True)
    if all(low - reach <= 0 <= high + reach for (low, high), reach in reaches):
        return Vector()
    return sum((item.matrix_world.translation for item in items), Vector()) / len(items)
