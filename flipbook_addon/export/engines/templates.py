"""The shader sources, and a flipbook's own numbers to fill them with."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...spec.formats import format_of
from ...spec.kinds import GLOW, SIX_WAY
from ...spec.manifest import Manifest
from ...spec.sets import SetList
from ...spec.settings import OPTIONS
from . import hlsl

Files = dict[str, str]  # Text, by file name.
LIGHTINGS = ("", "normal", "six-way")  # Shaders know each by its place.
LIT_BY = {"": (), "normal": ("normal", "albedo", "emission"), "six-way": (*SIX_WAY, GLOW)}
# What the HLSL calls each texture.
HLSL_NAMES = {"color": "Atlas", "motion": "Motion", "sdf": "Field", "normal": "Normals"}
HLSL_NAMES |= {SIX_WAY[0]: "Positive", SIX_WAY[1]: "Negative", GLOW: "Flames"}
HLSL_NAMES |= {kind: kind.title() for kind in ("albedo", "emission", "heat")}
# Of the card's longer side: how far from a surface, and from the camera, it starts to fade.
SOFT_SHARE, NEAR_SHARE = 0.1, 0.4  # Set by eye.


def source(name: str) -> str:
    return (Path(__file__).with_name("shaders") / name).read_text(encoding="utf-8")


def filled(name: str, values: dict[str, str]) -> str:
    """Replace each @key@ in one pass, so that no value is ever read as a template."""

    def put(match: re.Match[str]) -> str:
        indent, value = match[1] or "", values[match[2]].rstrip("\n")
        return indent + value.replace("\n", "\n" + indent)

    return re.sub(r"(^ +)?@(\w+)@", put, source(name), flags=re.MULTILINE)


def stable_hash(*parts: str) -> str:
    """32 hexadecimal digits that a re-bake gives again."""
    return hashlib.sha256(ascii(("flipbook", *parts)).encode()).hexdigest()[:32]


def identifier(name: str) -> str:
    """A name as a word of code. Where that changes it, a hash keeps two names apart."""
    word = "_".join(re.findall("[A-Za-z0-9]+", name))
    return word if word == name else f"{word}_{stable_hash(name)[:6]}".lstrip("_")


def seconds(manifest: Manifest) -> float:
    return manifest.length / manifest.fps


def take_seconds(manifest: Manifest) -> list[float]:
    """How long each action and seed of a shared atlas lasts. Its views are all alike."""
    views = manifest.variants.views if manifest.variants else 1
    return [length / manifest.fps for length in manifest.lengths[::views]]


def is_srgb(manifest: Manifest, kind: str) -> bool:
    if kind == "color":
        return not format_of(manifest.color.file).keeps_scene_light
    return kind in manifest.passes and manifest.passes[kind].srgb


def drawn(manifest: Manifest, *, lit: bool) -> dict[str, str]:
    """The file of each texture that a shader reads."""
    wanted = ("heat", *(LIT_BY[manifest.lighting] if lit else ()))
    return manifest.played() | {k: manifest.passes[k].file for k in wanted if k in manifest.passes}


def curves_name(manifest: Manifest) -> str:
    return f"{manifest.name}_curves.csv"


def mesh_name(manifest: Manifest) -> str:
    return f"{manifest.name}_cutout.obj"


def mesh_corners(manifest: Manifest) -> list[list[float]]:
    """Each corner's x and y in meters from the pivot, then its u and v. Both count upward."""
    corners = ((*manifest.card.point(x, y), x, 1 - y) for x, y in manifest.corners)
    return [[float(f"{value:.6g}") for value in corner] for corner in corners]


def obj_face(
    points: Iterable[Sequence[float]], uvs: Iterable[Sequence[float]], normal: Sequence[float]
) -> str:
    """An OBJ file of one counterclockwise face."""
    corners = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in points]
    face = " ".join(f"{n}/{n}/1" for n in range(1, len(corners) + 1))
    lines = [*corners, *(f"vt {u:.6f} {v:.6f}" for u, v in uvs), "vn {} {} {}".format(*normal)]
    return "\n".join([*lines, f"f {face}"]) + "\n"


def _number(value: float) -> str:
    return repr(float(f"{value:.7g}"))


def _passes(manifest: Manifest) -> dict[str, str]:
    passes = manifest.passes
    values = {kind: str(int(kind in passes)) for kind in ("albedo", "emission", "heat", GLOW)}
    values |= {
        f"{k}_range": _number(passes[k].range[1] if k in passes else 1) for k in ("emission", GLOW)
    }
    smoke = glow = [0.0] * 3
    if manifest.lighting == "six-way":
        positive, negative = (passes[kind] for kind in SIX_WAY)
        smoke, glow = [channel * positive.range[1] for channel in positive.color], negative.color
    return values | {
        "lighting": str(LIGHTINGS.index(manifest.lighting)),
        "smoke_color": ", ".join(map(_number, smoke)),
        "glow_color": ", ".join(map(_number, glow)),
        "green": "-1.0" if "normal" in passes and passes["normal"].green == "down" else "1.0",
        "has_ramp": str(int(bool(manifest.fire_ramp))),
        "lit_fire_hides": str(int(manifest.lit_fire_hides and not manifest.sdf)),
    }


def constants(manifest: Manifest) -> dict[str, str]:
    """Literals that GLSL, HLSL, JavaScript and Godot's resources all read alike."""
    card, views = manifest.card, manifest.variants.views if manifest.variants else 1
    numbers = {
        "columns": manifest.columns,
        "rows": manifest.rows,
        "cells": len(manifest.times),
        "views": views,
        "takes": manifest.variant_count / views,
        "variant_cells": manifest.variant_cells,
        "strength": manifest.motion.strength,
        "spread": manifest.sdf.spread if manifest.sdf else 0.125,
        "seconds": seconds(manifest),
        "fire_opacity": manifest.fire_opacity,
        "fade_out": manifest.fade_out,
        "aspect": manifest.aspect or 1,
        **{f"card_{name}": value for name, value in card._asdict().items()},
        "card_reach": max(math.hypot(*card.point(x, y)) for x in (0, 1) for y in (0, 1)),
        "soft_distance": SOFT_SHARE * max(card.width, card.height),
        "near_distance": NEAR_SHARE * max(card.width, card.height),
    }
    switches = {
        "loops": manifest.period,
        "held": manifest.held,
        "straight": manifest.color.alpha == "straight",
        "has_field": manifest.sdf,
        "field_fades": manifest.sdf and manifest.sdf.fades,
        "starts_lit": manifest.starts_lit,
        "srgb": is_srgb(manifest, "color"),
        "stands": manifest.stands,
    }
    return {
        **{key: _number(value) for key, value in numbers.items()},
        **{key: "true" if value else "false" for key, value in switches.items()},
        **_passes(manifest),
        "motion_layout": str(list(OPTIONS["motion_layout"].choices).index(manifest.motion.layout)),
        "variant_count": str(manifest.variant_count),
        "take_count": str(len(take_seconds(manifest))),
        "take_seconds": ", ".join(map(_number, take_seconds(manifest))),
        "field_count": str(int(bool(manifest.sdf))),
        "identifier": identifier(manifest.name),
    }


def _tables(manifest: Manifest) -> dict[str, str]:
    """Format 2's times and windows."""
    places = (", ".join(f"{value:.7f}" for value in place) for place in manifest.places)
    return {
        "knot_count": str(len(manifest.knots)),
        "knots": ", ".join(f"{knot:.7f}" for knot in manifest.knots),
        "places": ", ".join(f"vec4({place})" for place in places),
    }


def _fire_ramp(manifest: Manifest) -> str:
    if not (stops := manifest.fire_ramp) or GLOW in manifest.passes:
        return ""
    colors = ", ".join(f"vec3({', '.join(map(_number, stop))})" for stop in stops)
    return filled("fire_ramp.glsl", {"stops": colors, "stop_count": str(len(stops))})


def glsl_values(manifest: Manifest, **changes: str) -> dict[str, str]:
    values = (
        constants(manifest) | {"atlas_parameters": "", "fire_ramp": _fire_ramp(manifest)} | changes
    )
    template = "follow.glsl" if manifest.varies or manifest.held else "follow_even.glsl"
    values["follow"] = filled(template, values | _tables(manifest))
    values["follow"] += "\n" + filled("variant.glsl", values)
    return values | {"surface": filled("surface.glsl", values)}


def hlsl_values(
    manifest: Manifest, *, v_is_up: bool, lit: bool, heat: bool = True, **changes: str
) -> dict[str, str]:
    """`playback` is the body of the function that draws it."""
    kinds = [kind for kind in drawn(manifest, lit=lit) if heat or kind != "heat"]
    names = (HLSL_NAMES[kind] for kind in kinds)
    values = glsl_values(
        manifest,
        **{key: "0" for key, is_on in (("lighting", lit), ("heat", heat)) if not is_on},
        v_is_up=str(v_is_up).lower(),
        **{"decode": "false", "is_lit": str(lit).lower()} | changes,
        atlas_parameters="".join(f"sampler2D {kind}_atlas, " for kind in kinds),
        atlas_arguments=" ".join(f"{name}, {name}Sampler," for name in names),
        member_parameter=", float Member" if manifest.variants else "",
        member_argument=", Member" if manifest.variants else "",
    )
    return values | {"playback": filled("playback.hlsl", values)}


def hlsl_definitions(values: dict[str, str], user: str) -> tuple[str, str]:
    """The structs and the functions that the HLSL `user` needs."""
    glsl = f"{source('flipbook.glsl')}\n{values['surface']}"
    return hlsl.definitions(glsl, filled("reading.hlsl", values), user)


def set_values(record: SetList) -> dict[str, str]:
    """Literals that GDScript, JavaScript and C# all read alike."""
    return {
        "actions": json.dumps(record.actions, ensure_ascii=False),
        "action_list": json.dumps(record.actions)[1:-1],
        "seeds": str(record.seeds),
        "views": str(record.views),
        "identifier": identifier(record.name),
    }
