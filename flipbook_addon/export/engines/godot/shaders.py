"""Godot's shaders. Each includes a file that has the flipbook's player and its uniforms."""

import re
from itertools import groupby

from ....playback.controls import Control, controls_of, look_of
from ....playback.screen import to_srgb
from ....playback.shaders import WORN, Player
from ....playback.source import Glsl, number
from ....playback.values import Value, variable
from ....spec.manifest import Manifest
from ..templates import Files, Templates, constants, drawn

template = Templates(__file__)


def _uniform(control: Control) -> str:
    if control.is_color:
        default = ", ".join(f"{part:.3f}" for part in to_srgb(control.default).detail)
        declared = f"vec3 {control.key} : source_color = vec3({default})"
    else:
        (low, high), default = map(number, control.limits), number(control.default)
        declared = f"float {control.key} : hint_range({low}, {high}) = {default}"
    return f"// {control.tooltip}.\nuniform {declared};"


def _given(control: Control) -> Value:
    return variable(f"as_linear({control.key})", 3) if control.is_color else variable(control.key)


def _shaders(manifest: Manifest, *, lit: bool) -> Files:
    groups = groupby(controls_of(manifest), key=lambda control: control.group)
    samplers = (
        f"uniform sampler2D {kind}_atlas : {'source_color, ' * manifest.is_srgb(kind)}"
        "filter_linear_mipmap, repeat_disable;"
        for kind in drawn(manifest, lit=lit)
    )
    values = constants(manifest) | {
        "controls": "\n\n".join(
            "\n".join([f"group_uniforms {name};", *map(_uniform, own)]) for name, own in groups
        ),
        "samplers": "\n".join(samplers),
        "lit": lit,
        "mode": "specular_disabled" if lit else "unshaded",
        "included": f"flipbook{'_lit' * lit}_material.gdshaderinc",
    }
    shell = template(
        "material.gdshaderinc", values | dict.fromkeys(("from_srgb", "player", "varyings"), "")
    )
    # On Vulkan, a variable that shared a uniform's name would read the uniform.
    uniforms = re.findall(r"^uniform \w+ (\w+)", shell, re.MULTILINE)
    code = Glsl(
        reads={"srgb": f"decoded({Glsl.READS['texel']})"}, taken=[*uniforms, "shown", "to_camera"]
    )
    player = Player(manifest, code, look_of(manifest, _given) | WORN)
    values["from_srgb"] = player.functions_for("flipbook_from_srgb()")
    varyings, values["moment"] = player.at_the_corners(player.lit if lit else player.unlit)
    values |= {
        "varyings": "\n".join(f"varying flat vec4 {name};" for name in varyings),
        "shading": player.shading("{name}", ", "),
        "shown_shading": player.shading("shown_{name}", ", "),
        "shading_variables": player.shading("{type} {name};"),
        "shading_varyings": player.shading("varying {type} shown_{name};"),
        "shading_kept": player.shading("shown_{name} = {name};"),
    }
    uses = {"3d_lit": "3d"} if lit else {"2d": "2d", "3d": "3d"}
    files = {f"flipbook_{k}.gdshader": template(f"{v}.gdshader", values) for k, v in uses.items()}
    shells = (template(f"{each}.gdshader", values | {"moment": ""}) for each in uses.values())
    values["player"] = player.functions_for(shell + "".join(shells))
    return files | {str(values["included"]): template("material.gdshaderinc", values)}


def files(manifest: Manifest) -> Files:
    lit = _shaders(manifest, lit=True) if manifest.lighting else {}
    return _shaders(manifest, lit=False) | lit
