"""A folder for a game engine, with its own copy of a flipbook."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import UsageError
from ..files.images import read_texture, write_texture
from ..files.publishing import Destination, Record, protected
from ..files.textures import Texture
from ..files.transaction import Transaction
from ..imaging.alpha import carries_glow
from ..imaging.arrays import Size, size_of
from ..imaging.color import premultiply
from ..imaging.texels import decode_color, encode_color, normalized, quantize
from ..spec import sets
from ..spec.formats import format_of
from ..spec.gpu import Target, bytes_of
from ..spec.job import Job
from ..spec.kinds import COLORS
from ..spec.manifest import SUFFIX, ColorEntry, Manifest, MotionEntry, PassEntry
from ..spec.names import name_from, texture_name
from ..spec.sets import SetList
from . import curves, self_check, values
from .engines import ENGINES
from .engines.engine import SetMember, StoredTexture
from .engines.templates import Files

# These name no texture, or are an engine's to rewrite, so edits to them always stay in place.
SETTLED = (".tscn", ".prefab", ".import", ".meta")


def _texture_name(manifest: Manifest, kind: str, stored: StoredTexture, engine: str) -> str:
    file, spelled = manifest.entries()[kind].file, ENGINES[engine].spelled
    suffix, found = Path(file).suffix.lower(), format_of(file)
    # Godot 4.4 cannot load the mips of a DDS whose sides are not powers of two.
    is_awkward = found.is_compressed and any(n.bit_count() > 1 for n in stored.size)
    if is_awkward or suffix not in ENGINES[engine].suffixes:
        if found.keeps_scene_light:  # A PNG would lose it.
            raise UsageError(f"The {engine} export cannot load {found.label}. Use --format png.")
        suffix = ".png"
    own = spelled(texture_name(name_from(manifest.name), kind, suffix))
    return ENGINES[engine].texture_folder + own


def _stored(
    manifest: Manifest, kind: str, size: Size, texel_type: str, engine: str
) -> StoredTexture:
    """Describe a texture, in the format that it was baked for if the engine has that."""
    layout, wanted = manifest.motion.layout, manifest.gpu.get(kind, "")
    formats = {
        platform: Target(engine, platform).format_for(kind, size, texel_type, layout, wanted)
        for platform in ("desktop", "mobile")
    }
    return StoredTexture(
        size, texel_type, formats, "mobile" if manifest.is_for_phones else "desktop"
    )


def _gains_by_premultiplying(manifest: Manifest, folder: Path) -> bool:
    """An engine's compression breaks a glow into blocks, if a tiny straight alpha carries it.

    Anything else stays as it is, since its texels were fitted to play with straight alpha.
    """
    found, color = format_of(manifest.color.file), manifest.color
    if not color.may_premultiply or found.is_compressed or found.keeps_scene_light:
        return False
    return carries_glow(decode_color(read_texture(folder / color.file)))


def _for_engine(
    manifest: Manifest, engine: str, stored: Mapping[str, StoredTexture]
) -> tuple[Manifest, Files]:
    """The manifest of the engine's own copy, and its text files."""
    copy = manifest.with_files(lambda kind, _: _texture_name(manifest, kind, stored[kind], engine))
    copy = replace(
        copy,
        name=ENGINES[engine].spelled(name_from(manifest.name)),
        gpu={kind: each.gpu for kind, each in stored.items()},
        memory=sum(bytes_of(each.gpu, each.size) for each in stored.values()),
    )
    files = ENGINES[engine].files(copy, stored) | curves.files(copy)
    return copy, files | {"README.txt": values.readme(engine, copy)}


def _set_folder(name: str | None, engine: str) -> str:
    """What a set's members go inside. A flipbook that is alone has none."""
    return f"{name_from(name)}_set_{engine}" if name else ""


def _destination(
    out: Path, copy: Manifest, engine: str, set_name: str | None, sources: frozenset[Path]
) -> Destination:
    within = Path(_set_folder(set_name, engine), f"{copy.name}_{engine}")
    return Destination(out, copy.name, within=str(within), sources=sources)


def _set_files(
    record: SetList, parts: Sequence[SetMember], out: Path, engine: str
) -> tuple[Destination, Files]:
    files = ENGINES[engine].set_files(record, parts) | {
        "README.txt": values.set_readme(engine, record)
    }
    return Destination(
        out, name_from(record.name), sets.SUFFIX, _set_folder(record.name, engine)
    ), files


def check(job: Job) -> None:
    """Refuse a folder that could not be written, by a sketch of each flipbook that is to come."""
    (out, engine), encoding = (job.outputs.folder, job.outputs.engine), job.encoding
    for name in job.flipbook_names:
        names = encoding.file_names(name)
        sketch = Manifest(
            name,
            columns=2,  # The files' names do not depend on the grid, which may not be chosen yet.
            rows=2,
            times=[0, 1, 3] if job.members[0].layout.may_vary else [0, 1],
            color=ColorEntry(names.pop("color"), encoding.alpha),
            motion=MotionEntry(names.pop("motion"), encoding.motion_layout, 0),
            passes={kind: PassEntry(file) for kind, file in names.items()},
        )
        stored = {kind: _stored(sketch, kind, (1, 1), "uint8", engine) for kind in sketch.entries()}
        copy, files = _for_engine(sketch, engine, stored)
        place = _destination(out, copy, engine, job.name if job.as_set else None, frozenset())
        place.check(
            [
                *copy.textures(),
                *files,
                *[ENGINES[engine].check_file] * bool(ENGINES[engine].remedies),
            ]
        )
    if job.as_set:
        place, files = _set_files(
            SetList(job.name, [], 1, 1, []), [SetMember("", "", copy, stored)], out, engine
        )
        place.check(files)


@dataclass(frozen=True)
class EngineFolder:
    """A finished export, which waits in a scratch folder."""

    path: Path
    memory: int  # Bytes on the GPU.
    parts: list[tuple[Destination, Record, Path]]  # Each manifest's place, and where its files are.

    def stage(self, changes: Transaction) -> None:
        """An engine reads the files and not the manifest, so they are all swapped in at once."""
        draft = changes.draft_of(self.path)
        for place, record, finished in self.parts:
            own = draft / place.folder.relative_to(self.path)
            place.write_draft(changes, own, record, finished, SETTLED)


def _written(files: Files, folder: Path) -> Path:
    for file, text in files.items():
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_bytes(text.encode())
    return folder


def _copy_textures(
    manifest: Manifest, folder: Path, engine: str, scratch: Path, *, premultiplies: bool
) -> dict[str, StoredTexture]:
    stored = {}
    for kind, entry in manifest.entries().items():
        # Reading each one whole also keeps a damaged file from being passed on.
        pixels = as_read = read_texture(original := folder / entry.file)
        if kind == "color" and premultiplies:
            pixels = encode_color(premultiply(decode_color(pixels)), pixels.dtype)
        if kind in COLORS and pixels.dtype == np.uint16 and not ENGINES[engine].decodes_deep_srgb:
            pixels = quantize(normalized(pixels), np.uint8)
        texel_type = "float16" if pixels.dtype.kind == "f" else pixels.dtype.name
        stored[kind] = _stored(manifest, kind, size_of(pixels), texel_type, engine)
        target = scratch / _texture_name(manifest, kind, stored[kind], engine)
        target.parent.mkdir(exist_ok=True)
        if pixels is as_read and target.suffix == original.suffix.lower():
            shutil.copyfile(original, target)
        else:
            write_texture(target, pixels)
        straight = manifest.color.alpha == "straight" and not premultiplies
        for file, gpu_format in ENGINES[engine].precompressed(target.name, stored[kind]).items():
            Texture(pixels, kind, gpu_format, straight=straight).write(scratch / file)
    return stored


def build(
    books: Sequence[tuple[Manifest, Path]],
    record: SetList | None,
    out: Path,
    engine: str,
    scratch: Path,
) -> EngineFolder:
    """Write an engine's files in `scratch`. Each book comes with its textures' folder."""
    parts, found = [], list[tuple[Destination, Record, Path]]()
    # A set's members are drawn by one sprite, so they are all stored alike.
    premultiplies = any(_gains_by_premultiplying(*book) for book in books)
    for index, (manifest, folder) in enumerate(books):
        (own := scratch / str(index)).mkdir()
        stored = _copy_textures(manifest, folder, engine, own, premultiplies=premultiplies)
        if premultiplies:
            color = ColorEntry(manifest.color.file, "premultiplied", manifest.fire_opacity)
            manifest = replace(manifest, color=color)
        copy, files = _for_engine(manifest, engine, stored)
        if remedies := ENGINES[engine].remedies:
            files[ENGINES[engine].check_file] = self_check.text(copy, own, stored, remedies)
        originals = protected(folder / file for file in manifest.textures())
        place = _destination(out, copy, engine, record.name if record else None, originals)
        parts.append(SetMember("", place.folder.name, copy, stored))
        found.append((place, copy, _written(files, own)))
    memory = sum(part.manifest.memory for part in parts)
    if record:
        names = [part.path(part.manifest.name + SUFFIX) for part in parts]
        parts = [part._replace(label=k) for part, k in zip(parts, record.labels, strict=False)]
        listed = replace(
            record,
            name=name_from(record.name),
            members=names[: len(parts)],
            shared=record.shared and names[-1],
            colors=[],
        )
        place, files = _set_files(listed, parts, out, engine)
        (own := scratch / "set").mkdir()
        found.append((place, listed, _written(files, own)))
    return EngineFolder(place.folder, memory, found)
