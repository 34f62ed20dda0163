"""Find and fit the vectors and texels of a filled atlas, and measure how it plays."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..files.textures import Texture
from ..imaging import fit, fit_color
from ..imaging import motion as motions
from ..imaging.arrays import (
    Image,
    LazyImage,
    Size,
    Store,
    blank,
    resize,
    scaled_size,
    size_of,
    within,
)
from ..imaging.cutout import reaches
from ..imaging.distance import with_field
from ..imaging.fit_color import Anchor
from ..imaging.flaws import without_flaws
from ..imaging.grid import Grid
from ..imaging.motion import Motion
from ..imaging.parallel import parallel_map
from ..imaging.playback import ColorCells, decibels, on_screen, screen_error
from ..imaging.quality import without_harm
from ..imaging.texels import ceiling_of, decode_color, encode_color
from ..imaging.window import extent
from ..progress import Progress
from ..spec import gpu
from ..spec.kinds import LIGHT
from . import edges
from .figures import Playback, measure
from .passes import Layers
from .schedule import LEAST_HALVED
from .steps import as_followed, gather
from .timeline import Timeline

FAINTEST = 0.1  # A cell that has faded further keeps its shape only in its distance field.
# What halving a cell leaves, over its extent. Smoke is past this, and hard edges far under.
SOFT_DECIBELS = 40
MOST_TEXELS_FOR_EXACT = 400**2  # The exact color fit takes four times as long, for 0.15 dB.


@dataclass(frozen=True)
class Fitted:
    color: Texture
    motion: Motion
    quality: dict[str, Any] | None  # As the manifest has it.
    reaches: Image | None = None  # How far each step draws.


def _is_soft(cells: ColorCells) -> bool:
    """Whether some of the cells lose next to nothing at half their size."""

    def loss(image: LazyImage) -> tuple[float, float]:
        frame = cells.premultiplied(image())
        halved, shown = resize(frame, scaled_size(size_of(frame), 0.5)), extent(frame)
        return screen_error(halved, on_screen(frame)), shown.width * shown.height if shown else 0

    errors, areas = np.transpose(parallel_map(loss, cells.images[:: len(cells.images) // 6 + 1]))
    return decibels(errors.mean() / max(areas.max(), 1e-6)) > SOFT_DECIBELS


def _shrunk(cells: ColorCells, size: Size, store: Store) -> ColorCells:
    images = parallel_map(
        lambda each: store(resize(cells.premultiplied(each()), size)), cells.images
    )
    return replace(cells, images=images, straight=False)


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
    plan, schedule, encoding = timeline.plan, timeline.shots.schedule, layers.encoding
    grid, layout, size = Grid(*plan.grid), encoding.motion_layout, encoding.motion_size(plan.cells)

    def cells_of(atlas: Image) -> ColorCells:
        def read(index: int) -> LazyImage:
            return store(decode_color(np.ascontiguousarray(layers.grid.cell(atlas, index))))

        images = parallel_map(read, range(len(plan.shutters)))
        return ColorCells(
            images, encoding.straight, plan.cycle is not None, ceiling_of(atlas.dtype)
        )

    def as_stored(motion: Motion) -> Motion:
        atlas, strength = motions.encode(motion, grid, layout, encoding.motion_type)
        played = Texture.of(atlas, "motion", encoding).as_played()
        return motions.decode(played, strength, grid, layout, len(plan.times))

    cells = followed = averaged = cells_of(color)
    if encoding.has_field:

        def with_its_field(index: int) -> LazyImage:
            frame = averaged.premultiplied(averaged.images[index]())
            time = plan.times[index]
            if edges.opacity(plan, timeline.finish, time, size_of(frame)).max() < FAINTEST:
                return store(with_field(frame, layers.cells[index]["sdf"]()))
            return store(as_followed(frame, timeline, time))

        images = parallel_map(with_its_field, range(len(plan.times)))
        followed = replace(cells, images=images, straight=False)
    is_large = max(plan.cell) > LEAST_HALVED
    may_shrink = not (anchors or plan.packing or encoding.has_field)
    full = schedule.vector_size(
        plan.cell, size, is_soft=may_shrink and is_large and _is_soft(cells)
    )
    is_shrunk = may_shrink and full != plan.cell
    steps = parallel_map(
        lambda step: gather(timeline, followed, anchors, step, encoding, full, store),
        range(cells.steps),
        progress.stage("Tracking motion", cells.steps),
    )
    flow_pairs, samples, true, evidence = zip(*steps, strict=True)
    del steps
    motion = motions.from_flows(flow_pairs, len(plan.times), dual=layout == "dual")
    limit = motions.reach_limit(size, plan.gutter) if plan.gutter else None
    if not (has_vectors := bool(encoding.storage.motion_scale)):
        limit = blank(size, 2)
    if limit is not None:
        motion = motions.confined(motion, limit)
    if has_vectors:
        advance = progress.stage("Fitting vectors", fit.cost(levels := schedule.levels))
        motion = fit.fit_motion(followed, motion, samples, levels, full, store, limit, advance)
    if schedule.fits_texels:
        images = parallel_map(
            lambda index: store(fit_color.fit_alone(averaged, index, anchors[index].frame())),
            range(len(anchors)),
            progress.stage("Fitting texels", len(anchors)),
        )
        cells = replace(cells, images=images)
    if has_vectors and (finest := schedule.enlarged_level):
        advance = progress.stage("Fitting vectors to the enlarged cells", finest.rounds)
        full = within(size_of(anchors[0].frame()), max(fit_color.MAGNIFICATION * max(full), *size))
        motion = fit.fit_motion(cells, motion, samples, [finest], full, store, limit, advance)
    if has_vectors and not encoding.has_field and schedule.mends_flaws:
        motion = without_flaws(_shrunk(cells, full, store) if is_shrunk else cells, motion, samples)
    if schedule.fits_color and LIGHT not in encoding.pass_kinds:  # Fitted light has its own color.
        advance = progress.stage("Fitting color", fit_color.ROUNDS + 1)
        # Compressed vectors are rough, and the opposite warp is then a poor way back.
        is_worth_it = encoding.is_compressed and color[..., 0].size <= MOST_TEXELS_FOR_EXACT
        exact = schedule.is_exact or is_worth_it
        samples = samples if exact else true  # This frees the room of the drawn ones.
        cells = fit_color.fit_color(
            cells, as_stored(motion), anchors, samples, store, advance, exact=exact
        )
    if anchors:
        color = color.copy()
        for index, cell in enumerate(cells.images):
            layers.grid.cell(color, index)[:] = encode_color(cell(), color.dtype)
        cells = cells_of(color)

    advance = progress.stage("Measuring playback", 1)
    texture = Texture.of(color, "color", encoding)
    if gpu.is_compressed(texture.gpu_format):
        cells = cells_of(texture.as_played())
    motion, errors = without_harm(cells, motion, evidence, as_stored)
    places = [plan.place(index) for index in range(len(plan.times))]
    stored = as_stored(motion)
    # A distance field's glow and outline reach as far as the game likes.
    drawn = None if encoding.has_field else reaches(cells, stored)
    areas = [place.width * place.height for place in places]
    errors = {step: [error * areas[step] for error in pair] for step, pair in errors.items()}
    quality = measure(screen, Playback(cells, stored, averaged), errors)
    advance()
    return Fitted(texture, motion, quality, drawn)
