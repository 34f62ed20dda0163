"""Unity: HLSL, a URP particle material, and .meta files whose ids survive a re-bake."""

from __future__ import annotations

import json

from ...spec.manifest import Manifest
from .templates import Files, constants, filled, hlsl_body, is_srgb, stable_hash

TEXTURE_PROPERTIES = {"color": "_Atlas", "motion": "_Motion", "sdf": "_Field"}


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
        f"""    - {name}:
        m_Texture: {{fileID: 2800000, guid: {stable_hash(manifest.name, kind)}, type: 3}}
        m_Scale: {{x: 1, y: 1}}
        m_Offset: {{x: 0, y: 0}}
"""
        for kind, name in TEXTURE_PROPERTIES.items()
        if kind in manifest.entries()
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


def files(manifest: Manifest) -> Files:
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
