"""The steps that `pack` and `bake` share, in order: frames, atlases, files."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

from ..atlas.assembly import assemble
from ..atlas.plan import cell_size, explained_if_empty, make_plan
from ..atlas.timeline import Timeline
from ..export import exporting
from ..files import dds
from ..files.images import write_texture
from ..files.publishing import Destination
from ..files.scratch import scratch_folder
from ..imaging.arrays import Picture, presence, scaled_size, size_of
from ..imaging.color import develop
from ..imaging.parallel import each
from ..imaging.window import cut
from ..progress import Event, Progress
from ..sources.images.reading import open_source
from ..sources.protocol import Footage, Purpose, Shot
from ..spec import frame_list, report, textures
from ..spec.manifest import Manifest
from ..spec.names import name_from
from ..spec.settings import Settings
from . import film

# More files to publish with a flipbook: each name, and what writes it beside the textures.
Extras = Mapping[str, Callable[[Path, Manifest], None]]


def checked_destination(
    out: Path,
    footage: Footage,
    settings: Settings,
    sources: Collection[Path],
    progress: Progress,
    extras: Extras | None = None,
) -> Destination:
    if settings.output == "sequence":
        destination = Destination(out, settings.name, sources, frame_list.SUFFIX)
        numbers = range(round(footage.first), round(footage.last) + 1, round(footage.spacing))
        destination.check(film.file_names(settings, numbers))
    else:
        destination = Destination(out, settings.name, sources)
        destination.check([*textures.file_names(settings).values(), *(extras or {})])
        exporting.check(out, settings, progress)
    return destination


def finish(
    timeline: Timeline, destination: Destination, progress: Progress, extras: Extras | None = None
) -> Event:
    """Assemble the flipbook and publish it. Return the event that reports the result."""
    if timeline.settings.output == "sequence":
        return film.write(timeline, destination, progress)
    book, settings = assemble(timeline, progress), timeline.settings
    entries = book.manifest.entries()
    with scratch_folder() as scratch:

        def save(kind: str) -> None:
            if settings.format == "dds":
                dds.write(scratch / entries[kind].file, book.atlases[kind], kind, settings)
            else:
                write_texture(scratch / entries[kind].file, book.atlases[kind])

        each(save, entries, progress.stage("Writing", len(entries)))
        for name, write in (extras or {}).items():
            write(scratch / name, book.manifest)
        notes, path = destination.publish(book.manifest, scratch), destination.manifest
        # From our own copy, since another bake may be replacing the published one.
        exported = exporting.export_from(book.manifest, scratch, path.parent, settings)
    lines = [
        f"Wrote {path}",
        *exported["message"].splitlines(),
        *notes,
        *report.summary(book.manifest),
    ]
    return exported | {
        "message": "\n".join(lines),
        "manifest": str(path),
        "notes": notes + exported["notes"],
        "quality": book.manifest.quality,
    }


def pack(path: Path, out: Path, settings: Settings, progress: Progress) -> Event:
    source = open_source(path, settings)
    settings = replace(settings, name=settings.name or name_from(source.name))
    if source.grid and "grid" not in settings.asked:
        settings = replace(settings, grid=source.grid)
    cell_size(source.footage, settings)
    destination = checked_destination(out, source.footage, settings, source.files, progress)

    def whole(shot: Shot) -> Picture:
        return {"color": source.frame(shot.time)}

    plan = make_plan(source.footage, settings, lambda shots: whole)

    def clip(shot: Shot) -> Picture:
        if shot.purpose == Purpose.PROBE:
            return whole(shot)
        frame = source.frame(shot.time)
        if source.footage.is_pixel_art:  # Enlarged, its pixels stay square.
            times = max(round(plan.cell[0] / (size_of(frame)[0] * plan.window.width)), 1)
            frame = frame.repeat(times, axis=0).repeat(times, axis=1)
        picture = {"color": cut(frame, plan.window, plan.cell)}
        if settings.sdf and shot.purpose == Purpose.CELL:
            fineness = math.ceil(size_of(frame)[0] * plan.window.width / plan.cell[0] - 1e-3)
            mask = cut(frame, plan.window, scaled_size(plan.cell, fineness))
            picture["mask"] = presence(develop(mask) if mask.max() > 1.001 else mask)
        return picture

    with explained_if_empty(source.footage, lambda shots: whole):
        result = finish(Timeline(clip, source.footage, plan, settings), destination, progress)
    message, notes = f"{result['message']}\n{source.description}", result["notes"]
    return result | {"message": message, "notes": [source.description, *notes]}
