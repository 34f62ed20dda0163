"""`flipbook bake`: render each flipbook that is asked of a scene. A farm's steps do it in parts."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ..errors import FlipbookError, Interrupted, already_reported, attempt
from ..files import cache
from ..locations import renders_folder
from ..progress import Done, Progress
from ..spec.names import as_disks_compare
from .glimpses import ContactSheet
from .requests import Bake, SceneRequest
from .scene_files import Wanted, opened
from .scene_work import SceneWork, open_work


def bake(request: Bake, progress: Progress) -> None:
    def whole_bake(work: SceneWork) -> Done:
        cache.trim(work.cache)  # Bakes that failed or were stopped have had no trim after them.
        return work.finish(work.plans())

    for_each_job(request, progress, whole_bake)
    cache.trim(request.cache or renders_folder())


def for_each_job(
    request: SceneRequest, progress: Progress, step: Callable[[SceneWork], Done]
) -> None:
    """Run `step` on every job that `request` names. One failure does not stop the rest."""
    baking = request if isinstance(request, Bake) else None
    taken = {as_disks_compare(str(path.resolve())) for path in (baking.taken if baking else ())}

    def carry_out(scene: Any, wanted: Wanted) -> None:
        # A bake leaves the scene changed, so each later one starts from the file again.
        job = wanted.settled(scene := scene or file.reopen())
        if as_disks_compare(str(written := (job.outputs.folder / job.name).resolve())) in taken:
            raise FlipbookError(
                f"An earlier file of this batch was baked as {written}. Name the flipbooks apart,"
                " or leave out --out."
            )
        for note in wanted.notes(scene, request):
            progress.note(note)
        usual = renders_folder() if baking else job.outputs.folder / cache.FARM_FOLDER
        root = (request.cache or usual).absolute()
        kept = root if baking and baking.for_panel else None
        with open_work(scene, file, job, root, progress, truth_cache=kept) as work:
            for renders in work.renders if kept else ():
                renders.watcher = lambda n: ContactSheet(n, job.finish.fire_opacity, progress).add
            done = step(work)
        done["out"], done["name"] = str(written.parent), written.name
        progress.send(done)

    failures: list[FlipbookError] = []
    with opened(request, progress) as (file, first_scene, every):
        for index, wanted in enumerate(every):
            progress.begin(index, len(every))
            work = partial(carry_out, None if index else first_scene, wanted)
            if isinstance(failure := attempt(work, progress.send, request.verbose), Interrupted):
                raise failure
            failures += filter(None, [failure])
    if failures:
        exit_code = max(failure.exit_code for failure in failures)
        raise already_reported("\n".join(map(str, failures)), exit_code)
