"""The shader sources, and a flipbook's own numbers to fill them with."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from ...spec.formats import format_of
from ...spec.manifest import Manifest
from ...spec.settings import OPTIONS

Files = dict[str, str]  # Text, by file name.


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
    return manifest.frames_per_step * manifest.steps / manifest.fps


def is_srgb(manifest: Manifest, kind: str) -> bool:
    if kind == "color":
        return not format_of(manifest.color.file).keeps_scene_light
    return kind in manifest.passes and manifest.passes[kind].srgb


def constants(manifest: Manifest) -> dict[str, str]:
    """Literals that GLSL, HLSL, JavaScript and Godot's resources all read alike."""
    numbers = {
        "columns": manifest.columns,
        "rows": manifest.rows,
        "cells": len(manifest.times),
        "strength": manifest.motion.strength,
        "spread": manifest.sdf.spread if manifest.sdf else 0.125,
        "seconds": seconds(manifest),
        "aspect": manifest.aspect or 1,
    }
    switches = {
        "loops": manifest.period,
        "straight": manifest.color.alpha == "straight",
        "has_field": manifest.sdf,
        "srgb": is_srgb(manifest, "color"),
    }
    return {
        **{key: repr(float(f"{value:.7g}")) for key, value in numbers.items()},
        **{key: "true" if value else "false" for key, value in switches.items()},
        "motion_layout": str(list(OPTIONS["motion_layout"].choices).index(manifest.motion.layout)),
        "field_count": str(int(bool(manifest.sdf))),
        "identifier": identifier(manifest.name),
    }


def _tables(manifest: Manifest, vector: str) -> dict[str, str]:
    """Format 2's times and windows. `vector` is the language's word for four floats."""
    if manifest.format == 1:
        return {"varies": "0", "knot_count": "0", "knots": "", "places": ""}
    places = (", ".join(f"{value:.7f}" for value in place) for place in manifest.places)
    return {
        "varies": "1",
        "knot_count": str(len(manifest.knots)),
        "knots": ", ".join(f"{knot:.7f}" for knot in manifest.knots),
        "places": ", ".join(f"{vector}({place})" for place in places),
    }


def glsl_values(manifest: Manifest) -> dict[str, str]:
    values = constants(manifest)
    template = "follow.glsl" if manifest.format > 1 else "follow_even.glsl"
    return values | {"follow": filled(template, values | _tables(manifest, "vec4"))}


def hlsl_body(manifest: Manifest, *, v_is_up: bool) -> str:
    values = constants(manifest) | _tables(manifest, "float4")
    return filled("flipbook.hlsl", values | {"v_is_up": str(v_is_up).lower()})
