"""Unreal: the code of a Custom node, and an editor script that builds a material around it."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ....spec.manifest import Manifest
from ....spec.sets import SetList
from ....spec.systems import lamp_keys, lamp_range
from ..engine import CHECK_FILE, GameEngine, Remedies, SetMember, StockPlayer, StoredTexture
from ..hlsl import TEXTURES
from ..templates import Files, constants, drawn, identifier, obj_face
from . import nodes
from .nodes import template

CENTIMETERS = 100
WHOLE_CARD = (0, 0), (0, 1), (1, 1), (1, 0)
REMEDIES = Remedies(
    missing="Open the material, and look for an error in its Stats panel.",
    color="Look at the color texture's sRGB and Compress Without Alpha, and at your edits to the"
    " material.",
    motion="Look at the motion texture's sRGB, Flip Green Channel and Compression Settings.",
)
ASTC_QUALITIES = {"astc4x4": "TCQ_HIGHEST", "astc6x6": "TCQ_HIGH", "astc8x8": "TCQ_MEDIUM"}
# A material's name says which inputs it has, since a re-import changes only its code.
NAMED_INPUTS = ("sdf", "heat", "six_way_positive", "normal", "albedo", "emission", "glow", "light")


def _compression(manifest: Manifest, kind: str, stored: StoredTexture) -> str:
    if stored.is_compressed:  # On a phone, BC7 becomes ASTC 4x4 whatever the quality is.
        return "TC_BC7" if stored.formats["mobile"] == "astc4x4" else "TC_DEFAULT"
    if stored.gpu == "rgba16f":
        return "TC_HDR"
    # These are Unreal's names for plain 8-bit RGBA, with sRGB and without.
    return "TC_EDITOR_ICON" if manifest.is_srgb(kind) else "TC_VECTOR_DISPLACEMENTMAP"


def _mesh(manifest: Manifest, corners: Sequence[Sequence[float]]) -> str:
    """Write the card in centimeters, upright and facing X. Unreal flips an OBJ's Y and V."""
    points = ((0, *(CENTIMETERS * n for n in manifest.card.point(*corner))) for corner in corners)
    return obj_face(points, ((x, 1 - y) for x, y in corners), (1, 0, 0))


def _variant(manifest: Manifest, *, lit: bool) -> dict[str, Any]:
    kinds = list(drawn(manifest, lit=lit))
    words = [identifier(manifest.name), *(TEXTURES[k] for k in NAMED_INPUTS if k in kinds)]
    words += ["Lit"] * bool(lit and manifest.light)  # Its unlit material has the same inputs.
    code = f"{manifest.name}_custom_node{'_lit' if lit else ''}.hlsl"
    return {"name": "_".join(["M", *words]), "code": code, "textures": kinds, "lit": lit}


def _lamp(manifest: Manifest) -> dict[str, Any]:
    """Describe the fire's lamp. A light function gives only its power, so the rest are means."""
    keys = np.array(lamp_keys(manifest, falloff=2))
    powers, rays = keys[:, :3].max(1), keys[:, :3].sum(0) + 1e-6
    peak, (x, y) = powers.max() + 1e-6, np.average(keys[:, 3:], 0, powers + 1e-6)
    return {
        "powers": (powers / peak).round(4).tolist(),
        "color": (rays / rays.max()).tolist(),
        "candelas": math.pi * peak,
        "place": [0, -CENTIMETERS * x, CENTIMETERS * y],
        "radius": CENTIMETERS * lamp_range(manifest),
    }


def _files(manifest: Manifest, stored: Mapping[str, StoredTexture]) -> Files:
    word, values = identifier(manifest.name), constants(manifest)
    variants = [_variant(manifest, lit=lit) for lit in sorted({False, bool(manifest.lighting)})]
    textures = {
        kind: {
            "file": entry.file,
            "asset": f"T_{word}_{identifier(kind)}",
            "input": TEXTURES.get(kind),
            "srgb": manifest.is_srgb(kind),
            "compression": _compression(manifest, kind, stored[kind]),
            "quality": ASTC_QUALITIES.get(stored[kind].formats["mobile"], "TCQ_DEFAULT"),
        }
        for kind, entry in manifest.entries().items()
    }
    loops, member_code = bool(manifest.period), f"{manifest.name}_member_node.hlsl"
    pace_code = f"{manifest.name}_pace_node.hlsl"
    bake = {
        "identifier": word,
        "textures": textures,
        "variants": variants,
        "mesh": (mesh := f"{manifest.name}_card.obj"),
        "fixed_mesh": (fixed_mesh := f"{manifest.name}_quad.obj" if manifest.windows else mesh),
        "card_code": f"{manifest.name}_card_node.hlsl",
        "pose_code": nodes.pose_node(manifest),
        "lamp": _lamp(manifest) if manifest.firelight else None,
        "member_code": member_code if manifest.variants else None,
        "pace_code": pace_code if manifest.variants else None,
        "starts_lit": manifest.starts_lit,
        "parameters": nodes.parameters(manifest),
        "facing": 2 if manifest.stands else 1,
        "clock": {"Rate": 1 / manifest.seconds, "RandomStart": int(loops), "Ends": int(not loops)},
        "reach": CENTIMETERS * values["card_reach"],
        **{key: CENTIMETERS * values[key] for key in ("soft_distance", "near_distance")},
    }
    scripts = {"bake": repr(json.dumps(bake)), "check_file": CHECK_FILE}
    return {
        fixed_mesh: _mesh(manifest, WHOLE_CARD),
        mesh: _mesh(manifest, manifest.corners),
        **{each["code"]: nodes.player_node(manifest, lit=each["lit"]) for each in variants},
        f"{manifest.name}_card_node.hlsl": nodes.card_node(manifest),
        **({member_code: nodes.member_node(manifest)} if manifest.variants else {}),
        **({pace_code: nodes.pace_node(manifest)} if manifest.variants else {}),
        "import_flipbook.py": template("import.py.in", scripts),
        "check_flipbook.py": template("check.py.in", scripts),
    }


def _steps(manifest: Manifest) -> list[str]:
    word = identifier(manifest.name)
    return [
        "In Unreal 5.4 or later, run import_flipbook.py with Tools > Execute Python Script.",
        f"Drag SM_{word} from /Game/Flipbooks/{word} into a level. For a one-shot, set its"
        " StartTime parameter to the game's time.",
        *[f"BP_{word} is that card with its fire's lamp, and is drawn after smoke."]
        * bool(manifest.firelight),
        "In Niagara, use a material from that folder. It plays once over a particle's life.",
        f"In a material of your own, call MF_{word}. Its inputs follow Niagara's age and color, and"
        " its first three dynamic parameters.",
        "Before 5.6, the placed card turns to the camera only after you connect one wire. The"
        " script says which, in the Output Log.",
        "If it looks wrong, run check_flipbook.py. It says which setting to change.",
    ]


def _set_files(record: SetList, parts: Sequence[SetMember]) -> Files:
    # The record names each folder's manifest, the shared atlas's too.
    folders = json.dumps([name.rpartition("/")[0] for name in record.manifests])
    return {"import_set.py": template("set.py.in", {"folders": repr(folders)})}


def _set_steps(record: SetList) -> list[str]:
    return [
        "In the editor, choose Tools > Execute Python Script, and pick import_set.py.",
        "Each member gets its own card and materials under /Game/Flipbooks.",
        "The shared atlas's material picks by its Variant parameter and the camera's angle."
        if record.shared
        else "For one material that picks among them, bake with --shared-atlas.",
    ]


def _stock_values(manifest: Manifest, end: int) -> dict[str, str]:
    phase = end / (manifest.columns * manifest.rows)
    return {
        "Columns and rows": f"{manifest.columns}, {manifest.rows}",
        "Motion strength": f"{manifest.motion.strength:.6g}",
        "Phase": f"0 to {phase:.6g}, over {manifest.seconds:.4g} s",
        "Blend Mode": "Translucent" if manifest.color.alpha == "straight" else "AlphaComposite",
    }


ENGINE = GameEngine(
    _files,
    _steps,
    _set_files,
    _set_steps,
    (".png", ".tga", ".exr"),
    StockPlayer(
        "Unreal: FlipBook_MotionVectors",
        "Unreal's FlipBook_MotionVectors",
        _stock_values,
        needs_square_grid=True,
    ),
    REMEDIES,
    decodes_deep_srgb=False,
)
