"""Make another take of a scene's randomness. Seed 0 is the scene as it is."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import bpy
from bpy.types import Scene

from ....blender import compat, node_trees
from ....errors import FlipbookError
from ..contents import inspection

STRIDE = 101  # Between two takes, so that neither repeats a seed that the artist set beside it.
# A breeze too weak to change a fluid's look, which its own chaos then makes into another take.
BREEZE_STRENGTH, BREEZE_EDDIES = 2, 5  # Set by eye.

Seed = tuple[Any, Callable[[Any], None]]  # Its value, and the function that sets it.


def _of(owner: Any, name: str) -> Seed:
    return getattr(owner, name), partial(setattr, owner, name)


def _is_seed(socket: Any, kind: str) -> bool:
    return socket.name.lower() == "seed" and kind.startswith(("NodeSocketInt", "NodeSocketFloat"))


def _in_geometry_nodes(scene: Scene) -> Iterator[Seed]:
    trees: dict[Any, None] = {}
    for modifier in inspection.modifiers(scene, "NODES"):
        if modifier.node_group and not modifier.id_data.library:
            trees |= dict.fromkeys(node_trees.with_groups(modifier.node_group))
            for item in modifier.node_group.interface.items_tree:
                if getattr(item, "in_out", "") == "INPUT" and _is_seed(item, item.socket_type):
                    yield compat.modifier_input(modifier, item.identifier)
    for node in (n for tree in trees if not tree.library for n in node_trees.live_nodes(tree)):
        for socket in node.inputs:
            if socket.enabled and not socket.is_linked and _is_seed(socket, socket.bl_idname):
                yield _of(socket, "default_value")


def _seeds(scene: Scene) -> list[Seed]:
    systems = (m.particle_system for m in inspection.modifiers(scene, "PARTICLE_SYSTEM"))
    own = (system for system in systems if not system.id_data.library)
    return [_of(s, name) for s in own for name in ("seed", "child_seed")] + [
        *_in_geometry_nodes(scene)
    ]


def check(scene: Scene) -> None:
    if not (_seeds(scene) or inspection.fluid_domains(scene)):
        raise FlipbookError(
            "Every seed would look the same: the scene has no particle system, fluid or"
            " geometry-nodes input named Seed. Add one, or set Seeds to 1."
        )


def vary(scene: Scene, seed: int) -> None:
    for value, put in _seeds(scene):
        put(value + STRIDE * seed)
    for item in inspection.objects(scene):
        item.update_tag()
        if item.field and item.field.type != "NONE":
            item.field.seed = (item.field.seed + seed - 1) % 128 + 1
    chance = random.Random(seed)
    for modifier in inspection.modifiers(scene, "FLUID"):
        if modifier.fluid_type == "FLOW":
            flow = modifier.flow_settings
            flow.texture_offset = (flow.texture_offset + chance.uniform(5, 95)) % 200
    if domains := inspection.fluid_domains(scene):
        _add_breeze(scene, domains, chance)


def _add_breeze(scene: Any, domains: list[Any], chance: random.Random) -> None:
    """Mantaflow has no seed. A turbulence field's pattern follows its place."""
    side = max(max(domain.id_data.dimensions) for domain in domains)
    with bpy.context.temp_override(scene=scene, collection=scene.collection):
        bpy.ops.object.effector_add(type="TURBULENCE")
        breeze = next(item for item in scene.objects if item.select_get() and item.field)
    breeze.location = [chance.uniform(-10, 10) * side for _ in range(3)]
    breeze.field.strength, breeze.field.size = BREEZE_STRENGTH, side / BREEZE_EDDIES
    limited = {domain.domain_settings.force_collection for domain in domains}
    for collection in {scene.collection, *filter(None, limited)} - set(breeze.users_collection):
        collection.objects.link(breeze)
