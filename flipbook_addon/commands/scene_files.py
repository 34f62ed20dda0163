"""Open the .blend or the .vdb files of a request, and list the flipbooks that it asks of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ..blender import checks, properties, snapshot
from ..blender.blend_files import already_open, open_to_bake
from ..errors import FlipbookError, UsageError
from ..progress import Progress
from ..sources.scene.contents import inspection, node_files
from ..sources.scene.opening import SceneFile
from ..sources.voxels import staging
from ..sources.voxels.survey import VdbSurvey
from ..spec.job import Job
from ..spec.names import DEFAULT_OUT, is_vdb, name_from, numbered_name, repeated
from ..spec.options import Pair
from ..spec.settings import OPTIONS, Settings, overridden
from ..spec.settling import settle
from .requests import Bake, SceneRequest


class Wanted(NamedTuple):
    """One flipbook or set, as it was asked for."""

    settings: Settings
    name: str
    out: Path
    kind: str = "bake"
    grid: Pair | None = None

    def settled(self, scene: Any) -> Job:
        source = checks.as_source(scene, self.name, self.settings)
        return settle(self.settings, source._replace(kind=self.kind, grid=self.grid), self.out)

    def notes(self, scene: Any, request: SceneRequest) -> list[str]:
        # The panel shows its advice itself.
        advice = [] if _is_snapshot(request) else checks.advice(scene, self.settings)
        return [*self.settings.idle_notes(request.options), *advice]


@contextmanager
def opened(
    request: SceneRequest, progress: Progress
) -> Iterator[tuple[SceneFile, Any, list[Wanted]]]:
    """Give the file, its scene, and what to make of that."""
    path, settings = request.files[0] if request.files else already_open(), request.settings
    if is_vdb(path):
        survey = VdbSurvey.of(path, settings)
        build = partial(staging.build, survey, settings)
        file = SceneFile(path.absolute(), build, staging.identity(survey, settings))
        name = name_from(numbered_name(path)[0].rstrip("_-. ") or path.absolute().parent.name)
        out, still = request.out or Path(DEFAULT_OUT), None if survey.frames else (2, 1)
        progress.note(survey.note)
        yield file, build(), [Wanted(settings, name, out, "vdb", still)]
        return
    is_open = not (request.files or request.scripts) and bpy.data.filepath
    origin = snapshot.origin_of(path) if _is_snapshot(request) else path.absolute()
    file = SceneFile(origin, partial(_open, path, request))
    scene = _scene(request) if is_open else file.reopen()
    for flag in (OPTIONS[name].flag for name in request.options if OPTIONS[name].only == "vdb"):
        progress.note(f"{flag} has no effect on a .blend. Change the scene instead.")
    yield file, scene, _wanted(scene, origin, request)


def _is_snapshot(request: SceneRequest) -> bool:
    return isinstance(request, Bake) and request.snapshot


def _open(path: Path, request: SceneRequest) -> Any:
    """Open the file as the request asks, and return the scene to bake."""
    if _is_snapshot(request):
        snapshot.bring_disk_caches(path)
    open_to_bake(path, request.scripts)
    if _is_snapshot(request):
        snapshot.restore(path)
        if snapshot.origin_of(path).is_absolute():
            node_files.rebase(snapshot.origin_of(path))
    return _scene(request)


def _scene(request: SceneRequest) -> Any:
    if request.scripts is None and (driver := inspection.blocked_driver()):
        raise FlipbookError(
            f"The driver on {driver} needs Python, which Blender blocks in this file. Add"
            " '--scripts on' if you trust the file, or '--scripts off' to bake without it."
        )
    if not request.scene:
        return properties.source_scene(bpy.context.scene)
    if request.scene not in bpy.data.scenes:
        names = ", ".join(bpy.data.scenes.keys())
        raise FlipbookError(f"There is no scene '{request.scene}'. The file has: {names}.")
    return bpy.data.scenes[request.scene]


def _wanted(scene: Any, origin: Path, request: SceneRequest) -> list[Wanted]:
    """List the flipbooks that the request names, each with its flags over its saved settings."""
    books = properties.books(scene)
    names = [properties.name_of(book, origin) for book in books]
    if request.flipbook:
        if request.flipbook not in names:
            raise FlipbookError(
                f"There is no flipbook '{request.flipbook}'. The scene has: {', '.join(names)}."
            )
        books = [books[names.index(request.flipbook)]]
    elif not request.all:
        books = [scene.flipbook.active]
    wanted = []
    for book in books:
        settings = Settings().changed(
            **overridden(properties.chosen(book, "bake"), request.options)
        )
        name = settings.name or properties.name_of(book, origin)
        wanted.append(Wanted(settings, name, request.out or properties.absolute(book.out, origin)))
    if name := Path(repeated(str(each.out / each.name) for each in wanted)).name:
        raise UsageError(f"Two flipbooks would be written as '{name}'. Give each its own name.")
    return wanted
