"""Unity's shader: a SubShader for each pipeline, whose passes all include one file."""

import textwrap
from typing import Any, NamedTuple

from ....playback.controls import Control
from ....playback.look import ending
from ....playback.screen import to_srgb
from ....playback.shaders import WORN, Player
from ....playback.source import Hlsl
from ....playback.surface import normal_of
from ....playback.values import constant, variable, vector
from ....spec.kinds import PLAYED
from ....spec.manifest import Manifest
from ..hlsl import TEXTURES, look_in, separate_controls
from ..templates import Templates, constants, drawn, identifier, stable_hash
from . import subgraph

template = Templates(__file__)

PIPELINES_FILE = "FlipbookPipelines.hlsl"
FOG = "#pragma multi_compile_fog"
URP_LIGHTS = """#pragma multi_compile _ _ADDITIONAL_LIGHTS
#if UNITY_VERSION >= 60010000
#pragma multi_compile _ _CLUSTER_LIGHT_LOOP
#else
#pragma multi_compile _ _FORWARD_PLUS
#endif"""
SOFT_PARTICLES = "#pragma multi_compile_particles"
CARD_TAGS = {
    "RenderType": "Transparent",
    "PreviewType": "Plane",
    "DisableBatching": "True",
    "IgnoreProjector": "True",
}


class _Pass(NamedTuple):
    light_mode: str
    lines: list[str]
    is_lit: bool = False


def _block(title: str, *lines: str) -> str:
    return "\n".join([title, "{", textwrap.indent("\n".join(lines), "    "), "}"])


def _tags(tags: dict[str, str]) -> str:
    return "Tags { " + " ".join(f'"{key}" = "{value}"' for key, value in tags.items()) + " }"


def pass_file(*, lit: bool) -> str:
    """Name the included file, but not after the flipbook: #include cannot spell every name."""
    return "FlipbookLitPass.hlsl" if lit else "FlipbookPass.hlsl"


def _subshader(pipeline: str, package: str, passes: list[_Pass], queue: str) -> str:
    """Write a SubShader, which Unity skips if its package is not in the project."""
    programs = (
        _block(
            "Pass",
            _tags({"LightMode": each.light_mode}),
            "HLSLPROGRAM",
            f"#pragma target {4.5 if package == 'high-definition' else 3.5}",
            "#pragma vertex Vertex\n#pragma fragment Fragment",
            *each.lines,
            f'#include "{pass_file(lit=each.is_lit)}"\nENDHLSL',
        )
        for each in passes
    )
    needs = [f'PackageRequirements {{ "com.unity.render-pipelines.{package}" }}'] * bool(package)
    tags = _tags(({"RenderPipeline": pipeline} if pipeline else {}) | {"Queue": queue} | CARD_TAGS)
    states = "Blend One OneMinusSrcAlpha", "ZWrite Off", "Cull Off"
    return _block("SubShader", *needs, tags, *states, *programs)


def _subshaders(manifest: Manifest, *, lit: bool) -> str:
    # Fire is drawn after smoke, so that the smoke over it stays behind from any height.
    queue = "Transparent+1" if manifest.firelight else "Transparent"
    built_in = [FOG, SOFT_PARTICLES]
    in_urp = [
        _Pass("UniversalForward", [FOG, *[URP_LIGHTS] * lit, "#define FLIPBOOK_URP"], lit),
        _Pass("Universal2D", ["#define FLIPBOOK_URP_2D"]),
    ]
    in_hdrp = [_Pass("ForwardOnly", ["#define FLIPBOOK_HDRP"])]
    adds = [*built_in, "#pragma multi_compile_fwdadd", "#define FLIPBOOK_ADDS"]
    in_built_in = [_Pass("ForwardBase", built_in, lit), *[_Pass("ForwardAdd", adds, lit)] * lit]
    # Unity takes the first that fits, and one that names no pipeline fits all.
    return "\n".join(
        [
            _subshader("UniversalPipeline", "universal", in_urp, queue),
            _subshader("HDRenderPipeline", "high-definition", in_hdrp, queue),
            _subshader("", "", in_built_in, queue),
        ]
    )


def light_textures(manifest: Manifest) -> list[str]:
    """Name the textures that even the unlit card needs, where its light is fitted."""
    return [TEXTURES[kind] for kind in manifest.played() if kind not in PLAYED]


def _graph_ports(manifest: Manifest) -> list[dict[str, Any]]:
    """Return the sub-graph's textures with their ids, and its inputs and outputs with defaults."""
    textures = {TEXTURES[k]: stable_hash(manifest.name, k) for k in drawn(manifest, lit=True)}
    inputs = {"UV": (0, 0), "Age": 0, "Random": 0, "Speed": 1, "Member": 0, "Tint": (1, 1, 1, 1)}
    inputs |= {each.pascal: each.default for each in separate_controls(manifest)}
    outputs: dict[str, Any] = {"Color": (0, 0, 0), "Alpha": 0}
    if manifest.lighting:
        outputs |= dict.fromkeys(("LitEmission", "Paint", "Normal"), (0, 0, 0)) | {"LitAlpha": 0}
    return [textures, inputs | ({"Edge": (0, 0, 0, 0)} if manifest.sdf else {}), outputs]


def sub_graph(manifest: Manifest) -> str:
    function = f"FlipbookParticle_{identifier(manifest.name)}"
    return subgraph.text(manifest.name, function, *_graph_ports(manifest))


def _at_half(function: str, parameters: list[str]) -> str:
    """Write the function that takes halves, and hands them on to the one that takes floats."""
    outputs = [each.split()[1:] for each in parameters if each.startswith("out ")]
    names = (each.split()[-1] + "Float" * each.startswith("out ") for each in parameters)
    lines = [f"{kind} {name}Float;" for kind, name in outputs]
    lines.append(f"{function}_float({', '.join(names)});")
    lines += [f"{name} = {kind.replace('float', 'half')}({name}Float);" for kind, name in outputs]
    halves = ", ".join(each.replace("float", "half") for each in parameters)
    return "\n    ".join([f"void {function}_half({halves})\n{{", *lines]) + "\n}"


def _particle_function(manifest: Manifest, code: Hlsl) -> tuple[list[str], str]:
    """Return its parameters and its body."""
    look, tint = look_in(manifest, color="{}"), variable("Tint", 4)
    look["worn"] = ending(variable("Age"), look) * look["loop"]
    player = Player(manifest, code, look, v_is_up=True, chance=variable("Random"))
    unlit, lit, tinted = player.unlit, player.lit, tint.rgb * tint.a
    results = {"Color": unlit.color.rgb * tinted, "Alpha": unlit.color.a * tint.a}
    if manifest.lighting:
        normal = normal_of(manifest, lit.shading) * vector(player.side, 1, 1)
        results |= {"LitEmission": lit.color.rgb * tinted, "Paint": lit.paint * tinted}
        results |= {"Normal": normal, "LitAlpha": lit.color.a * tint.a}
    textures, inputs, outputs = _graph_ports(manifest)
    parameters = [f"UnityTexture2D {name}" for name in textures]
    for way, ports in (("", inputs), ("out ", outputs)):
        parameters += [f"{way}{code.TYPES[constant(v).size - 1]} {k}" for k, v in ports.items()]
    return parameters, player.body(results, {name: name + " = {};" for name in results})


def graph_function(manifest: Manifest) -> str:
    """Write the Custom Function. Its names hold the flipbook's, so one graph can take several."""
    reads = {
        "texel": "{texture}.tex.SampleLevel({texture}.samplerstate, {0}, {1})",
        "object": "{}.tex",
    }
    code = Hlsl(TEXTURES.__getitem__, reads, prefix=f"flipbook_{identifier(manifest.name)}_")
    player = Player(manifest, code, look_in(manifest, color="{}", group="Edge"), v_is_up=True)
    body = player.body({"color": player.unlit.color}, {"color": "Color = {};"})
    parameters = ["UnityTexture2D Atlas", "UnityTexture2D Motion", "float2 UV", "float progress"]
    if manifest.sdf:
        parameters += ["UnityTexture2D Field", "float4 Edge", "float3 OutlineColor"]
        parameters += ["float3 GlowColor"]
    parameters += [f"UnityTexture2D {name}" for name in light_textures(manifest)]
    parameters += [*["float member"] * bool(manifest.variants), "out float4 Color"]
    of_particle, particle_body = _particle_function(manifest, code)
    own = identifier(manifest.name)
    signatures = {f"Flipbook_{own}": parameters, f"FlipbookParticle_{own}": of_particle}
    values = {
        "parameters": ",\n".join(parameters),
        "body": body,
        "particle_parameters": ",\n".join(of_particle),
        "particle_body": particle_body,
        "functions": code.new_functions(),
        "at_half": "\n\n".join(_at_half(*each) for each in signatures.items()),
    }
    return template("graph.hlsl", constants(manifest) | values)


def _property(control: Control) -> str:
    if control.is_color:
        parts = ", ".join(f"{part:.3f}" for part in to_srgb(control.default).detail)
        hdr = "[HDR] " * (control.key == "glow_color")
        return f'{hdr}_{control.pascal} ("{control.label}", Color) = ({parts}, 1)'
    return f'_{control.pascal} ("{control.label}", Range{control.limits}) = {control.default:.7g}'


def shader(manifest: Manifest, *, lit: bool) -> tuple[str, str]:
    """Return the shader, and the file that its own passes include."""
    texel = "{texture}.SampleLevel(sampler{texture}, {0}, {1})"
    code = Hlsl(lambda kind: f"_{TEXTURES[kind]}", {"texel": texel, "srgb": f"Decoded({texel})"})
    player = Player(
        manifest, code, look_in(manifest, "_{}", "AsLinear(_{}.rgb)") | WORN, v_is_up=True
    )
    names = [TEXTURES[kind] for kind in drawn(manifest, lit=lit)]
    controls = separate_controls(manifest)
    colors = [each.pascal for each in controls if each.is_color] + ["Edge"] * bool(manifest.sdf)
    values = constants(manifest) | {
        "texture_properties": "\n".join(
            f'{"[MainTexture]" * (n == "Atlas")}[NoScaleOffset] _{n} ("{n}", 2D) = "black" {{}}'
            for n in names
        ),
        "textures": "\n".join(f"Texture2D _{n}; SamplerState sampler_{n};" for n in names),
        "controls": "\n".join(map(_property, controls)),
        "color_names": "".join(f", _{name}" for name in colors),
        "number_names": "".join(f", _{each.pascal}" for each in controls if not each.is_color),
        "shader_name": identifier(manifest.name) + " Lit" * lit,
        "subshaders": _subshaders(manifest, lit=lit),
        "shading": player.shading("shading.{name}", ", "),
        "shading_members": player.shading("{type} {name};", " "),
        "from_srgb": player.functions_for("flipbook_from_srgb()"),
        "has_field": manifest.sdf,
        "lit": lit,
    }
    return template("card.shader", values), player.inside(template("pass.hlsl", values))
