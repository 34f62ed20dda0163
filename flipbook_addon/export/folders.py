"""A folder for a game engine, with its own copy of a flipbook."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import UsageError
from ..files.images import read_texture, write_texture
from ..files.publishing import Destination, Record
from ..imaging.arrays import Image, size_of
from ..scratch import scratch_folder
from ..spec import sets, textures
from ..spec.formats import format_of
from ..spec.manifest import SUFFIX, ColorEntry, Manifest, MotionEntry, PassEntry
from ..spec.names import name_from
from ..spec.sets import SetList
from ..spec.settings import Settings
from . import curves, values
from .engines import ENGINES, stock_limit
from .engines.engine import Part, Stored
from .engines.templates import Files

# These name no texture, or are an engine's to rewrite, so edits to them always stay in place.
SETTLED = (".tscn", ".prefab", ".import", ".meta")


def _stored(pixels: Image) -> Stored:
    return Stored(size_of(pixels), pixels.dtype != np.uint8, pixels.dtype.kind == "f")


def _for_engine(
    manifest: Manifest, engine: str, stored: Mapping[str, Stored]
) -> tuple[Manifest, Files]:
    """The manifest of the engine's own copy, and its text files."""
    spelled = ENGINES[engine].spelled
    name = spelled(name_from(manifest.name))

    def file_for(kind: str, file: str) -> str:
        suffix, found = Path(file).suffix.lower(), format_of(file)
        # Godot 4.4 cannot load the mips of a DDS whose sides are not powers of two.
        is_awkward = found.is_compressed and any(n.bit_count() > 1 for n in stored[kind].size)
        if suffix in ENGINES[engine].suffixes and not is_awkward:
            return textures.file_name(name, spelled(kind), suffix)
        if found.keeps_scene_light:  # A PNG would lose it.
            raise UsageError(f"The {engine} export cannot load {found.label}. Use --format png.")
        return textures.file_name(name, spelled(kind), ".png")

    copy = replace(manifest.with_files(file_for), name=name)
    files = ENGINES[engine].files(copy, stored) | curves.files(copy)
    return copy, files | {"README.txt": values.readme(engine, copy)}


def _destination(out: Path, name: str, engine: str, sources: list[Path]) -> Destination:
    return Destination(out / f"{name}_{engine}", name, sources)


def _checked(out: Path, settings: Settings) -> Part:
    """Check the folder for a sketch of the flipbook that `settings` will make."""
    names = textures.file_names(settings)
    color, motion = names.pop("color"), names.pop("motion")
    sketch = Manifest(
        settings.name,
        columns=2,  # The files' names do not depend on the grid, which may not be chosen yet.
        rows=2,
        times=[0, 1, 3] if settings.may_vary else [0, 1],
        color=ColorEntry(color, settings.alpha),
        motion=MotionEntry(motion, settings.motion_layout, 0),
        passes={kind: PassEntry(file) for kind, file in names.items()},
    )
    stored = dict.fromkeys(sketch.entries(), Stored((1, 1), is_deep=False, is_float=False))
    copy, files = _for_engine(sketch, settings.engine, stored)
    _destination(out, copy.name, settings.engine, []).check([*copy.textures(), *files])
    return Part("", "", copy, stored)


def check(out: Path, settings: Settings) -> str:
    """Refuse a folder that could not be written. Return the stock player's limit, if it has one."""
    _checked(out, settings)
    return stock_limit(settings.engine, settings.grid, settings.motion_layout, settings.sdf)


def _set_destination(out: Path, name: str, engine: str) -> Destination:
    name = name_from(name)
    return Destination(out / f"{name}_set_{engine}", name, suffix=sets.SUFFIX)


def _set_files(record: SetList, parts: Sequence[Part], engine: str) -> Files:
    readme = values.set_readme(engine, record)
    return ENGINES[engine].set_files(record, parts) | {"README.txt": readme}


def check_set(out: Path, settings: Settings, members: Sequence[Settings]) -> str:
    """As `check`, for the folder of a set that has these members."""
    destination = _set_destination(out, settings.name, settings.engine)
    parts = [_checked(destination.folder, member) for member in members]
    sketch = SetList(settings.name, [], 1, 1, [])
    destination.check(_set_files(sketch, parts[:1], settings.engine))
    return stock_limit(settings.engine, settings.grid, settings.motion_layout, settings.sdf)


def _written(manifest: Manifest, folder: Path, out: Path, engine: str) -> tuple[Part, list[str]]:
    originals = [folder / file for file in manifest.textures()]
    # Reading each one whole also keeps a damaged file from being passed on.
    stored = {k: _stored(read_texture(folder / e.file)) for k, e in manifest.entries().items()}
    copy, files = _for_engine(manifest, engine, stored)
    with scratch_folder() as scratch:
        for original, file in zip(originals, copy.textures(), strict=True):
            if file.endswith(original.suffix.lower()):
                shutil.copyfile(original, scratch / file)
            else:
                write_texture(scratch / file, read_texture(original))
        destination = _destination(out, copy.name, engine, originals)
        notes = _publish(destination, copy, files, scratch)
    if copy.lighting and not copy.starts_lit:
        notes.append(
            f"The card of {copy.name} is unlit, since it has no albedo pass and its color is lit"
            " already. Bake it again for a lit card."
        )
    return Part("", destination.folder.name, copy, stored), notes


def _publish(destination: Destination, record: Record, files: Files, scratch: Path) -> list[str]:
    for file, text in files.items():
        (scratch / file).write_bytes(text.encode())
    return destination.publish(record, scratch, settled=SETTLED)


def write(manifest: Manifest, folder: Path, out: Path, engine: str) -> tuple[Path, list[str]]:
    """Return the new folder, and what to say of edited files. The textures are in `folder`."""
    part, notes = _written(manifest, folder, out, engine)
    return out.absolute() / part.folder, notes


def write_set(
    record: SetList, books: Sequence[tuple[Manifest, Path]], out: Path, engine: str
) -> tuple[Path, list[str]]:
    """As `write`. `books` has each of the record's manifests, with the folder of its textures."""
    destination = _set_destination(out, record.name, engine)
    written = [_written(*book, destination.folder, engine) for book in books]
    parts = [
        part._replace(label=name) for (part, _), name in zip(written, record.labels, strict=False)
    ]
    names = [part.path(part.manifest.name + SUFFIX) for part, _ in written]
    copy = replace(
        record,
        name=destination.name,
        members=names[: len(parts)],
        shared=record.shared and names[-1],
    )
    with scratch_folder() as scratch:
        notes = _publish(destination, copy, _set_files(copy, parts, engine), scratch)
    return destination.folder, [note for _, own in written for note in own] + notes
