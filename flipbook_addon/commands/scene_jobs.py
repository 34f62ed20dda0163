"""What `bake` and its farm steps share: which flipbooks of a .blend, with what settings."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ..atlas.plan import Plan, make_plan
from ..atlas.sets import with_one_window
from ..atlas.timeline import Order, orders
from ..blender import checks, compat, properties, snapshot
from ..blender.blend_files import already_open, open_to_bake
from ..errors import FlipbookError, Interrupted, UsageError, already_reported, attempt
from ..files import cache
from ..files.publishing import Destination
from ..locations import renders_folder
from ..progress import Done, Progress
from ..scratch import scratch_folder
from ..sources.cache import RenderCache, code_hash, short_hash
from ..sources.scene import inspection, node_files, shutters
from ..sources.scene.opening import SceneFile, open_scene
from ..sources.scene.source import SceneSource
from ..sources.voxels import staging
from ..sources.voxels.source import VoxelSource
from ..spec import textures
from ..spec.names import DEFAULT_OUT, as_disks_compare, is_vdb, name_from, numbered_name, repeated
from ..spec.options import Changes
from ..spec.sets import (
    Member,
    check_together,
    member_name,
    members,
    of_each_member,
    of_shared_atlas,
)
from ..spec.settings import OPTIONS, Settings
from . import pipeline, sets
from .requests import Bake, SceneRequest

SOURCES = {"scene": SceneSource, "voxel": VoxelSource}


class Take(NamedTuple):
    """A member of a set, or the only flipbook."""

    settings: Settings
    scene: SceneSource
    renders: RenderCache


@dataclass(frozen=True)
class Job:
    """One flipbook or set of an open scene, checked, and with nothing rendered yet."""

    settings: Settings
    takes: list[Take]
    cache: Path
    destination: Destination
    progress: Progress
    extras: pipeline.Extras | None

    @property
    def version(self) -> str:
        return self.takes[0].scene.version

    @property
    def rendered(self) -> int:
        return sum(take.renders.rendered for take in self.takes)

    @property
    def plan_name(self) -> str:
        settings = self.settings
        chosen = [settings.that_change(Changes.PLAN), settings.file_format.block, settings.echo]
        chosen += ["cell" in settings.asked, bool(settings.atlas) and settings.engine != "none"]
        scenes = [(take.scene.look, take.scene.footage) for take in self.takes]
        return f"plan-{short_hash(chosen, scenes, code_hash('atlas/*.py'))}"

    def kept_plans(self) -> list[Plan]:
        return list(map(Plan.from_dict, self.takes[0].renders.recall(self.plan_name) or ()))

    def make_plans(self) -> list[Plan]:
        """One for each take, kept or new. Finding new ones renders probes, and so simulates."""
        stored = self.takes[0].renders.remember(
            self.plan_name, lambda: list(map(asdict, self._new_plans()))
        )
        return list(map(Plan.from_dict, stored))

    def _new_plans(self) -> list[Plan]:
        first, settled = self.takes[0], dict[str, Any]()
        if self.settings.is_set and first.settings.has_auto_grid:
            chosen = make_plan(first.renders, first.settings)
            atlas = chosen.grid[0] * chosen.cell[0], chosen.grid[1] * chosen.cell[1]
            settled = {"grid": chosen.grid, "atlas": atlas}
        each, footage = replace(first.settings, **settled), first.scene.footage
        if settled and each.shared_atlas:
            textures.check(of_shared_atlas(each), footage.aspect)
        plans = [make_plan(take.renders, replace(take.settings, **settled)) for take in self.takes]
        return with_one_window(plans, footage, each) if plans[1:] else plans

    def orders(self, plans: list[Plan]) -> list[tuple[Take, Order]]:
        return [
            (take, order)
            for take, plan in zip(self.takes, plans, strict=True)
            for order in orders(take.scene.footage, plan, take.settings)
        ]

    def finish(self, plans: list[Plan], *, for_panel: bool = False) -> Done:
        """Render what is not kept, and make the flipbook or the set."""
        for take, order in self.orders(plans):
            take.renders.expect(*order)
        planned = [
            sets.Planned(take.renders, plan, take.settings)
            for take, plan in zip(self.takes, plans, strict=True)
        ]
        for each in planned:
            pipeline.expect_assembly(each.plan, each.settings, self.progress)
        kept = self.cache if for_panel else None
        if self.settings.is_set:
            done = sets.make(planned, self.settings, self.destination, self.progress, kept)
        else:
            done = pipeline.make(*planned[0], self.destination, self.progress, self.extras, kept)
        done["rendered"] = self.rendered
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
    check_together(settings, compat.frame_aspect(scene.render))
    with scratch_folder() as scratch:
        opened = open_scene(scene, file, of_each_member(settings), root, scratch, progress)

        def take(member: Member) -> Take:
            source = SOURCES[settings.renderer].of(opened, member)
            name, longest = member_name(settings, member), shutters.longest(scene, settings)
            own = replace(source.settings, name=name, shutter=longest)
            return Take(own, source, RenderCache(source, root, file.origin, progress))

        takes = [take(member) for member in members(settings)]
        footage, sources = takes[0].scene.footage, [file.origin]
        if settings.shared_atlas and len({each.settings.loop for each in takes}) > 1:
            raise UsageError(
                "Some of the actions cycle and some do not, so they cannot share an atlas. Bake"
                " the two kinds as two sets, or turn off Shared Atlas."
            )
        if settings.is_set:
            destination = sets.check(out, settings, sources, progress)
        else:
            destination = pipeline.check(out, footage, settings, sources, progress, extras)
        with cache.in_use(root / opened.version, file.origin):
            yield Job(settings, takes, root, destination, progress, extras)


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
    if name := Path(repeated(str(out / settings.name) for out, settings in wanted)).name:
        raise UsageError(f"Two flipbooks would be written as '{name}'. Give each its own name.")
    return wanted


def _wanted_of_vdb(path: Path, request: SceneRequest) -> tuple[Path, Settings]:
    settings, prefix = request.settings, numbered_name(path)[0].rstrip("_-. ")
    return request.out or Path(DEFAULT_OUT), replace(
        settings,
        name=settings.name or name_from(prefix or path.absolute().parent.name),
        renderer=request.options.get("renderer", "voxel"),
        pivot=settings.pivot or staging.PIVOT,
    )


def for_each_flipbook(
    request: SceneRequest, progress: Progress, step: Callable[[Job], Done]
) -> None:
    """Run `step` on every flipbook that `request` names. One failure does not stop the rest."""
    path = request.files[0] if request.files else already_open()
    if is_vdb(path):
        with scratch_folder() as scratch:
            staging.build(path, request.settings)
            bpy.ops.wm.save_as_mainfile(filepath=str(staged := scratch / "staged.blend"))
            identity = staging.identity(request.settings)
            file = SceneFile(path.absolute(), partial(_open, staged, request), identity)
            _each(request, progress, step, file, file.reopen(), [_wanted_of_vdb(path, request)])
        return
    is_open = not (request.files or request.scripts) and bpy.data.filepath
    origin = snapshot.origin_of(path) if _is_snapshot(request) else path.absolute()
    file = SceneFile(origin, partial(_open, path, request))
    scene = _scene(request) if is_open else file.reopen()
    for flag in (OPTIONS[name].flag for name in request.options if OPTIONS[name].only == "vdb"):
        progress.note(f"{flag} has no effect on a .blend. Change the scene instead.")
    _each(request, progress, step, file, scene, _wanted(scene, origin, request))


def _each(
    request: SceneRequest,
    progress: Progress,
    step: Callable[[Job], Done],
    file: SceneFile,
    first_scene: Any,
    wanted: list[tuple[Path, Settings]],
) -> None:
    def carry_out(scene: Any, out: Path, settings: Settings) -> None:
        written = (out / settings.name).resolve()
        taken = request.taken if isinstance(request, Bake) else ()
        if as_disks_compare(str(written)) in (as_disks_compare(str(t.resolve())) for t in taken):
            raise FlipbookError(
                f"An earlier file of this batch was baked as {written}. Name the flipbooks apart,"
                " or leave out --out."
            )
        for note in settings.idle_notes(request.options):
            progress.note(note)
        usual = renders_folder() if isinstance(request, Bake) else out / cache.FARM_FOLDER
        root = (request.cache or usual).absolute()
        # A bake leaves the scene changed, so each later one starts from the file again.
        scene = scene or file.reopen()
        for note in () if _is_snapshot(request) else checks.advice(scene, settings):
            progress.note(note)  # The panel shows these itself.
        with open_job(scene, file, settings, out, root, progress) as job:
            done = step(job)
        done["out"], done["name"] = str(written.parent), written.name
        progress.send(done)

    failures: list[FlipbookError] = []
    for index, (out, settings) in enumerate(wanted):
        progress.begin(index, len(wanted))
        work = partial(carry_out, None if index else first_scene, out, settings)
        if isinstance(failure := attempt(work, progress.send, request.verbose), Interrupted):
            raise failure
        failures += filter(None, [failure])
    if failures:
        exit_code = max(failure.exit_code for failure in failures)
        raise already_reported("\n".join(map(str, failures)), exit_code)
