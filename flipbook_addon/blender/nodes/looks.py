"""Shared groups that turn a flipbook's other atlases into light: its edge, and its fire."""

from __future__ import annotations

from typing import Any

from mathutils import Color

from . import shapes
from .graph import COLOR, FLOAT, VECTOR, Graph, Port, Value, shared_group

MOST_STOPS = 29  # A Color Ramp holds 32. With these, every fourth is one of the fire's own.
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
RAMP = {
    "Recolor": Port("Float", 0.0, "Give the fire the three colors below, by its heat", (0, 1)),
    "Cool Color": Port("Color", (0, 0.01, 1, 1)),
    "Warm Color": Port("Color", (0.01, 0.32, 1, 1)),
    "Hot Color": Port("Color", (0.69, 1, 1, 1)),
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


@shared_group(
    "Flipbook Fire Opacity",
    {"Light": COLOR, "Alpha": FLOAT, "Baked": FLOAT, "Wanted": FLOAT},
    {"Alpha": FLOAT},
)
def fire_alpha(g: Graph, given: Any) -> dict[str, Value]:
    """Change how much the fire hides, from the opacity that its alpha was baked with."""
    red, green, blue = g.split(given["Light"])
    bright = g.math("MAXIMUM", g.math("MAXIMUM", red, green), blue, label="Brightness", clamp=True)
    lacking = g.math("SUBTRACT", bright, given["Alpha"], clamp=True)
    known = g.math(
        "MINIMUM", g.math("DIVIDE", lacking, g.math("SUBTRACT", 1, given["Baked"])), bright
    )
    # Fire that was baked opaque has lost its own alpha, and is told from smoke by its brightness.
    share = g.math("DIVIDE", bright, g.math("MAXIMUM", given["Alpha"], bright))
    guessed = g.math("MULTIPLY", bright, g.math("POWER", share, 4))
    fire = g.mix("FLOAT", g.math("LESS_THAN", given["Baked"], 0.9), guessed, known, "Fire")
    change = g.math("SUBTRACT", given["Wanted"], given["Baked"], label="Change")
    return {"Alpha": g.math("MULTIPLY_ADD", change, fire, given["Alpha"], clamp=True)}


def fire_of(g: Graph, mask: Value, stops: list[list[float]]) -> Value:
    """The light that a ramp of sRGB `stops` gives for a mask."""
    node = g.node("ValToRGB", "Fire", {0: mask})
    elements, last = node.color_ramp.elements, MOST_STOPS - 1
    # A Color Ramp mixes linear light, so it takes more stops to follow the same curve.
    for index in range(1, MOST_STOPS):
        element = elements[1] if index == 1 else elements.new(index / last)
        first, share = divmod(min(index / last, 0.99999) * (len(stops) - 1), 1)
        color: Any = Color(stops[int(first)]) * (1 - share) + Color(stops[int(first) + 1]) * share
        element.position, element.color = index / last, (*color.from_srgb_to_scene_linear(), 1)
    return node.outputs["Color"]


def in_world(g: Graph, stored: Value, label: str = "") -> Value:
    """A direction in the card's space, stored from 0 to 1, as one in the world."""
    return g.node("NormalMap", label, {"Color": stored}).outputs[0]


@shared_group(
    "Flipbook Recolor", {"Light": COLOR, "Heat": FLOAT, "Share": FLOAT, **RAMP}, {"Light": COLOR}
)
def recolored(g: Graph, given: Any) -> dict[str, Value]:
    """Give the fire's share of the light a ramp's color, and keep its brightness."""
    warmth = g.math("MULTIPLY", given["Heat"], 2)
    hue = g.mix("RGBA", warmth, given["Cool Color"], given["Warm Color"])
    hue = g.mix("RGBA", g.math("SUBTRACT", warmth, 1), hue, given["Hot Color"], "Ramp")
    red, green, blue = g.split(given["Light"])
    fire = g.vector("SCALE", hue, g.math("MAXIMUM", g.math("MAXIMUM", red, green), blue))
    amount = g.math("MULTIPLY", given["Share"], given["Recolor"])
    return {"Light": g.mix("RGBA", amount, given["Light"], fire)}
