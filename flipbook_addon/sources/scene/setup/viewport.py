"""Simulations and Python see only the viewport's evaluation, so it must match the render's."""

from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.types import Scene

from ....blender import compat
from ..contents import inspection
from ..overrides import Overrides

# These may be off for renders and still act on a simulation, as a hidden collider does.
PHYSICS = ("COLLISION", "FLUID", "DYNAMIC_PAINT", "PARTICLE_SYSTEM")


def _branches(layer_collection: Any) -> Iterator[Any]:
    for child in layer_collection.children:
        yield child
        yield from _branches(child)


def show_all_that_renders(scene: Scene) -> None:
    lasting = Overrides()
    for block in (*inspection.objects(scene), *bpy.data.collections):
        if not block.hide_render or compat.is_animated(block, "hide_render"):
            lasting.set(block, hide_viewport=False)
    for item in inspection.objects(scene):
        # An unbaked fluid is left paused, or it would write into the artist's cache.
        for modifier in (m for m in item.modifiers if not compat.is_unbaked_domain(m)):
            shown = modifier.show_render or (modifier.type in PHYSICS and modifier.show_viewport)
            if shown != modifier.show_viewport:
                lasting.set(modifier, show_viewport=shown)
    for layer in scene.view_layers:
        for branch in _branches(layer.layer_collection):
            branch.hide_viewport = False
        for item in layer.objects:
            item.hide_set(False, view_layer=layer)


def use_render_detail(scene: Scene, simulated: Iterable[Any]) -> None:
    """A cache fits only the mesh and the share of particles that it was baked with."""
    scene.render.simplify_subdivision = scene.render.simplify_subdivision_render
    for item in simulated:
        for modifier in getattr(item, "modifiers", ()):
            if modifier.type in ("SUBSURF", "MULTIRES"):
                modifier.levels = modifier.render_levels
        for system in getattr(item, "particle_systems", ()):
            system.settings.display_percentage = 100
