"""The steps that follow a plan, for any source: frames, atlases, files."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..atlas import plan as plans
from ..atlas.assembly import Flipbook, assemble
from ..atlas.emptiness import explained_if_empty
from ..atlas.plan import Plan
from ..atlas.timeline import Timeline, orders
from ..export import review
from ..files.publishing import Destination
from ..files.spool import MEMORY_BUDGET, Spool
from ..imaging.arrays import LazyImage, Store
from ..imaging.parallel import parallel_map
from ..progress import Done, Progress
from ..scratch import check_room, scratch_folder
from ..sources.protocol import Footage, FrameSource
from ..spec import frame_list, report, textures
from ..spec.manifest import Manifest
from ..spec.settings import Settings
from . import film, true_frames
from .export import check_exports, write_exports

# More files to publish with a flipbook: each name, and what writes it beside the textures.
Extras = Mapping[str, Callable[[Path, Manifest], None]]
ASSEMBLY = "assembly"  # A kind of work, in millions of texels.
SECONDS_A_MEGAPIXEL = {"draft": 0.6, "standard": 2, "best": 10}  # A first guess.
# For each texel, somewhat under the least that packs of a simulated explosion were seen to need.
SPOOLED_BYTES = {"draft": 16, "standard": 120, "best": 200}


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


class Built(NamedTuple):
    """A flipbook whose textures are in a scratch folder."""

    manifest: Manifest
    folder: Path
    settings: Settings
    truth: Mapping[float, LazyImage]  # By time.


def _megapixels(plan: Plan) -> float:
    return len(plan.times) * math.prod(plan.cell) / 1e6


def expect_assembly(plan: Plan, settings: Settings, progress: Progress) -> None:
    """Count it into the time left, and refuse it if the temporary folder has no room for it."""
    if settings.output == "flipbook":
        check_room(1e6 * _megapixels(plan) * SPOOLED_BYTES[settings.quality] - MEMORY_BUDGET)
    progress.expect(ASSEMBLY, _megapixels(plan), SECONDS_A_MEGAPIXEL[settings.quality])


def _timelines(source: FrameSource, plan: Plan, settings: Settings) -> tuple[Timeline, Timeline]:
    """Load the frames to make the flipbook from, and those to measure it on."""
    footage = source.footage
    making, measuring = orders(footage, plan, settings)
    timeline = Timeline(source.load(*making), footage, plan, settings)
    return timeline, Timeline(source.load(*measuring), footage, plan.on_screen(footage), settings)


def build(
    source: FrameSource,
    plan: Plan,
    settings: Settings,
    progress: Progress,
    store: Store,
    wants_truth: bool,
) -> tuple[Flipbook, dict[float, LazyImage]]:
    """Return the flipbook and some true frames. `store` holds what is needed of it later."""
    timeline, screen = _timelines(source, plan, settings)
    with explained_if_empty(source), progress.working(ASSEMBLY, _megapixels(plan)):
        book = assemble(timeline, screen, progress, store if settings.shared_atlas else None)
    limits = review.TRUE_PIXELS, review.TRUE_SIDE, review.MOST_TRUE_FRAMES
    truth = timeline.true_frames(*limits) if settings.review or wants_truth else {}
    return book, {time: store(frame) for time, frame in truth.items()}


def written(
    book: Flipbook,
    truth: Mapping[float, LazyImage],
    settings: Settings,
    folder: Path,
    progress: Progress,
) -> Built:
    entries = book.manifest.entries()
    folder.mkdir()
    parallel_map(
        lambda kind: book.textures[kind].write(folder / entries[kind].file),
        entries,
        progress.stage("Writing", len(entries)),
    )
    return Built(book.manifest, folder, settings, truth)


def publish(built: Built, destination: Destination, truth_cache: Path | None) -> Done:
    """Move the flipbook into place, and write its exports."""
    manifest, truth = built.manifest, {time: frame() for time, frame in built.truth.items()}
    notes = destination.publish(manifest, built.folder)
    # From our own copy, since another bake may be replacing the published one.
    done = write_exports(manifest, built.folder, destination.folder, built.settings, truth)
    if truth_cache and len(truth) > 1:
        true_frames.keep(truth, destination.manifest, truth_cache)
    lines = [f"Wrote {destination.manifest}", *done["message"].splitlines(), *notes]
    done["message"], done["notes"] = "\n".join(lines), done["notes"] + notes
    done["manifest"], done["quality"] = str(destination.manifest), manifest.quality
    return done


def make(
    source: FrameSource,
    plan: Plan,
    settings: Settings,
    destination: Destination,
    progress: Progress,
    extras: Extras | None = None,
    truth_cache: Path | None = None,
) -> Done:
    """Load the frames that `plan` needs, assemble them, and publish the result.

    With `truth_cache`, true frames are left there for the panel.
    """
    chose_grid, settings = settings.has_auto_grid, replace(settings, grid=plan.grid)
    if settings.output == "sequence":
        with explained_if_empty(source):
            return film.write(_timelines(source, plan, settings)[0], destination, progress)
    with scratch_folder() as scratch, Spool() as store:
        book, truth = build(source, plan, settings, progress, store, bool(truth_cache))
        built = written(book, truth, settings, scratch / "flipbook", progress)
        for name, write in (extras or {}).items():
            write(built.folder / name, book.manifest)
        done = publish(built, destination, truth_cache)
    lines = [done["message"]]
    if settings.atlas or chose_grid:
        (columns, rows), (width, height) = plan.grid, plan.cell
        lines.append(
            f"The atlas is {columns * width} x {rows * height} px: {columns}x{rows} cells of"
            f" {width} x {height}."
        )
    done["message"] = "\n".join(
        [*lines, *report.savings(book.manifest), *report.summary(book.manifest)]
    )
    return done
