"""The review page: one HTML file that plays a flipbook."""

from __future__ import annotations

import base64
import html
import json
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..files.atomic import check_ours, sealed_parcel
from ..files.images import read_texture
from ..files.transaction import Parcel
from ..imaging.arrays import Image, LazyImage, size_of
from ..imaging.texels import decode_color, encode_frame, normalized
from ..spec import report
from ..spec.manifest import Manifest
from ..spec.names import name_from
from .engines import web
from .engines.templates import filled, seconds, source
from .values import typed_values

SIGNATURE = '<meta name="generator" content="Flipbook">'
# Bounds on the true frames, which keep the page small enough to send.
TRUE_PIXELS, TRUE_SIDE, MOST_TRUE_FRAMES = 6_000_000, 384, 256


def page_path(out: Path, name: str) -> Path:
    """Where the page goes, unless a stranger's file is there."""
    path = out.absolute() / f"{name}_review.html"
    check_ours(path, SIGNATURE)
    return path


def _packed(pixels: Image) -> str:
    return base64.b64encode(zlib.compress(pixels.tobytes())).decode()


def _embedded(path: Path, kind: str) -> dict[str, object]:
    """Raw texels, since browsers alter the alpha, color and depth of the images they decode."""
    pixels = read_texture(path)
    if floats := pixels.dtype != np.uint8:
        pixels = (decode_color if kind == "color" else normalized)(pixels).astype("<f2")
    width, height = size_of(pixels)
    return {"width": width, "height": height, "floats": floats, "data": _packed(pixels)}


def _true_frames(truth: Mapping[float, LazyImage]) -> dict[str, object] | None:
    if not truth:
        return None
    frames = np.array([encode_frame(each(), np.uint8, straight=False) for each in truth.values()])
    width, height = size_of(frames[0])
    return {"times": list(truth), "width": width, "height": height, "data": _packed(frames)}


def parcel(
    manifest: Manifest, folder: Path, truth: Mapping[float, LazyImage], out: Path
) -> tuple[Path, Parcel]:
    """Return the page's path too. The textures are in `folder`, and `truth` is by time."""
    path = page_path(out, name_from(manifest.name))
    return path, sealed_parcel(path, lambda: _page(manifest, folder, truth))


def _page(manifest: Manifest, folder: Path, truth: Mapping[float, LazyImage]) -> bytes:
    bake = {
        "aspect": manifest.aspect or 1,
        "steps": manifest.steps,
        "cells": len(manifest.times),
        "first": manifest.times[0],
        "frames": manifest.length,
        "knots": manifest.knots,
        "seconds": seconds(manifest),
        "strength": manifest.motion.strength,
        "summary": report.summary(manifest),
        "errors": (manifest.quality or {}).get("steps", []),
        "worst": (manifest.quality or {}).get("worst_step"),
        "truth": _true_frames(truth),
        "values": typed_values(manifest),
        "playback": web.playback(manifest),
        "textures": {k: _embedded(folder / file, k) for k, file in manifest.played().items()},
    }
    values = {
        "title": html.escape(manifest.name),
        "bake": json.dumps(bake).replace("<", "\\u003c"),
        "script": source("review.js"),
    }
    return filled("review.html", values).encode(errors="replace")
