"""The review page: one HTML file that plays a flipbook."""

import base64
import html
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...files import blocks
from ...files.atomic import check_ours
from ...files.images import read_texture
from ...imaging.arrays import Image, LazyImage, size_of
from ...imaging.color import premultiply, to_srgb
from ...imaging.texels import decode_color, encode_frame, normalized
from ...playback.controls import look_of
from ...playback.shaders import WORN, Player
from ...playback.source import Glsl
from ...playback.values import constant, variable
from ...spec import report
from ...spec.formats import format_of
from ...spec.gpu import ASTC
from ...spec.manifest import Manifest
from ...spec.surroundings import SUN, SURROUNDINGS
from ...spec.systems import LOOP_ENDING, systems
from ..engines.templates import Templates, constants, drawn
from ..engines.web.shaders import samplers, shading_values
from ..values import typed_values

SIGNATURE = '<meta name="generator" content="Flipbook">'
SCRIPTS = "time", "tables", "crowd", "players", "controls"  # Each uses those before it.
SLIDERS = "erosion", "gradient", "variety"
# Bounds on the true frames, which keep the page small enough to send.
TRUE_PIXELS, TRUE_SIDE, MOST_TRUE_FRAMES = 6_000_000, 384, 256
template = Templates(__file__)


def page_path(out: Path, name: str) -> Path:
    """Where the page goes, unless a stranger's file is there."""
    path = out.absolute() / f"{name}_review.html"
    check_ours(path, SIGNATURE)
    return path


def _packed(pixels: Image) -> str:
    return base64.b64encode(zlib.compress(pixels.tobytes())).decode()


def _embedded(pixels: Image, *, srgb: bool) -> dict[str, object]:
    """Raw texels, since browsers alter the alpha, color and depth of the images they decode."""
    if floats := pixels.dtype != np.uint8:
        pixels = (decode_color if srgb else normalized)(pixels).astype("<f2")
    width, height = size_of(pixels)
    return {
        "width": width,
        "height": height,
        "floats": floats,
        "srgb": srgb,
        "data": _packed(pixels),
    }


def _first_surroundings(manifest: Manifest, color: Image) -> int:
    """Return the place in SURROUNDINGS of a backdrop that the effect shows well against."""
    frame = decode_color(np.ascontiguousarray(color[::4, ::4]))
    frame = premultiply(frame) if manifest.color.alpha == "straight" else frame

    def contrast(name: str) -> float:
        backdrop = np.array([SURROUNDINGS[name].backdrop], np.float32)
        shown = frame[..., :3] + (1 - frame[..., 3:]) * backdrop
        return float(np.abs(to_srgb(shown) - to_srgb(backdrop)).mean())

    is_lost = manifest.starts_lit or contrast("DARK") < contrast("SKY") / 2
    return list(SURROUNDINGS).index("SKY" if is_lost else "DARK")


def _true_frames(
    truth: Mapping[float, LazyImage], unkeyed: Sequence[LazyImage]
) -> dict[str, object] | None:
    def packed(frames: Iterable[LazyImage]) -> str:
        return _packed(np.array([encode_frame(f(), np.uint8, straight=False) for f in frames]))

    if not truth:
        return None
    width, height = size_of(next(iter(truth.values()))())
    found = {"times": list(truth), "width": width, "height": height, "data": packed(truth.values())}
    return found | {"unkeyed": packed(unkeyed) if unkeyed else None}


def _shader(manifest: Manifest) -> str:
    # The true frames beside it do not fade.
    manifest = replace(manifest, fade_out=0, cut_sides=[])
    look = look_of(manifest) | WORN | {"motion": variable("follow")}
    look |= {key: variable(key) for key in SLIDERS}
    look["fade_out"] = constant(LOOP_ENDING * bool(manifest.period))
    player = Player(manifest, Glsl(), look)
    values = {"samplers": samplers(manifest, lit=True), "lighting": manifest.lighting}
    values["and_member"] = ", 0.0" * bool(manifest.variants)
    burst = systems(manifest)["burst"]
    crowd = {"most_particles": burst.amount, "particle_speed": burst.lifetime / manifest.seconds}
    every = constants(manifest) | values | crowd | shading_values(player)
    return player.inside(template("fragment.glsl", every))


def page(
    manifest: Manifest, folder: Path, truth: Mapping[float, LazyImage], unkeyed: Sequence[LazyImage]
) -> bytes:
    """Return the page's HTML. The textures are in `folder`, and `truth` is by time."""
    files = drawn(manifest, lit=True)
    atlases = {kind: read_texture(folder / file) for kind, file in files.items() if kind != "heat"}
    for kind, name in manifest.gpu.items():  # Show what the engine's compression will leave.
        if (
            kind in atlases
            and name in ("bc5", "bc7", *ASTC)
            and not format_of(files[kind]).is_compressed
        ):
            atlases[kind] = blocks.as_played(atlases[kind], name)
    bake = {
        "aspect": manifest.aspect or 1,
        "steps": manifest.steps,
        "cells": len(manifest.times),
        "first": manifest.times[0],
        "frames": manifest.length,
        "knots": manifest.knots,
        "seconds": manifest.seconds,
        "strength": manifest.motion.strength,
        "summary": report.summary(manifest),
        "burst": systems(manifest)["burst"]._asdict(),
        "sliders": SLIDERS,
        "loops": bool(manifest.period),
        "dissolve": manifest.dissolve or 0,
        "lighting": manifest.lighting and {"startsLit": manifest.starts_lit, "sun": SUN},
        "surroundings": [each._asdict() for each in SURROUNDINGS.values()],
        "firstSurroundings": _first_surroundings(manifest, atlases["color"]),
        "errors": (manifest.quality or {}).get("steps", []),
        "measured": (manifest.quality or {}).get("measured_steps"),
        "worst": (manifest.quality or {}).get("worst_step"),
        "truth": _true_frames(truth, unkeyed),
        "values": typed_values(manifest, "the curves that an export for this engine has"),
        "shader": _shader(manifest),
        "textures": {k: _embedded(atlas, srgb=manifest.is_srgb(k)) for k, atlas in atlases.items()},
    }
    values = {
        "title": html.escape(manifest.name),
        "bake": json.dumps(bake).replace("<", "\\u003c"),
        "script": "\n".join(template(f"{part}.js") for part in SCRIPTS),
    }
    return template("page.html", values).encode(errors="replace")
