"""From a finished flipbook to a folder for a game engine, and to a review page."""

from __future__ import annotations

import base64
import shutil
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UsageError
from ..files.atomic import check_ours, write_sealed
from ..files.images import read_texture, write_texture
from ..files.publishing import Destination
from ..files.scratch import scratch_folder
from ..imaging.texels import decode_color, normalized
from ..progress import Event, Progress
from ..spec import report, textures
from ..spec.manifest import ColorEntry, Manifest, MotionEntry, PassEntry, read_complete
from ..spec.names import name_from
from ..spec.settings import Settings
from .engines import godot, unity, unreal, values, web
from .engines.templates import Files

WRITERS = {"godot": godot.files, "unity": unity.files, "unreal": unreal.files, "web": web.files}
# What each engine imports as it is. Anything else is given to it as PNG.
FORMATS = {
    "godot": (".png", ".tga", ".exr", ".dds"),
    "unity": (".png", ".tga", ".exr"),
    "unreal": (".png", ".tga", ".exr"),
    "web": (".png",),
}
# These name no texture, or are an engine's to rewrite, so edits to them always stay in place.
SETTLED = (".tscn", ".import", ".meta")


def _for_engine(manifest: Manifest, engine: str) -> tuple[Manifest, Files]:
    """The manifest of the engine's own copy, and its text files."""
    name = name_from(manifest.name)

    def file_for(kind: str, file: str) -> str:
        suffix = Path(file).suffix.lower()
        if suffix == ".exr" and suffix not in FORMATS[engine]:
            raise UsageError("Browsers cannot load EXR. Bake with --format png for the web.")
        return textures.file_name(name, kind, suffix if suffix in FORMATS[engine] else ".png")

    copy = replace(manifest.with_files(file_for), name=name)
    return copy, WRITERS[engine](copy) | {"README.txt": values.readme(engine, copy)}


def _destination(out: Path, name: str, engine: str, sources: list[Path]) -> Destination:
    return Destination(out / f"{name}_{engine}", name, sources)


def _page_path(out: Path, name: str) -> Path:
    path = out.absolute() / f"{name}_review.html"
    check_ours(path, web.PAGE_SIGNATURE)
    return path


def check(out: Path, settings: Settings, progress: Progress) -> None:
    """Say or refuse now what would otherwise come up after the bake."""
    if settings.review:
        _page_path(out, settings.name)
    if (engine := settings.engine) == "none":
        return
    names = textures.file_names(settings)
    color, motion = names.pop("color"), names.pop("motion")
    sketch = Manifest(
        settings.name,
        *settings.grid,
        times=[0, 1],
        color=ColorEntry(color, settings.alpha),
        motion=MotionEntry(motion, settings.motion_layout, 0),
        passes={kind: PassEntry(file) for kind, file in names.items()},
    )
    copy, files = _for_engine(sketch, engine)
    _destination(out, settings.name, engine, []).check([*copy.textures(), *files])
    if limit := values.stock_limit(engine, settings.grid, settings.motion_layout, settings.sdf):
        progress.note(limit)


def _to_engine(manifest: Manifest, folder: Path, out: Path, engine: str) -> tuple[Path, list[str]]:
    copy, files = _for_engine(manifest, engine)
    originals = [folder / file for file in manifest.textures()]
    with scratch_folder() as scratch:
        for original, file in zip(originals, copy.textures(), strict=True):
            pixels = read_texture(original)  # A damaged file is not passed on.
            if file.endswith(original.suffix.lower()):
                shutil.copyfile(original, scratch / file)
            else:
                write_texture(scratch / file, pixels)
        for file, text in files.items():
            (scratch / file).write_bytes(text.encode())
        destination = _destination(out, copy.name, engine, originals)
        return destination.folder, destination.publish(copy, scratch, settled=SETTLED)


def _embedded(path: Path, kind: str) -> dict[str, Any]:
    """Raw texels, since browsers alter the alpha, color and depth of the images they decode."""
    pixels = read_texture(path)
    if floats := pixels.dtype != np.uint8:
        pixels = (decode_color if kind == "color" else normalized)(pixels).astype("<f2")
    data = base64.b64encode(zlib.compress(pixels.tobytes())).decode()
    return {"width": pixels.shape[1], "height": pixels.shape[0], "floats": floats, "data": data}


def _to_page(manifest: Manifest, folder: Path, out: Path) -> tuple[Path, list[str]]:
    path = _page_path(out, name_from(manifest.name))
    embedded = {
        kind: _embedded(folder / entry.file, kind)
        for kind, entry in manifest.entries().items()
        if kind in web.PLAYED
    }
    page = web.review_page(manifest, embedded, report.summary(manifest))
    return path, write_sealed(path, page.encode(errors="replace"))


def export(path: Path, out: Path, settings: Settings) -> Event:
    return export_from(read_complete(path), path.parent, out, settings)


def export_from(manifest: Manifest, folder: Path, out: Path, settings: Settings) -> Event:
    """Write what `settings` ask for from the textures in `folder`, and say where each part is."""
    parts = {}
    if settings.engine != "none":
        parts["engine_folder"] = _to_engine(manifest, folder, out, settings.engine)
    if settings.review:
        parts["review"] = _to_page(manifest, folder, out)
    written = {key: str(path) for key, (path, _) in parts.items()}
    notes = [note for _, said in parts.values() for note in said]
    lines = [*(f"Wrote {path}" for path in written.values()), *notes]
    return {"event": "done", "message": "\n".join(lines), "notes": notes, **written}
