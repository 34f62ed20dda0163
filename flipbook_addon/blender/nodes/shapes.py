"""2D distance node groups, to mask a flipbook or to build a shape to bake.

A distance is in the units of the Vector input, and is negative inside the shape.
"""

from collections.abc import Callable
from typing import Any

from ...playback.values import (
    Value,
    clamp,
    cross,
    dot,
    floor,
    length,
    maximum,
    minimum,
    step,
    vector,
)
from .tracing import FLOAT, VECTOR, Port, Tracer, math, node_value, shared_group, wire

PLACED = {"Vector": VECTOR, "Center": Port("Vector", (0.5, 0.5, 0))}
SIZED = {**PLACED, "Size": Port("Vector", (0.5, 0.5, 0), "Set the width and height")}
PAIR = {"A": FLOAT, "B": FLOAT}
DISTANCE = {"Distance": Port("Float", tooltip="Negative inside")}
FAR = 1e3
BALLS = 4
LIBRARY: dict[str, Callable[[], Any]] = {}


def _shape(inputs: dict[str, Port], output: dict[str, Port] = DISTANCE) -> Any:
    """Add a function of the inputs, in their order, to the library as a node group."""

    def decorate(formula: Callable[..., Value]) -> Callable[[], Any]:
        def body(g: Tracer, given: Any) -> dict[str, Value]:
            return dict.fromkeys(output, formula(*given.values()))

        body.__doc__, title = formula.__doc__, formula.__name__.replace("_", " ").title()
        LIBRARY[title] = shared_group(f"Distance {title}", inputs, output)(body)
        return LIBRARY[title]

    return decorate


def _radius(default: float) -> Port:
    return Port("Float", default, limits=(0, FAR))


def _to_segment(point: Value, start: Value, end: Value) -> Value:
    offset, line = (point - start).xy, (end - start).xy
    along = clamp(dot(offset, line) / dot(line, line))
    return length(offset - line * along)


@_shape({**PLACED, "Radius": _radius(0.25)})
def circle(point: Value, center: Value, radius: Value) -> Value:
    """Measure the distance to a circle."""
    return length((point - center).xy) - radius


@_shape(SIZED)
def box(point: Value, center: Value, size: Value) -> Value:
    """Measure the distance to a rectangle."""
    past_the_corner = (abs(point - center) - size / 2).xy
    return length(maximum(past_the_corner, 0)) + minimum(maximum(*past_the_corner), 0)


@_shape(SIZED)
def diamond(point: Value, center: Value, size: Value) -> Value:
    """Measure the distance to a diamond."""
    mirrored, half = abs(point - center), size / 2
    side = math("SIGN", dot(mirrored / half, (1, 1, 0)) - 1)
    return side * _to_segment(mirrored, half * (1, 0, 0), half * (0, 1, 0))


ENDS = {"Start": Port("Vector", (0.25, 0.5, 0)), "End": Port("Vector", (0.75, 0.5, 0))}


@_shape({"Vector": VECTOR, **ENDS, "Radius": _radius(0.05)})
def segment(point: Value, start: Value, end: Value, radius: Value) -> Value:
    """Measure the distance to a line with round ends."""
    return _to_segment(point, start, end) - radius


MELTED = {"Distance": Port("Float", FAR, "Melt into this shape too, such as more metaballs")}
MELTED["Smoothness"] = _radius(0.2)
for ball in range(1, BALLS + 1):
    MELTED[f"Center {ball}"] = Port("Vector", (0.05 + 0.3 * ball, 0.5, 0))
    MELTED[f"Radius {ball}"] = _radius(0.13 * (ball <= 2))


@_shape({"Vector": VECTOR, **MELTED})
def metaballs(point: Value, total: Value, smoothness: Value, *balls: Value) -> Value:
    """Melt up to four circles together. One with no radius is left out."""
    for center, radius in zip(balls[::2], balls[1::2], strict=True):
        distance = length((point - center).xy) - radius + FAR * step(radius, 1e-6)
        # A ball's pull shrinks with it, so that it does not pop as it vanishes.
        total = math("SMOOTH_MIN", total, distance, minimum(smoothness, 4 * radius))
    return total


@_shape(PAIR)
def union(first: Value, second: Value) -> Value:
    """Keep what is in either shape."""
    return minimum(first, second)


@_shape(PAIR)
def subtract(first: Value, second: Value) -> Value:
    """Cut B out of A."""
    return maximum(first, -1 * second)


@_shape(PAIR)
def intersect(first: Value, second: Value) -> Value:
    """Keep what is in both shapes."""
    return maximum(first, second)


@_shape({**PAIR, "Smoothness": _radius(0.1)})
def smooth_union(first: Value, second: Value, smoothness: Value) -> Value:
    """Join two shapes with a fillet."""
    return math("SMOOTH_MIN", first, second, smoothness)


ANGLE = Port("Float", 0.0, "Turn by this many radians, counterclockwise")


@_shape({**PLACED, "Angle": ANGLE}, {"Vector": VECTOR})
def rotate(point: Value, center: Value, angle: Value) -> Value:
    """Turn the shapes that use this vector."""
    inputs = {"Vector": point, "Center": center, "Angle": angle}
    return node_value("VectorRotate", inputs, size=3, rotation_type="Z_AXIS", invert=True)


@_shape({**PLACED, "Spacing": Port("Vector", (0.25, 0.25, 0))}, {"Vector": VECTOR})
def repeat(point: Value, center: Value, spacing: Value) -> Value:
    """Tile the shapes that use this vector. A spacing of 0 leaves that axis alone."""
    nearest_tile = floor(vector((point - center).xy, 0) / spacing + 0.5)
    return point - nearest_tile * spacing


@shared_group("Distance Pixel Size", {"Vector": VECTOR}, {"Size": FLOAT})
def _pixel_size(g: Tracer, given: Any) -> dict[str, Value]:
    """Measure how much the vector's X changes over one pixel, as fwidth does in a game.

    Only the Bump node takes derivatives. It tilts the normal by a value's slope in each meter,
    so the slope of the vector over that of the window's coordinates is the change in a pixel.
    """
    flat, window = wire(g.node("NewGeometry").outputs["Normal"]), g.node("TexCoord").outputs

    def slope(of: Value) -> Value:
        tilted = node_value("Bump", {"Height": of.x, "Distance": 1, "Normal": flat}, size=3)
        return length(cross(tilted, flat)) / dot(tilted, flat)

    width, percent = (
        node_value("Attribute", output="Fac", attribute_type="VIEW_LAYER", attribute_name=name)
        for name in ("render.resolution_x", "render.resolution_percentage")
    )
    pixels_per_meter = slope(wire(window["Window"])) * (width * percent / 100)
    return {"Size": slope(given["Vector"]) / pixels_per_meter}


def pixel_size(of: Value) -> Value:
    return node_value("Group", {"Vector": of}, node_tree=_pixel_size())


MASK = {"Mask": Port("Float", tooltip="1 inside, and 0 outside")}


@_shape({"Vector": VECTOR, "Distance": FLOAT, "Softness": _radius(0)}, MASK)
def fill(point: Value, distance: Value, softness: Value) -> Value:
    """Turn a distance into a mask, with an edge one pixel wide."""
    edge_width = maximum(pixel_size(point) + softness, 1e-6)
    return clamp(0.5 - distance / edge_width)
