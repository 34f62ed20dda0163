"""Unreal: the code of a Custom node, and an editor script that builds a material around it."""

from __future__ import annotations

import json

from ...spec.formats import format_of
from ...spec.manifest import Manifest
from .engine import Engine, StockPlayer
from .templates import Files, filled, hlsl_body, identifier, is_srgb, seconds


def _compression(kind: str, file: str) -> str:
    if format_of(file).keeps_scene_light:
        return "TC_HDR"
    # The second is Unreal's name for plain 8-bit RGBA.
    return "TC_BC7" if kind in ("color", "emission") else "TC_VECTOR_DISPLACEMENTMAP"


def _files(manifest: Manifest) -> Files:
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


def _steps(manifest: Manifest) -> list[str]:
    folder = f"/Game/Flipbooks/{identifier(manifest.name)}"
    return [
        "In the editor, choose Tools > Execute Python Script, and pick import_flipbook.py.",
        f"The material is in {folder}. It plays once over a particle's life.",
    ]


def _stock_values(manifest: Manifest, end: int) -> dict[str, str]:
    phase = end / (manifest.columns * manifest.rows)
    return {
        "Columns and rows": f"{manifest.columns}, {manifest.rows}",
        "Motion strength": f"{manifest.motion.strength:.6g}",
        "Phase": f"0 to {phase:.6g}, over {seconds(manifest):.4g} s",
        "Blend Mode": "Translucent" if manifest.color.alpha == "straight" else "AlphaComposite",
    }


ENGINE = Engine(
    _files,
    _steps,
    (".png", ".tga", ".exr"),
    StockPlayer(
        "Unreal: FlipBook_MotionVectors",
        "Unreal's FlipBook_MotionVectors",
        _stock_values,
        needs_square_grid=True,
    ),
)
