"""Unity: materials, scripts, prefabs, and .meta files whose ids survive a re-bake."""

import json
from collections.abc import Mapping, Sequence

from ....spec.manifest import Manifest
from ....spec.sets import SetList
from ....spec.systems import lamp_keys, lamp_range
from ..engine import CHECK_FILE, GameEngine, Remedies, SetMember, StockPlayer, StoredTexture
from ..hlsl import TEXTURES
from ..templates import Files, constants, drawn, identifier, mesh_corners, set_values, stable_hash
from . import shaders
from .shaders import template
from .subgraph import IMPORTER

FIELD_INPUTS = ", then Field (Texture 2D), Edge (Vector 4), OutlineColor and GlowColor (Vector 3)"
FIRST_STEP = "Put this folder, with its .meta files, under Assets, in Unity 2022.3 or later."
# Unity's numbers for its texture formats, and the platform that each build target is.
FORMATS = {"bc5": 27, "bc7": 25, "astc4x4": 48, "astc5x5": 49, "astc6x6": 50, "astc8x8": 51}
BUILD_TARGETS = {"Standalone": "desktop", "Android": "mobile", "iPhone": "mobile"}
REMEDIES = Remedies(
    missing="Look for a shader error in the Console, and at the renderer's Transparent Layer Mask.",
    color="Look at the color texture's sRGB and Alpha Source, and at your edits to the material.",
    motion="Look at the motion texture's Texture Type, sRGB and Format.",
)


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


def _texture_importer(manifest: Manifest, kind: str, stored: StoredTexture) -> str:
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
    sRGBTexture: {int(manifest.is_srgb(kind))}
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
        f"""    - _{TEXTURES[kind]}:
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


def _with_metas(name: str, assets: Mapping[str, tuple[str, str, str]]) -> Files:
    """Add a .meta file to each asset, given by role as its file, text and importer."""
    found: Files = {}
    for role, (file, text, importer) in assets.items():
        details = "mainObjectFileID: 2100000" if file.endswith(".mat") else "externalObjects: {}"
        meta = _meta(stable_hash(name, role), f"{importer}Importer:\n  {details}\n")
        found |= {file: text, f"{file}.meta": meta}
    return found


def _files(manifest: Manifest, stored: Mapping[str, StoredTexture]) -> Files:
    name, values = manifest.name, constants(manifest)
    keys = (", ".join(f"{value}f" for value in key) for key in lamp_keys(manifest, falloff=2))
    corners = (", ".join(f"{value}f" for value in corner) for corner in mesh_corners(manifest))
    values |= {
        "corners": ", ".join(f"new Vector4({corner})" for corner in corners),
        "lamp_keys": ", ".join(f"{{ {key} }}" for key in keys),
        "lamp_range": lamp_range(manifest),
        "name": json.dumps(name, ensure_ascii=False),
        "material": stable_hash(name, "material_lit" if manifest.starts_lit else "material"),
        "script": stable_hash(name, "script"),
        **{f"{role}_id": stable_hash(name, role) for role in ("prefab", "material", "pictures")},
        "texture_ids": ", ".join(f'"{stable_hash(name, kind)}"' for kind in manifest.entries()),
    }
    assets = {
        "pipelines": (shaders.PIPELINES_FILE, template("pipelines.hlsl"), "ShaderInclude"),
        "check": (f"FlipbookCheck_{identifier(name)}.cs", template("check.cs", values), "Mono"),
        "graph": (f"{name}_graph.hlsl", shaders.graph_function(manifest), "ShaderInclude"),
        "script": (f"Flipbook_{identifier(name)}.cs", template("card.cs", values), "Mono"),
        "prefab": (f"{name}.prefab", template("prefab.yaml", values), "Prefab"),
    }
    for lit in ("", "_lit") if manifest.lighting else ("",):
        material = _material(manifest, name + lit, f"shader{lit}", lit=bool(lit))
        shader, included = shaders.shader(manifest, lit=bool(lit))
        assets[f"shader{lit}"] = f"{name}{lit}.shader", shader, "Shader"
        assets[f"pass{lit}"] = shaders.pass_file(lit=bool(lit)), included, "ShaderInclude"
        assets[f"material{lit}"] = f"{name}{lit}.mat", material, "NativeFormat"
    found = _with_metas(name, assets)
    found[graph := f"{name}.shadersubgraph"] = shaders.sub_graph(manifest)
    script = f"ScriptedImporter:\n  script: {{fileID: 11500000, guid: {IMPORTER}, type: 3}}\n"
    found[f"{graph}.meta"] = _meta(stable_hash(name, "subgraph"), script)
    pictures = "TextScriptImporter:\n  externalObjects: {}\n"
    found[f"{CHECK_FILE}.meta"] = _meta(values["pictures_id"], pictures)
    for kind, entry in manifest.entries().items():
        importer = _texture_importer(manifest, kind, stored[kind])
        found[f"{entry.file}.meta"] = _meta(stable_hash(name, kind), importer)
    return found


def _steps(manifest: Manifest) -> list[str]:
    name, more_inputs = manifest.name, FIELD_INPUTS if manifest.sdf else ""
    more_inputs += "".join(f", then {n} (Texture 2D)" for n in shaders.light_textures(manifest))
    more_inputs += ", then Member (Float)" if manifest.variants else ""
    return [
        FIRST_STEP,
        f"Drag {name}.prefab into a scene. It is unlit in the 2D Renderer and in HDRP.",
        "For soft edges in URP, turn on Depth Texture in the URP asset, and set the renderer's"
        " Depth Texture Mode to After Opaques. In the built-in pipeline, turn on Soft Particles.",
        f"If it looks wrong, choose Tools > Flipbook > Check {identifier(name)}, and read the"
        " Console.",
        f"Particle System: use {name}{'_lit' if manifest.starts_lit else ''}.mat, turn on"
        " Custom Vertex Streams in the Renderer module, and after UV add Lifetime > AgePercent,"
        " Random > Stable.x and Center, in that order.",
        f"Shader Graph: add the node Flipbook > {name}, and blend as Premultiply. Split UV0 into"
        " its UV (xy), Age (z) and Random (w), and give it the vertex color as Tint.",
        f"Or add a Custom Function with the file {name}_graph.hlsl and the name"
        f" Flipbook_{identifier(name)}. Its inputs are Atlas and Motion (Texture 2D), UV (Vector 2)"
        f" and Phase (Float){more_inputs}. Its output is Color (Vector 4), premultiplied.",
    ]


def _set_files(record: SetList, parts: Sequence[SetMember]) -> Files:
    name, manifests = record.name, [part.manifest for part in parts]
    prefabs = (stable_hash(manifest.name, "prefab") for manifest in manifests)
    values = set_values(record) | {
        "member_seconds": ", ".join(f"{manifest.seconds:.7g}f" for manifest in manifests),
        "member_loops": ", ".join(json.dumps(bool(manifest.period)) for manifest in manifests),
        "prefabs": "\n".join(f"- {{fileID: 100000, guid: {guid}, type: 3}}" for guid in prefabs),
        "name": json.dumps(name, ensure_ascii=False),
        "script": stable_hash(name, "set_script"),
    }
    script = f"FlipbookSet_{identifier(name)}.cs", template("set.cs", values), "Mono"
    prefab = f"{name}.prefab", template("set_prefab.yaml", values), "Prefab"
    return _with_metas(name, {"set_script": script, "set_prefab": prefab})


def _set_steps(record: SetList) -> list[str]:
    return [
        FIRST_STEP,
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
        "Tex Index": f"0 to {end}, over {manifest.seconds:.4g} s",
        "Blend Mode": "Alpha" if manifest.color.alpha == "straight" else "Alpha Premultiplied",
    }


ENGINE = GameEngine(
    _files,
    _steps,
    _set_files,
    _set_steps,
    (".png", ".tga", ".exr"),
    StockPlayer("Unity: VFX Graph", "Unity's VFX Graph", _vfx_graph_values),
    REMEDIES,
)
