"""`flipbook pack`: make a flipbook from images or a video."""

from ..files import cache
from ..files.publishing import protected
from ..files.spool import Spool
from ..locations import renders_folder
from ..progress import Progress
from ..sources.images.reading import open_footage
from ..sources.images.source import ImageSource
from ..spec.names import name_from
from ..spec.settling import reading, settle
from ..spec.source_facts import SourceFacts
from .pipeline import Pipeline
from .requests import Pack

VIDEO_IN_MEMORY = 64 << 20  # Bytes. The rest of its frames wait on disk.


def pack(request: Pack, progress: Progress) -> None:
    for note in request.settings.idle_notes(request.options):
        progress.note(note)
    if request.settings.lit and not request.settings.light_map_2:
        progress.note("Images cannot be lit without six-way maps, so the card is unlit.")
    with Spool(VIDEO_IN_MEMORY) as store:
        _pack(
            open_footage(request.source, reading(request.settings), store, progress),
            request,
            progress,
        )


def _pack(images: ImageSource, request: Pack, progress: Progress) -> None:
    footage = images.footage
    is_exact = footage.is_pixel_art or bool(footage.drawings)
    frames = round(footage.first), round(footage.last)
    name, shape = name_from(images.name), (footage.aspect, footage.resolution)
    source = SourceFacts("pack", name, frames, *shape, grid=images.grid, is_exact=is_exact)
    job = settle(request.settings, source, request.out)
    kept = renders_folder() if request.for_panel else None
    pipeline = Pipeline(
        job, [images], protected(images.files), progress, truth_cache=kept, unkeyed=images.unkeyed
    )
    pipeline.check()
    done = pipeline.make(pipeline.shot_lists(pipeline.plan()))
    if kept:
        cache.trim(kept)
    done["message"] += f"\n{images.description}"
    done["notes"].insert(0, images.description)
    progress.send(done)
