"""Carry out a job, whatever its source is: check it, plan it, make each member, and publish."""

import math
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ..atlas.assembly import Flipbook, assemble
from ..atlas.emptiness import explained_if_empty
from ..atlas.plan import Plan
from ..atlas.planners import make_plan
from ..atlas.schedule import schedule_for
from ..atlas.sets import stacked, with_one_window
from ..atlas.shot_list import ShotList
from ..atlas.timeline import Timeline
from ..export import folders, review
from ..export.engines import stock_limit
from ..files.publishing import Destination, digests
from ..files.spool import MEMORY_BUDGET, Spool
from ..files.transaction import Transaction
from ..imaging.arrays import Image, Store, size_of
from ..imaging.parallel import parallel_map
from ..progress import Done, Progress
from ..scratch import check_room, scratch_folder
from ..sources.protocol import FrameSource, Unkeyed
from ..spec import conflicts, estimate, frame_list, report, sets
from ..spec.job import Cells, Job
from ..spec.manifest import SUFFIX, Manifest
from . import film, true_frames
from .export import Built, publish_with_exports

# More files to publish with a flipbook: each name, and what writes it beside the textures.
Extras = Mapping[str, Callable[[Path, Manifest], None]]
ASSEMBLY = "assembly"  # A kind of work, in millions of texels.


def _megapixels(plan: Plan) -> float:
    return len(plan.shutters) * math.prod(plan.cell) / 1e6


@dataclass(frozen=True)
class Pipeline:
    job: Job
    sources: Sequence[FrameSource]  # One for each member.
    protected: frozenset[Path]  # The files that they read.
    progress: Progress
    extras: Extras = field(default_factory=dict)
    truth_cache: Path | None = None  # Where true frames are left for the panel.
    unkeyed: Unkeyed | None = None  # For the review page.

    def _destination(self, name: str, suffix: str = SUFFIX) -> Destination:
        return Destination(self.job.outputs.folder, name, suffix, sources=self.protected)

    @cached_property
    def _film(self) -> film.Film | None:
        if self.job.members[0].layout.output != "sequence":
            return None
        return film.Film(self.job, self._destination(self.job.name, frame_list.SUFFIX))

    def check(self) -> None:
        """Refuse now what could not be written."""
        job = self.job
        if self._film:
            return self._film.check(self.sources[0].footage)
        for name in job.flipbook_names:
            names = job.encoding.file_names(name), job.encoding.fallback_names(name)
            self._destination(name).check([*names[0].values(), *names[1].values(), *self.extras])
        for member in job.members if job.outputs.review else ():
            review.page_path(job.outputs.folder, member.name)
        if job.as_set:
            self._destination(job.name, sets.SUFFIX).check([])
        if job.outputs.engine != "none":
            folders.check(job)
        for note in filter(None, (stock_limit(job), estimate.uncompressed_note(job))):
            self.progress.note(note)
        return None

    def plan(self) -> list[Plan]:
        """The first member's cells are every member's, and all get one window."""
        (member, *others), (source, *more) = self.job.members, self.sources
        first = make_plan(source, member.layout)
        if not others:
            return [first]
        conflicts.check_cells(self.job, first.cells)
        is_chosen = not isinstance(member.layout.cells, Cells)
        atlas = first.cells.atlas if is_chosen else member.layout.atlas
        layouts = [
            replace(each.layout, cells=first.cells, atlas=atlas, allowance=None) for each in others
        ]
        plans, views = [first], self.job.as_set.views if self.job.as_set else 1
        for each, layout in zip(more, layouts, strict=True):
            # A card changes its view as the camera moves, so they must all loop alike.
            plans.append(make_plan(each, layout, plans[-1].cycle if len(plans) % views else None))
        return with_one_window(plans, source.footage, layouts[0])

    def shot_lists(self, plans: Sequence[Plan]) -> list[ShotList]:
        found = []
        for member, source, plan in zip(self.job.members, self.sources, plans, strict=True):
            schedule = schedule_for(self.job.quality, plan, source.footage, member.layout)
            found.append(ShotList(source.footage, plan, schedule, has_echo=member.layout.has_echo))
        return found

    def make(self, lists: Sequence[ShotList]) -> Done:
        """No file is replaced until every member is made."""
        job = self.job
        for shots in lists:
            if shots.plan.is_played:
                spooled = 1e6 * _megapixels(shots.plan) * shots.schedule.spooled_bytes
                check_room(spooled - MEMORY_BUDGET)
            self.progress.expect(ASSEMBLY, _megapixels(shots.plan), shots.schedule.seconds)
        with scratch_folder() as scratch, Spool() as store:
            if self._film:
                with explained_if_empty(self.sources[0]):
                    timeline, _ = self._timelines(0, lists[0])
                    return self._film.write(timeline, scratch, store, self.progress)
            built, shared = [], list[Flipbook]()
            for index, shots in enumerate(lists):
                book, truth = self._assembled(index, shots, store)
                kept = {time: store(frame) for time, frame in truth.items()}
                filmed = [
                    store(self.unkeyed(time, shots.plan.window, size_of(frame)))
                    for time, frame in truth.items()
                    if self.unkeyed and job.outputs.review
                ]
                built.append(self._written(book, scratch)._replace(truth=kept, unkeyed=filmed))
                shared += [book] * bool(job.shared_name)
            if job.as_set and job.shared_name:
                book = stacked(shared, job.shared_name, job.as_set.views)
                built.append(self._written(book, scratch))
            return self._publish(built, scratch, lists[0].plan)

    def _timelines(self, index: int, shots: ShotList) -> list[Timeline]:
        """Load the frames to make a member from, and those to measure it on."""
        source, blur = self.sources[index], self.job.members[index].layout.blur
        framed = zip(shots.orders, (shots.plan, shots.screen), strict=True)
        return [
            Timeline(source.load(*order), shots, plan, self.job.finish, blur)
            for order, plan in framed
        ]

    def _assembled(
        self, index: int, shots: ShotList, store: Store
    ) -> tuple[Flipbook, dict[float, Image]]:
        (timeline, screen), name = self._timelines(index, shots), self.job.members[index].name
        with (
            explained_if_empty(self.sources[index]),
            self.progress.working(ASSEMBLY, _megapixels(shots.plan)),
        ):
            book = assemble(timeline, screen, self.job, name, self.progress, store)
        if not (self.job.outputs.review or self.truth_cache):
            return book, {}
        return book, timeline.true_frames(
            review.TRUE_PIXELS, review.TRUE_SIDE, review.MOST_TRUE_FRAMES
        )

    def _written(self, book: Flipbook, scratch: Path) -> Built:
        entries, folder = book.manifest.entries(), Path(tempfile.mkdtemp(dir=scratch))
        parallel_map(
            lambda kind: book.textures[kind].write(folder / entries[kind].file),
            entries,
            self.progress.stage("Writing", len(entries)),
        )
        for kind, file in book.manifest.fallbacks.items():
            book.textures[kind].write(folder / file)
        for name, write in self.extras.items():
            write(folder / name, book.manifest.with_fallbacks())
        return Built(book.manifest, folder)

    def _publish(self, built: Sequence[Built], scratch: Path, plan: Plan) -> Done:
        job, books, record = self.job, [each.manifest for each in built], None
        places = [self._destination(book.name) for book in books]
        hashes = [digests(each.folder) for each in built]
        colors = [files[book.color.file] for files, book in zip(hashes, books, strict=True)]
        paths, count = [place.manifest for place in places], len(job.members)
        listing = self._destination(job.name, sets.SUFFIX)
        if job.as_set:
            record = sets.listing(job.name, job.as_set, [path.name for path in paths], colors)

        def stage(changes: Transaction) -> None:
            for place, book, files in zip(places, built, hashes, strict=True):
                place.stage(changes, book.manifest, book.folder, files)
            if record:
                listing.stage(changes, record, Path(tempfile.mkdtemp(dir=scratch)))

        notes = sets.left_behind(listing.manifest, record) if record else []

        on_disk = sum(
            (b.folder / file).stat().st_size for b in built for file in b.manifest.textures()
        )
        sizes = report.of_sizes(books, on_disk, job, is_thrifty=plan.is_thrifty)
        readable = [each._replace(manifest=each.manifest.with_fallbacks()) for each in built]
        done = publish_with_exports(readable, record, job.outputs, stage)
        done["memory"], done["disk"] = sum(book.memory for book in books), on_disk
        for book, path, color in zip(built, paths, colors, strict=True):
            if self.truth_cache and len(book.truth) > 1:
                true_frames.keep(book, path, color, self.truth_cache)
        exports = [*done["message"].splitlines(), *notes]
        done["manifest"], done["notes"] = str(paths[0]), done["notes"] + notes
        if record:
            done["set"], done["manifests"] = str(listing.manifest), list(map(str, paths))
            lines = [*report.of_set(listing.manifest, books[:count], record), *exports, *sizes]
        else:
            done["quality"] = books[0].quality
            said = report.of_flipbook(books[0], plan.cells, job.members[0].layout)
            lines = [f"Wrote {paths[0]}", *exports, *said, *sizes]
        done["message"] = "\n".join(lines)
        return done
