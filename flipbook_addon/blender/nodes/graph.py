"""Build node trees from Python, and lay them out so that an artist can read them."""

from collections.abc import Mapping
from typing import Any

import bpy
from bpy.types import Node, NodeTree

Socket = Any
Feed = Any  # A socket to link, or a constant.

KEY = "flipbook_group"
COLUMN_GAP, ROW_GAP = 70, 30


class Graph:
    def __init__(self, tree: NodeTree) -> None:
        self.tree, self.frame = tree, None

    def node(self, kind: str, label: str = "", inputs: Mapping[Any, Feed] = {}, **set_: Any) -> Any:
        node = self.tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
        node.select = False
        for name, value in {"label": label, "parent": self.frame, **set_}.items():
            if getattr(node, name) != value:  # Each change has Blender go over the whole tree.
                setattr(node, name, value)
        for key, value in inputs.items():
            self.feed(node.inputs[key], value)
        return node

    def feed(self, socket: Socket, value: Feed) -> None:
        if isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        elif socket.type == "VECTOR" and isinstance(value, int | float):
            socket.default_value = (value,) * 3
        elif socket.default_value != value:
            socket.default_value = value

    def math(self, operation: str, *values: Feed, label: str = "", clamp: bool = False) -> Socket:
        inputs = dict(enumerate(values))
        return self.node("Math", label, inputs, operation=operation, use_clamp=clamp).outputs[0]

    def vector(self, operation: str, *values: Feed, label: str = "") -> Socket:
        places = (0, 3) if operation == "SCALE" else range(len(values))
        inputs = dict(zip(places, values, strict=True))
        node = self.node("VectorMath", label, inputs, operation=operation)
        return node.outputs["Value" if operation in ("LENGTH", "DISTANCE", "DOT_PRODUCT") else 0]

    def mix(self, kind: str, share: Feed, first: Feed, second: Feed, label: str = "") -> Socket:
        """`kind` is FLOAT, VECTOR or RGBA."""
        place = ("FLOAT", "VECTOR", "RGBA").index(kind)
        inputs = {0: share, 2 + 2 * place: first, 3 + 2 * place: second}
        return self.node("Mix", label, inputs, data_type=kind).outputs[place]

    def split(self, vector: Feed, label: str = "") -> Any:
        return self.node("SeparateXYZ", label, {0: vector}).outputs

    def join(self, *parts: Feed, label: str = "") -> Socket:
        return self.node("CombineXYZ", label, dict(enumerate(parts))).outputs[0]

    def group(self, tree: NodeTree, label: str = "", inputs: Mapping[Any, Feed] = {}) -> Any:
        return self.node("Group", label, inputs, node_tree=tree, width=230).outputs

    def arrange(self) -> None:
        """Lay out columns by distance from the output. Nodes stand level with what they feed."""
        frames = [node for node in self.tree.nodes if node.type == "FRAME"]
        targets: dict[Any, list[Any]] = {n: [] for n in self.tree.nodes if n.type != "FRAME"}
        for link in self.tree.links:
            targets[link.from_node].append(link)
        depth: dict[Any, int] = {}
        places = {node: (node.location.x, node.location.y) for node in self.tree.nodes}

        def depth_of(node: Node, least: int) -> int:
            if node not in depth:
                later = (depth_of(link.to_node, least) + 1 for link in targets[node])
                depth[node] = max([least, *later])
            return depth[node]

        def level(node: Node) -> float:
            pulls = [
                places[link.to_node][1] - 22 * _shown(link.to_node.inputs).index(link.to_socket)
                for link in targets[node]
            ]
            return sum(pulls) / len(pulls) if pulls else 0

        for frame in [*reversed(frames), None]:  # Each frame has columns of its own.
            least = max(depth.values(), default=-1) + 1 if frame else 0
            for node in (each for each in targets if each.parent == frame):
                depth_of(node, least)
        x = 0.0
        for column in sorted(set(depth.values())):
            nodes = sorted((n for n in targets if depth[n] == column), key=level, reverse=True)
            x -= max(node.width for node in nodes) + COLUMN_GAP
            tops, floor = [], float("inf")
            for node in nodes:
                tops.append(min(level(node), floor))
                floor = tops[-1] - _height(node) - ROW_GAP
            lift = sum(map(level, nodes)) / len(nodes) - sum(tops) / len(tops)
            for node, top in zip(nodes, tops, strict=True):
                places[node] = x, top + lift
        self.tree.nodes.foreach_set("location", [n for place in places.values() for n in place])


def _shown(sockets: Any) -> list[Socket]:
    return [socket for socket in sockets if socket.enabled and not socket.hide]


def _height(node: Node) -> float:
    """An estimate, since a node has no size until it is drawn."""
    if node.hide:
        return 40
    rows = len(_shown(node.outputs)) + sum(
        4 if socket.type == "VECTOR" and not (socket.is_linked or socket.hide_value) else 1
        for socket in _shown(node.inputs)
    )
    buttons = {"TEX_IMAGE": 8, "MATH": 2, "MIX": 3, "ATTRIBUTE": 2, "MAP_RANGE": 3}
    return 40 + 23 * (rows + buttons.get(node.type, 1))


def find(blocks: Any, key: str) -> Any:
    """The local data-block that we made under `key`, whatever it is called by now."""
    return next((block for block in blocks if block.get(KEY) == key and not block.library), None)


def merge_shared_groups() -> None:
    """Appending brings its own copy of each shared group. Keep only one."""
    for tree in list(bpy.data.node_groups):
        key = tree.get(KEY, "/")
        if (
            "/" not in key
            and not tree.library
            and (kept := find(bpy.data.node_groups, key)) != tree
        ):
            tree.user_remap(kept)
            bpy.data.node_groups.remove(tree)
