"""The web's shaders: plain GLSL, three.js's GLSL, and three.js's nodes."""

import json
from collections.abc import Callable, Mapping
from itertools import starmap
from typing import Any

from ....playback.controls import Control, all_controls, controls_of, look_of
from ....playback.shaders import WORN, Player
from ....playback.source import Glsl, ThreeNodes, number
from ....playback.values import Value, variable
from ....spec.manifest import Manifest
from ....spec.systems import LEAST, LOOP_ENDING, System, lamp_keys, lamp_range, systems
from ..templates import Templates, constants, drawn

template = Templates(__file__)
LAMP_DECAY = 1 + 2**-6  # It marks a fire's lamp, and is exact in any float.


def samplers(manifest: Manifest, *, lit: bool) -> str:
    return "\n".join(f"uniform sampler2D {kind}_atlas;" for kind in drawn(manifest, lit=lit))


def _named(name: Callable[[Control], str]) -> Callable[[Control], Value]:
    return lambda control: variable(name(control), 3 if control.is_color else 1)


def shading_values(player: Player) -> dict[str, str]:
    return {
        "shading": player.shading("{name}", ", "),
        "shown_shading": player.shading("shown.{name}", ", "),
        "shading_parameters": player.shading("{type} {name}", ", "),
        "shading_variables": player.shading("{type} {name};"),
    }


def plain_glsl(manifest: Manifest) -> str:
    in_edge = _named(lambda control: f"edge.{control.key}")
    look = look_of(manifest, lambda control: in_edge(control) if control.group == "Edge" else None)
    strength = float(manifest.motion.strength)
    look["motion"] = variable("book.strength") / (strength or 1)
    player = Player(manifest, Glsl(), look)
    values = {"body": player.body({"": player.unlit.color}), "strength": strength}
    values |= {"functions": player.code.new_functions(), "samplers": samplers(manifest, lit=False)}
    return template("draw.glsl", constants(manifest) | values)


def _three_glsl(manifest: Manifest, stage: str, *, lit: bool = False) -> str:
    controls = controls_of(manifest)
    code = Glsl(taken=[control.camel for control in controls])
    player = Player(manifest, code, look_of(manifest, _named(lambda control: control.camel)) | WORN)
    uniforms = (f"uniform {'vec3' if c.is_color else 'float'} {c.camel};" for c in controls)
    values = {"controls": "\n".join(uniforms), "samplers": samplers(manifest, lit=lit), "lit": lit}
    values["lamp_decay"] = LAMP_DECAY
    shell = template(f"three_{stage}.glsl", constants(manifest) | shading_values(player) | values)
    return player.inside(shell).replace("`", "'")  # It goes into a template literal.


def _setting(control: Control) -> str:
    default = control.default
    value = f"new THREE.Color{default}" if isinstance(default, tuple) else number(default)
    return f"{control.camel}: {value}, // {control.tooltip}."


def _effects(manifest: Manifest) -> dict[str, Any]:
    def spelled(name: str, system: System) -> str:
        numbers = {
            k: v if isinstance(v, bool) else round(v, 4) for k, v in system._asdict().items()
        }
        fields = ", ".join(
            f"{k.replace('is_flat', 'isFlat')}: {json.dumps(v)}" for k, v in numbers.items()
        )
        return f"{name}: {{ {fields} }},"

    return {
        "systems": "\n".join(starmap(spelled, systems(manifest).items())),
        "lamp_keys": lamp_keys(manifest),
        "lamp_range": lamp_range(manifest),
        "lamp_decay": LAMP_DECAY,
        "least": LEAST,
        "loop_ending": LOOP_ENDING,
    }


def for_webgl(manifest: Manifest, values: Mapping[str, Any]) -> str:
    own = {
        "vertex": _three_glsl(manifest, "vertex"),
        "fragment": _three_glsl(manifest, "fragment"),
        "lit_fragment": manifest.lighting and _three_glsl(manifest, "fragment", lit=True),
        "settings": "\n".join(map(_setting, all_controls(manifest))),
        "effects": template("three_effects.js", {**values, **_effects(manifest)}),
        "exports": template("three_exports.js", values),
    }
    return template("three.js", {**values, **own})


def for_webgpu(manifest: Manifest, values: Mapping[str, Any]) -> str:
    look = look_of(manifest, _named(lambda control: f"u.{control.camel}"))
    player = Player(manifest, ThreeNodes("atlases.{}_atlas".format), look | WORN)
    own = {"exports": template("three_exports.js", values), "lamp_decay": LAMP_DECAY}
    return player.inside(template("three_nodes.js", {**values, **shading_values(player), **own}))
