"""What to type into each engine's stock player, and where those cannot play a flipbook."""

from __future__ import annotations

from ...spec.manifest import Manifest
from ...spec.settings import Pair
from .templates import identifier, seconds

UNITY, UNREAL = "Unity: VFX Graph", "Unreal: FlipBook_MotionVectors"
FIELD_INPUTS = ", then Field (Texture 2D), Edge (Vector 4), OutlineColor and GlowColor (Vector 3)"


def stock_limit(engine: str, grid: Pair, layout: str, sdf: bool) -> str:
    """Why the engine's own function would not play this, or nothing."""
    players = {
        "unity": "Unity's Flipbook Motion Blend",
        "unreal": "Unreal's FlipBook_MotionVectors",
    }
    problems = {
        "square grids": engine == "unreal" and grid[0] != grid[1],
        "the single motion layout": layout != "single",
        "plain alpha, not distance fields": sdf,
    }
    only = [problem for problem, applies in problems.items() if applies]
    if engine not in players or not only:
        return ""
    return f"{players[engine]} plays only {' and '.join(only)}. Use the exported material."


def typed_values(manifest: Manifest) -> dict[str, dict[str, str]]:
    m, grid = manifest, (manifest.columns, manifest.rows)
    strength, straight = f"{m.motion.strength:.6g}", m.color.alpha == "straight"
    # Stock players blend the grid's last cell into its first, so spare cells break a loop.
    end = len(m.times) if m.period and len(m.times) == m.columns * m.rows else len(m.times) - 1
    tables = {
        "Any Engine": {
            "Grid": f"{m.columns} x {m.rows}, with {len(m.times)} cells used",
            "Length": f"{seconds(m):.4g} s" + (", looping" if m.period else ""),
            "Strength": f"{strength} cells a step; red is right and green is up",
            "Motion layout": m.motion.layout,
            "Alpha": m.color.alpha,
            "Card": f"{m.aspect or 1:.4g} times as wide as it is tall",
            "Motion texture": "sRGB off, bilinear, uncompressed or BC5",
        },
        UNITY: {
            "UV Mode": "Flipbook Motion Blend",
            "Flipbook Size": f"{m.columns}, {m.rows}",
            "Motion Vector Scale": strength,
            "Tex Index": f"0 to {end}, over {seconds(m):.4g} s",
            "Blend Mode": "Alpha" if straight else "Alpha Premultiplied",
        },
        UNREAL: {
            "Columns and rows": f"{m.columns}, {m.rows}",
            "Motion strength": strength,
            "Phase": f"0 to {end / (m.columns * m.rows):.6g}, over {seconds(m):.4g} s",
            "Blend Mode": "Translucent" if straight else "AlphaComposite",
        },
    }
    for engine, title in (("unity", UNITY), ("unreal", UNREAL)):
        if limit := stock_limit(engine, grid, m.motion.layout, bool(m.sdf)):
            tables[title] = {"Cannot play it": limit}
    return tables


def readme(engine: str, manifest: Manifest) -> str:
    name, word = manifest.name, identifier(manifest.name)
    steps = {
        "godot": [
            "Put this folder anywhere in a project for Godot 4.4 or later.",
            f"Drag {name}_3d.tscn, {name}_2d.tscn or {name}_particles.tscn into a scene.",
        ],
        "unity": [
            "Put this folder, with its .meta files, under Assets. Use the linear color space.",
            f"Particle System (URP): use {name}.mat, turn on Custom Vertex Streams in the Renderer"
            " module, and add Lifetime > AgePercent right after UV.",
            f"Shader Graph: add a Custom Function with the file {name}_graph.hlsl and the name"
            f" Flipbook_{word}. Its inputs are Atlas and Motion (Texture 2D), UV (Vector 2) and"
            f" Phase (Float){FIELD_INPUTS * bool(manifest.sdf)}. Its output is Color (Vector 4),"
            " premultiplied.",
        ],
        "unreal": [
            "In the editor, choose Tools > Execute Python Script, and pick import_flipbook.py.",
            f"The material is in /Game/Flipbooks/{word}. It plays once over a particle's life.",
        ],
        "web": [
            f"three.js: import loadFlipbook from {name}.js, and keep the textures beside it.",
            f"WebGL 2: paste {name}.glsl into a fragment shader, and call flipbook_draw.",
        ],
    }
    lines = [*steps[engine], "", "The shaders and scripts here are CC0."]
    for title, rows in typed_values(manifest).items():
        if title.lower().startswith(("any", engine)):
            lines += ["", title, *(f"  {label}: {value}" for label, value in rows.items())]
    return "\n".join(lines) + "\n"
