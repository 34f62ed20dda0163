"""The GLSL that holds every formula, reworded as HLSL, with its names and comments kept.

The GLSL keeps to what both languages can say: a struct is built only where a variable is
declared, arrays stay inside functions, and a texture is named `motion` or ends in `atlas`.
"""

from __future__ import annotations

import re
import textwrap

REWORDINGS = (
    (r"textureSize\(atlas, 0\)", "flipbook_size(atlas)"),
    (r"textureLod\(", "flipbook_texel("),
    (r"sampler2D (\w+)", r"Texture2D \1, SamplerState \1_sampler"),
    (r"(?<!Texture2D )(?<!_size\()\b(\w*atlas|motion)\b(?=[,)])", r"\1, \1_sampler"),
    (r"= (?:Flipbook\w*|\w+\[\d+\])\((.*)\);", r"= {\1};"),
    (r"\bvec2\((flipbook_size\(atlas\))\)", r"\1"),
    (r"\bvec([234])\(([\d.]+)\)", r"(float\1)\2"),  # HLSL spreads one number by a cast.
    (r"\bvec([234])\(([^(),]+)\)", r"(float\1)(\2)"),
    (r"\bvec([234])\b", r"float\1"),
)
FUNCTIONS = {"mix": "lerp", "fract": "frac", "mod": "fmod", "atan": "atan2"}
FUNCTIONS |= {"dFdx": "ddx", "dFdy": "ddy"}


def _reworded(line: str) -> str:
    code, slashes, comment = line.partition("//")
    for pattern, replacement in REWORDINGS:
        code = re.sub(pattern, replacement, code)
    code = re.sub(r"\b\w+(?=\()", lambda name: FUNCTIONS.get(name[0], name[0]), code)
    return code + slashes + comment


def definitions(glsl: str, reading: str, user: str) -> tuple[str, str]:
    """The structs and the functions that the HLSL `user` needs. `reading` is HLSL already."""
    reworded = "\n".join(map(_reworded, glsl.splitlines()))
    structs: list[str] = []
    functions: list[str] = []
    for paragraph in reversed(f"{reading}\n{reworded}".split("\n\n")):
        defined = re.search(r"^(struct|\w+) ([Ff]lipbook\w*)( {|\()", paragraph, re.MULTILINE)
        if defined and re.search(rf"\b{defined[2]}\b", user):
            (structs if defined[1] == "struct" else functions).insert(0, paragraph.strip())
            user += re.sub("//.*", "", paragraph)
    return "\n\n".join(structs), "\n\n".join(functions)


def as_function_body(structs: str, functions: str, user: str) -> str:
    """Unreal's Custom node is a function's body, which can define functions only as methods."""
    methods = textwrap.indent(functions, "    ")
    calls = re.sub(r"\bflipbook_\w+\(", r"player.\g<0>", user)
    return f"{structs}\n\nstruct Player {{\n{methods}\n}};\nPlayer player;\n\n{calls}".lstrip()
