"""Whether a scene shows anything that a game's lights could shade."""

from typing import Any

from .node_trees import all_live_nodes

# Each kind of node that scatters light, and the inputs that must not be zero for it to.
SCATTERING = {
    "BSDF_DIFFUSE": ("Color",),
    "BSDF_PRINCIPLED": ("Base Color",),
    "BSDF_TRANSLUCENT": ("Color",),
    "PRINCIPLED_VOLUME": ("Color", "Density"),
    "VOLUME_SCATTER": ("Color", "Density"),
}


def _is_zero(socket: Any) -> bool:
    value = socket.default_value
    return not (socket.is_linked or (any(value[:3]) if socket.type == "RGBA" else value))


def takes_light(scene: Any) -> bool:
    """A toon material does not, since its shading is drawn into its color."""
    slots = (slot for item in scene.objects if not item.hide_render for slot in item.material_slots)
    materials = {slot.material for slot in slots if slot.material}
    nodes = [node for each in materials for node in all_live_nodes(each.node_tree)]
    return all(node.type != "SHADERTORGB" for node in nodes) and any(
        not any(_is_zero(node.inputs[name]) for name in SCATTERING[node.type])
        for node in nodes
        if node.type in SCATTERING
    )
