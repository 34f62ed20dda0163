"""`flipbook pack`: make a flipbook from images."""

from __future__ import annotations

from dataclasses import replace

from ..atlas.plan import make_plan
from ..files import cache
from ..locations import renders_folder
from ..progress import Progress
from ..sources.images.reading import open_images
from ..sources.protocol import Placement
from ..spec.names import name_from
from . import pipeline
from .requests import Pack


def pack(request: Pack, progress: Progress) -> None:
    settings = request.settings
    for note in settings.idle_notes(request.options):
        progress.note(note)
    source = open_images(request.source, settings)
    settings = replace(settings, name=settings.name or name_from(source.name))
    height = settings.frame_height
    source.placement = Placement(
        [height * source.footage.aspect, height] if height else None,
        [0.5, 1 - settings.pivot_height] if height or "pivot_height" in settings.asked else None,
    )
    if source.grid and "grid" not in settings.asked:
        settings = replace(settings, grid=source.grid)
    destination = pipeline.check(request.out, source.footage, settings, source.files, progress)
    plan, kept = make_plan(source, settings), renders_folder() if request.for_panel else None
    pipeline.expect_assembly(plan, settings, progress)
    done = pipeline.make(source, plan, settings, destination, progress, truth_cache=kept)
    if kept:
        cache.trim(kept)
    done["message"] += f"\n{source.description}"
    done["notes"].insert(0, source.description)
    progress.send(done)
