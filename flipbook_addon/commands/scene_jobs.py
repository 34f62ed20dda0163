"""What `bake` and its farm steps share: which flipbooks of a .blend, with what settings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ..atlas.plan import Plan, make_plan
from ..blender import properties, snapshot
from ..blender.blend_files import already_open, open_to_bake
from ..errors import FlipbookError, Interrupted, UsageError, already_reported, attempt
from ..files import cache
from ..files.publishing import Destination
from ..locations import renders_folder, scratch_folder
from ..progress import Done, Progress
from ..sources.cache import RenderCache, code_hash, short_hash
from ..sources.scene import inspection, node_files
from ..sources.scene.source import SceneFile, SceneSource, open_scene
from ..spec.options import Changes
from ..spec.settings import Settings
from . import pipeline
from .requests import Bake, SceneRequest


@dataclass(frozen=True)
class Job:
    """One flipbook of an open scene, checked, and with nothing rendered yet."""

    settings: Settings
    scene: SceneSource
    renders: RenderCache
    cache: Path
    destination: Destination
    progress: Progress
    extras: pipeline.Extras | None

    @property
    def plan_name(self) -> str:
        settings = self.settings
        chosen = [settings.that_change(Changes.PLAN), settings.file_format.block, settings.echo]
        chosen += ["cell" in settings.asked, bool(settings.atlas) and settings.engine != "none"]
        return f"plan-{short_hash(chosen, self.scene.footage, code_hash('atlas/*.py'))}"

    def kept_plan(self) -> Plan | None:
        stored = self.renders.recall(self.plan_name)
        return Plan.from_dict(stored) if stored else None

    def make_plan(self) -> Plan:
        """The kept plan, or a new one. Finding a new one renders probes, and so simulates."""
        stored = self.renders.remember(
            self.plan_name, lambda: asdict(make_plan(self.renders, self.settings))
        )
        return Plan.from_dict(stored)

    def finish(self, plan: Plan) -> Done:
        """Render what is not kept, and make the flipbook."""
        done = pipeline.make(
            self.renders, plan, self.settings, self.destination, self.progress, self.extras
        )
        done["rendered"] = self.renders.rendered
        return done


@contextmanager
def open_job(
    scene: Any,
    file: SceneFile,
    settings: Settings,
    out: Path,
    root: Path,
    progress: Progress,
    extras: pipeline.Extras | None = None,
) -> Iterator[Job]:
    """`root` is the render cache."""
    with scratch_folder() as scratch:
        source = open_scene(scene, file, settings, root, scratch, progress)
        destination = pipeline.check(out, source.footage, settings, [file.origin], progress, extras)
        renders = RenderCache(source, root, file.origin, progress)
        yield Job(settings, source, renders, root, destination, progress, extras)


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


def _wanted(scene: Any, origin: Path, request: SceneRequest) -> list[tuple[Path, Settings]]:
    """The output folder and settings of each flipbook to bake. Flags win over the file."""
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
        saved = properties.chosen(book, "bake")
        if "cell" in request.options:
            saved.pop("atlas", None)
        settings = Settings().changed(**{**saved, **request.options})
        settings = replace(settings, name=settings.name or properties.name_of(book, origin))
        wanted.append((request.out or properties.absolute(book.out, origin), settings))
    (_, name), uses = Counter((out, s.name.lower()) for out, s in wanted).most_common(1)[0]
    if uses > 1:
        raise UsageError(f"{uses} flipbooks would be written as '{name}'. Give each its own name.")
    return wanted


def for_each_flipbook(
    request: SceneRequest, progress: Progress, step: Callable[[Job], Done]
) -> None:
    """Run `step` on every flipbook that `request` names. One failure does not stop the rest."""
    path = request.files[0] if request.files else already_open()
    is_open = not (request.files or request.scripts) and bpy.data.filepath
    origin = snapshot.origin_of(path) if _is_snapshot(request) else path.absolute()
    file = SceneFile(origin, partial(_open, path, request))
    first_scene = _scene(request) if is_open else file.reopen()

    def carry_out(scene: Any, out: Path, settings: Settings) -> None:
        written = (out / settings.name).resolve()
        taken = request.taken if isinstance(request, Bake) else ()
        if str(written).lower() in (str(each.resolve()).lower() for each in taken):
            raise FlipbookError(
                f"An earlier file of this batch was baked as {written}. Name the flipbooks apart,"
                " or leave out --out."
            )
        for note in settings.idle_notes(request.options):
            progress.note(note)
        usual = renders_folder() if isinstance(request, Bake) else out / cache.FARM_FOLDER
        root = (request.cache or usual).absolute()
        # A bake leaves the scene changed, so each later one starts from the file again.
        with open_job(scene or file.reopen(), file, settings, out, root, progress) as job:
            done = step(job)
        done["out"], done["name"] = str(written.parent), written.name
        progress.send(done)

    failures: list[FlipbookError] = []
    for index, (out, settings) in enumerate(_wanted(first_scene, origin, request)):
        work = partial(carry_out, None if index else first_scene, out, settings)
        if isinstance(failure := attempt(work, progress.send, request.verbose), Interrupted):
            raise failure
        failures += filter(None, [failure])
    if failures:
        exit_code = max(failure.exit_code for failure in failures)
        raise already_reported("\n".join(map(str, failures)), exit_code)
