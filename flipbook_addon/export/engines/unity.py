"""Unity: HLSL, a URP particle material, and .meta files whose ids survive a re-bake."""

from __future__ import annotations

import json

from ...spec.manifest import Manifest
from .engine import Engine, StockPlayer
from .templates import (
    Files,
    constants,
    filled,
    hlsl_body,
    identifier,
    is_srgb,
    seconds,
    stable_hash,
)

TEXTURE_PROPERTIES = {"color": "_Atlas", "motion": "_Motion", "sdf": "_Field"}
FIELD_INPUTS = ", then Field (Texture 2D), Edge (Vector 4), OutlineColor and GlowColor (Vector 3)"


def _meta(guid: str, importer: str) -> str:
    return f"fileFormatVersion: 2\nguid: {guid}\n{importer}"


def _texture_importer(manifest: Manifest, kind: str) -> str:
    """Color is compressed at high quality and data not at all. Nothing is resized or repainted."""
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
  - serializedVersion: 3
    buildTarget: DefaultTexturePlatform
    maxTextureSize: 16384
    textureFormat: -1
    textureCompression: {2 if kind in ("color", "emission") else 0}
"""


def _material(manifest: Manifest) -> str:
    textures = "".join(
        f"""    - {TEXTURE_PROPERTIES[kind]}:
        m_Texture: {{fileID: 2800000, guid: {stable_hash(manifest.name, kind)}, type: 3}}
        m_Scale: {{x: 1, y: 1}}
        m_Offset: {{x: 0, y: 0}}
"""
        for kind in manifest.played()
    )
    return f"""%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!21 &2100000
Material:
  serializedVersion: 8
  m_Name: {json.dumps(manifest.name, ensure_ascii=False)}
  m_Shader: {{fileID: 4800000, guid: {stable_hash(manifest.name, "shader")}, type: 3}}
  m_SavedProperties:
    serializedVersion: 3
    m_TexEnvs:
{textures}    m_Floats: []
    m_Colors: []
"""


def _files(manifest: Manifest) -> Files:
    name = manifest.name
    values = constants(manifest) | {"playback": hlsl_body(manifest, v_is_up=True)}
    include = "ShaderIncludeImporter:\n  externalObjects: {}\n"
    assets = {
        "core": ("Flipbook.hlsl", filled("unity_function.hlsl", values), include),
        "graph": (f"{name}_graph.hlsl", filled("unity_graph.hlsl", values), include),
        "shader": (
            f"{name}.shader",
            filled("unity_particle.shader", values),
            "ShaderImporter:\n  externalObjects: {}\n",
        ),
        "material": (
            f"{name}.mat",
            _material(manifest),
            "NativeFormatImporter:\n  mainObjectFileID: 2100000\n",
        ),
    }
    found: Files = {}
    for role, (file, text, importer) in assets.items():
        found |= {file: text, f"{file}.meta": _meta(stable_hash(name, role), importer)}
    for kind, entry in manifest.entries().items():
        importer = _texture_importer(manifest, kind)
        found[f"{entry.file}.meta"] = _meta(stable_hash(name, kind), importer)
    return found


def _steps(manifest: Manifest) -> list[str]:
    name, more_inputs = manifest.name, FIELD_INPUTS if manifest.sdf else ""
    return [
        "Put this folder, with its .meta files, under Assets. Use the linear color space.",
        f"Particle System (URP): use {name}.mat, turn on Custom Vertex Streams in the Renderer"
        " module, and add Lifetime > AgePercent right after UV.",
        f"Shader Graph: add a Custom Function with the file {name}_graph.hlsl and the name"
        f" Flipbook_{identifier(name)}. Its inputs are Atlas and Motion (Texture 2D), UV (Vector 2)"
        f" and Phase (Float){more_inputs}. Its output is Color (Vector 4), premultiplied.",
    ]


def _vfx_graph_values(manifest: Manifest, end: int) -> dict[str, str]:
    return {
        "UV Mode": "Flipbook Motion Blend",
        "Flipbook Size": f"{manifest.columns}, {manifest.rows}",
        "Motion Vector Scale": f"{manifest.motion.strength:.6g}",
        "Tex Index": f"0 to {end}, over {seconds(manifest):.4g} s",
        "Blend Mode": "Alpha" if manifest.color.alpha == "straight" else "Alpha Premultiplied",
    }


ENGINE = Engine(
    _files,
    _steps,
    (".png", ".tga", ".exr"),
    StockPlayer("Unity: VFX Graph", "Unity's Flipbook Motion Blend", _vfx_graph_values),
)
