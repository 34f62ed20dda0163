"""Godot 4: shaders, materials, scenes and import settings, with only relative paths."""

import json
from collections.abc import Mapping, Sequence

from ....spec.formats import format_of
from ....spec.manifest import Manifest
from ....spec.sets import SetList
from ..engine import CHECK_FILE, GameEngine, Remedies, SetMember, StockPlayer, StoredTexture
from ..templates import Files, constants, curves_name, drawn, mesh_name, set_values, stable_hash
from . import shaders, sprites
from .shaders import template
from .text import external, sections

SCRIPT, SET_SCRIPT, CHECK_SCRIPT = "flipbook_player.gd", "flipbook_set.gd", "flipbook_check.gd"
REMEDIES = Remedies(
    missing="Look for a shader error in the Output panel.",
    color="Look at the color texture in the Import dock, and at your own edits to the material.",
    motion="Look at the motion texture in the Import dock: its Mode, Channel Pack and Normal Map.",
)
SPRITE_PIXELS = 256
LOSSLESS, FOR_THE_GPU = 0, 2  # Godot's compression modes.


def _material(manifest: Manifest, shader: str, **more: str) -> str:
    textures = drawn(manifest, lit=shader.endswith("_lit"))
    uniforms = {f"{kind}_atlas": f'ExtResource("{kind}")' for kind in textures} | more
    lines = [f"shader_parameter/{name} = {value}" for name, value in uniforms.items()]
    return sections(
        '[gd_resource type="ShaderMaterial" format=3]',
        external("Shader", f"flipbook_{shader}.gdshader", "shader"),
        *(external("Texture2D", file, kind) for kind, file in textures.items()),
        "\n".join(["[resource]", 'shader = ExtResource("shader")', *lines]),
    )


def _materials(manifest: Manifest) -> Files:
    name, facing = manifest.name, {"billboard": "true", "upright": json.dumps(manifest.stands)}
    found = {f"{name}_2d.tres": _material(manifest, "2d")}
    for lit in ("", "_lit") if manifest.lighting else ("",):
        found[f"{name}_3d{lit}.tres"] = _material(manifest, f"3d{lit}", **facing)
        found[f"{name}_particles{lit}.tres"] = _material(manifest, f"3d{lit}", timing="2", **facing)
    return found


def _scene(material: str, kind: str, values: Mapping[str, object], *resources: str) -> str:
    lines = [f"{key} = {value}" for key, value in values.items()]
    return sections(
        "[gd_scene format=3]",
        external("Material", material, "material"),
        external("Script", SCRIPT, "script"),
        *resources,
        "\n".join(
            [f'[node name="Flipbook" type="{kind}"]', *lines, 'script = ExtResource("script")']
        ),
    )


def _sprite(manifest: Manifest) -> dict[str, object]:
    card = manifest.card
    scale = SPRITE_PIXELS / max(card.width, card.height)
    left, top = (card.left, -card.bottom - card.height) if manifest.pivot else (0, 0)
    edges = {"left": left, "top": top, "right": left + card.width, "bottom": top + card.height}
    offsets = {f"offset_{side}": f"{edge * scale:.3f}" for side, edge in edges.items()}
    return {"material": 'ExtResource("material")', **offsets, "mouse_filter": 2}


def _scenes(manifest: Manifest) -> Files:
    name, values, lit = manifest.name, constants(manifest), "_lit" if manifest.starts_lit else ""
    mesh, reach = external("ArrayMesh", mesh_name(manifest), "card"), values["card_reach"]
    # The card turns to the camera, so its bounds hold it at any angle.
    bounds = f"AABB({', '.join(f'{side * reach:.6f}' for side in (-1, -1, -1, 2, 2, 2))})"
    card = {
        "material_override": 'ExtResource("material")',
        "cast_shadow": 0,
        "gi_mode": 0,
    }
    particles = {
        "amount": 1,
        "lifetime": f"{manifest.seconds:.7f}",
        "one_shot": json.dumps(not manifest.period),
        # Godot interpolates a particle's position between fixed steps, but not its age.
        "fixed_fps": 0,
        "interpolate": "false",
        "visibility_aabb": bounds,
        "process_material": 'SubResource("process")',
        "draw_pass_1": 'ExtResource("card")',
    }
    animation = "anim_speed_min = 1.0\nanim_speed_max = 1.0"
    process = (
        '[sub_resource type="ParticleProcessMaterial" id="process"]\n'
        f"gravity = Vector3(0, 0, 0)\n{'anim_offset_max = 1.0' if manifest.variants else animation}"
    )
    placed = card | {"custom_aabb": bounds, "mesh": 'ExtResource("card")'}
    return {
        f"{name}_2d.tscn": _scene(f"{name}_2d.tres", "ColorRect", _sprite(manifest)),
        f"{name}_3d.tscn": _scene(f"{name}_3d{lit}.tres", "MeshInstance3D", placed, mesh),
        f"{name}_particles.tscn": _scene(
            f"{name}_particles{lit}.tres", "GPUParticles3D", card | particles, mesh, process
        ),
    }


def _check_scene(name: str) -> str:
    lines = [
        '[node name="FlipbookCheck" type="Label"]',
        "anchor_right = 1.0",
        "autowrap_mode = 3",
        *(f'{key} = ExtResource("{key}")' for key in ("script", "card", "unlit")),
    ]
    return sections(
        "[gd_scene format=3]",
        external("Script", CHECK_SCRIPT, "script"),
        external("PackedScene", f"{name}_3d.tscn", "card"),
        external("Material", f"{name}_3d.tres", "unlit"),
        "\n".join(lines),
    )


def _import_settings(
    name: str, kind: str, importer: str, made: str, values: Mapping[str, object]
) -> str:
    uid = "".join(chr(ord("b") + int(digit, 16)) for digit in stable_hash(name, kind)[:12])
    return sections(
        f'[remap]\n\nimporter="{importer}"\n{made}\nuid="uid://{uid}"',
        "[params]",
        "\n".join(f"{key}={json.dumps(value)}" for key, value in values.items()),
    )


def _texture_settings(manifest: Manifest, kind: str, stored: StoredTexture) -> str:
    values = {
        "compress/mode": FOR_THE_GPU if stored.is_compressed else LOSSLESS,
        # High quality is BC7 or ASTC. Without it, and packed tightly, vectors are BC5 or EAC.
        "compress/high_quality": stored.gpu != "bc5",
        "compress/channel_pack": int(stored.gpu == "bc5"),
        "compress/normal_map": 2,
        "mipmaps/generate": True,
        # By default Godot repaints transparent texels, and compresses whatever is used in 3D.
        "process/fix_alpha_border": False,
        "process/premult_alpha": False,
        "detect_3d/compress_to": 0,
    }
    return _import_settings(manifest.name, kind, "texture", 'type="CompressedTexture2D"', values)


def _files(manifest: Manifest, stored: Mapping[str, StoredTexture]) -> Files:
    values = constants(manifest) | {"check_file": CHECK_FILE}
    found = shaders.files(manifest) | _materials(manifest) | _scenes(manifest)
    found |= {SCRIPT: template("player.gd", values), CHECK_SCRIPT: template("check.gd", values)}
    found[f"{manifest.name}_check.tscn"] = _check_scene(manifest.name)
    if not (manifest.shrinks or manifest.variants or manifest.ladder or manifest.light):
        found |= sprites.files(manifest.name, [SetMember("default", "", manifest, stored)])
    exact = {
        "generate_lods": False,
        "generate_shadow_mesh": False,
        "force_disable_mesh_compression": True,
    }
    found[f"{mesh_name(manifest)}.import"] = _import_settings(
        manifest.name, "mesh", "wavefront_obj", 'importer_version=1\ntype="Mesh"', exact
    )
    if manifest.varies and not manifest.packing:  # Godot would take it for a table of translations.
        found[f"{curves_name(manifest)}.import"] = '[remap]\n\nimporter="keep"\n'
    for kind, entry in manifest.entries().items():
        if not format_of(entry.file).is_compressed:  # Godot loads those as they are.
            found[f"{entry.file}.import"] = _texture_settings(manifest, kind, stored[kind])
    return found


def _steps(manifest: Manifest) -> list[str]:
    name = manifest.name
    return [
        "Put this folder anywhere in a project for Godot 4.4 or later.",
        f"Drag {name}_3d.tscn, {name}_2d.tscn or {name}_particles.tscn into a scene.",
        f"If it looks wrong, open {name}_check.tscn and press F6. It says which setting to change.",
    ]


def _set_files(record: SetList, parts: Sequence[SetMember]) -> Files:
    def scene(kind: str) -> str:
        members = [
            external("PackedScene", part.path(f"{part.manifest.name}_{kind}.tscn"), f"member_{n}")
            for n, part in enumerate(parts)
        ]
        listed = ", ".join(f'ExtResource("member_{n}")' for n in range(len(parts)))
        node = (
            f'[node name="FlipbookSet" type="Node{kind.upper()}"]\n'
            f'script = ExtResource("script")\nmembers = Array[PackedScene]([{listed}])'
        )
        script = external("Script", SET_SCRIPT, "script")
        return sections("[gd_scene format=3]", script, *members, node)

    return {
        SET_SCRIPT: template("set.gd", set_values(record)),
        **{f"{record.name}_{kind}.tscn": scene(kind) for kind in ("2d", "3d")},
        **({} if parts[0].manifest.light else sprites.files(record.name, parts)),
    }


def _set_steps(record: SetList) -> list[str]:
    name = record.name
    return [
        "Put this folder anywhere in a project for Godot 4.4 or later.",
        f"Drag {name}_3d.tscn or {name}_2d.tscn into a scene. It picks a seed at random, and in 3D"
        ' the view that the camera sees. Call play("NAME") for an action, and face() in 2D.',
        f"Unless it is lit, {name}_sprite.tscn is a plain AnimatedSprite2D with every member.",
    ]


def _particle_values(manifest: Manifest, end: int) -> dict[str, str]:
    return {
        "Plays": "Whole cells, with no vectors. The exported material blends them.",
        "Particles Anim H Frames": str(manifest.columns),
        "Particles Anim V Frames": str(manifest.rows),
        "Particles Anim Loop": "On" if manifest.period else "Off",
        "Animation Speed": f"{len(manifest.times) / (manifest.columns * manifest.rows):.6g}",
        "Lifetime": f"{manifest.seconds:.4g} s",
        "Blend Mode": "Mix" if manifest.color.alpha == "straight" else "Premultiplied Alpha",
    }


ENGINE = GameEngine(
    _files,
    _steps,
    _set_files,
    _set_steps,
    (".png", ".tga", ".exr", ".dds"),
    StockPlayer("Godot: Particles", "Godot's particles", _particle_values, reads_vectors=False),
    REMEDIES,
    # Godot 4.6 escapes an apostrophe twice in an .import file, and then cannot find its own copy.
    spelled=lambda name: name.replace("'", "\N{RIGHT SINGLE QUOTATION MARK}"),
)
