"""`flipbook bake`: render a scene into a flipbook."""

from __future__ import annotations

from ..files import cache
from ..locations import renders_folder
from ..progress import Done, Progress
from .requests import Bake
from .scene_jobs import Job, for_each_flipbook


def bake(request: Bake, progress: Progress) -> None:
    def whole_bake(job: Job) -> Done:
        cache.trim(job.cache)  # Bakes that failed or were stopped have had no trim after them.
        return job.finish(job.make_plans(), for_panel=request.for_panel)

    for_each_flipbook(request, progress, whole_bake)
    cache.trim(request.cache or renders_folder())
