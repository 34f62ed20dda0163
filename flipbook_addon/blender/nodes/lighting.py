"""Shared groups that light a card by the scene, from its six baked lights or from behind.

Directions here are in the card's space, with x right, y up and z toward the viewer.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial, reduce
from typing import Any, NamedTuple

from ...playback.surface import response, six_way
from ...playback.values import (
    Operand,
    Value,
    clamp,
    constant,
    cos,
    cross,
    dot,
    function,
    maximum,
    minimum,
    mix,
    normalize,
    sin,
    vector,
)
from ...spec.kinds import SIX_WAY_SKY
from ...spec.manifest import Manifest
from . import edits, tracing
from .graph import Socket
from .lobes import MISSED_OF_A_FLAT_WORLD, RIM_LOBES, RINGS, direction
from .tracing import COLOR, FLOAT, VECTOR, Port, Tracer, fill_group, node_value, shared_group, wire

MAPS = {"Positive": VECTOR, "Negative": VECTOR}
SHADER = {"Shader": Port("Shader")}
HIGH_INDEX, FAR = 100, 1000
SUN = {
    "Sun Direction": Port("Vector", (0.6, -0.5, 0.6), "Point toward the sun, in the world"),
    "Sun Color": Port("Color", (1, 1, 1, 1)),
    "Sun Strength": Port("Float", 0.0, "Add a sun of its own, as strong as such a lamp", (0, 1e6)),
    "Ambient": Port("Color", (0, 0, 0, 1), "Light it as a world of this color does"),
}


def in_world(stored: Operand) -> Value:
    """Return a direction in the card's space, stored from 0 to 1, as one in the world."""
    return node_value("NormalMap", {"Color": stored}, size=3)


def _axes() -> list[Value]:
    right, up = in_world((1, 0.5, 0.5)), in_world((0.5, 1, 0.5))
    return [right, up, node_value("NewGeometry", output="Normal", size=3)]


class Shading(NamedTuple):
    """How a pixel takes light, as multiples of its color."""

    toward: Callable[[Operand], Value]  # From a sun in this direction.
    sky: Value

    @classmethod
    def of_maps(cls, given: Any) -> "Shading":
        sky = dot(given["Positive"] + given["Negative"], (SIX_WAY_SKY,) * 3)
        return cls(partial(six_way, given["Positive"], given["Negative"]), sky)

    @classmethod
    def fitted(cls, book: Manifest, shading: Mapping[str, Value]) -> "Shading":
        def from_sun(toward: Operand) -> Value:
            # The lobes' heights expect a short direction to dim, as it does in the six-way mix.
            squared = dot(toward, toward)
            return response(book, shading, normalize(toward)) * (squared * squared)

        return cls(from_sun, constant(1))


def under_own_sun(shading: Shading, given: Any) -> Value:
    """Return the light from a sun and a sky that are given as SUN's values."""
    sun = normalize(given["Sun Direction"])
    direct = given["Sun Color"] * (given["Sun Strength"] / math.pi)
    toward = vector(*(dot(sun, axis) for axis in _axes()))
    return direct * shading.toward(toward) + given["Ambient"] * shading.sky


def added(g: Tracer, shaders: Iterable[Socket]) -> Socket:
    return reduce(lambda a, b: g.node("AddShader", inputs={0: a, 1: b}).outputs[0], shaders)


def _read_once(g: Tracer, names: Iterable[str]) -> dict[str, Value]:
    """Give each input one node for all its uses, since each new node slows the next."""
    return {name: wire(g.given(name)) for name in names}


def _lobe(g: Tracer, color: Value, toward: Value, end: Operand) -> Socket:
    """Show the scene's light from one direction. It falls to nothing at `end`, in radians."""
    # A toon lobe is divided by its cone's solid angle, where a diffuse one is by pi.
    inputs = {"Color": color * (2 - 2 * cos(end)), "Smooth": constant(end) * (2 / math.pi)}
    return g.node("BsdfToon", inputs=inputs | {"Size": 0, "Normal": toward}).outputs[0]


def _together(g: Tracer, lobes: list[Socket]) -> dict[str, Socket]:
    # Without a closure that lets light through, Cycles ignores the lights behind the card.
    through = g.node("BsdfTranslucent", inputs={"Color": 1e-4}).outputs[0]
    return {"Shader": added(g, [through, *lobes])}


def _rest_of_a_flat_world(g: Tracer, paint: Value) -> Socket:
    """Add what the lobes miss of a world of one color, just behind the card's plane.

    Any lobe for it would brighten lamps too, so the color is read from the world's own node.
    """

    def of_world(path: str, output: str) -> Value:
        name = f"node_tree.nodes{path}"
        found = g.node("Attribute", attribute_type="VIEW_LAYER", attribute_name=name)
        return wire(found.outputs[output])

    color = of_world('["Background"].inputs[0].default_value', "Color")
    strength = of_world('["Background"].inputs[1].default_value', "Fac")
    has_no_third_node = 1 - of_world("[2].width", "Alpha")
    in_the_open = node_value("AmbientOcclusion", {"Distance": FAR}, "AO", samples=1)
    amount = has_no_third_node * in_the_open * MISSED_OF_A_FLAT_WORLD * strength
    inputs = {"Color": color * paint, "Strength": amount}
    return g.node("Emission", inputs=inputs).outputs[0]


@function
def _from_card(right: Value, up: Value, front: Value, toward: Value) -> Value:
    """Turn a direction in the card's space into one in the world."""
    return right * toward.x + up * toward.y + front * toward.z


def _by_lobes(g: Tracer, shading: Shading, paint: Value) -> dict[str, Socket]:
    axes, lobes = _axes(), []
    index = mix(HIGH_INDEX, 1 / HIGH_INDEX, node_value("NewGeometry", output="Backfacing"))
    for ring, turn in ((each, turn) for each in RINGS for turn in each.turns):
        toward = _from_card(*axes, [round(part, 6) for part in direction(turn, ring.lean)])
        light = shading.toward(direction(turn, ring.mixed_lean, ring.mixed_length))
        color = paint * (light * ring.height)
        if not ring.refracts:
            lobes.append(_lobe(g, color, toward, math.radians(ring.width)))
            continue
        # Cycles follows no toon lobe through the card, and samples no world of one color as a
        # light. It does follow a refraction, and at a high index that leaves along the normal.
        inputs = {"Color": color, "Roughness": math.sqrt(ring.width / 100), "IOR": index}
        inputs["Normal"] = -1 * toward
        lobes.append(g.node("BsdfRefraction", inputs=inputs, distribution="BECKMANN").outputs[0])
    return _together(g, [*lobes, _rest_of_a_flat_world(g, paint * shading.sky)])


@shared_group("Flipbook Backlight", {"Color": COLOR, "Normal": VECTOR}, SHADER)
def backlight(g: Tracer, given: Any) -> dict[str, Socket]:
    """Add the light from behind the card, which Cycles keeps from a diffuse surface."""
    front = _axes()[2]
    facing = dot(given["Normal"], front)
    aside, lean = given["Normal"] - front * facing, tracing.math("ARCCOSINE", facing)
    across, color, lobes = cross(front, aside), given["Color"] * sin(lean), []
    for turn, (radius, height) in RIM_LOBES.items():
        end = minimum(lean * radius[0] + radius[1], math.pi / 2)
        tint = color * clamp(lean * height[0] + height[1])
        # Cycles gives a lobe only the lights on the side of the card that it leans to.
        ahead = aside * math.cos(turn) - front * 0.005
        lobes += [_lobe(g, tint, ahead + across * math.sin(a), end) for a in sorted({turn, -turn})]
    return _together(g, lobes)


def _wall(g: Tracer, normal: Value) -> Value:
    """Return the light that EEVEE finds on a white wall."""
    # A wall that lies exactly along the view can get no light, so it is tilted a little.
    inputs = {"Color": 1.0, "Normal": normal + constant((0.004, 0.003, 0.002))}
    wall = g.node("BsdfDiffuse", inputs=inputs)
    return wire(g.node("ShaderToRGB", inputs={0: wall.outputs[0]}).outputs[0])


def _by_walls(g: Tracer, shading: Shading, paint: Value) -> dict[str, Socket]:
    walls = [(_wall(g, axis), _wall(g, -1 * axis)) for axis in _axes()]
    differences, total = [a - b for a, b in walls], sum(a + b for a, b in walls)
    toward = normalize(vector(*(dot(each, (1, 1, 1)) for each in differences)))
    direct = sum(each * part for each, part in zip(differences, toward, strict=True))
    sky = maximum(total - direct * dot(abs(toward), (1, 1, 1)), 0) / 6
    light = maximum(direct, 0) * shading.toward(toward) + sky * shading.sky
    return {"Shader": g.node("Emission", inputs={"Color": light * paint}).outputs[0]}


@shared_group("Flipbook Six-Way Lobes", {**MAPS, "Color": COLOR}, SHADER)
def in_cycles(g: Tracer, given: Any) -> dict[str, Socket]:
    """Shade the six-way pass by the scene's light, gathered from all around."""
    given = _read_once(g, given)
    return _by_lobes(g, Shading.of_maps(given), given["Color"])


@shared_group("Flipbook Six-Way EEVEE", {**MAPS, "Color": COLOR}, SHADER)
def in_eevee(g: Tracer, given: Any) -> dict[str, Socket]:
    """Measure the scene's light along each axis, and take it as one lamp and a sky."""
    return _by_walls(g, Shading.of_maps(given), given["Color"])


def lit_by_the_scene(
    book: Manifest, shading: Mapping[str, Value], paint: Value, own_group: Callable[[str], Any]
) -> dict[str, Value]:
    """Return each engine's shader. Fitted weights are the flipbook's own, and so are its groups."""
    if not book.light:
        inputs = {"Positive": shading["positive"], "Negative": shading["negative"], "Color": paint}
        groups = {"Cycles": in_cycles(), "EEVEE": in_eevee()}
        return {name: node_value("Group", inputs, node_tree=tree) for name, tree in groups.items()}

    def shader(name: str, gather: Callable[..., dict[str, Socket]]) -> Value:
        def body(g: Tracer, given: Any) -> dict[str, Socket]:
            given = _read_once(g, given)
            own = {"shape": vector(given["Shape"], given["Shape W"]), "sky": given["Sky"]}
            return gather(g, Shading.fitted(book, own), given["Color"])

        ports = {"Shape": VECTOR, "Shape W": FLOAT, "Sky": FLOAT, "Color": COLOR}
        tree = edits.seal(fill_group(own_group(name), ports, SHADER, body))
        given = shading["shape"].xyz, shading["shape"].w, shading["sky"], paint
        return node_value("Group", dict(zip(ports, given, strict=True)), node_tree=tree)

    return {"Cycles": shader("Cycles", _by_lobes), "EEVEE": shader("EEVEE", _by_walls)}
