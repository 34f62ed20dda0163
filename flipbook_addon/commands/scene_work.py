"""A job on an open scene, with its renders and its plans kept in the cache."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..atlas.plan import Plan
from ..atlas.shot_list import Order, ShotList
from ..files import cache
from ..files.publishing import protected
from ..progress import Done, Progress
from ..scratch import scratch_folder
from ..sources.cache import RenderCache, short_hash
from ..sources.engine.renderer import EngineRenderer
from ..sources.scene.opening import OpenScene, SceneFile, open_scene
from ..sources.scene.renderer import Renderer
from ..sources.scene.rendering import trials
from ..sources.scene.source import SceneSource
from ..sources.voxels import refusals
from ..sources.voxels.renderer import VoxelRenderer
from ..spec.job import Job, Render
from .pipeline import Pipeline

NO_VOXELS_IN_CYCLES = (
    "Cycles would take over, but this build of it draws no voxels. Use EEVEE, or the Blender from"
    " blender.org."
)
Share = list[tuple[RenderCache, Order]]  # Shots, and what renders and keeps them.


def renderer_for(opened: OpenScene, render: Render) -> type[Renderer]:
    """A scene that the voxel renderer cannot draw goes to its own engine."""
    scene = opened.scene
    if render.renderer != "voxel":
        return EngineRenderer
    if not (problems := list(refusals.problems(scene, render))):
        return VoxelRenderer
    needs_voxels = scene.render.engine == "CYCLES" and refusals.may_have_voxels(scene)
    if needs_voxels and not trials.cycles_draws_voxels(opened.scratch):
        refusals.refuse(problems, NO_VOXELS_IN_CYCLES)
    opened.progress.note(refusals.handover_note(scene, problems))
    return EngineRenderer


@dataclass(frozen=True)
class SceneWork:
    """A job on an open scene, checked and ready to render."""

    pipeline: Pipeline
    scenes: list[SceneSource]  # One for each member, and so are the renders.
    renders: list[RenderCache]
    cache: Path

    @property
    def rendered(self) -> int:
        return sum(each.rendered for each in self.renders)

    @cached_property
    def plan_name(self) -> str:
        layouts = [member.layout for member in self.pipeline.job.members]
        scenes = [(scene.look, scene.footage) for scene in self.scenes]
        return f"plan-{short_hash(layouts, scenes)}"

    def kept_plans(self) -> list[Plan]:
        return list(map(Plan.from_dict, self.renders[0].recall(self.plan_name) or ()))

    def plans(self) -> list[Plan]:
        """Make the plans, and keep them for later bakes and other machines: they take renders."""
        with self.renders[0].turn_for(self.plan_name):
            if not (plans := self.kept_plans()):
                plans = self.pipeline.plan()
                self.renders[0].keep(self.plan_name, list(map(asdict, plans)))
        return plans

    def share_of(self, lists: Sequence[ShotList]) -> Share:
        pairs = zip(self.renders, lists, strict=True)
        return [(renders, order) for renders, shots in pairs for order in shots.orders]

    def finish(self, plans: Sequence[Plan]) -> Done:
        """Render what is not kept, and make the flipbooks."""
        for renders, order in self.share_of(lists := self.pipeline.shot_lists(plans)):
            renders.expect(*order)
        done = self.pipeline.make(lists)
        done["rendered"] = self.rendered
        return done


@contextmanager
def open_work(
    scene: Any, file: SceneFile, job: Job, root: Path, progress: Progress, **more: Any
) -> Iterator[SceneWork]:
    """`root` is the render cache, and `more` goes to the pipeline."""
    with (
        scratch_folder() as scratch,
        closing(open_scene(scene, file, job, root, scratch, progress)) as opened,
    ):
        kind = renderer_for(opened, job.members[0].render)
        scenes = [SceneSource.of(opened, each, kind) for each in job.members]
        renders = [RenderCache(each, root, progress) for each in scenes]
        pipeline = Pipeline(job, renders, protected([file.origin]), progress, **more)
        pipeline.check()
        with cache.in_use(root / opened.version, file.origin):
            yield SceneWork(pipeline, scenes, renders, root)
