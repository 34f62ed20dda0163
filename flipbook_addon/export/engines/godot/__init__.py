"""Godot 4: shaders, materials, scenes and import settings, with only relative paths."""

import json
from collections.abc import Mapping, Sequence

from ....playback.controls import look_of
from ....playback.screen import to_srgb
from ....playback.source import number
from ....spec.formats import format_of
from ....spec.manifest import Manifest
from ....spec.sets import SetList
from ....spec.systems import lamp_keys
from ..engine import CHECK_FILE, GameEngine, Remedies, SetMember, StockPlayer, StoredTexture
from ..templates import Files, constants, curves_name, mesh_name, set_values, stable_hash
from . import scenes, shaders, sprites
from .shaders import template
from .text import external, sections

SET_SCRIPT, CHECK_SCRIPT, CHECKS = "flipbook_set.gd", "flipbook_check.gd", "check"
REMEDIES = Remedies(
    missing="Look for a shader error in the Output panel.",
    color="Look at the color texture in the Import dock, and at your own edits to the material.",
    motion="Look at the motion texture in the Import dock: its Mode, Channel Pack and Normal Map.",
)
LOSSLESS, FOR_THE_GPU = 0, 2  # Godot's compression modes.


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
        external("PackedScene", f"../{name}_3d.tscn", "card"),
        external("Material", f"../{name}_3d.tres", "unlit"),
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
    found = {f"{scenes.SHADERS}/{file}": text for file, text in shaders.files(manifest).items()}
    found |= scenes.files(manifest) | {scenes.SCRIPT: template("player.gd", values)}
    found[f"{CHECKS}/{CHECK_SCRIPT}"] = template("check.gd", values)
    found[f"{CHECKS}/{manifest.name}_check.tscn"] = _check_scene(manifest.name)
    if manifest.firelight:
        warm = to_srgb(look_of(manifest)["warm_color"]).detail
        lamp = {"lamp_keys": lamp_keys(manifest), "warm_color": ", ".join(map(number, warm))}
        found[scenes.LAMP_SCRIPT] = template("firelight.gd", lamp)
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
        f"For one card, drag {name}_3d.tscn or {name}_2d.tscn into a scene. For many particles,"
        f" drag in {name}_burst.tscn or {name}_stream.tscn.",
        f"If it looks wrong, open {CHECKS}/{name}_check.tscn and press F6. It says what to change.",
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
    check_file=f"{CHECKS}/{CHECK_FILE}",
    texture_folder="textures/",
    # Godot 4.6 escapes an apostrophe twice in an .import file, and then cannot find its own copy.
    spelled=lambda name: name.replace("'", "\N{RIGHT SINGLE QUOTATION MARK}"),
)
