"""What the compositor reads from the render."""

from typing import Any, NamedTuple

from bpy.types import NodeTree, Scene

from ....blender import compat, node_trees


class Feed(NamedTuple):
    """One link from the render into the tree."""

    link: Any
    layer: str
    name: str  # Of the pass.


def results(tree: NodeTree) -> list[Any]:
    kind = "GROUP_OUTPUT" if compat.IS_5 else "COMPOSITE"
    return [node for node in tree.nodes if node.type == kind and node.inputs[0].is_linked]


def tree_in_use(scene: Scene) -> Any:
    tree = compat.compositor(scene) if scene.render.use_compositing else None
    return tree if tree and results(tree) else None


def reads_render(node: Any, scene: Any) -> bool:
    if node.type == "GROUP_INPUT":  # Blender 5 gives the render to the outermost one.
        return node.id_data == compat.compositor(scene)
    return node.type == "R_LAYERS" and node.scene in (scene, None)


def of(scene: Scene) -> list[Feed]:
    found = []
    for tree in node_trees.with_groups(tree_in_use(scene)):
        for link in node_trees.live_links(tree):
            if reads_render(node := link.from_node, scene) and not node.mute:
                is_first = link.from_socket == node.outputs[0]
                layer = getattr(node, "layer", "") or scene.view_layers[0].name
                found.append(Feed(link, layer, "Combined" if is_first else link.from_socket.name))
    return found
