"""The web: a GLSL function and a three.js material."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from urllib.parse import quote

from ....spec.manifest import Manifest
from ....spec.sets import SetList
from ..engine import GameEngine, SetMember, StoredTexture
from ..templates import Files, constants, drawn, mesh_corners, set_values
from . import shaders

FOR_WEBGPU = ".webgpu.js"


def _url(file: str) -> str:
    """Escape only what a URL would misread, since a bundler looks for the name as it is."""
    return json.dumps(
        "./" + re.sub(r"[%#?]", lambda found: quote(found[0]), file), ensure_ascii=False
    )


def _precompressed(file: str, stored: StoredTexture) -> dict[str, str]:
    """A browser may be on either kind of GPU. Only ASTC can afford a bake for phones."""
    platforms = {stored.platform, "mobile"} if stored.is_compressed else ()
    names = (stored.formats[platform] for platform in sorted(platforms))
    return {f"{PurePath(file).stem}.{name}.ktx2": name for name in names}


def _texture(file: str, stored: StoredTexture, *, srgb: bool) -> str:
    def url(name: str) -> str:
        return f"new URL({_url(name)}, import.meta.url)"

    packed = "".join(f" {gpu}: {url(name)}," for name, gpu in _precompressed(file, stored).items())
    return f"{{ srgb: {json.dumps(srgb)}, png: {url(file)},{packed} }}"


def _files(manifest: Manifest, stored: Mapping[str, StoredTexture]) -> Files:
    values = constants(manifest) | {
        "files": "\n".join(
            f"{kind}: {_texture(file, stored[kind], srgb=manifest.is_srgb(kind))},"
            for kind, file in drawn(manifest, lit=True).items()
        ),
        "corners": json.dumps(mesh_corners(manifest)),
        "lighting": manifest.lighting,
        "module": _url(f"{manifest.name}.js"),
    }
    return {
        f"{manifest.name}.glsl": shaders.plain_glsl(manifest),
        f"{manifest.name}.js": shaders.for_webgl(manifest, values),
        f"{manifest.name}{FOR_WEBGPU}": shaders.for_webgpu(manifest, values),
    }


def _steps(manifest: Manifest) -> list[str]:
    return [
        f"three.js: import createFlipbook from {manifest.name}.js, with the textures beside it.",
        "For many particles, import createBurst or createStream in its place.",
        f"With WebGPURenderer, import it from {manifest.name}{FOR_WEBGPU}.",
        f"WebGL 2: paste {manifest.name}.glsl into a fragment shader, and call flipbook_draw.",
    ]


def _set_files(record: SetList, parts: Sequence[SetMember]) -> Files:
    def module(suffix: str) -> str:
        urls = (_url(part.path(part.manifest.name + suffix)) for part in parts)
        modules = "\n".join(f"() => import({url})," for url in urls)
        return shaders.template("three_set.js", set_values(record) | {"modules": modules})

    return {record.name + suffix: module(suffix) for suffix in (".js", FOR_WEBGPU)}


def _set_steps(record: SetList) -> list[str]:
    return [
        f"three.js: import createFlipbookSet from {record.name}.js, with the folders beside it.",
        f"With WebGPURenderer, import it from {record.name}{FOR_WEBGPU}.",
    ]


ENGINE = GameEngine(_files, _steps, _set_files, _set_steps, (".png",), precompressed=_precompressed)
