"""The web: a GLSL function and a three.js material."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from urllib.parse import quote

from ...spec.manifest import Manifest
from ...spec.sets import SetList
from .engine import Engine, Part, Stored
from .templates import Files, drawn, filled, glsl_values, is_srgb, mesh_corners, set_values, source

FOR_WEBGPU = ".webgpu.js"


def playback(manifest: Manifest) -> str:
    samplers = "\n".join(f"uniform sampler2D {kind}_atlas;" for kind in drawn(manifest, lit=True))
    values = glsl_values(manifest) | {"samplers": samplers}
    return f"{source('flipbook.glsl')}\n{filled('web_draw.glsl', values)}"


def _url(file: str) -> str:
    """Only what a URL would misread is escaped, since a bundler looks for the name as it is."""
    return json.dumps(
        "./" + re.sub(r"[%#?]", lambda found: quote(found[0]), file), ensure_ascii=False
    )


def _precompressed(file: str, stored: Stored) -> dict[str, str]:
    """A browser may be on either kind of GPU. Only ASTC can afford a bake for phones."""
    platforms = {stored.platform, "mobile"} if stored.is_compressed else ()
    names = (stored.formats[platform] for platform in sorted(platforms))
    return {f"{PurePath(file).stem}.{name}.ktx2": name for name in names}


def _texture(file: str, stored: Stored, *, srgb: bool) -> str:
    def url(name: str) -> str:
        return f"new URL({_url(name)}, import.meta.url)"

    packed = "".join(f" {gpu}: {url(name)}," for name, gpu in _precompressed(file, stored).items())
    return f"{{ srgb: {json.dumps(srgb)}, png: {url(file)},{packed} }}"


def _files(manifest: Manifest, stored: Mapping[str, Stored]) -> Files:
    values = glsl_values(manifest) | {"playback": playback(manifest)}
    texts = {
        "files": "\n".join(
            f"{kind}: {_texture(file, stored[kind], srgb=is_srgb(manifest, kind))},"
            for kind, file in drawn(manifest, lit=True).items()
        ),
        "corners": json.dumps(mesh_corners(manifest)),
        **{k: json.dumps(filled(f"three_{k}.glsl", values)) for k in ("vertex", "fragment")},
        "module": _url(f"{manifest.name}.js"),
        "knot_list": json.dumps(manifest.knots if manifest.varies or manifest.held else []),
        "place_list": json.dumps(manifest.places if manifest.varies or manifest.held else []),
        "fire_stops": json.dumps(manifest.fire_ramp),
    }
    return {
        f"{manifest.name}.glsl": values["playback"],
        f"{manifest.name}.js": filled("three.js", values | texts),
        f"{manifest.name}{FOR_WEBGPU}": filled("three_nodes.js", values | texts),
    }


def _steps(manifest: Manifest) -> list[str]:
    return [
        f"three.js: import createFlipbook from {manifest.name}.js, with the textures beside it.",
        f"With WebGPURenderer, import it from {manifest.name}{FOR_WEBGPU}.",
        f"WebGL 2: paste {manifest.name}.glsl into a fragment shader, and call flipbook_draw.",
    ]


def _set_files(record: SetList, parts: Sequence[Part]) -> Files:
    def module(suffix: str) -> str:
        urls = (_url(part.path(part.manifest.name + suffix)) for part in parts)
        modules = "\n".join(f"() => import({url})," for url in urls)
        return filled("three_set.js", set_values(record) | {"modules": modules})

    return {record.name + suffix: module(suffix) for suffix in (".js", FOR_WEBGPU)}


def _set_steps(record: SetList) -> list[str]:
    return [
        f"three.js: import createFlipbookSet from {record.name}.js, with the folders beside it.",
        f"With WebGPURenderer, import it from {record.name}{FOR_WEBGPU}.",
    ]


ENGINE = Engine(_files, _steps, _set_files, _set_steps, (".png",), precompressed=_precompressed)
