"""2D distance node groups, to mask a flipbook or to build a shape to bake.

A distance is in the units of the Vector input, and is negative inside the shape.
"""

from __future__ import annotations

from typing import Any

from .graph import FLOAT, VECTOR, Graph, Port, Value, shared_group

PLACED = {"Vector": VECTOR, "Center": Port("Vector", (0.5, 0.5, 0))}
SIZED = {**PLACED, "Size": Port("Vector", (0.5, 0.5, 0), "Set the width and height")}
PAIR = {"A": FLOAT, "B": FLOAT}
DISTANCE = {"Distance": Port("Float", tooltip="Negative inside")}
FAR = 1e3
BALLS = 4


def _radius(default: float) -> Port:
    return Port("Float", default, limits=(0, FAR))


def _from(g: Graph, point: Value, origin: Value) -> Value:
    return g.vector("MULTIPLY", g.vector("SUBTRACT", point, origin), (1, 1, 0), label="Flatten")


def _folded(g: Graph, given: Any) -> Value:
    """The point's mirror image in the shape's upper right quarter."""
    return g.vector("ABSOLUTE", _from(g, given["Vector"], given["Center"]), label="Mirror")


def _half_size(g: Graph, given: Any) -> Value:
    return g.vector("MULTIPLY", given["Size"], (0.5, 0.5, 0), label="Half Size")


@shared_group("Distance Circle", {**PLACED, "Radius": _radius(0.25)}, DISTANCE)
def circle(g: Graph, given: Any) -> dict[str, Value]:
    """Measure the distance to a circle."""
    away = g.vector("LENGTH", _from(g, given["Vector"], given["Center"]))
    return {"Distance": g.math("SUBTRACT", away, given["Radius"])}


@shared_group("Distance Box", SIZED, DISTANCE)
def box(g: Graph, given: Any) -> dict[str, Value]:
    """Measure the distance to a rectangle."""
    past = g.vector("SUBTRACT", _folded(g, given), _half_size(g, given), label="Past the Corner")
    x, y, _ = g.split(past)
    outside = g.vector("LENGTH", g.vector("MAXIMUM", past, 0), label="Outside")
    inside = g.math("MINIMUM", g.math("MAXIMUM", x, y), 0, label="Inside")
    return {"Distance": g.math("ADD", outside, inside)}


@shared_group(
    "Distance Segment",
    {
        "Vector": VECTOR,
        "Start": Port("Vector", (0.25, 0.5, 0)),
        "End": Port("Vector", (0.75, 0.5, 0)),
        "Radius": _radius(0.05),
    },
    DISTANCE,
)
def segment(g: Graph, given: Any) -> dict[str, Value]:
    """Measure the distance to a line with round ends."""
    point, line = (_from(g, given[name], given["Start"]) for name in ("Vector", "End"))
    along, whole = (g.vector("DOT_PRODUCT", each, line) for each in (point, line))
    share = g.math("DIVIDE", along, whole, label="Share of the Line", clamp=True)
    away = g.vector("DISTANCE", point, g.vector("SCALE", line, share, label="Nearest Point"))
    return {"Distance": g.math("SUBTRACT", away, given["Radius"])}


@shared_group("Distance Diamond", SIZED, DISTANCE)
def diamond(g: Graph, given: Any) -> dict[str, Value]:
    """Measure the distance to a diamond."""
    point, half = _folded(g, given), _half_size(g, given)
    right, top = (g.vector("MULTIPLY", half, axis) for axis in ((1, 0, 0), (0, 1, 0)))
    side = g.group(segment(), "Side", {"Vector": point, "Start": right, "End": top, "Radius": 0})
    reach = g.vector("DOT_PRODUCT", g.vector("DIVIDE", point, half), (1, 1, 0), label="1 on a Side")
    sign = g.math("SIGN", g.math("SUBTRACT", reach, 1))
    return {"Distance": g.math("MULTIPLY", side["Distance"], sign)}


@shared_group("Distance Union", PAIR, DISTANCE)
def union(g: Graph, given: Any) -> dict[str, Value]:
    """Keep what is in either shape."""
    return {"Distance": g.math("MINIMUM", given["A"], given["B"])}


@shared_group("Distance Subtract", PAIR, DISTANCE)
def subtract(g: Graph, given: Any) -> dict[str, Value]:
    """Cut B out of A."""
    return {"Distance": g.math("MAXIMUM", given["A"], g.math("MULTIPLY", given["B"], -1))}


@shared_group("Distance Intersect", PAIR, DISTANCE)
def intersect(g: Graph, given: Any) -> dict[str, Value]:
    """Keep what is in both shapes."""
    return {"Distance": g.math("MAXIMUM", given["A"], given["B"])}


@shared_group("Distance Smooth Union", {**PAIR, "Smoothness": _radius(0.1)}, DISTANCE)
def smooth_union(g: Graph, given: Any) -> dict[str, Value]:
    """Join two shapes with a fillet."""
    return {"Distance": g.math("SMOOTH_MIN", given["A"], given["B"], given["Smoothness"])}


@shared_group(
    "Distance Metaballs",
    {
        "Vector": VECTOR,
        "Distance": Port("Float", FAR, "Melt into this shape too, such as more metaballs"),
        "Smoothness": _radius(0.2),
        **{
            name: port
            for n in range(1, BALLS + 1)
            for name, port in (
                (f"Center {n}", Port("Vector", (0.05 + 0.3 * n, 0.5, 0))),
                (f"Radius {n}", _radius(0.13 * (n <= 2))),
            )
        },
    },
    DISTANCE,
)
def metaballs(g: Graph, given: Any) -> dict[str, Value]:
    """Melt up to four circles together. One with no radius is left out."""
    total = given["Distance"]
    for n in range(1, BALLS + 1):
        place = {"Vector": given["Vector"], "Center": given[f"Center {n}"]}
        ball = g.group(circle(), f"Ball {n}", place | {"Radius": given[f"Radius {n}"]})["Distance"]
        # A ball's pull shrinks with it, so that it does not pop as it vanishes.
        pull = g.math("MULTIPLY", given[f"Radius {n}"], 4)
        pull = g.math("MINIMUM", given["Smoothness"], pull, label="Pull")
        unused = g.math("LESS_THAN", given[f"Radius {n}"], 1e-6, label="Is Unused")
        total = g.math("SMOOTH_MIN", total, g.math("MULTIPLY_ADD", unused, FAR, ball), pull)
    return {"Distance": total}


@shared_group(
    "Distance Rotate",
    {**PLACED, "Angle": Port("Float", 0.0, "Turn by this many radians, counterclockwise")},
    {"Vector": VECTOR},
)
def rotate(g: Graph, given: Any) -> dict[str, Value]:
    """Turn the shapes that use this vector."""
    inputs = {name: given[name] for name in ("Vector", "Center", "Angle")}
    node = g.node("VectorRotate", inputs=inputs, rotation_type="Z_AXIS", invert=True)
    return {"Vector": node.outputs[0]}


@shared_group(
    "Distance Repeat", {**PLACED, "Spacing": Port("Vector", (0.25, 0.25, 0))}, {"Vector": VECTOR}
)
def repeat(g: Graph, given: Any) -> dict[str, Value]:
    """Tile the shapes that use this vector. A spacing of 0 leaves that axis alone."""
    tiles = g.vector("DIVIDE", _from(g, given["Vector"], given["Center"]), given["Spacing"])
    nearest = g.vector("FLOOR", g.vector("ADD", tiles, 0.5), label="Nearest Tile")
    shift = g.vector("MULTIPLY", nearest, given["Spacing"])
    return {"Vector": g.vector("SUBTRACT", given["Vector"], shift)}


@shared_group("Distance Pixel Size", {"Vector": VECTOR}, {"Size": FLOAT})
def pixel_size(g: Graph, given: Any) -> dict[str, Value]:
    """Measure how much the vector's X changes over one pixel, as fwidth does in a game.

    Only the Bump node takes derivatives. It tilts the normal by a value's slope in each meter,
    so the slope of the vector over that of the window's coordinates is the change in a pixel.
    """
    flat = g.node("NewGeometry").outputs["Normal"]

    def slope(vector: Value, label: str) -> Value:
        inputs = {"Height": g.split(vector)[0], "Distance": 1, "Normal": flat}
        tilted = g.node("Bump", inputs=inputs).outputs[0]
        rise = g.vector("LENGTH", g.vector("CROSS_PRODUCT", tilted, flat))
        return g.math("DIVIDE", rise, g.vector("DOT_PRODUCT", tilted, flat), label=label)

    width, percent = (
        g.node("Attribute", attribute_type="VIEW_LAYER", attribute_name=name).outputs["Fac"]
        for name in ("render.resolution_x", "render.resolution_percentage")
    )
    pixels = g.math("MULTIPLY", width, g.math("DIVIDE", percent, 100), label="Pixels Across")
    window = slope(g.node("TexCoord").outputs["Window"], "Windows per Meter")
    per_meter = g.math("MULTIPLY", window, pixels, label="Pixels per Meter")
    return {"Size": g.math("DIVIDE", slope(given["Vector"], "Change per Meter"), per_meter)}


def coverage(g: Graph, distance: Value, width: Value, label: str = "") -> Value:
    """1 inside and 0 outside, over an edge that is `width` wide."""
    return g.math("SUBTRACT", 0.5, g.math("DIVIDE", distance, width), label=label, clamp=True)


def edge_width(g: Graph, vector: Value, softness: Value) -> Value:
    pixel = g.group(pixel_size(), inputs={"Vector": vector})["Size"]
    return g.math("MAXIMUM", g.math("ADD", pixel, softness), 1e-6, label="Edge Width")


@shared_group(
    "Distance Fill",
    {"Vector": VECTOR, "Distance": FLOAT, "Softness": _radius(0)},
    {"Mask": Port("Float", tooltip="1 inside, and 0 outside")},
)
def fill(g: Graph, given: Any) -> dict[str, Value]:
    """Turn a distance into a mask, with an edge one pixel wide."""
    width = edge_width(g, given["Vector"], given["Softness"])
    return {"Mask": coverage(g, given["Distance"], width)}


LIBRARY = {
    get.__name__.replace("_", " ").title(): get
    for get in (
        *(circle, box, diamond, segment, metaballs),
        *(union, subtract, intersect, smooth_union, rotate, repeat, fill),
    )
}
