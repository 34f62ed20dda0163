"""Frames to atlases: fill the cells, have their playback fitted, and describe the result."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..files.spool import Spool
from ..files.textures import Texture
from ..imaging.arrays import Image, LazyImage, Store, blank, resize, size_of
from ..imaging.fit_color import Anchor, fitting_size
from ..imaging.grid import Grid
from ..imaging.mips import last_clean_level
from ..imaging.motion import Motion
from ..imaging.parallel import parallel_map
from ..imaging.texels import encode_frame
from ..imaging.window import visible
from ..progress import Progress
from ..spec import textures
from ..spec.manifest import ColorEntry, Manifest, MotionEntry, PackedEntry, PassEntry, SdfEntry
from . import edges
from .emptiness import EmptyFlipbook
from .fitting import Fitted, encode_motion, fit_playback, texture_of
from .passes import Layers, packed_atlas
from .timeline import Timeline


@dataclass(frozen=True)
class Flipbook:
    manifest: Manifest
    textures: dict[str, Texture]  # By kind.
    motion: Motion
    layers: Layers  # They can be read for as long as the store that `assemble` was given is open.


def assemble(
    timeline: Timeline, screen: Timeline, progress: Progress, layer_store: Store | None = None
) -> Flipbook:
    settings, plan, footage = timeline.settings, timeline.plan, timeline.footage
    grid = Grid(*settings.grid)
    with Spool(
        halved_past=4 * math.prod(plan.cell) if plan.detail != plan.cell else math.inf
    ) as store:
        color, anchors, layers = _fill_cells(timeline, grid, store, layer_store or store, progress)
        advance = progress.stage("Filling passes", len(textures.pass_kinds(settings)))
        atlases, passes = layer_atlases(layers, advance)
        if plan.is_ladder:
            still = blank(settings.motion_size(plan.cell), 2)
            fitted = Fitted(texture_of(color, "color", settings), Motion([still], dual=False), None)
        else:
            fitted = fit_playback(timeline, screen, color, anchors, layers, store, progress)

    manifest = Manifest(
        name=settings.name,
        columns=grid.columns,
        rows=grid.rows,
        fps=footage.fps,
        times=plan.times,
        period=plan.cycle.period if plan.cycle else None,
        window=list(plan.window),
        windows=[list(window) for window in plan.windows] if plan.windows else None,
        cutout=fitted.cutout,
        frame_size=plan.placement.frame_size,
        pivot=plan.placement.pivot,
        aspect=footage.aspect * plan.window.width / plan.window.height,
        color=ColorEntry("", settings.alpha),
        motion=MotionEntry("", settings.motion_layout, 0),
        mips=last_clean_level(plan.cell),
        ladder=plan.is_ladder,
        sdf=SdfEntry("", settings.sdf_spread, settings.fades) if settings.sdf else None,
        passes=passes,
        quality=fitted.quality,
        recipe=settings.recipe,
    )
    book = described(manifest, atlases | {"color": fitted.color.texels}, fitted.motion, layers)
    # That one may have been compressed already, to be measured.
    return replace(book, textures=book.textures | {"color": fitted.color})


def layer_atlases(
    layers: Layers, advance: Callable[[], None] = lambda: None
) -> tuple[dict[str, Image], dict[str, PassEntry]]:
    """The atlases of the distance field and the passes, and each pass's entry."""
    settings, passes = layers.settings, {}
    atlases = {"sdf": layers.distance_atlas()} if settings.sdf else {}
    for kind in textures.pass_kinds(settings):
        atlases[kind], passes[kind] = layers.pass_atlas(kind, "")
        advance()
    return atlases, passes


def described(
    manifest: Manifest, atlases: dict[str, Image], motion: Motion, layers: Layers
) -> Flipbook:
    """Add the motion and packed atlases, and give `manifest` its name, grid, strength and files."""
    settings, packed = layers.settings, None
    vectors, strength = encode_motion(motion, settings)
    atlases = atlases | {"motion": vectors}
    if channels := textures.packed_channels(settings):
        atlases["packed"] = packed_atlas(atlases, channels, settings)
        packed = PackedEntry("", [f"{kind}.{textures.LETTERS[c]}" for kind, c in channels])
    entry, names = replace(manifest.motion, strength=strength), textures.file_names(settings)
    manifest = replace(
        manifest, name=settings.name, rows=settings.grid[1], motion=entry, packed=packed
    )
    found = {kind: texture_of(atlas, kind, settings) for kind, atlas in atlases.items()}
    return Flipbook(manifest.with_files(lambda kind, _: names[kind]), found, motion, layers)


def _fill_cells(
    timeline: Timeline, grid: Grid, store: Store, layer_store: Store, progress: Progress
) -> tuple[Image, list[Anchor], Layers]:
    """Return the color atlas, the frames to fit its texels to if any, and the other layers."""
    plan, settings = timeline.plan, timeline.settings
    atlas = grid.new_atlas(plan.cell, np.zeros(4, settings.file_format.texel_type))
    anchors: dict[int, Anchor] = {}
    cuts: list[set[str]] = [set() for _ in plan.times]

    def fill(index: int) -> tuple[bool, dict[str, LazyImage]]:
        picture = timeline.cell(index)
        layers = {name: resize(layer, plan.cell) for name, layer in picture.items()}
        frame = layers.pop("color")
        grid.cell(atlas, index)[:] = encode_frame(frame, atlas.dtype, straight=settings.straight)
        cuts[index] = edges.sides_cut(frame, plan.place(index).placed_in(plan.window))
        if timeline.is_magnified or timeline.fits_together:
            size = fitting_size(size_of(picture["color"]), plan.cell)
            larger = resize(picture["color"], size) if timeline.is_magnified else frame
            anchors[index] = Anchor(store(larger), timeline.is_true(index))
        return bool(visible(frame).any()), {
            name: layer_store(layer) for name, layer in layers.items()
        }

    count = len(plan.times)
    filled = parallel_map(fill, range(count), progress.stage("Filling cells", count))
    if not any(shows for shows, _ in filled):
        raise EmptyFlipbook(timeline.footage)
    notes = [*plan.placement.notes, edges.cut_off_note(cuts, plan.times)]
    for note in filter(None, [] if settings.feather else notes):
        progress.note(note)
    layers = Layers([layers for _, layers in filled], plan.cell, settings)
    return atlas, [anchors[index] for index in sorted(anchors)], layers
