"""Build node trees from Python, and lay them out so that an artist can read them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any

import bpy
from bpy.types import Node, NodeTree

Socket = Any
Value = Any  # A socket to link, or a constant.

KEY = "flipbook_group"
COLUMN_GAP, ROW_GAP = 70, 30


@dataclass(frozen=True)
class Port:
    """A group's input or output."""

    kind: str  # As in its socket's type: Float, Vector, Color, Shader and so on.
    default: Any = None
    tooltip: str = ""
    limits: tuple[float, float] | None = None


FLOAT, VECTOR, COLOR = Port("Float"), Port("Vector"), Port("Color")


class Graph:
    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree

    def node(
        self, kind: str, label: str = "", inputs: Mapping[Any, Value] = {}, **set_: Any
    ) -> Any:
        node = self.tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
        node.label, node.select = label, False
        for name, value in set_.items():
            setattr(node, name, value)
        for key, value in inputs.items():
            self.feed(node.inputs[key], value)
        return node

    def feed(self, socket: Socket, value: Value) -> None:
        if isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        elif socket.type == "VECTOR" and isinstance(value, int | float):
            socket.default_value = (value,) * 3
        else:
            socket.default_value = value

    def math(self, operation: str, *values: Value, label: str = "", clamp: bool = False) -> Socket:
        node = self.node("Math", label, dict(enumerate(values)), operation=operation)
        node.use_clamp = clamp
        return node.outputs[0]

    def vector(self, operation: str, *values: Value, label: str = "") -> Socket:
        places = (0, 3) if operation == "SCALE" else range(len(values))
        inputs = dict(zip(places, values, strict=True))
        node = self.node("VectorMath", label, inputs, operation=operation)
        return node.outputs["Value" if operation in ("LENGTH", "DISTANCE", "DOT_PRODUCT") else 0]

    def mix(self, kind: str, share: Value, first: Value, second: Value, label: str = "") -> Socket:
        """`kind` is FLOAT, VECTOR or RGBA."""
        place = ("FLOAT", "VECTOR", "RGBA").index(kind)
        inputs = {0: share, 2 + 2 * place: first, 3 + 2 * place: second}
        return self.node("Mix", label, inputs, data_type=kind).outputs[place]

    def split(self, vector: Value, label: str = "") -> Any:
        return self.node("SeparateXYZ", label, {0: vector}).outputs

    def join(self, *parts: Value, label: str = "") -> Socket:
        return self.node("CombineXYZ", label, dict(enumerate(parts))).outputs[0]

    def group(self, tree: NodeTree, label: str = "", inputs: Mapping[str, Value] = {}) -> Any:
        return self.node("Group", label, inputs, node_tree=tree, width=230).outputs

    def arrange(self) -> None:
        """Columns by distance from the output; in each, nodes stand level with what they feed."""
        targets: dict[Any, list[Any]] = {node: [] for node in self.tree.nodes}
        for link in self.tree.links:
            targets[link.from_node].append(link)
        depth: dict[Any, int] = {}

        def depth_of(node: Node) -> int:
            if node not in depth:
                depth[node] = 1 + max((depth_of(k.to_node) for k in targets[node]), default=-1)
            return depth[node]

        def level(node: Node) -> float:
            pulls = [
                link.to_node.location.y - 22 * _shown(link.to_node.inputs).index(link.to_socket)
                for link in targets[node]
            ]
            return sum(pulls) / len(pulls) if pulls else 0

        x = 0.0
        for column in range(1 + max(map(depth_of, targets))):
            nodes = sorted((n for n in targets if depth[n] == column), key=level, reverse=True)
            x -= max(node.width for node in nodes) + COLUMN_GAP
            tops, floor = [], float("inf")
            for node in nodes:
                tops.append(min(level(node), floor))
                floor = tops[-1] - _height(node) - ROW_GAP
            lift = sum(map(level, nodes)) / len(nodes) - sum(tops) / len(tops)
            for node, top in zip(nodes, tops, strict=True):
                node.location = x, top + lift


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


Body = Callable[[Graph, Any], Mapping[str, Value]]


class _Inputs:
    """A group's inputs by name. Each use gets its own small node, which saves long wires."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def __getitem__(self, name: str) -> Socket:
        node = self.graph.node("NodeGroupInput")
        for socket in node.outputs:
            socket.hide = socket.name != name
        return node.outputs[name]


def fill_group(
    tree: Any, inputs: Mapping[str, Port], outputs: Mapping[str, Port], body: Body
) -> Any:
    """Build a group's nodes anew. Sockets that it already has stay, and so do their links."""
    tree.nodes.clear()
    for direction, ports in (("OUTPUT", outputs), ("INPUT", inputs)):
        present = {
            item.name: item
            for item in tree.interface.items_tree
            if item.item_type == "SOCKET" and item.in_out == direction
        }
        for name, port in ports.items():
            socket = present.get(name) or tree.interface.new_socket(
                name, in_out=direction, socket_type=f"NodeSocket{port.kind}"
            )
            socket.description = port.tooltip
            if port.default is not None:
                socket.default_value = port.default
            if port.limits:
                socket.min_value, socket.max_value = port.limits
    graph = Graph(tree)
    graph.node("NodeGroupOutput", inputs=body(graph, _Inputs(graph)))
    graph.arrange()
    return tree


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


def new_group(name: str, key: str, kind: Any = "ShaderNodeTree") -> Any:
    tree = bpy.data.node_groups.new(name, kind)
    tree[KEY] = key
    return tree


def shared_group(
    name: str, inputs: Mapping[str, Port], outputs: Mapping[str, Port]
) -> Callable[[Body], Callable[[], Any]]:
    """Turn a body into a function that returns the file's one copy of that group.

    Saved materials keep using the copy they have, so a change of meaning needs a new name.
    """

    def decorate(body: Body) -> Callable[[], Any]:
        @wraps(body)
        def get() -> Any:
            if tree := find(bpy.data.node_groups, name):
                return tree
            tree = fill_group(new_group(name, name), inputs, outputs, body)
            tree.description = (body.__doc__ or "").strip().split("\n")[0].rstrip(".")
            return tree

        return get

    return decorate
