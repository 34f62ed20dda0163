"""Shader nodes that work on a volume's grids, as functions of whole arrays.

A value is (1 or 3, count), or (1 or 3, 1) for a constant. Once made, it reads nothing of Blender.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from ...imaging.arrays import Image

Grids = Mapping[str, Image]
Value = Callable[[Grids], Image]

LUMINANCE = np.array([[0.2126, 0.7152, 0.0722]], np.float32)
XYZ_TO_REC709 = [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
KELVIN = (800, 12000)  # Blender holds a black body's color outside these.
TABLE_SIZE = 256  # As Cycles has for ramps and curves.


class CannotDraw(Exception):
    """Its text names the thing, as in "the node 'Noise Texture'"."""


def _divided(a: Image, b: Image) -> Image:
    return np.where(b != 0, a / np.where(b != 0, b, np.float32(1)), np.float32(0))


def _power(a: Image, b: Image) -> Image:
    with np.errstate(all="ignore"):
        return np.nan_to_num(a**b, posinf=0, neginf=0)


def _logarithm(a: Image, b: Image) -> Image:
    return _divided(*(np.log(np.where(each > 0, each, np.float32(1))) for each in (a, b)))


MATH: dict[str, Callable[..., Image]] = {
    "ADD": lambda a, b, c: a + b,
    "SUBTRACT": lambda a, b, c: a - b,
    "MULTIPLY": lambda a, b, c: a * b,
    "DIVIDE": lambda a, b, c: _divided(a, b),
    "MULTIPLY_ADD": lambda a, b, c: a * b + c,
    "POWER": lambda a, b, c: _power(a, b),
    "LOGARITHM": lambda a, b, c: _logarithm(a, b),
    "SQRT": lambda a, b, c: np.sqrt(np.maximum(a, 0)),
    "ABSOLUTE": lambda a, b, c: np.abs(a),
    "EXPONENT": lambda a, b, c: np.exp(np.minimum(a, 80)),
    "MINIMUM": lambda a, b, c: np.minimum(a, b),
    "MAXIMUM": lambda a, b, c: np.maximum(a, b),
    "LESS_THAN": lambda a, b, c: (a < b).astype(np.float32),
    "GREATER_THAN": lambda a, b, c: (a > b).astype(np.float32),
    "FLOOR": lambda a, b, c: np.floor(a),
    "FRACT": lambda a, b, c: a - np.floor(a),
    "SINE": lambda a, b, c: np.sin(a),
    "COSINE": lambda a, b, c: np.cos(a),
    "TANH": lambda a, b, c: np.tanh(a),
}
BLENDS: dict[str, Callable[[Image, Image], Image]] = {
    "MIX": lambda a, b: b,
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "MULTIPLY": np.multiply,
    "DARKEN": np.minimum,
    "LIGHTEN": np.maximum,
    "SCREEN": lambda a, b: 1 - (1 - a) * (1 - b),
}
EASES: dict[str, Callable[[Image], Image]] = {
    "SMOOTHSTEP": lambda t: t * t * (3 - 2 * t),
    "SMOOTHERSTEP": lambda t: t * t * t * (t * (6 * t - 15) + 10),
}


def _looked_up(table: Image, shares: Image, *, is_smooth: bool = True) -> Image:
    """`table` is (channels, entries), for shares from 0 to 1."""
    places = np.clip(shares[0], 0, 1) * np.float32(table.shape[1] - 1)
    lower = places.astype(np.int32)
    found = table.take(lower, axis=1)
    if not is_smooth:
        return found
    return found + np.diff(table, append=table[:, -1:]).take(lower, axis=1) * (places % 1)


@cache
def _black_body_table() -> Image:
    """Krystek's curve for the color of a black body, with a luminance of 1."""
    t = np.geomspace(*KELVIN, TABLE_SIZE)
    u = (0.860117757 + 1.54118254e-4 * t + 1.28641212e-7 * t**2) / (
        1 + 8.42420235e-4 * t + 7.08145163e-7 * t**2
    )
    v = (0.317398726 + 4.22806245e-5 * t + 4.20481691e-8 * t**2) / (
        1 - 2.89741816e-5 * t + 1.61456053e-7 * t**2
    )
    xyz = [1.5 * u / v, np.ones_like(t), (4 - u - 10 * v) / (2 * v)]
    return np.maximum(np.array(XYZ_TO_REC709) @ xyz, 0).astype(np.float32)


def black_body(kelvin: Image) -> Image:
    shares = np.log(np.maximum(kelvin, KELVIN[0]) / KELVIN[0]) / np.float32(
        np.log(KELVIN[1] / KELVIN[0])
    )
    return _looked_up(_black_body_table(), shares)


def _constant(value: Any) -> Value:
    values = np.array(value[:3] if hasattr(value, "__len__") else [value], np.float32)[:, None]
    return lambda grids: values


def _of(function: Callable[..., Image], *values: Value) -> Value:
    return lambda grids: function(*(value(grids) for value in values))


def _choice(node: Any, name: str, known: Mapping[str, Any]) -> Any:
    if (chosen := getattr(node, name)) not in known:
        raise CannotDraw(f"the node '{node.name}' set to {chosen.replace('_', ' ').title()}")
    return known[chosen]


def _held(value: Value, is_held: bool) -> Value:
    return _of(lambda x: np.clip(x, 0, 1), value) if is_held else value


@dataclass(frozen=True)
class Reader:
    """Follows one tree's links. In a group, `outside` has its node and that one's reader."""

    used: set[str] = field(default_factory=set)  # The names of the grids that have been asked for.
    outside: tuple[Any, Reader] | None = None

    def source(self, socket: Any) -> tuple[Any, Reader]:
        """The output that feeds an input, through groups and muted nodes, or an unlinked input."""
        link = next((k for k in socket.links if k.is_valid and not k.is_muted), None)
        if not link:
            return socket, self
        node, output = link.from_node, link.from_socket
        if node.mute or node.type == "REROUTE":
            passed = (k.from_socket for k in node.internal_links if k.to_socket == output)
            earlier = node.inputs[0] if node.type == "REROUTE" else next(passed, None)
            return self.source(earlier) if earlier and earlier.is_linked else (socket, self)
        if node.type == "GROUP" and node.node_tree:
            ends = (
                n for n in node.node_tree.nodes if n.type == "GROUP_OUTPUT" and n.is_active_output
            )
            inner, inputs = Reader(self.used, (node, self)), next(ends).inputs
        elif node.type == "GROUP_INPUT" and self.outside:
            inner, inputs = self.outside[1], self.outside[0].inputs
        else:
            return output, self
        return inner.source(next(each for each in inputs if each.identifier == output.identifier))

    def value(self, socket: Any) -> Value:
        found, reader = self.source(socket)
        value = reader._output(found) if found.is_output else _constant(found.default_value)
        if socket.type != "VALUE" or found.type in ("VALUE", "INT", "BOOLEAN"):
            return value
        weights = LUMINANCE if found.type == "RGBA" else np.full((1, 3), 1 / 3, np.float32)
        return _of(lambda x: weights @ x if len(x) == 3 else x, value)

    def grid(self, name: str, otherwise: float = 0) -> Value:
        """`otherwise` stands in where the volume has no such grid."""
        self.used.add(name)
        absent = np.full((1, 1), otherwise, np.float32)

        def values(grids: Grids) -> Image:
            found = grids.get(name, absent)
            # A gas domain's color is multiplied by its density.
            return _divided(found[:3], found[3:]) if len(found) == 4 else found

        return values

    def _output(self, output: Any) -> Value:
        node = output.node
        if node.type in ("VALUE", "RGB"):
            return _constant(output.default_value)
        if node.type == "VOLUME_INFO":
            return self.grid(output.identifier.lower())
        if (
            node.type == "ATTRIBUTE"
            and node.attribute_type == "GEOMETRY"
            and output.name != "Alpha"
        ):
            grid = self.grid(node.attribute_name)
            return (
                _of(lambda x: x.mean(axis=0, keepdims=True), grid)
                if output.type == "VALUE"
                else grid
            )
        if node.type not in NODES:
            raise CannotDraw(f"the node '{node.name}'")
        return NODES[node.type](node, output, [self.value(s) for s in node.inputs if s.enabled])


def _math(node: Any, output: Any, inputs: list[Value]) -> Value:
    padded = [*inputs, _constant(0), _constant(0)][:3]
    return _held(_of(_choice(node, "operation", MATH), *padded), node.use_clamp)


def _clamp(node: Any, output: Any, inputs: list[Value]) -> Value:
    ordered = {
        "MINMAX": lambda a, b: (a, b),
        "RANGE": lambda a, b: (np.minimum(a, b), np.maximum(a, b)),
    }
    limits = _choice(node, "clamp_type", ordered)
    return _of(lambda x, low, high: np.clip(x, *limits(low, high)), *inputs)


def _map_range(node: Any, output: Any, inputs: list[Value]) -> Value:
    _choice(node, "data_type", {"FLOAT": None})
    ease = _choice(node, "interpolation_type", {"LINEAR": lambda t: t, **EASES})
    is_held = node.clamp or node.interpolation_type in EASES

    def mapped(x: Image, start: Image, end: Image, low: Image, high: Image) -> Image:
        share = _divided(x - start, end - start)
        return low + ease(np.clip(share, 0, 1) if is_held else share) * (high - low)

    return _of(mapped, *inputs)


def _mix(node: Any, output: Any, inputs: list[Value]) -> Value:
    is_old = node.type == "MIX_RGB"
    is_color = is_old or node.data_type == "RGBA"
    blend = _choice(node, "blend_type", BLENDS) if is_color else BLENDS["MIX"]
    share = _held(inputs[0], is_old or node.clamp_factor)
    mixed = _of(lambda t, a, b: a + t * (blend(a, b) - a), share, *inputs[1:])
    return _held(mixed, node.use_clamp if is_old else is_color and node.clamp_result)


def _ramp(node: Any, output: Any, inputs: list[Value]) -> Value:
    ramp = node.color_ramp
    colors = np.array([ramp.evaluate(n / TABLE_SIZE) for n in range(TABLE_SIZE + 1)], np.float32).T
    table, is_smooth = (
        colors[3:] if output.name == "Alpha" else colors[:3],
        ramp.interpolation != "CONSTANT",
    )
    return _of(lambda x: _looked_up(table, x, is_smooth=is_smooth), *inputs)


def _float_curve(node: Any, output: Any, inputs: list[Value]) -> Value:
    mapping = node.mapping
    mapping.initialize()
    places = [point.location.x for point in mapping.curves[0].points]
    low, high = min(0, *places), max(1, *places)
    heights = [
        mapping.evaluate(mapping.curves[0], x) for x in np.linspace(low, high, TABLE_SIZE + 1)
    ]
    table = np.array([heights], np.float32)
    slopes = np.diff(table[0])[[0, -1]] * TABLE_SIZE * (mapping.extend == "EXTRAPOLATED")

    def curved(share: Image, x: Image) -> Image:
        t = (x - low) / (high - low)
        beyond = np.minimum(t, 0) * slopes[0] + np.maximum(t - 1, 0) * slopes[1]
        return x + share * (_looked_up(table, t) + beyond - x)

    return _of(curved, *inputs)


NODES: dict[str, Callable[[Any, Any, list[Value]], Value]] = {
    "MATH": _math,
    "CLAMP": _clamp,
    "MAP_RANGE": _map_range,
    "MIX": _mix,
    "MIX_RGB": _mix,
    "VALTORGB": _ramp,
    "CURVE_FLOAT": _float_curve,
    "BLACKBODY": lambda node, output, inputs: _of(black_body, *inputs),
    "RGBTOBW": lambda node, output, inputs: _of(
        lambda x: LUMINANCE @ x if len(x) == 3 else x, *inputs
    ),
    "INVERT": lambda node, output, inputs: _of(lambda t, x: x + t * (1 - 2 * x), *inputs),
    "GAMMA": lambda node, output, inputs: _of(
        lambda x, g: np.where(x > 0, _power(x, g), x), *inputs
    ),
}
