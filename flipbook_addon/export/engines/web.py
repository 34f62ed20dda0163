"""The web: a GLSL function, a three.js material, and the review page."""

from __future__ import annotations

import html
import json
from typing import Any

from ...spec.manifest import Manifest
from .templates import Files, constants, filled, seconds, source
from .values import typed_values

PLAYED = ("color", "motion", "sdf")
PAGE_SIGNATURE = '<meta name="generator" content="Flipbook">'


def _playback(manifest: Manifest) -> str:
    return f"{source('flipbook.glsl')}\n{filled('web_draw.glsl', constants(manifest))}"


def files(manifest: Manifest) -> Files:
    textures = {kind: entry.file for kind, entry in manifest.entries().items() if kind in PLAYED}
    texts = {"files": json.dumps(textures), "playback": json.dumps(_playback(manifest))}
    return {
        f"{manifest.name}.glsl": _playback(manifest),
        f"{manifest.name}.js": filled("three.js", constants(manifest) | texts),
    }


def review_page(manifest: Manifest, textures: dict[str, Any], summary: list[str]) -> str:
    """`textures` gives each played kind's width, height, whether it is half floats, and data."""
    bake = {
        "aspect": manifest.aspect or 1,
        "steps": manifest.steps,
        "cells": len(manifest.times),
        "first": manifest.times[0],
        "frames_per_step": manifest.frames_per_step,
        "seconds": seconds(manifest),
        "strength": manifest.motion.strength,
        "summary": summary,
        "errors": (manifest.quality or {}).get("steps", []),
        "values": typed_values(manifest),
        "playback": _playback(manifest),
        "textures": textures,
    }
    values = {
        "title": html.escape(manifest.name),
        "bake": json.dumps(bake).replace("<", "\\u003c"),
        "script": source("review.js"),
    }
    return filled("review.html", values)
