"""`flipbook export`: write a finished flipbook's engine folder or review page."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import UsageError
from ..export import folders, review
from ..files.atomic import stage_sealed
from ..files.transaction import Transaction, transaction
from ..imaging.arrays import LazyImage
from ..progress import Done, Progress
from ..scratch import scratch_folder
from ..spec import sets
from ..spec.gpu import size_text
from ..spec.job import Outputs
from ..spec.manifest import Manifest, read_complete
from ..spec.names import name_from
from .requests import Export


class Built(NamedTuple):
    manifest: Manifest
    folder: Path  # Where its textures are.
    truth: Mapping[float, LazyImage] = {}  # Some of its true frames, by time.
    unkeyed: Sequence[LazyImage] = ()  # Each of those before it was keyed, if it was.


def publish_with_exports(
    books: Sequence[Built],
    record: sets.SetList | None,
    outputs: Outputs,
    stage_own: Callable[[Transaction], None] = lambda changes: None,
) -> Done:
    """Publish the books' exports as one with what `stage_own` stages, and say where each is."""
    done: Done = {"event": "done", "message": "", "notes": []}
    members, folder = books[: len(record.members) if record else 1], None
    with scratch_folder() as scratch:
        if outputs.engine != "none":
            textures = [(book.manifest, book.folder) for book in books]
            folder = folders.build(textures, record, outputs.folder, outputs.engine, scratch)
            done["engine_folder"] = str(folder.path)
            if folder.memory != sum(book.manifest.memory for book in books):
                done["notes"].append(
                    f"The {outputs.engine} export takes {size_text(folder.memory)} of GPU memory."
                )
            if (first := members[0].manifest).lighting and not first.starts_lit:
                done["notes"].append(
                    f"The card of {first.name} is unlit, since it has no albedo pass and its color"
                    " is lit already. Bake it again for a lit card."
                )
        pages = {
            review.page_path(outputs.folder, name_from(book.manifest.name)): book
            for book in (members if outputs.review else ())
        }
        with transaction(outputs.folder) as changes:
            stage_own(changes)
            if folder:
                folder.stage(changes)
            for path, book in pages.items():
                stage_sealed(changes, path, review.page(*book))
                done.setdefault("review", str(path))
    done["notes"] += changes.notes
    written = [folder.path, *pages] if folder else pages
    done["message"] = "\n".join([*(f"Wrote {path}" for path in written), *done["notes"]])
    return done


def export(request: Export, progress: Progress) -> None:
    settings, path = request.settings, request.manifest
    if settings.engine == "none" and not settings.review:
        raise UsageError("There is nothing to export. Give --engine NAME, --review, or both.")
    record = sets.read_set(path) if path.name.endswith(sets.SUFFIX) else None
    paths = [path.parent / name for name in record.manifests] if record else [path]
    books = [Built(read_complete(each), each.parent) for each in paths]
    if record:
        sets.check_members(record, [book.manifest for book in books])
    outputs = Outputs((request.out or path.parent).absolute(), settings.engine, settings.review)
    progress.send(publish_with_exports(books, record, outputs))
