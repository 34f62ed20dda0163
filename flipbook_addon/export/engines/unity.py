"""Unity: HLSL, a URP particle material, and .meta files whose ids survive a re-bake."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence

from ...spec.manifest import Manifest
from ...spec.sets import SetList
from .engine import Engine, Part, StockPlayer, Stored
from .templates import (
    HLSL_NAMES,
    Files,
    drawn,
    filled,
    hlsl_definitions,
    hlsl_values,
    identifier,
    is_srgb,
    mesh_corners,
    seconds,
    set_values,
    stable_hash,
)

FIELD_INPUTS = ", then Field (Texture 2D), Edge (Vector 4), OutlineColor and GlowColor (Vector 3)"
# Unity's numbers for its texture formats, and the platform that each build target is.
FORMATS = {"bc5": 27, "bc7": 25, "astc4x4": 48, "astc5x5": 49, "astc6x6": 50, "astc8x8": 51}
BUILD_TARGETS = {"Standalone": "desktop", "Android": "mobile", "iPhone": "mobile"}
# Forward+ has the first keyword up to Unity 6.0, and the second after it.
LIGHT_KEYWORDS = ("_ _ADDITIONAL_LIGHTS", "_ _FORWARD_PLUS", "_ _CLUSTER_LIGHT_LOOP")


def _meta(guid: str, importer: str) -> str:
    return f"fileFormatVersion: 2\nguid: {guid}\n{importer}"


def _platform(target: str, texture_format: int, compression: int) -> str:
    return f"""  - serializedVersion: 3
    buildTarget: {target}
    maxTextureSize: 16384
    textureFormat: {texture_format}
    textureCompression: {compression}
    overridden: {int(texture_format >= 0)}
"""


def _texture_importer(manifest: Manifest, kind: str, stored: Stored) -> str:
    """What is compressed is so at high quality. Nothing is resized or repainted."""
    # Elsewhere, vectors could get a format that ruins them.
    platforms = _platform(
        "DefaultTexturePlatform", -1, 2 if stored.is_compressed and kind != "motion" else 0
    )
    for target, platform in BUILD_TARGETS.items() if stored.is_compressed else ():
        platforms += _platform(target, FORMATS[stored.formats[platform]], 2)
    return f"""TextureImporter:
  serializedVersion: 12
  mipmaps:
    mipMapMode: 0
    enableMipMap: 1
    sRGBTexture: {int(is_srgb(manifest, kind))}
  textureSettings:
    serializedVersion: 2
    filterMode: 1
    aniso: 1
    mipBias: 0
    wrapU: 1
    wrapV: 1
    wrapW: 1
  maxTextureSize: 16384
  nPOTScale: 0
  alphaUsage: 1
  alphaIsTransparency: 0
  textureType: 0
  textureShape: 1
  ignorePngGamma: 1
  platformSettings:
{platforms}"""


def _material(manifest: Manifest, name: str, shader: str, *, lit: bool) -> str:
    textures = "".join(
        f"""    - _{HLSL_NAMES[kind]}:
        m_Texture: {{fileID: 2800000, guid: {stable_hash(manifest.name, kind)}, type: 3}}
        m_Scale: {{x: 1, y: 1}}
        m_Offset: {{x: 0, y: 0}}
"""
        for kind in drawn(manifest, lit=lit)
    )
    return f"""%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!21 &2100000
Material:
  serializedVersion: 8
  m_Name: {json.dumps(name, ensure_ascii=False)}
  m_Shader: {{fileID: 4800000, guid: {stable_hash(manifest.name, shader)}, type: 3}}
  m_SavedProperties:
    serializedVersion: 3
    m_TexEnvs:
{textures}    m_Floats: []
    m_Colors: []
"""


def _hlsl(template: str, values: dict[str, str]) -> str:
    user = filled(template, values | {"definitions": ""})
    return filled(template, values | {"definitions": "\n\n".join(hlsl_definitions(values, user))})


def _graph_function(manifest: Manifest) -> str:
    """One graph may include several flipbooks, so each one's names end in its own."""
    values = hlsl_values(manifest, v_is_up=True, lit=False, heat=False)
    names = r"\b(flipbook_\w+(?=\()|Flipbook[A-Z]\w+|Flipbook(?= book| {))"
    return re.sub(names, rf"\1_{values['identifier']}", _hlsl("unity_function.hlsl", values))


def _shader(manifest: Manifest, *, lit: bool) -> str:
    names = [HLSL_NAMES[kind] for kind in drawn(manifest, lit=lit)]
    lines = {
        "texture_properties": [
            f'{"[MainTexture]" * (n == "Atlas")}[NoScaleOffset] _{n} ("{n}", 2D) = "black" {{}}'
            for n in names
        ],
        "textures": [f"TEXTURE2D(_{n}); SAMPLER(sampler_{n});" for n in names],
        "parameters": [f"Texture2D {n}, SamplerState {n}Sampler," for n in names],
        "arguments": [f"_{n}, sampler_{n}," for n in names],
        "light_pragmas": [f"#pragma multi_compile {words}" for words in LIGHT_KEYWORDS if lit],
        "shader_name": [identifier(manifest.name) + (" Lit" if lit else "")],
    }
    values = hlsl_values(manifest, v_is_up=True, lit=lit)
    return _hlsl("unity_particle.shader", values | {k: "\n".join(v) for k, v in lines.items()})


def _with_metas(name: str, assets: Mapping[str, tuple[str, str, str]]) -> Files:
    """`assets` has each one's role, which gives it its id, and its file, text and importer."""
    found: Files = {}
    for role, (file, text, importer) in assets.items():
        details = "mainObjectFileID: 2100000" if file.endswith(".mat") else "externalObjects: {}"
        meta = _meta(stable_hash(name, role), f"{importer}Importer:\n  {details}\n")
        found |= {file: text, f"{file}.meta": meta}
    return found


def _files(manifest: Manifest, stored: Mapping[str, Stored]) -> Files:
    name, values = manifest.name, hlsl_values(manifest, v_is_up=True, lit=False, heat=False)
    corners = (", ".join(f"{value}f" for value in corner) for corner in mesh_corners(manifest))
    values |= {
        "corners": ", ".join(f"new Vector4({corner})" for corner in corners),
        "name": json.dumps(name, ensure_ascii=False),
        "material": stable_hash(name, "material_lit" if manifest.starts_lit else "material"),
        "script": stable_hash(name, "script"),
    }
    assets = {
        "core": ("Flipbook.hlsl", _graph_function(manifest), "ShaderInclude"),
        "graph": (f"{name}_graph.hlsl", filled("unity_graph.hlsl", values), "ShaderInclude"),
        "script": (f"Flipbook_{identifier(name)}.cs", filled("unity_card.cs", values), "Mono"),
        "prefab": (f"{name}.prefab", filled("unity_prefab.yaml", values), "Prefab"),
    }
    for lit in ("", "_lit") if manifest.lighting else ("",):
        material = _material(manifest, name + lit, f"shader{lit}", lit=bool(lit))
        assets[f"shader{lit}"] = f"{name}{lit}.shader", _shader(manifest, lit=bool(lit)), "Shader"
        assets[f"material{lit}"] = f"{name}{lit}.mat", material, "NativeFormat"
    found = _with_metas(name, assets)
    for kind, entry in manifest.entries().items():
        importer = _texture_importer(manifest, kind, stored[kind])
        found[f"{entry.file}.meta"] = _meta(stable_hash(name, kind), importer)
    return found


def _steps(manifest: Manifest) -> list[str]:
    name, more_inputs = manifest.name, FIELD_INPUTS if manifest.sdf else ""
    more_inputs += ", then Member (Float)" if manifest.variants else ""
    streams = ", and Random > Stable.x after that" if manifest.variants else ""
    return [
        "Put this folder, with its .meta files, under Assets. Use the linear color space.",
        f"Drag {name}.prefab into a scene. Soft edges need Depth Texture in the URP asset.",
        f"Particle System (URP): use {name}{'_lit' if manifest.starts_lit else ''}.mat, turn on"
        " Custom Vertex Streams in the Renderer module, and add Lifetime > AgePercent after"
        f" UV{streams}.",
        f"Shader Graph: add a Custom Function with the file {name}_graph.hlsl and the name"
        f" Flipbook_{identifier(name)}. Its inputs are Atlas and Motion (Texture 2D), UV (Vector 2)"
        f" and Phase (Float){more_inputs}. Its output is Color (Vector 4), premultiplied.",
    ]


def _set_files(record: SetList, parts: Sequence[Part]) -> Files:
    name, manifests = record.name, [part.manifest for part in parts]
    prefabs = (stable_hash(manifest.name, "prefab") for manifest in manifests)
    values = set_values(record) | {
        "member_seconds": ", ".join(f"{seconds(manifest):.7g}f" for manifest in manifests),
        "member_loops": ", ".join(json.dumps(bool(manifest.period)) for manifest in manifests),
        "prefabs": "\n".join(f"- {{fileID: 100000, guid: {guid}, type: 3}}" for guid in prefabs),
        "name": json.dumps(name, ensure_ascii=False),
        "script": stable_hash(name, "set_script"),
    }
    script = f"FlipbookSet_{identifier(name)}.cs", filled("unity_set.cs", values), "Mono"
    prefab = f"{name}.prefab", filled("unity_set_prefab.yaml", values), "Prefab"
    return _with_metas(name, {"set_script": script, "set_prefab": prefab})


def _set_steps(record: SetList) -> list[str]:
    return [
        "Put this folder, with its .meta files, under Assets. Use the linear color space.",
        f"Drag {record.name}.prefab into a scene. It picks a seed at random, and the view that the"
        ' main camera sees. Call Play("NAME") for an action.',
    ]


def _vfx_graph_values(manifest: Manifest, end: int) -> dict[str, str]:
    return {
        "UV Mode": "Flipbook",
        "Blend Frames": "On",
        "Motion Vectors": "On",
        "Flipbook Size": f"{manifest.columns}, {manifest.rows}",
        "Motion Vector Scale": f"{manifest.motion.strength:.6g}",
        "Tex Index": f"0 to {end}, over {seconds(manifest):.4g} s",
        "Blend Mode": "Alpha" if manifest.color.alpha == "straight" else "Alpha Premultiplied",
    }


ENGINE = Engine(
    _files,
    _steps,
    _set_files,
    _set_steps,
    (".png", ".tga", ".exr"),
    StockPlayer("Unity: VFX Graph", "Unity's VFX Graph", _vfx_graph_values),
)
