"""Frames to atlases: fill the cells, find and fit the motion, and measure the result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..files.spool import Spool
from ..files.textures import Texture
from ..imaging import fit, fit_color
from ..imaging import motion as motions
from ..imaging.arrays import Image, LazyImage, Store, blank
from ..imaging.grid import Grid
from ..imaging.mips import last_clean_level
from ..imaging.motion import Motion
from ..imaging.parallel import parallel_map
from ..imaging.playback import Cells, decibels
from ..imaging.quality import without_harm
from ..imaging.texels import ceiling_of, decode_color, encode_color, encode_frame
from ..imaging.window import visible
from ..progress import Progress
from ..spec import textures
from ..spec.manifest import ColorEntry, Manifest, MotionEntry, PackedEntry, SdfEntry
from ..spec.settings import Settings
from .emptiness import EmptyFlipbook
from .passes import Layers, packed_atlas
from .steps import Step, as_followed, gather
from .timeline import Timeline


@dataclass(frozen=True)
class Flipbook:
    manifest: Manifest
    textures: dict[str, Texture]  # By kind.


@dataclass(frozen=True)
class Fitted:
    color: Texture
    motion: Motion
    quality: dict[str, Any] | None  # As the manifest has it.


def _texture(texels: Image, kind: str, settings: Settings) -> Texture:
    layout = settings.motion_layout
    return Texture(texels, kind, settings.file_format, layout, straight=settings.straight)


def assemble(timeline: Timeline, progress: Progress) -> Flipbook:
    settings, plan, footage = timeline.settings, timeline.plan, timeline.footage
    grid = Grid(*settings.grid)
    names = textures.file_names(settings)
    with Spool() as store:
        color, layers = _fill_cells(timeline, grid, store, progress)
        atlases, passes = {}, {}
        if settings.sdf:
            atlases["sdf"] = layers.distance_atlas()
        advance = progress.stage("Filling passes", len(textures.pass_kinds(settings)))
        for kind in textures.pass_kinds(settings):
            atlases[kind], passes[kind] = layers.pass_atlas(kind, names[kind])
            advance()
    del layers
    if plan.is_ladder:
        still = blank(settings.motion_size(plan.cell), 2)
        fitted = Fitted(_texture(color, "color", settings), Motion([still], dual=False), None)
    else:
        with Spool() as store:
            fitted = _fit(timeline, color, store, progress)

    atlases["color"] = fitted.color.texels
    atlases["motion"], strength = _encode(fitted.motion, settings)
    packed = None
    if channels := textures.packed_channels(settings):
        atlases["packed"] = packed_atlas(atlases, channels, settings)
        packed = PackedEntry(names["packed"], [f"{k}.{textures.LETTERS[c]}" for k, c in channels])
    manifest = Manifest(
        name=settings.name,
        columns=grid.columns,
        rows=grid.rows,
        fps=footage.fps,
        times=plan.times,
        period=plan.cycle.period if plan.cycle else None,
        window=list(plan.window),
        aspect=footage.aspect * plan.window.width / plan.window.height,
        color=ColorEntry(names["color"], settings.alpha),
        motion=MotionEntry(names["motion"], settings.motion_layout, strength),
        mips=last_clean_level(plan.cell),
        ladder=plan.is_ladder,
        sdf=SdfEntry(names["sdf"], settings.sdf_spread) if settings.sdf else None,
        passes=passes,
        packed=packed,
        quality=fitted.quality,
    )
    found = {kind: _texture(atlas, kind, settings) for kind, atlas in atlases.items()}
    return Flipbook(manifest, found | {"color": fitted.color})


def _encode(motion: Motion, settings: Settings) -> tuple[Image, float]:
    grid = Grid(*settings.grid)
    return motions.encode(motion, grid, settings.motion_layout, settings.motion_type)


def _fit(timeline: Timeline, color: Image, store: Store, progress: Progress) -> Fitted:
    """Find the vectors for the atlas `color`, and at the best quality a better atlas too."""
    settings, plan = timeline.settings, timeline.plan
    grid, layout, size = (
        Grid(*settings.grid),
        settings.motion_layout,
        settings.motion_size(plan.cell),
    )

    def as_stored(motion: Motion) -> Motion:
        atlas, strength = _encode(motion, settings)
        played = _texture(atlas, "motion", settings).as_played()
        return motions.decode(played, strength, grid, layout, len(plan.times))

    cells = followed = _cells_of(color, grid, timeline, store)
    if settings.sdf:
        images = parallel_map(
            lambda c: store(as_followed(cells.premultiplied(c()), settings)), cells.images
        )
        followed = replace(cells, images=images, straight=False)
    steps = parallel_map(
        lambda step: gather(timeline, followed, step, size, store),
        range(cells.steps),
        progress.stage("Tracking motion", cells.steps),
    )
    samples = [step.targets for step in steps]
    flow_pairs = [step.flow_pair for step in steps]
    motion = motions.from_flows(flow_pairs, len(plan.times), dual=layout == "dual")
    limit = motions.reach_limit(size, plan.gutter) if plan.gutter else None
    if limit is not None:
        motion = motions.confined(motion, limit)
    if levels := fit.LEVELS.get(settings.quality):
        advance = progress.stage("Fitting vectors", fit.cost(levels))
        motion = fit.fit_motion(followed, motion, samples, levels, store, limit, advance)
    if settings.quality == "best" and not (settings.sdf or timeline.footage.is_pixel_art):
        advance = progress.stage("Fitting color", fit_color.ROUNDS * len(plan.times))
        fitted = fit_color.fit_color(cells, as_stored(motion), samples, store, advance)
        color = color.copy()
        for index, cell in enumerate(fitted.images):
            grid.cell(color, index)[:] = encode_color(cell(), color.dtype)
        cells = _cells_of(color, grid, timeline, store)

    advance = progress.stage("Measuring playback", 1)
    texture = _texture(color, "color", settings)
    if settings.file_format.is_compressed:
        cells = _cells_of(texture.as_played(), grid, timeline, store)
    evidence = [step.evidence for step in steps]
    motion, errors = without_harm(cells, motion, evidence, as_stored)
    advance()
    return Fitted(texture, motion, _quality(errors, steps))


def _fill_cells(
    timeline: Timeline, grid: Grid, store: Store, progress: Progress
) -> tuple[Image, Layers]:
    """Return the color atlas, and the cells' other layers."""
    plan, settings = timeline.plan, timeline.settings
    atlas = grid.new_atlas(plan.cell, np.zeros(4, settings.file_format.texel_type))

    def fill(index: int) -> tuple[bool, dict[str, LazyImage]]:
        layers = dict(timeline.cell(index))
        frame = layers.pop("color")
        grid.cell(atlas, index)[:] = encode_frame(frame, atlas.dtype, straight=settings.straight)
        return bool(visible(frame).any()), {name: store(layer) for name, layer in layers.items()}

    count = len(plan.times)
    filled = parallel_map(fill, range(count), progress.stage("Filling cells", count))
    if not any(shows for shows, _ in filled):
        raise EmptyFlipbook(timeline.footage)
    return atlas, Layers([layers for _, layers in filled], plan.cell, settings)


def _cells_of(atlas: Image, grid: Grid, timeline: Timeline, store: Store) -> Cells:
    def read(index: int) -> LazyImage:
        return store(decode_color(np.ascontiguousarray(grid.cell(atlas, index))))

    images = parallel_map(read, range(len(timeline.plan.times)))
    loops = timeline.plan.cycle is not None
    return Cells(images, timeline.settings.straight, loops, ceiling_of(atlas.dtype))


def _quality(found: dict[int, list[float]], steps: Sequence[Step]) -> dict[str, Any] | None:
    """The manifest's `quality` entry, or None where there is no true frame to measure on."""

    def in_decibels(pair: Sequence[float]) -> dict[str, float]:
        return {"played": round(decibels(pair[0]), 2), "cross_fade": round(decibels(pair[1]), 2)}

    if not found:
        return None
    held_out = [index for index in found if steps[index].held_out]
    counted = held_out or list(found)
    return {
        **in_decibels(np.mean([found[index] for index in counted], axis=0)),
        "held_out": bool(held_out),
        "frames": sum(len(steps[index].evidence) for index in counted),
        "worst_step": max(found, key=lambda index: found[index][0]),
        "steps": [in_decibels(found[i]) if i in found else None for i in range(len(steps))],
    }
