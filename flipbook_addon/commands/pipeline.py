"""The steps that follow a plan, for any source: frames, atlases, files."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

from ..atlas import plan as plans
from ..atlas.assembly import assemble
from ..atlas.emptiness import explained_if_empty
from ..atlas.plan import Plan
from ..atlas.timeline import Timeline, orders
from ..export import review
from ..files.publishing import Destination
from ..imaging.parallel import parallel_map
from ..locations import scratch_folder
from ..progress import Done, Progress
from ..sources.protocol import Footage, FrameSource
from ..spec import frame_list, report, textures
from ..spec.manifest import Manifest
from ..spec.settings import Settings
from . import film
from .export import check_exports, write_exports

# More files to publish with a flipbook: each name, and what writes it beside the textures.
Extras = Mapping[str, Callable[[Path, Manifest], None]]


def check(
    out: Path,
    footage: Footage,
    settings: Settings,
    sources: Collection[Path],
    progress: Progress,
    extras: Extras | None = None,
) -> Destination:
    """Refuse now what could not be made or written. Return where the result goes."""
    plans.check(footage, settings)
    if settings.output == "sequence":
        destination = Destination(out, settings.name, sources, frame_list.SUFFIX)
        numbers = range(round(footage.first), round(footage.last) + 1, round(footage.spacing))
        destination.check(film.file_names(settings, numbers))
    else:
        destination = Destination(out, settings.name, sources)
        destination.check([*textures.file_names(settings).values(), *(extras or {})])
        check_exports(out, settings, progress)
    return destination


def make(
    source: FrameSource,
    plan: Plan,
    settings: Settings,
    destination: Destination,
    progress: Progress,
    extras: Extras | None = None,
) -> Done:
    """Load the frames that `plan` needs, assemble them, and publish the result."""
    chose_grid, settings = settings.has_auto_grid, replace(settings, grid=plan.grid)
    footage = source.footage
    making, measuring = orders(footage, plan, settings)
    timeline = Timeline(source.load(*making), footage, plan, settings)
    screen = Timeline(source.load(*measuring), footage, plan.on_screen(footage), settings)
    with explained_if_empty(source):
        if settings.output == "sequence":
            return film.write(timeline, destination, progress)
        book = assemble(timeline, screen, progress)

    limits = review.TRUE_PIXELS, review.TRUE_SIDE, review.MOST_TRUE_FRAMES
    entries, truth = (
        book.manifest.entries(),
        timeline.true_frames(*limits) if settings.review else {},
    )
    with scratch_folder() as scratch:
        parallel_map(
            lambda kind: book.textures[kind].write(scratch / entries[kind].file),
            entries,
            progress.stage("Writing", len(entries)),
        )
        for name, write in (extras or {}).items():
            write(scratch / name, book.manifest)
        notes = destination.publish(book.manifest, scratch)
        # From our own copy, since another bake may be replacing the published one.
        done = write_exports(book.manifest, scratch, destination.folder, settings, truth)
    lines = [f"Wrote {destination.manifest}", *done["message"].splitlines(), *notes]
    if settings.atlas or chose_grid:
        (columns, rows), (width, height) = plan.grid, plan.cell
        lines.append(
            f"The atlas is {columns * width} x {rows * height} px: {columns}x{rows} cells of"
            f" {width} x {height}."
        )
    done["message"] = "\n".join(
        [*lines, *report.savings(book.manifest), *report.summary(book.manifest)]
    )
    done["manifest"], done["quality"] = str(destination.manifest), book.manifest.quality
    done["notes"] += notes
    return done
