"""Shared groups that turn a flipbook's other atlases into light: its edge, and six-way lighting."""

from __future__ import annotations

import math
from typing import Any

from . import shapes
from .graph import COLOR, FLOAT, VECTOR, Graph, Port, Value, shared_group

EDGE = {
    "Softness": Port(
        "Float", 0.0, "Widen the edge past a pixel, by this share of the spread", (0, 2)
    ),
    "Thickness": Port("Float", 0.0, "Grow the shape, or shrink it; -1 dissolves it", (-1, 1)),
    "Outline": Port("Float", 0.0, "Draw a line around it, this share of the spread wide", (0, 1)),
    "Outline Color": Port("Color", (0, 0, 0, 1)),
    "Glow": Port("Float", 0.0, "Add light around it, for this share of the spread", (0, 1)),
    "Glow Color": Port("Color", (1, 1, 1, 1)),
}
SUN = {
    "Sun Direction": Port("Vector", (0.6, -0.5, 0.6), "Point toward the sun, in the world"),
    "Sun Color": Port("Color", (1, 1, 1, 1)),
    "Sun Strength": Port("Float", 3.0, "Set it as for a sun lamp", (0, 1e6)),
    "Ambient": Port(
        "Color", (0, 0, 0, 1), "Light it from all around, as a world of this color does"
    ),
}


@shared_group(
    "Flipbook Edge",
    {"UV": VECTOR, "Field": FLOAT, "Spread": FLOAT, "Color": COLOR, **EDGE},
    {"Color": COLOR, "Alpha": FLOAT},
)
def edge(g: Graph, given: Any) -> dict[str, Value]:
    """Cut the edge from a blended distance field, and draw its outline and glow."""
    softness = g.math("MULTIPLY", given["Softness"], given["Spread"])
    width = g.math("DIVIDE", shapes.edge_width(g, given["UV"], softness), given["Spread"])
    width = g.math("MINIMUM", width, 2, label="Width in Spreads")
    stored = g.math("MULTIPLY_ADD", given["Field"], -2, 1, label="Spreads Outside")
    # The field ends one spread from the edge, so nothing may be drawn further out than that.
    room = g.math("MULTIPLY_ADD", width, -0.5, 1, label="Room")
    reach = g.math("MULTIPLY_ADD", width, 0.5, 1)
    grown = g.math("MINIMUM", g.math("MULTIPLY", given["Thickness"], reach), room, label="Edge")
    left = g.math("ADD", given["Thickness"], 1, label="Not Dissolved", clamp=True)
    rim = g.math("MULTIPLY_ADD", given["Outline"], left, grown)
    rim = g.math("MINIMUM", rim, room, label="Outline's Edge")
    beyond = g.math("SUBTRACT", stored, rim)
    body = shapes.coverage(g, g.math("SUBTRACT", stored, grown), width, "Body")
    alpha = shapes.coverage(g, beyond, width, "Alpha")
    span = g.math("MINIMUM", g.math("MULTIPLY", given["Glow"], left), g.math("SUBTRACT", 1, rim))
    near = g.math("DIVIDE", g.math("SUBTRACT", span, beyond), span, label="Nearness", clamp=True)
    halo = g.math("MULTIPLY", g.math("MULTIPLY", near, near), g.math("SUBTRACT", 1, alpha))
    light = g.vector("SCALE", given["Color"], body)
    line = g.math("SUBTRACT", alpha, body)
    light = g.vector("MULTIPLY_ADD", given["Outline Color"], line, light, label="Outline")
    light = g.vector("MULTIPLY_ADD", given["Glow Color"], halo, light, label="Glow")
    return {"Color": light, "Alpha": alpha}


def in_world(g: Graph, stored: Value, label: str = "") -> Value:
    """A direction in the card's space, stored from 0 to 1, as one in the world."""
    return g.node("NormalMap", label, {"Color": stored}).outputs[0]


@shared_group("Flipbook Six-Way", {"Positive": VECTOR, "Negative": VECTOR, **SUN}, {"Light": COLOR})
def six_way(g: Graph, given: Any) -> dict[str, Value]:
    """Mix the six baked lights by the squares of the sun's direction, as Unity does."""
    sun = g.vector("NORMALIZE", given["Sun Direction"])
    back = g.vector("SCALE", g.node("NewGeometry").outputs["Normal"], -1, label="Back")
    axes = in_world(g, (1, 0.5, 0.5, 1), "Right"), in_world(g, (0.5, 1, 0.5, 1), "Top"), back
    local = g.join(*(g.vector("DOT_PRODUCT", sun, axis) for axis in axes), label="Card's Space")

    def from_side(name: str, operation: str) -> Value:
        weights = g.vector("MULTIPLY", g.vector(operation, local, 0), local)
        return g.vector("DOT_PRODUCT", weights, given[name], label=name)

    direct = g.math("ADD", from_side("Positive", "MAXIMUM"), from_side("Negative", "MINIMUM"))
    strength = g.math("DIVIDE", given["Sun Strength"], math.pi, label="In Baked Suns")
    light = g.vector("SCALE", given["Sun Color"], g.math("MULTIPLY", direct, strength), label="Sun")
    both = g.vector("ADD", given["Positive"], given["Negative"])
    # A sky of 1 gives 4 pi in all: a sixth of it from each side, where a baked sun gave pi.
    sky = g.vector("DOT_PRODUCT", both, 4 / 6, label="From All Around")
    return {"Light": g.vector("MULTIPLY_ADD", given["Ambient"], sky, light)}
