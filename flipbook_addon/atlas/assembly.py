"""Frames to atlases: fill the cells, find and fit the motion, and measure the result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..files import dds
from ..files.spool import Shelf
from ..imaging import fit, fit_color
from ..imaging import motion as motions
from ..imaging.arrays import Image, Shelved, blank
from ..imaging.grid import Grid
from ..imaging.mips import last_clean_level
from ..imaging.motion import Motion
from ..imaging.parallel import each
from ..imaging.playback import Cells, decibels
from ..imaging.quality import without_harm
from ..imaging.texels import ceiling_of, decode_color, encode_color, encode_frame
from ..imaging.window import visible
from ..progress import Progress
from ..sources.protocol import Purpose
from ..spec import textures
from ..spec.manifest import ColorEntry, Manifest, MotionEntry, PackedEntry, SdfEntry
from ..spec.settings import Settings
from .passes import Layers, packed_atlas
from .plan import EmptyFlipbook
from .steps import Step, as_followed, gather
from .timeline import Timeline


@dataclass(frozen=True)
class Flipbook:
    manifest: Manifest
    atlases: dict[str, Image]  # Values as stored, by kind.


def assemble(timeline: Timeline, progress: Progress) -> Flipbook:
    settings, plan, footage = timeline.settings, timeline.plan, timeline.footage
    grid = Grid(*settings.grid)
    names = textures.file_names(settings)
    with Shelf() as shelve:
        color, layers = _fill_cells(timeline, grid, shelve, progress)
        atlases, passes = {"color": color}, {}
        if settings.sdf:
            atlases["sdf"] = layers.distance_atlas()
        advance = progress.stage("Filling passes", len(textures.pass_kinds(settings)))
        for kind in textures.pass_kinds(settings):
            atlases[kind], passes[kind] = layers.pass_atlas(kind, names[kind])
            advance()
    del layers
    if plan.is_ladder:
        still = blank(settings.motion_size(plan.cell), 2)
        motion, quality = Motion([still], dual=False), None
    else:
        with Shelf() as shelve:
            motion, quality = _find_motion(timeline, color, shelve, progress)

    atlases["motion"], strength = _encode(motion, settings)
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
        quality=quality,
    )
    return Flipbook(manifest, atlases)


def _encode(motion: Motion, settings: Settings) -> tuple[Image, float]:
    grid = Grid(*settings.grid)
    return motions.encode(motion, grid, settings.motion_layout, settings.motion_type)


def _find_motion(
    timeline: Timeline, color: Image, shelve: Shelf, progress: Progress
) -> tuple[Motion, dict[str, Any] | None]:
    """Return the vectors and their measured quality. At the best quality, `color` is changed."""
    settings, plan = timeline.settings, timeline.plan
    grid, layout, size = (
        Grid(*settings.grid),
        settings.motion_layout,
        settings.motion_size(plan.cell),
    )

    def as_stored(motion: Motion) -> Motion:
        atlas, strength = _encode(motion, settings)
        if settings.format == "dds":
            atlas = dds.as_played(atlas, "motion", settings)
        return motions.decode(atlas, strength, grid, layout, len(plan.times))

    cells = followed = _cells_of(color, grid, timeline, shelve)
    if settings.sdf:
        images = each(
            lambda c: shelve(as_followed(cells.premultiplied(c()), settings)), cells.images
        )
        followed = replace(cells, images=images, straight=False)
    steps = each(
        lambda step: gather(timeline, followed, step, size, shelve),
        range(cells.steps),
        progress.stage("Tracking motion", cells.steps),
    )
    samples = [step.targets for step in steps]
    passages = [step.passage for step in steps]
    motion = motions.from_passages(passages, len(plan.times), dual=layout == "dual")
    limit = motions.reach_limit(size, plan.gutter) if plan.gutter else None
    if limit is not None:
        motion = motions.confined(motion, limit)
    if levels := fit.LEVELS.get(settings.quality):
        advance = progress.stage("Fitting vectors", fit.cost(levels))
        motion = fit.fit_motion(followed, motion, samples, levels, shelve, limit, advance)
    if settings.quality == "best" and not (settings.sdf or timeline.footage.is_pixel_art):
        advance = progress.stage("Fitting color", fit_color.ROUNDS * len(plan.times))
        fitted = fit_color.fit_color(cells, as_stored(motion), samples, shelve, advance)
        for index, cell in enumerate(fitted.images):
            grid.cell(color, index)[:] = encode_color(cell(), color.dtype)
        cells = _cells_of(color, grid, timeline, shelve)

    advance = progress.stage("Measuring playback", 1)
    if settings.format == "dds":
        cells = _cells_of(dds.as_played(color, "color", settings), grid, timeline, shelve)
    evidence = [step.evidence for step in steps]
    motion, errors = without_harm(cells, motion, evidence, as_stored)
    advance()
    return motion, _quality(errors, steps)


def _fill_cells(
    timeline: Timeline, grid: Grid, shelve: Shelf, progress: Progress
) -> tuple[Image, Layers]:
    """Return the color atlas, and the cells' other layers."""
    plan, settings = timeline.plan, timeline.settings
    atlas = grid.new_atlas(plan.cell, np.zeros(4, settings.texel_type))

    def fill(index: int) -> tuple[bool, dict[str, Shelved]]:
        layers = dict(timeline.picture(plan.times[index], Purpose.CELL))
        frame = layers.pop("color")
        grid.cell(atlas, index)[:] = encode_frame(frame, atlas.dtype, straight=settings.straight)
        return bool(visible(frame).any()), {name: shelve(layer) for name, layer in layers.items()}

    count = len(plan.times)
    filled = each(fill, range(count), progress.stage("Filling cells", count))
    if not any(shows for shows, _ in filled):
        raise EmptyFlipbook(timeline.footage)
    return atlas, Layers([layers for _, layers in filled], plan.cell, settings)


def _cells_of(atlas: Image, grid: Grid, timeline: Timeline, shelve: Shelf) -> Cells:
    def read(index: int) -> Shelved:
        return shelve(decode_color(np.ascontiguousarray(grid.cell(atlas, index))))

    images = each(read, range(len(timeline.plan.times)))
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
