"""Make a set: every member first, and only then any file, so that a failure leaves the old set."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..atlas.assembly import Flipbook
from ..atlas.plan import Plan
from ..atlas.sets import stacked
from ..export import folders
from ..files.publishing import Destination
from ..files.spool import Spool
from ..progress import Done, Progress
from ..scratch import scratch_folder
from ..sources.protocol import FrameSource
from ..spec import sets, textures
from ..spec.manifest import SUFFIX
from ..spec.options import listed
from ..spec.settings import Settings
from . import pipeline
from .export import check_exports


class Planned(NamedTuple):
    source: FrameSource
    plan: Plan
    settings: Settings


def check(
    out: Path, settings: Settings, sources: Collection[Path], progress: Progress
) -> Destination:
    """Refuse now what could not be written. Return where the set's list goes."""
    each = sets.of_each_member(settings)
    books = [replace(each, name=sets.member_name(settings, m)) for m in sets.members(settings)]
    for book in [*books, *([sets.of_shared_atlas(each)] if settings.shared_atlas else [])]:
        Destination(out, book.name, sources).check(textures.file_names(book).values())
        check_exports(out, replace(book, engine="none"), progress)
    if settings.engine != "none" and (limit := folders.check_set(out, settings, books)):
        progress.note(limit)
    destination = Destination(out, settings.name, sources, sets.SUFFIX)
    destination.check([])
    return destination


def make(
    members: Sequence[Planned],
    settings: Settings,
    destination: Destination,
    progress: Progress,
    truth_cache: Path | None,
) -> Done:
    with scratch_folder() as scratch, Spool() as store:
        built, books = [], list[Flipbook]()
        for index, (source, plan, own) in enumerate(members):
            own, folder = replace(own, grid=plan.grid), scratch / str(index)
            book, truth = pipeline.build(source, plan, own, progress, store, bool(truth_cache))
            built.append(pipeline.written(book, truth, own, folder, progress))
            books += [book] if settings.shared_atlas else []
        if books:
            shared = sets.of_shared_atlas(replace(built[0].settings, name=settings.name))
            built.append(
                pipeline.written(stacked(books, shared), {}, shared, scratch / "all", progress)
            )
        names = [each.manifest.name + SUFFIX for each in built]
        record = sets.SetList(
            settings.name,
            listed(settings.actions),
            settings.seeds,
            settings.views,
            names[: len(members)],
            names[-1] if books else None,
        )
        notes = _left_behind(destination, record)
        for each in built:
            place = Destination(destination.folder, each.manifest.name, destination.sources)
            alone = each._replace(settings=replace(each.settings, engine="none"))
            notes += pipeline.publish(alone, place, truth_cache)["notes"]
        (scratch / "list").mkdir()
        notes += destination.publish(record, scratch / "list")
        manifests = [str(destination.folder / name) for name in names]
        done: Done = {"event": "done", "message": "", "set": str(destination.manifest)}
        done["manifest"], done["manifests"], done["notes"] = manifests[0], manifests, notes
        lines = [f"Wrote {destination.manifest}, which lists {len(members)} flipbooks:"]
        lines += [f"  {each.manifest.name}{_figure(each)}" for each in built[: len(members)]]
        lines += [f"Wrote {manifests[-1]}, which holds them all."] if books else []
        if settings.engine != "none":
            parts = [(each.manifest, each.folder) for each in built]
            folder, kept = folders.write_set(record, parts, destination.folder, settings.engine)
            done["engine_folder"] = str(folder)
            lines.append(f"Wrote {folder}")
            notes += kept
    done["message"] = "\n".join([*lines, *notes])
    return done


def _figure(built: pipeline.Built) -> str:
    quality = built.manifest.quality
    return f", {quality['played']:.1f} dB" if quality else ""


def _left_behind(destination: Destination, record: sets.SetList) -> list[str]:
    earlier = sets.read_set(destination.manifest).manifests if destination.manifest.exists() else []
    names = [name.removesuffix(SUFFIX) for name in earlier if name not in record.manifests]
    return [f"No longer in the set, and left as they were: {', '.join(names)}."] if names else []
