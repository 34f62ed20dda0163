"""The steps that `pack` and `bake` share, in order: frames, atlases, files."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

from . import report
from .assembly import assemble, texture_names
from .files.images import write_texture
from .files.manifest import Manifest
from .files.names import name_from
from .files.output import Destination
from .files.sources import open_source
from .footage import Purpose, Shot
from .imaging.arrays import Picture
from .imaging.color import develop
from .imaging.window import cut
from .imaging.workers import each
from .planning import cell_size, make_plan
from .progress import Event, Progress
from .settings import Settings
from .timeline import Timeline

# More files to publish with a flipbook: each name, and what writes it beside the textures.
Extras = Mapping[str, Callable[[Path, Manifest], None]]


def checked_destination(
    out: Path, settings: Settings, sources: Collection[Path], extras: Extras | None = None
) -> Destination:
    destination = Destination(out, settings.name, sources)
    destination.check([*texture_names(settings).values(), *(extras or {})])
    return destination


def finish(
    timeline: Timeline, destination: Destination, progress: Progress, extras: Extras | None = None
) -> Event:
    """Assemble the flipbook and publish it. Return the event that reports the result."""
    book = assemble(timeline, progress)
    with tempfile.TemporaryDirectory(prefix="flipbook-") as scratch:
        each(
            lambda name: write_texture(Path(scratch) / name, book.textures[name]),
            book.textures,
            progress.stage("Writing", len(book.textures)),
        )
        for name, write in (extras or {}).items():
            write(Path(scratch) / name, book.manifest)
        path = destination.publish(book.manifest, Path(scratch))
    return {
        "event": "done",
        "message": "\n".join([f"Wrote {path}", *report.summary(book.manifest)]),
        "manifest": str(path),
        "quality": book.manifest.quality,
    }


def pack(path: Path, out: Path, settings: Settings, progress: Progress) -> Event:
    source = open_source(path, settings)
    settings = replace(settings, name=settings.name or name_from(source.name))
    if source.grid and "grid" not in settings.asked:
        settings = replace(settings, grid=source.grid)
    cell_size(source.footage, settings)
    destination = checked_destination(out, settings, source.files)

    def whole(shot: Shot) -> Picture:
        return {"color": source.frame(shot.time)}

    plan = make_plan(source.footage, settings, lambda shots: whole)

    def clip(shot: Shot) -> Picture:
        if shot.purpose == Purpose.PROBE:
            return whole(shot)
        light = cut(source.frame(shot.time), plan.window, plan.cell)
        return {"color": develop(light) if light.max() > 1.001 else light}

    return finish(Timeline(clip, source.footage, plan, settings), destination, progress)
