"""Find and fit the vectors and texels of a filled atlas, and measure how it plays."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..files.textures import Texture
from ..imaging import fit, fit_color
from ..imaging import motion as motions
from ..imaging.arrays import Image, LazyImage, Store, size_of
from ..imaging.cutout import cutout
from ..imaging.distance import with_field
from ..imaging.fit_color import Anchor
from ..imaging.grid import Grid
from ..imaging.motion import Motion
from ..imaging.parallel import parallel_map
from ..imaging.playback import Cells
from ..imaging.quality import without_harm
from ..imaging.texels import ceiling_of, decode_color, encode_color
from ..progress import Progress
from ..spec.settings import Settings
from .figures import Playback, measure
from .passes import Layers
from .steps import gather, vector_fit_size
from .timeline import Timeline


@dataclass(frozen=True)
class Fitted:
    color: Texture
    motion: Motion
    quality: dict[str, Any] | None  # As the manifest has it.
    cutout: list[list[float]] | None = None


def texture_of(texels: Image, kind: str, settings: Settings) -> Texture:
    layout = settings.motion_layout
    return Texture(texels, kind, settings.file_format, layout, straight=settings.straight)


def encode_motion(motion: Motion, settings: Settings) -> tuple[Image, float]:
    grid = Grid(*settings.grid)
    return motions.encode(motion, grid, settings.motion_layout, settings.motion_type)


def fit_playback(
    timeline: Timeline,
    screen: Timeline,
    color: Image,
    anchors: list[Anchor],
    layers: Layers,
    store: Store,
    progress: Progress,
) -> Fitted:
    """Find the vectors for the atlas `color`, and with `anchors` a better atlas too.

    `screen` gives the frames to measure on.
    """
    settings, plan = timeline.settings, timeline.plan
    grid, layout, size = (
        Grid(*settings.grid),
        settings.motion_layout,
        settings.motion_size(plan.cell),
    )

    def as_stored(motion: Motion) -> Motion:
        atlas, strength = encode_motion(motion, settings)
        played = texture_of(atlas, "motion", settings).as_played()
        return motions.decode(played, strength, grid, layout, len(plan.times))

    cells = followed = averaged = _cells_of(color, grid, timeline, store)
    if settings.sdf:

        def with_its_field(index: int) -> LazyImage:
            frame = averaged.premultiplied(averaged.images[index]())
            return store(with_field(frame, layers.cells[index]["sdf"]()))

        images = parallel_map(with_its_field, range(len(plan.times)))
        followed = replace(cells, images=images, straight=False)
    steps = parallel_map(
        lambda step: gather(timeline, followed, anchors, step, size, store),
        range(cells.steps),
        progress.stage("Tracking motion", cells.steps),
    )
    flow_pairs, samples, true, evidence = zip(*steps, strict=True)
    del steps
    motion = motions.from_flows(flow_pairs, len(plan.times), dual=layout == "dual")
    limit = motions.reach_limit(size, plan.gutter) if plan.gutter else None
    if limit is not None:
        motion = motions.confined(motion, limit)
    levels = fit.LEVELS[settings.quality]
    if timeline.fits_together:  # Whoever gives a budget wants the most from it.
        levels = tuple(replace(level, worth_all=0) for level in levels)
    advance = progress.stage("Fitting vectors", fit.cost(levels))
    full = vector_fit_size(plan.cell, settings)
    motion = fit.fit_motion(followed, motion, samples, levels, full, store, limit, advance)
    if timeline.is_magnified:
        images = parallel_map(
            lambda index: store(fit_color.fit_alone(averaged, index, anchors[index].frame())),
            range(len(anchors)),
            progress.stage("Fitting texels", len(anchors)),
        )
        cells = replace(cells, images=images)
    if timeline.is_magnified and timeline.fits_together:
        finest, full = fit.MAGNIFIED[settings.quality], size_of(samples[0][0].frame())
        advance = progress.stage("Fitting vectors to the enlarged cells", finest.rounds)
        motion = fit.fit_motion(cells, motion, samples, [finest], full, store, limit, advance)
    if timeline.fits_together:
        advance = progress.stage("Fitting color", fit_color.ROUNDS + 1)
        is_best = settings.quality == "best"
        samples = samples if is_best else true  # This frees the room of the drawn ones.
        cells = fit_color.fit_color(
            cells, as_stored(motion), anchors, samples, store, advance, exact=is_best
        )
    if anchors:
        color = color.copy()
        for index, cell in enumerate(cells.images):
            grid.cell(color, index)[:] = encode_color(cell(), color.dtype)
        cells = _cells_of(color, grid, timeline, store)

    advance = progress.stage("Measuring playback", 1)
    texture = texture_of(color, "color", settings)
    if settings.file_format.is_compressed:
        cells = _cells_of(texture.as_played(), grid, timeline, store)
    motion, errors = without_harm(cells, motion, evidence, as_stored)
    places = [plan.place(index) for index in range(len(plan.times))]
    stored = as_stored(motion)
    # A distance field's glow and outline reach as far as the game likes.
    corners = None if settings.sdf else cutout(cells, stored)
    areas = [place.width * place.height for place in places]
    errors = {step: [error * areas[step] for error in pair] for step, pair in errors.items()}
    quality = measure(timeline, screen, Playback(cells, stored, averaged), errors)
    advance()
    return Fitted(texture, motion, quality, corners)


def _cells_of(atlas: Image, grid: Grid, timeline: Timeline, store: Store) -> Cells:
    def read(index: int) -> LazyImage:
        return store(decode_color(np.ascontiguousarray(grid.cell(atlas, index))))

    images = parallel_map(read, range(len(timeline.plan.times)))
    loops = timeline.plan.cycle is not None
    return Cells(images, timeline.settings.straight, loops, ceiling_of(atlas.dtype))
