"""Unreal: the code of a Custom node, and an editor script that builds a material around it."""

from __future__ import annotations

import json

from ...spec.manifest import Manifest
from .templates import Files, filled, hlsl_body, identifier, is_srgb


def _compression(kind: str, file: str) -> str:
    if file.endswith(".exr"):
        return "TC_HDR"
    # The second is Unreal's name for plain 8-bit RGBA.
    return "TC_BC7" if kind in ("color", "emission") else "TC_VECTOR_DISPLACEMENTMAP"


def files(manifest: Manifest) -> Files:
    word, code = identifier(manifest.name), f"{manifest.name}_custom_node.hlsl"
    textures = {
        kind: {
            "file": entry.file,
            "asset": f"T_{word}_{identifier(kind)}",
            "srgb": is_srgb(manifest, kind),
            "compression": _compression(kind, entry.file),
        }
        for kind, entry in manifest.entries().items()
    }
    bake = json.dumps({"identifier": word, "code": code, "textures": textures})
    return {
        code: hlsl_body(manifest, v_is_up=False),
        "import_flipbook.py": filled("unreal_import.py.in", {"bake": repr(bake)}),
    }
