"""The code of Unreal's Custom nodes."""

from collections.abc import Callable
from typing import Any

from ....playback.cells import member_for, seconds_of
from ....playback.look import facing, pose_of
from ....playback.shaders import Player
from ....playback.source import Hlsl
from ....playback.surface import along_axes, normal_of
from ....playback.values import Value, floor, mix, step, variable, vector
from ....spec.manifest import Manifest
from ..hlsl import TEXTURES, look_in, separate_controls
from ..templates import Templates, constants, drawn

LICENSE = "// For a Custom node. Written by Flipbook. CC0: use it in any game, with no credit."
template = Templates(__file__)


def parameters(manifest: Manifest) -> dict[str, Any]:
    """Return each control's name and its default: a number, or four."""
    found: dict[str, Any] = {"Edge": (0, 0, 0, 0)} if manifest.sdf else {}
    for each in separate_controls(manifest):
        found[each.pascal] = (*each.default, 1) if isinstance(each.default, tuple) else each.default
    return found | ({"FireOpacity": -1} if "FireOpacity" in found else {})


def _node(manifest: Manifest, body: Callable[[Player], str], chance: Value | None = None) -> str:
    code = Hlsl(TEXTURES.__getitem__, taken=("front", "right", "up", "shown", "vertical", "meters"))
    player = Player(manifest, code, look_in(manifest), chance=chance)
    return f"{LICENSE}\n\n{player.as_methods(lambda: body(player))}"


def player_node(manifest: Manifest, *, lit: bool) -> str:
    def body(player: Player) -> str:
        shown = player.lit if lit else player.unlit
        outputs, six_way = {}, lit and manifest.lighting != "normal"
        if lit:
            bump = normal_of(manifest, shown.shading) * vector(player.side, -1, 1)
            outputs = {"Paint": shown.paint, "Bump": bump}
        if six_way:
            plus, minus = along_axes(manifest, shown.shading)
            swapped = vector(0.5 - 0.5 * player.side, 0, 0)
            outputs |= {"Plus": mix(plus, minus, swapped), "Minus": mix(minus, plus, swapped)}
        textures = [TEXTURES[kind] for kind in drawn(manifest, lit=lit)]
        inputs = "UV", "Phase", "Chance", *["Member"] * bool(manifest.variants), *textures
        values = {
            "inputs": ", ".join([*inputs, *parameters(manifest)]),
            "body": player.body(outputs | {"": shown.color}, {k: k + " = {};" for k in outputs}),
            "fire_opacity": float(manifest.fire_opacity),
        }
        values |= {"lit": lit, "six_way": six_way, "has_fire": not manifest.sdf}
        return template("player.hlsl", constants(manifest) | values)

    return _node(manifest, body, variable("Chance"))


def card_node(manifest: Manifest) -> str:
    def body(player: Player) -> str:
        window = player.body({"": player.atlases.moment.window}, {"": "float4 shown = {};"})
        given = variable("meters", 2), variable("Pose", 3), variable("vertical", 3)
        middle = manifest.card.bottom + manifest.card.height / 2
        place = facing(*given, step(1.5, variable("Facing")), middle=middle)
        in_view = player.body({"": place}, {"": "float3 inView = {};"})
        return template("card.hlsl", constants(manifest) | {"window": window, "in_view": in_view})

    return _node(manifest, body)


def pose_node(manifest: Manifest) -> str:
    """Right, Up and Front are the card's own axes in the world, whose up is Z."""
    axes = (variable(name, 3) for name in ("Right", "Up", "Front"))
    pose = pose_of(*(vector(-1 * axis.y, axis.z, axis.x) for axis in axes))
    scaled = vector(pose.xy * variable("Scale"), pose.z)
    return _node(manifest, lambda player: player.body({"": scaled}))


def member_node(manifest: Manifest) -> str:
    """Toward is the camera's direction: along the first view's right, then toward that view."""
    member = member_for(manifest, variable("Choice"), variable("Chance"), variable("Toward", 2))
    return _node(manifest, lambda player: player.body({"": member}))


def pace_node(manifest: Manifest) -> str:
    """Rate is the first member's, and each action and seed has its own length."""
    seconds = seconds_of(manifest, floor(variable("Member") + 0.5))
    rate = variable("Rate") * manifest.take_seconds[0] / seconds
    return _node(manifest, lambda player: player.body({"": rate}))
