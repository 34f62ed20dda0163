"""Blender 5.3 has a stack of compositor effects. A bake joins them into one tree."""

from typing import Any

import bpy

from ....blender import compat
from ....errors import FlipbookError


def _sockets(tree: Any, in_out: str) -> list[Any]:
    return [s for s in tree.interface.items_tree if getattr(s, "in_out", "") == in_out]


def join(scene: Any) -> None:
    stack = list(getattr(scene, "compositor_effects", ()))
    used = [each for each in stack if each.enable_for_render and each.node_group]
    used = [each for each in used if _sockets(each.node_group, "OUTPUT")]
    is_plain = len(stack) == len(used) == 1 and not _sockets(used[0].node_group, "INPUT")[1:]
    if is_plain or not (stack and scene.render.use_compositing):
        return
    if any(c.data_path.startswith("compositor_effects") for c in compat.animation_curves(scene)):
        raise FlipbookError(
            "A compositor effect has an animated setting, which a bake cannot follow. Animate it on"
            " a node inside the effect, or give --compositor off."
        )
    tree: Any = bpy.data.node_groups.new("Flipbook Effects", "CompositorNodeTree")
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    (render := tree.nodes.new("CompositorNodeRLayers")).scene = scene
    picture = render.outputs[0]
    for effect in used:
        (group := tree.nodes.new("CompositorNodeGroup")).node_tree = effect.node_group
        for socket in group.inputs[:1]:
            tree.links.new(picture, socket)
        for socket in (each for each in group.inputs[1:] if hasattr(each, "default_value")):
            socket.default_value = compat.modifier_input(effect, socket.identifier)[0]
        picture = group.outputs[0]
    tree.links.new(picture, tree.nodes.new("NodeGroupOutput").inputs[0])
    scene.compositor_effects.clear()
    scene.compositor_effects.new(tree.name).node_group = tree
