"""Frames to atlases: fill the cells, have their playback fitted, and describe the result."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..files.spool import Spool
from ..files.textures import Texture
from ..imaging import motion as motions
from ..imaging.arrays import Image, LazyImage, Store, blank, resize, scaled_size
from ..imaging.color import premultiply
from ..imaging.cutout import cut_box, octagon
from ..imaging.fit_color import Anchor, fitting_size
from ..imaging.grid import Grid
from ..imaging.mips import last_clean_level
from ..imaging.motion import Motion
from ..imaging.parallel import parallel_map
from ..imaging.passes import refitted
from ..imaging.texels import decode_color, encode_frame
from ..imaging.window import visible
from ..progress import Progress
from ..spec.job import Encoding, Job
from ..spec.kinds import LETTERS, LIGHT
from ..spec.manifest import ColorEntry, Manifest, MotionEntry, PackedEntry, SdfEntry, ViewTransform
from . import edges
from .appearance import with_appearance
from .emptiness import EmptyFlipbook
from .fitting import Fitted, fit_playback
from .light import atlases_of, kept_layers
from .lit_figure import lit_figure
from .passes import Layers, packed_atlas
from .timeline import Timeline


@dataclass(frozen=True)
class Flipbook:
    manifest: Manifest
    textures: dict[str, Texture]  # By kind.
    motion: Motion
    layers: Layers  # They can be read for as long as the store that `assemble` was given is open.


def assemble(
    timeline: Timeline, screen: Timeline, job: Job, name: str, progress: Progress, store: Store
) -> Flipbook:
    """`screen` gives the frames to measure on. `store` holds what a shared atlas needs later."""
    plan, footage = timeline.plan, timeline.shots.footage
    encoding = replace(job.encoding, storage=plan.storage or job.encoding.storage)
    field = job.finish.sdf
    is_lit = LIGHT in encoding.pass_kinds
    most_exact = 4 * math.prod(plan.cell) if plan.detail != plan.cell else math.inf
    with Spool(halved_past=most_exact) as own:
        layer_store = store if job.shared_name else own
        color, anchors, layers, cuts = _fill_cells(timeline, encoding, own, layer_store, progress)
        layers = replace(
            layers,
            own_light=job.members[0].render.own_light,
            is_tight=bool(job.members[0].layout.allowance),
        )
        if plan.is_played:
            fitted = fit_playback(timeline, screen, color, anchors, layers, own, progress)
        else:
            still = Motion([blank(encoding.motion_size(plan.cells), 2)], dual=False)
            fitted = Fitted(Texture.of(color, "color", encoding), still, None)
        if anchors and layers.own_light and not is_lit:
            layers = _with_fitted_fire(layers, color, fitted.color.texels, layer_store)
        atlases, passes, light = atlases_of(layers, progress)

    is_ladder, fade_out = not (plan.is_played or plan.held), 0.0
    may_fade = job.members[0].layout.may_fade
    if plan.is_played and not plan.cycle and may_fade:
        count = len(plan.times)
        fade_out = edges.fade_after(*(_frame_of(color, n, layers) for n in (count - 1, count // 2)))
    has_hard_cuts = not (job.finish.feather or field)
    softened = edges.sides_to_soften(cuts) if has_hard_cuts and plan.is_played and may_fade else []
    notes = [*plan.placement.notes, edges.cut_off_note(cuts, plan.times, softened)]
    for note in filter(None, [] if job.finish.feather else notes):
        progress.note(note)
    drawn = fitted.reaches
    manifest = Manifest(
        name,
        *plan.grid,
        fps=footage.fps,
        # A ladder's cells all show one moment, so its manifest counts them by their blur.
        times=[shutter.length for shutter in plan.shutters] if is_ladder else plan.times,
        ladder=is_ladder,
        held=plan.held,
        fade_out=fade_out,
        cut_sides=softened,
        period=plan.cycle.period if plan.cycle else None,
        dissolve=plan.cycle.overlap if plan.cycle else None,
        window=list(plan.window),
        windows=[list(window) for window in plan.windows] if plan.windows else None,
        packing=plan.packing,
        cutout=None if drawn is None else octagon(drawn.max(axis=0)),
        cutouts=list(map(cut_box, drawn)) if plan.packing and drawn is not None else None,
        frame_size=plan.placement.frame_size,
        view=ViewTransform(**view)
        if (view := plan.placement.view) and not job.finish.keeps_light
        else None,
        pivot=plan.placement.pivot,
        aspect=footage.aspect * plan.window.width / plan.window.height,
        color=ColorEntry("", encoding.alpha, job.finish.fire_opacity, encoding.may_premultiply),
        motion=MotionEntry("", encoding.motion_layout, 0),
        mips=last_clean_level(plan.tile),
        sdf=SdfEntry("", field.sdf_spread, job.finish.fades) if field else None,
        passes=passes,
        light=light,
        quality=fitted.quality,
        recipe=job.recipe,
        source=job.source._asdict(),
    )
    book = described(manifest, {"color": fitted.color.texels} | atlases, fitted.motion, layers)
    if not is_lit:  # Its color may have been compressed already, to be measured.
        return replace(book, textures=book.textures | {"color": fitted.color})
    if fitted.quality and footage.checks_light:
        fitted.quality["lit"] = lit_figure(book.manifest, book.textures, screen)
    return book


def _frame_of(atlas: Image, index: int, layers: Layers) -> Image:
    """Return one cell of a color atlas as a premultiplied frame."""
    cell = decode_color(layers.grid.cell(atlas, index).copy())
    return premultiply(cell) if layers.encoding.straight else cell


def _with_fitted_fire(layers: Layers, color: Image, fitted: Image, store: Store) -> Layers:
    """Make a lit card's fire as sharp as the color atlas that was `fitted` from `color`."""

    def refit(index: int) -> dict[str, LazyImage]:
        cell, name = layers.cells[index], layers.own_light
        frames = (_frame_of(atlas, index, layers) for atlas in (color, fitted))
        return cell | {name: store(refitted(cell[name](), *frames))}

    return replace(layers, cells=parallel_map(refit, range(len(layers.cells))))


def described(
    manifest: Manifest, atlases: dict[str, Image], motion: Motion, layers: Layers
) -> Flipbook:
    """Add the motion and packed atlases, and give `manifest` its strength and files."""
    encoding, grid, packed = layers.encoding, Grid(manifest.columns, manifest.rows), None
    vectors, strength = motions.encode(motion, grid, encoding.motion_layout, encoding.motion_type)
    atlases = atlases | {"motion": vectors}
    if encoding.channels:
        atlases["packed"] = packed_atlas(atlases, grid, encoding)
        packed = PackedEntry("", [f"{kind}.{LETTERS[c]}" for kind, c in encoding.channels])
    manifest = replace(manifest, motion=replace(manifest.motion, strength=strength), packed=packed)
    names = encoding.file_names(manifest.name)
    found = {kind: Texture.of(atlas, kind, encoding) for kind, atlas in atlases.items()}
    manifest = replace(
        manifest.with_files(lambda kind, _: names[kind]),
        gpu={kind: texture.gpu_format for kind, texture in found.items()},
        memory=sum(texture.memory for texture in found.values()),
        fallbacks={k: v for k, v in encoding.fallback_names(manifest.name).items() if k in found},
    )
    return Flipbook(with_appearance(manifest, atlases), found, motion, layers)


def _fill_cells(
    timeline: Timeline, encoding: Encoding, store: Store, layer_store: Store, progress: Progress
) -> tuple[Image, list[Anchor], Layers, list[set[str]]]:
    """Return the color atlas, any frames to fit it to, the other layers, and each cell's cuts."""
    plan, shots, grid = timeline.plan, timeline.shots, timeline.plan.tiling
    atlas = grid.new_atlas(plan.tile, np.zeros(4, encoding.file_format.texel_type))
    anchors: dict[int, Anchor] = {}
    count = len(plan.times)
    light_tile = (
        scaled_size(plan.tile, encoding.storage.light_scale)
        if plan.packing
        else encoding.light_size(plan.cells)
    )
    cuts: list[set[str]] = [set() for _ in shots.cells]

    def fill(index: int) -> tuple[bool, dict[str, LazyImage]]:
        picture, cell = timeline.cell(index), plan.size_of(index)
        is_lit = LIGHT in encoding.pass_kinds
        layers = kept_layers(picture, cell, grid.cell_size(light_tile, index)) if is_lit else {}
        layers |= {k: resize(layer, cell) for k, layer in picture.items() if k not in layers}
        frame = layers.pop("color")
        grid.cell(atlas, index)[:] = encode_frame(frame, atlas.dtype, straight=encoding.straight)
        cuts[index] = edges.sides_cut(frame, plan.place(index).placed_in(plan.window))
        if shots.schedule.fits_texels or shots.schedule.fits_color:
            size = fitting_size(plan.detail, plan.cell)
            larger = resize(picture["color"], size) if shots.schedule.fits_texels else frame
            anchors[index] = Anchor(store(larger), shots.is_true(index))
        return bool(visible(frame).any()), {
            name: layer_store(layer) for name, layer in layers.items()
        }

    filled = parallel_map(fill, range(count), progress.stage("Filling cells", count))
    if not any(shows for shows, _ in filled):
        raise EmptyFlipbook(shots.footage)
    layers = Layers([layers for _, layers in filled], plan.tile, grid, encoding, light_tile)
    return atlas, [anchors[index] for index in sorted(anchors)], layers, cuts
