"""`flipbook pack`: make a flipbook from images."""

from __future__ import annotations

from ..files import cache
from ..files.publishing import protected
from ..locations import renders_folder
from ..progress import Progress
from ..sources.images.reading import open_images
from ..spec.names import name_from
from ..spec.settling import Source, reading, settle
from .pipeline import Pipeline
from .requests import Pack


def pack(request: Pack, progress: Progress) -> None:
    for note in request.settings.idle_notes(request.options):
        progress.note(note)
    images = open_images(request.source, reading(request.settings))
    footage, own_grid = images.footage, (("grid", images.grid),) if images.grid else ()
    frames = round(footage.first), round(footage.last)
    source = Source(
        name_from(images.name), frames, footage.aspect, footage.resolution, True, own_grid
    )
    job = settle(request.settings, source, request.out)
    kept = renders_folder() if request.for_panel else None
    pipeline = Pipeline(job, [images], protected(images.files), progress, truth_cache=kept)
    pipeline.check()
    done = pipeline.make(pipeline.shot_lists(pipeline.plan()))
    if kept:
        cache.trim(kept)
    done["message"] += f"\n{images.description}"
    done["notes"].insert(0, images.description)
    progress.send(done)
