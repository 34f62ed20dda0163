"""The web: a GLSL function and a three.js material."""

from __future__ import annotations

import json

from ...spec.manifest import Manifest
from .engine import Engine
from .templates import Files, constants, filled, glsl_values, source


def playback(manifest: Manifest) -> str:
    return f"{source('flipbook.glsl')}\n{filled('web_draw.glsl', glsl_values(manifest))}"


def _files(manifest: Manifest) -> Files:
    texts = {"files": json.dumps(manifest.played()), "playback": json.dumps(playback(manifest))}
    return {
        f"{manifest.name}.glsl": playback(manifest),
        f"{manifest.name}.js": filled("three.js", constants(manifest) | texts),
    }


def _steps(manifest: Manifest) -> list[str]:
    return [
        f"three.js: import loadFlipbook from {manifest.name}.js, and keep the textures beside it.",
        f"WebGL 2: paste {manifest.name}.glsl into a fragment shader, and call flipbook_draw.",
    ]


ENGINE = Engine(_files, _steps, (".png",))
