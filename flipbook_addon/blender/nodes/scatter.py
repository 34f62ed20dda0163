"""Geometry nodes that put a flipbook's card on each point, facing the camera, at its own age."""

from collections.abc import Mapping
from typing import Any

import bpy
from bpy.types import Material, Object

from ...errors import FlipbookError
from ...playback.look import varied
from ...playback.values import Operand, Value, constant, fract, mix, vector
from .. import compat
from . import edits
from .crowd import AGE, ROLL, SCALE, crowd_group, stored
from .graph import KEY, Feed
from .material import AGE_ATTRIBUTE
from .player import CARD, FRAMES, LOOPS, STANDS, SYSTEMS, own_group, player_of
from .tracing import Port, Tracer, fill_group, math, node_value, wire

GEOMETRY = Port("Geometry")


def _inputs(material: Material, player: Any) -> dict[str, Port]:
    return {
        "Geometry": GEOMETRY,
        "Points": Port("Object", tooltip="Also put cards on this object's points"),
        "Material": Port("Material", material),
        "Size": Port("Float", 1.0, "Scale the cards from the effect's real size", (0, 1e6)),
        "Upright": Port("Bool", bool(player[STANDS]), "Keep the card's up toward the world's"),
        "Variety": Port("Float", 0.0, "Give each card its own flip, start and pace", (0, 1)),
        "Lifetime": Port("Float", player[FRAMES], "Play once in this many frames", (1, 1e6)),
        "Repeat": Port("Bool", bool(player[LOOPS]), "Play forever, each from a random moment"),
        "First Birth": Port("Float", 1.0, "Start the first point's card on this frame"),
        "Last Birth": Port("Float", 1.0 + player[FRAMES], "Start the last one's by this frame"),
    }


def _card(g: Tracer, given: Any, player: Any) -> Feed:
    left, bottom, width, height = player[CARD]
    sides = {"Size X": width, "Size Y": height, "Vertices X": 2, "Vertices Y": 2}
    grid = g.node("GeometryNodeMeshGrid", inputs=sides).outputs
    mapped = stored(g, grid["Mesh"], "UVMap", grid["UV Map"], data_type="FLOAT2", domain="CORNER")
    offset = {"Geometry": mapped, "Offset": (left + width / 2, bottom + height / 2, 0)}
    placed = g.node("GeometryNodeSetPosition", "Stand on the Pivot", offset).outputs[0]
    painted = {"Geometry": placed, "Material": given["Material"]}
    return g.node("GeometryNodeSetMaterial", inputs=painted).outputs[0]


def _own(g: Tracer, name: str, usual: Operand) -> Value:
    """Return a point's attribute, if it has it."""
    own = g.node("GeometryNodeInputNamedAttribute", name, {"Name": name}).outputs
    return mix(usual, wire(own["Attribute"]), wire(own["Exists"]))


def _age(g: Tracer, given: Any, points: Feed) -> Value:
    """Births are spread evenly by index, as a particle system's are."""
    index, now = (
        node_value("GeometryNodeInputIndex"),
        node_value("GeometryNodeInputSceneTime", output="Frame"),
    )
    counted = g.node("GeometryNodeAttributeStatistic", "Count", {0: points, "Attribute": 1})
    birth = mix(given["First Birth"], given["Last Birth"], index / wire(counted.outputs["Sum"]))
    once = (now - birth) / given["Lifetime"]
    random_start = node_value("TexWhiteNoise", {"W": index}, noise_dimensions="1D")
    timed = mix(once, fract(now / given["Lifetime"] + random_start), given["Repeat"])
    return _own(g, AGE, timed)


def _facing(g: Tracer, given: Any) -> Feed:
    def turned(item: Feed, axis: Feed) -> Feed:
        info = g.node("GeometryNodeObjectInfo", inputs={0: item}, transform_space="RELATIVE")
        inputs = {"Vector": axis, "Rotation": info.outputs["Rotation"]}
        return g.node("FunctionNodeRotateVector", inputs=inputs).outputs[0]

    camera = g.node("GeometryNodeInputActiveCamera").outputs[0]
    own = g.node("GeometryNodeObjectInfo", inputs={0: g.node("GeometryNodeSelfObject").outputs[0]})
    undone = g.node("FunctionNodeInvertRotation", inputs={0: own.outputs["Rotation"]}).outputs[0]
    vertical = g.node("FunctionNodeRotateVector", "Vertical", {0: (0, 0, 1), 1: undone}).outputs[0]
    # From overhead, a little of the camera's own up decides.
    up = g.mix("VECTOR", 0.98 * given["Upright"], turned(camera, (0, 1, 0)), vertical, "Up")
    axes = {0: turned(camera, (0, 0, 1)), 1: up}
    facing = g.node("FunctionNodeAxesToRotation", "", axes, primary_axis="Z", secondary_axis="Y")
    rolled = {0: facing.outputs[0], 1: _own(g, ROLL, 0) * (0, 0, -1)}
    return g.node("FunctionNodeRotateRotation", "Roll", rolled, rotation_space="LOCAL").outputs[0]


def can_scatter(material: Any) -> bool:
    """Whether it is a flipbook's own material, whose group knows the card's size."""
    player = player_of(material)
    return bool(player and CARD in player)


def scatter_group(material: Any) -> Any:
    """Build the group for `material`, or rebuild it in place."""
    player = player_of(material)

    def body(g: Tracer, given: Any) -> dict[str, Feed]:
        other = g.node(
            "GeometryNodeObjectInfo", "", {0: given["Points"]}, transform_space="RELATIVE"
        )
        both = g.node("GeometryNodeJoinGeometry", inputs={0: other.outputs["Geometry"]})
        g.feed(both.inputs[0], given["Geometry"])
        age = _age(g, given, both.outputs[0])
        chance = node_value(
            "TexWhiteNoise",
            {"W": node_value("GeometryNodeInputIndex") + 0.5},
            noise_dimensions="1D",
        )
        phase, side = varied(
            age, chance, {"variety": given["Variety"], "loop": constant(player[LOOPS])}
        )
        inputs = {
            "Points": stored(g, both.outputs[0], AGE_ATTRIBUTE, mix(phase, age, given["Repeat"])),
            "Selection": math("COMPARE", age, 0.5, 0.5),
            "Instance": _card(g, given, player),
            "Rotation": _facing(g, given),
            "Scale": vector(side, 1, 1) * given["Size"] * _own(g, SCALE, 1),
        }
        return {"Geometry": g.node("GeometryNodeInstanceOnPoints", inputs=inputs).outputs[0]}

    tree = own_group(f"{material.name} Cards", f"cards/{material[KEY]}", "GeometryNodeTree")
    tree.is_modifier, tree.description = True, "Put a card that faces the camera on each point"
    return edits.seal(fill_group(tree, _inputs(material, player), {"Geometry": GEOMETRY}, body))


def _new_cards(material: Material) -> Any:
    mesh = bpy.data.meshes.new(f"{material.name} Cards")
    return bpy.data.objects.new(mesh.name, mesh)


def _scatter(cards: Any, material: Material, values: Mapping[str, Any]) -> None:
    modifier = cards.modifiers.new("Cards", "NODES")
    modifier.node_group = tree = scatter_group(material)
    for name, value in values.items():
        compat.modifier_input(modifier, tree.interface.items_tree[name].identifier)[1](value)


def add_crowd(collection: Any, material: Material, kind: str) -> Object:
    """Add an object that shows the flipbook's ready "burst" or "stream"."""
    if SYSTEMS not in (player := player_of(material)):
        raise FlipbookError(f"'{material.name}' is from an earlier Flipbook. Import it again.")
    cards = _new_cards(material)
    cards.modifiers.new(kind.title(), "NODES").node_group = crowd_group(player, kind)
    _scatter(cards, material, {"Variety": 1.0, "Repeat": False})
    collection.objects.link(cards)
    return cards


def scatter_on(item: Any, material: Material) -> Object:
    """Add an object that has a card on each of the particles of `item`, or else on each point."""
    system, cards, values = item.particle_systems.active, _new_cards(material), {"Points": item}
    if system:
        cards.data.vertices.add(1)
        # With the unborn and the dead, each vertex keeps its particle's index.
        source = cards.modifiers.new("Particles", "PARTICLE_INSTANCE")
        source.object, source.particle_system_index = item, item.particle_systems.active_index + 1
        source.show_unborn = source.show_dead = True
        timing = system.settings
        values = {"First Birth": timing.frame_start, "Last Birth": timing.frame_end}
        values |= {"Lifetime": timing.lifetime, "Repeat": False}
    _scatter(cards, material, values)
    item.users_collection[0].objects.link(cards)
    return cards
