"""Build the player's arithmetic as nodes, and wrap it in node groups."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

import bpy
import numpy as np

from ...playback.values import Definition, Operand, Value, constant, maximum, minimum, steps_to
from .graph import KEY, Feed, Graph, Socket, find

# One part of a vector: a number, a socket of one number, or a socket and a place in it.
Part = Any
VECTOR_MATH = {
    **{"+": "ADD", "-": "SUBTRACT", "*": "MULTIPLY", "/": "DIVIDE", "abs": "ABSOLUTE"},
    **{"min": "MINIMUM", "max": "MAXIMUM", "floor": "FLOOR", "ceil": "CEIL"},
    **{"sin": "SINE", "cos": "COSINE"},
}
MATH = VECTOR_MATH | {"pow": "POWER", "sqrt": "SQRT", "exp": "EXPONENT", "atan": "ARCTAN2"}
MATH |= {"fract": "FRACT", "mod": "FLOORED_MODULO", "less": "LESS_THAN"}
OF_WHOLE_VECTORS = {"dot": "DOT_PRODUCT", "cross": "CROSS_PRODUCT"}
OF_WHOLE_VECTORS |= {"length": "LENGTH", "normalize": "NORMALIZE"}


def wire(socket: Socket) -> Value:
    return Value("socket", 3 if socket.type in ("VECTOR", "RGBA") else 1, detail=socket)


def node_value(
    kind: str, inputs: Mapping[Any, Operand] = {}, output: Any = 0, size: int = 1, **settings: Any
) -> Value:
    """Return one output of any node, which is made when the value is used."""
    operands = map(constant, inputs.values())
    return Value("node", size, *operands, detail=(kind, list(inputs), output, settings))


def math(operation: str, *operands: Operand) -> Value:
    return node_value("Math", dict(enumerate(operands)), operation=operation)


def eased(x: Operand, start: Operand, end: Operand, low: Operand = 0, high: Operand = 1) -> Value:
    """Return `low` up to `start`, `high` from `end` on, and a smooth step between them."""
    inputs = dict(enumerate((x, start, end, low, high)))
    return node_value("MapRange", inputs, interpolation_type="SMOOTHSTEP")


# What Blender has no one node for.
REWRITTEN: dict[str, Callable[..., Value]] = {
    "clamp": lambda x, low, high: minimum(maximum(x, low), high),
    "step": lambda edge, x: 1 - Value("less", max(x.size, edge.size), x, edge),
    "exp2": lambda x: constant(2) ** x,
    "smoothstep": lambda start, end, x: eased(x, start, end),
}


class Tracer(Graph):
    """A graph whose sockets can be fed a Value too. `special` builds operations of its user's."""

    def __init__(self, tree: Any, special: Callable[[Tracer, Value], Value] | None = None) -> None:
        super().__init__(tree)
        self._special, self._frames = special, dict[str, Any]()
        self._parts: dict[Value, list[Part]] = {}
        self._splits: dict[Socket, Any] = {}

    def feed(self, socket: Socket, value: Feed) -> None:
        if isinstance(value, Value):
            for each in steps_to(value):
                self._build(each)
            value = self._joined(self._of(value))
        if socket.type == "RGBA" and isinstance(value, float | tuple):
            value = (*np.broadcast_to(value, 3), 1) if np.size(value) < 4 else value
        super().feed(socket, value)

    def given(self, name: str) -> Socket:
        """Return a group's input. Each use gets its own small node, which saves long wires."""
        node = self.node("NodeGroupInput")
        for socket in node.outputs:
            socket.hide = socket.name != name
        return node.outputs[name]

    def _of(self, value: Value) -> list[Part]:
        if value.operation == "variable":
            names = [value.detail, *[f"{value.detail} Alpha"] * (value.size == 4)]
            return _parts_of([self.given(name) for name in names], value.size)
        if value.operation == "pick":
            parts = self._of(value.operands[0])
            return [parts[place] for place in value.detail[1]]
        return self._parts[value]

    def _number(self, part: Part) -> Feed:
        if not isinstance(part, tuple):
            return part
        if part[0] not in self._splits:
            self._splits[part[0]] = self.split(part[0])
        return self._splits[part[0]][part[1]]

    def _joined(self, parts: Sequence[Part], *, is_exact: bool = False) -> Feed:
        """Return up to three parts as one. Unless it `is_exact`, a third that is spare is any."""
        parts = [*parts, *[0.0] * (is_exact and len(parts) == 2)]
        if len(set(parts)) == 1:
            return self._number(parts[0])
        if all(isinstance(part, float) for part in parts):
            return (*parts, 0.0)[:3]
        if isinstance(parts[0], tuple) and parts == _parts_of([parts[0][0]], len(parts)):
            return parts[0][0]
        return self.join(*map(self._number, parts))

    def _build(self, value: Value) -> None:
        if value in self._parts or value.operation in ("variable", "pick"):
            return
        outer = self.frame
        if value.heading and value.heading not in self._frames:
            self.frame = None
            self._frames[value.heading] = self.node("NodeFrame", value.heading.rstrip("."))
        self.frame = self._frames.get(value.heading, outer)
        self._parts[value] = parts = self._made(value)
        value.take_name()
        last = parts[0][0] if isinstance(parts[0], tuple) else parts[0]
        if value.name and value.operation != "vector" and not isinstance(last, float):
            last.node.label = last.node.label or value.name.replace("_", " ").title()
        self.frame = outer

    def _made(self, value: Value) -> list[Part]:
        operation, detail, size = value.operation, value.detail, value.size
        if operation == "constant":
            return detail.tolist()
        if operation == "socket":
            return _parts_of([detail], size)
        if operation == "table":
            return self._same_as(_row(detail[1], value.operands[0]), size)
        if operation in REWRITTEN:
            return self._same_as(REWRITTEN[operation](*value.operands), size)
        if operation not in (*MATH, *OF_WHOLE_VECTORS, "vector", "node", "call", "mix"):
            assert self._special
            return self._same_as(self._special(self, value), size)
        operands = list(map(self._of, value.operands))
        if operation == "vector":
            return [part for each in operands for part in each]
        if operation in OF_WHOLE_VECTORS:
            whole = (self._joined(each, is_exact=True) for each in operands)
            return _parts_of([self.vector(OF_WHOLE_VECTORS[operation], *whole)], size)
        if operation == "node":
            kind, keys, output, settings = detail
            fed = {k: self._joined(e, is_exact=True) for k, e in zip(keys, operands, strict=True)}
            found = self.node(kind, "", fed, **settings).outputs
            return _parts_of([found[output], found[-1]], size)
        if operation == "call":
            parts = [each for whole in operands for each in (whole[:3], whole[3:]) if each]
            called = self.group(
                _function_group(detail), "", dict(enumerate(map(self._joined, parts)))
            )
            return _parts_of(called, size)
        return self._each(operation, [each * (size // len(each)) for each in operands])

    def _same_as(self, other: Value, size: int) -> list[Part]:
        for each in steps_to(other):
            self._build(each)
        return self._of(other)[:size]

    def _each(self, operation: str, operands: list[list[Part]]) -> list[Part]:
        """Apply `operation` to each part: to three at once, where a node can."""
        size = len(operands[0])
        is_one_mix = operation == "mix" and len(set(operands[2])) == 1
        if size == 4 or (size > 1 and operation not in VECTOR_MATH and not is_one_mix):
            halves = (np.s_[:-1], np.s_[-1:])
            return [p for h in halves for p in self._each(operation, [e[h] for e in operands])]
        fed = list(map(self._joined, operands))
        if operation == "mix":
            found = self.mix("FLOAT" if size == 1 else "VECTOR", fed[2], *fed[:2])
            found.node.clamp_factor = False
        else:
            found = (self.math if size == 1 else self.vector)(MATH[operation], *fed)
        return _parts_of([found], size)


def _parts_of(sockets: Sequence[Socket], size: int) -> list[Part]:
    """Return a value's parts. The second socket has a fourth."""
    if size == 1:
        return [sockets[0]]
    return [(sockets[0], place) if place < 3 else sockets[1] for place in range(size)]


def float_image(name: str, key: str, pixels: Any) -> Any:
    """Return the file's one packed image of these (height, width, 4) numbers."""
    image: Any = find(bpy.data.images, key)
    if not image:
        height, width, _ = (values := np.asarray(pixels, np.float32)).shape
        image = bpy.data.images.new(
            name, width, height, alpha=True, float_buffer=True, is_data=True
        )
        image[KEY], image.alpha_mode, image.use_half_precision = key, "CHANNEL_PACKED", False
        image.pixels.foreach_set(values.ravel())
        image.pack()
    return image


def texture(image: Any, uv: Operand, interpolation: str = "Linear") -> Value:
    settings = {"image": image, "interpolation": interpolation, "extension": "EXTEND"}
    return node_value("TexImage", {0: uv}, size=4, **settings)


def _row(table: Any, index: Value) -> Value:
    """Shader nodes have no arrays, and curves are sampled too coarsely, so a table is an image."""
    rows = np.pad(table, ((0, 0), (0, 4 - table.shape[1])), constant_values=1)
    image = float_image(".Flipbook Table", f"Table {_digest(rows.tolist())}", rows[None])
    return texture(image, (index + 0.5) / len(rows), "Closest")


def _digest(thing: object) -> str:
    return hashlib.sha256(ascii(thing).encode()).hexdigest()[:12]


def _described(defined: Definition) -> list[Any]:
    """Return all that makes one function differ from another."""
    steps = steps_to(*defined.results.values())

    def detail(value: Value) -> object:
        if value.operation == "call":
            return _described(value.detail)
        return value.detail[1].tolist() if value.operation == "table" else value.detail

    return [(v.operation, v.size, detail(v), list(map(steps.index, v.operands))) for v in steps]


def _function_group(defined: Definition) -> Any:
    def ports(name: str, size: int) -> dict[str, Port]:
        return {name: FLOAT if size == 1 else VECTOR} | (
            {f"{name} Alpha": FLOAT} if size == 4 else {}
        )

    key, result = f"{defined.name} {_digest(_described(defined))}", defined.results["result"]
    if not (tree := find(bpy.data.node_groups, key)):
        tree = new_group(f"Flipbook {defined.name.replace('_', ' ').title()}", key)
        tree.description = defined.summary.rstrip(".").replace("`", "")
        inputs = {k: p for e in defined.parameters for k, p in ports(e.detail, e.size).items()}
        found = {"Result": result.rgb, "Result Alpha": result.a} if result.size == 4 else {}
        fill_group(
            tree, inputs, ports("Result", result.size), lambda *_: found or {"Result": result}
        )
    return tree


@dataclass(frozen=True)
class Port:
    """A group's input or output."""

    kind: str  # As in its socket's type: Float, Vector, Color, Shader and so on.
    default: Any = None
    tooltip: str = ""
    limits: tuple[float, float] | None = None


FLOAT, VECTOR, COLOR = Port("Float"), Port("Vector"), Port("Color")
SIZES = {"Float": 1, "Int": 1, "Bool": 1, "Vector": 3, "Color": 3}
Body = Callable[[Tracer, Mapping[str, Value]], Mapping[str, Feed]]


def fill_group(
    tree: Any,
    inputs: Mapping[str, Port],
    outputs: Mapping[str, Port],
    body: Body,
    special: Callable[[Tracer, Value], Value] | None = None,
) -> Any:
    """Build a group's nodes anew. Sockets that it already has stay, and so do their links."""
    tree.nodes.clear()
    for direction, ports in (("OUTPUT", outputs), ("INPUT", inputs)):
        items = (each for each in tree.interface.items_tree if each.item_type == "SOCKET")
        present = {item.name: item for item in items if item.in_out == direction}
        for name, port in ports.items():
            socket = present.get(name) or tree.interface.new_socket(
                name, in_out=direction, socket_type=f"NodeSocket{port.kind}"
            )
            socket.description = port.tooltip
            if port.default is not None:
                socket.default_value = port.default
            if port.limits:
                socket.min_value, socket.max_value = port.limits
    graph = Tracer(tree, special)
    given = {k: Value("variable", SIZES.get(p.kind, 1), detail=k) for k, p in inputs.items()}
    graph.node("NodeGroupOutput", inputs=body(graph, given))
    graph.arrange()
    return tree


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
            if not (tree := find(bpy.data.node_groups, name)):
                tree = fill_group(new_group(name, name), inputs, outputs, body)
                tree.description = (body.__doc__ or "").strip().split("\n")[0].rstrip(".")
            return tree

        return get

    return decorate
