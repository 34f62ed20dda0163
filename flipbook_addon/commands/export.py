"""`flipbook export`: write a finished flipbook's engine folder or review page."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..errors import UsageError
from ..export import folders, review
from ..imaging.arrays import Image
from ..progress import Done, Progress
from ..spec import sets
from ..spec.manifest import Manifest, read_complete
from ..spec.settings import Settings
from .requests import Export


def check_exports(out: Path, settings: Settings, progress: Progress) -> None:
    """Say or refuse now what would otherwise come up after the bake."""
    if settings.review:
        review.page_path(out, settings.name)
    if settings.engine != "none" and (limit := folders.check(out, settings)):
        progress.note(limit)


def write_exports(
    manifest: Manifest, textures: Path, out: Path, settings: Settings, truth: Mapping[float, Image]
) -> Done:
    """Write what `settings` ask for from the folder `textures`, and say where each part is."""
    done: Done = {"event": "done", "message": "", "notes": []}
    lines = []
    if settings.engine != "none":
        path, notes = folders.write(manifest, textures, out, settings.engine)
        done["engine_folder"], lines = str(path), [f"Wrote {path}"]
        done["notes"] += notes
    if settings.review:
        path, notes = review.write(manifest, textures, out, truth)
        done["review"], lines = str(path), [*lines, f"Wrote {path}"]
        done["notes"] += notes
    done["message"] = "\n".join([*lines, *done["notes"]])
    return done


def export(request: Export, progress: Progress) -> None:
    settings, folder = request.settings, request.manifest.parent
    if settings.engine == "none" and not settings.review:
        raise UsageError("There is nothing to export. Give --engine NAME, --review, or both.")
    out = request.out or folder
    if request.manifest.name.endswith(sets.SUFFIX):
        progress.send(_export_set(sets.read_set(request.manifest), folder, out, settings))
    else:
        progress.send(write_exports(read_complete(request.manifest), folder, out, settings, {}))


def _export_set(record: sets.SetList, folder: Path, out: Path, settings: Settings) -> Done:
    books = [(read_complete(folder / name), (folder / name).parent) for name in record.manifests]
    done: Done = {"event": "done", "message": "", "notes": []}
    paths = []
    if settings.engine != "none":
        path, done["notes"] = folders.write_set(record, books, out, settings.engine)
        done["engine_folder"], paths = str(path), [path]
    for book in books[: len(record.members)] if settings.review else ():
        path, notes = review.write(*book, out, truth={})
        paths.append(path)
        done["notes"] += notes
    done["message"] = "\n".join([*(f"Wrote {path}" for path in paths), *done["notes"]])
    return done
