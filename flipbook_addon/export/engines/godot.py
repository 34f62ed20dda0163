"""Godot 4: shaders, materials, scenes and import settings, with only relative paths."""

from __future__ import annotations

import json

from ...spec.formats import format_of
from ...spec.manifest import Manifest
from .engine import Engine
from .templates import Files, constants, filled, glsl_values, stable_hash

SHADERS = {
    "flipbook.gdshaderinc": "flipbook.glsl",
    "flipbook_material.gdshaderinc": "godot_common.gdshaderinc",
    "flipbook_2d.gdshader": "godot_2d.gdshader",
    "flipbook_3d.gdshader": "godot_3d.gdshader",
}
SPRITE_PIXELS = 256


def _external(kind: str, file: str, key: str) -> str:
    return f'[ext_resource type="{kind}" path={json.dumps(file, ensure_ascii=False)} id="{key}"]'


def _sections(*parts: str) -> str:
    return "\n\n".join(parts) + "\n"


def _material(manifest: Manifest, shader: str, **more: str) -> str:
    played = manifest.played()
    uniforms = {f"{kind}_atlas": f'ExtResource("{kind}")' for kind in played} | more
    lines = [f"shader_parameter/{name} = {value}" for name, value in uniforms.items()]
    return _sections(
        '[gd_resource type="ShaderMaterial" format=3]',
        _external("Shader", shader, "shader"),
        *(_external("Texture2D", file, kind) for kind, file in played.items()),
        "\n".join(["[resource]", 'shader = ExtResource("shader")', *lines]),
    )


def _scenes(manifest: Manifest) -> dict[str, list[str]]:
    aspect = manifest.aspect or 1
    width, height = min(aspect, 1), min(1 / aspect, 1)
    quad = (
        '[sub_resource type="QuadMesh" id="card"]\nmaterial = ExtResource("material")\n'
        f"size = Vector2({width:.6g}, {height:.6g})"
    )
    x, y = SPRITE_PIXELS * width / 2, SPRITE_PIXELS * height / 2
    return {
        "2d": [
            '[node name="Flipbook" type="ColorRect"]\nmaterial = ExtResource("material")\n'
            f"offset_right = {2 * x:.6g}\noffset_bottom = {2 * y:.6g}\nmouse_filter = 2"
        ],
        "3d": [quad, '[node name="Flipbook" type="MeshInstance3D"]\nmesh = SubResource("card")'],
        "particles": [
            quad,
            '[sub_resource type="ParticleProcessMaterial" id="process"]\n'
            "gravity = Vector3(0, 0, 0)\nanim_speed_min = 1.0\nanim_speed_max = 1.0",
            '[node name="Flipbook" type="GPUParticles3D"]\namount = 1\n'
            # Godot interpolates a particle's position between fixed steps, but not its age.
            f"lifetime = {constants(manifest)['seconds']}\nfixed_fps = 0\ninterpolate = false\n"
            'process_material = SubResource("process")\n'
            'draw_pass_1 = SubResource("card")',
        ],
    }


def _import_settings(name: str, kind: str) -> str:
    uid = "".join(chr(ord("b") + int(digit, 16)) for digit in stable_hash(name, kind)[:12])
    # By default Godot repaints transparent texels, and compresses whatever is used in 3D.
    return _sections(
        f'[remap]\n\nimporter="texture"\ntype="CompressedTexture2D"\nuid="uid://{uid}"',
        "[params]\n\ncompress/mode=0\ncompress/normal_map=2\nmipmaps/generate=true\n"
        "process/fix_alpha_border=false\nprocess/premult_alpha=false\ndetect_3d/compress_to=0",
    )


def _files(manifest: Manifest) -> Files:
    name = manifest.name
    found = {file: filled(template, glsl_values(manifest)) for file, template in SHADERS.items()}
    found[f"{name}_2d.tres"] = _material(manifest, "flipbook_2d.gdshader")
    found[f"{name}_3d.tres"] = _material(manifest, "flipbook_3d.gdshader")
    found[f"{name}_particles.tres"] = _material(
        manifest, "flipbook_3d.gdshader", timing="2", billboard="true"
    )
    for use, parts in _scenes(manifest).items():
        material = _external("Material", f"{name}_{use}.tres", "material")
        found[f"{name}_{use}.tscn"] = _sections("[gd_scene format=3]", material, *parts)
    for kind, entry in manifest.entries().items():
        if not format_of(entry.file).is_compressed:  # Godot loads those as they are.
            found[f"{entry.file}.import"] = _import_settings(name, kind)
    return found


def _steps(manifest: Manifest) -> list[str]:
    name = manifest.name
    return [
        "Put this folder anywhere in a project for Godot 4.4 or later.",
        f"Drag {name}_3d.tscn, {name}_2d.tscn or {name}_particles.tscn into a scene.",
    ]


ENGINE = Engine(_files, _steps, (".png", ".tga", ".exr", ".dds"))
