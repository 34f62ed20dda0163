"""`flipbook bake`: render a scene into a flipbook."""

from __future__ import annotations

from ..files import cache
from ..progress import Done, Progress
from .requests import Bake
from .scene_jobs import Job, for_each_flipbook


def bake(request: Bake, progress: Progress) -> None:
    def whole_bake(job: Job) -> Done:
        done = job.finish(job.make_plans(), for_panel=request.for_panel)
        cache.trim(job.cache)
        return done

    for_each_flipbook(request, progress, whole_bake)
