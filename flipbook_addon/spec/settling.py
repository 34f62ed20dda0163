"""Settle what a user asked for into a job, once. After this, nothing reads their settings."""

from __future__ import annotations

import math
import re
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ..errors import UsageError
from . import conflicts, sets
from .formats import FORMATS
from .gpu import Target, parse_size
from .job import (
    Allowance,
    Blur,
    Cells,
    DistanceField,
    Encoding,
    Finish,
    Jitter,
    Job,
    Layout,
    Member,
    Outputs,
    Reading,
    Render,
    SetShape,
    Simulation,
    Storage,
    Unplanned,
    grid_for,
    kinds_of,
    plain_kinds,
)
from .kinds import AOV, LETTERS, light_layout, own_light_of
from .names import checked_name
from .options import AUTO, Pair, listed
from .settings import MAP_FILES, SMALLEST_CELL, Settings

Part = TypeVar("Part")
MOTION_SCALES = (0, 0.125, 0.18, 0.25, 0.35, 0.5)  # For a memory budget. In a tie, the first wins.
# What is kept of a video: enough for the longest fit, and for a cell that is twice as large.
FRAMES_FOR_A_CELL, FEWEST_KEPT, FINEST_SIDE = 8, 256, 512


class Source(NamedTuple):
    """What a source says of itself before any frame is made. It fills what was not asked for."""

    name: str
    frames: Pair
    aspect: float
    resolution: Pair
    is_stored: bool = False  # Its frames can be enlarged, but have no finer detail.
    is_exact: bool = False  # It is pixel art or held drawings, which no budget should resample.
    defaults: tuple[tuple[str, Any], ...] = ()  # Its own values of some options, by name.
    actions: tuple[tuple[Pair, bool], ...] = ()  # The range of each, and whether it cycles.


def _part(kind: type[Part], settings: Settings, **settled: Any) -> Part:
    """The fields that are not `settled` here are the options of the same names."""
    names = {each.name for each in fields(kind)} - settled.keys()  # type: ignore[arg-type]
    return kind(**{name: getattr(settings, name) for name in names}, **settled)


def _if_asked(settings: Settings, name: str) -> Any:
    value = getattr(settings, name)
    return value if name in settings.asked and value != AUTO else None


def reading(settings: Settings) -> Reading:
    """Stored images are read first, since a job depends on what they hold."""
    conflicts.check_settings(settings)  # A video takes long to read.
    is_placed = settings.frame_height or "pivot_height" in settings.asked
    is_film = settings.output == "sequence"
    cells = math.prod((8, 8) if settings.grid == AUTO else settings.grid)
    # At a byte for each texel, a memory budget pays for an atlas of about this side.
    memory = settings.memory or settings.engine_defaults.get("memory", "0KB")
    across = max(*settings.atlas or [0], math.isqrt(parse_size(memory)))
    return _part(
        Reading,
        settings,
        source_alpha=_if_asked(settings, "source_alpha"),
        fps=_if_asked(settings, "fps"),
        frame_height=settings.frame_height or None,
        pivot_height=settings.pivot_height if is_placed else None,
        likely_grid=_if_asked(settings, "grid"),
        wants_masks=settings.sdf,
        keeps_light=FORMATS[settings.format].keeps_scene_light,
        key=_if_asked(settings, "key"),
        alpha_gain=_if_asked(settings, "alpha_gain"),
        black_point=settings.black_point or None,
        maps=tuple((name, path) for name in MAP_FILES if (path := getattr(settings, name))),
        light_layout=light_layout(settings.light_layout),
        most_frames=None if is_film else max(FRAMES_FOR_A_CELL * cells, FEWEST_KEPT),
        finest_side=None if is_film else max(FINEST_SIDE, 2 * max(settings.cell), across // 2),
    )


def settle(asked: Settings, source: Source, folder: Path) -> Job:
    """Refuse settings that do not work together, or else say all that follows from them."""
    defaults = ({} if source.is_exact else asked.engine_defaults) | dict(source.defaults)
    settings = replace(asked, **{k: v for k, v in defaults.items() if k not in asked.asked})
    conflicts.check_settings(settings)
    if not settings.actions:
        conflicts.check_range(*settings.frames or source.frames, settings)
    settings = _for_its_output(settings)
    name, actions = checked_name(settings.name or source.name), tuple(listed(settings.actions))
    shared = f"{name}_shared" if settings.shared_atlas else None
    shape = SetShape(actions, settings.seeds, settings.views, shared)
    every = sets.every_member(actions, settings.seeds, settings.views)
    names = [checked_name("_".join(filter(None, [name, each.label]))) for each in every]
    conflicts.check_names(names, shared)

    layout, render = _layout(settings, source, len(every)), _render(settings)

    def member(name: str, place: sets.Place) -> Member:
        own = layout
        if place.action:
            frames, cycles = source.actions[actions.index(place.action)]
            own = replace(layout, frames=frames, loop=layout.loop or cycles)
        turned = replace(render, angle=math.tau * place.view / settings.views)
        return Member(name, Simulation(place.action, actions, place.seed), turned, own)

    finish = _part(
        Finish,
        settings,
        sdf=_part(DistanceField, settings) if settings.sdf else None,
        keeps_light=FORMATS[settings.format].keeps_scene_light,
        fire_opacity=settings.fire_look,
    )
    job = Job(
        name,
        tuple(map(member, names, every)),
        shape if settings.is_set else None,
        finish,
        settings.quality,
        encoding_of(settings),
        _part(Outputs, settings, folder=folder.absolute()),
        settings.device,
        asked.recipe,
    )
    conflicts.check_job(job)
    return job


def _for_its_output(settings: Settings) -> Settings:
    """Turn off what this kind of output has no use for, so that no later stage need ask."""
    one_window = settings.crop.replace("follow", "auto")
    if settings.output == "ladder":
        blur = settings.blur.replace("none", "scene")
        settings = replace(settings, blur=blur, loop=False, echo="none", fade_in=0, fade_out=0)
        settings = replace(settings, crop=one_window, timing="even")
    if settings.output == "sequence":
        # Every program that reads an EXR takes it to be premultiplied.
        by_custom = FORMATS[settings.format].keeps_scene_light and settings.alpha == AUTO
        alpha = "premultiplied" if by_custom else settings.alpha
        settings = replace(settings, alpha=alpha, crop="none", timing="even")
    if not settings.is_set:
        return replace(settings, shared_atlas=False)
    # Members share one window, and in a shared atlas their timing too.
    timing = "even" if settings.shared_atlas else settings.timing
    return replace(settings, crop=one_window, timing=timing)


def _blur(settings: Settings) -> Blur | None:
    subframes = settings.subframes or None
    return None if settings.blur == "none" else _part(Blur, settings, subframes=subframes)


def _render(settings: Settings) -> Render:
    jitter = _part(Jitter, settings, focus_distance=settings.focus_distance or None)
    return _part(
        Render,
        settings,
        keeps_sky=settings.output == "sequence",
        sdf_oversample=settings.sdf_oversample if settings.sdf else None,
        passes=tuple(settings.pass_names),
        own_light="" if settings.output == "sequence" else own_light_of(settings.pass_names),
        blur=_blur(settings),
        jitter=None if settings.jitter == "none" else jitter,
        angle=0,
        turn_lights=settings.turn_lights or settings.views == 1,
    )


def _target(settings: Settings) -> Target:
    return Target(settings.engine, settings.platform)


def _allowance(settings: Settings, members: int) -> Allowance | None:
    if not settings.memory:
        return None
    scales = (settings.motion_scale,) if "motion_scale" in settings.asked else MOTION_SCALES
    size, grid = parse_size(settings.memory), _if_asked(settings, "grid")
    return Allowance(size, encoding_of(settings), members, settings.shared_atlas, grid, scales)


def _layout(settings: Settings, source: Source, members: int) -> Layout:
    sharers = members if settings.shared_atlas else 1
    if atlas := settings.atlas:
        atlas = atlas[0], max((atlas[1] or atlas[0]) // sharers, 1)
    cells: Cells | Unplanned = Unplanned.CELLS
    has_grid = "grid" in settings.asked or "grid" in dict(source.defaults)
    is_free = settings.output == "flipbook" and not has_grid
    grid, frames = AUTO if is_free and atlas else settings.grid, settings.frames or source.frames
    if grid != AUTO and not settings.memory:
        if is_free and settings.is_set:  # Its members share a grid, which suits the longest.
            ranges = [each for each, _ in source.actions] or [frames]
            count = min(max(last - first + 1 for first, last in ranges), math.prod(grid))
            grid = grid_for(count, loops=settings.loop)
        cells = Cells(grid, _cell(settings, grid, source))
        cells = Cells.filling(atlas, grid, _target(settings)) if atlas else cells
    is_free &= isinstance(cells, Cells) and not settings.is_set
    is_shaped = is_free and "cell" not in settings.asked and settings.crop != "none"
    if is_shaped and isinstance(cells, Cells):
        cells = cells._replace(size=(settings.cell[0],) * 2)
    # A film's frames must see their neighbors, so that a part of it can be rendered again.
    is_timed = settings.blur != "none" or settings.echo != "none"
    is_open_ended = settings.output == "sequence" and is_timed and not settings.loop
    # Fitting needs larger renders, which are worth their time only to save texture.
    is_worth_it = source.is_stored or atlas or cells == Unplanned.CELLS or settings.crop == "follow"
    return _part(
        Layout,
        settings,
        texels=settings.texels.replace(AUTO, "fitted" if is_worth_it else "averaged"),
        frames=frames,
        cells=cells,
        grid_fits_frames=is_free,
        cell_fits_effect=is_shaped,
        may_fade=not (settings.actions or source.is_exact),
        atlas=atlas,
        allowance=_allowance(settings, members),
        target=_target(settings),
        blur=_blur(settings),
        has_echo=settings.echo != "none",
        sdf_spread=settings.sdf_spread if settings.sdf else None,
        sees_neighbors=is_open_ended,
    )


def _cell(settings: Settings, grid: Pair, source: Source) -> Pair:
    (side, height), is_asked = settings.cell, "cell" in settings.asked
    if height:
        return side, height
    if settings.output == "sequence" and not is_asked:
        return source.resolution
    size = side * min(source.aspect, 1), side / max(source.aspect, 1)
    if source.is_stored and not is_asked and max(source.resolution) < side:
        size = source.resolution
    width, height = (max(round(each), SMALLEST_CELL) for each in size)
    # The shorter side is ours to choose, unless texels must be square or the source's own.
    is_own = source.is_stored and (width, height) == source.resolution
    if settings.output != "sequence" and not (settings.sdf or is_own):
        near = _target(settings).side_near
        width, height = (
            s if s == side else near(s, n) for s, n in zip((width, height), grid, strict=True)
        )
    is_compressed = FORMATS[settings.format].is_compressed
    return conflicts.storable(Cells(grid, (width, height))) if is_compressed else (width, height)


def packed_channels(settings: Settings) -> tuple[tuple[str, int], ...]:
    """For each channel of the packed texture, the texture and the channel that it copies."""
    known, found = plain_kinds(kinds_of(settings.pass_names), settings.sdf), []
    for word in filter(None, (word.strip() for word in settings.channels.split(","))):
        match = re.fullmatch(r"(.+?)(?:\.([rgbaxyz]+))?", word)
        assert match
        kind = next((k for k in (match[1], AOV + match[1]) if k in known), None)
        if not kind:
            raise UsageError(
                f"--channels cannot take '{word}'. Write it like motion.rg,normal.rg, with"
                f" textures that are being made: {', '.join(known)}."
            )
        letters = (match[2] or "r").translate(str.maketrans("xyz", "rgb"))
        found += [(kind, LETTERS.index(letter)) for letter in letters]
    if settings.channels and not 1 <= len(found) <= 4:
        raise UsageError(f"--channels names {len(found)} channels. A texture holds 1 to 4.")
    return tuple(found)


def encoding_of(settings: Settings) -> Encoding:
    is_bound = settings.engine != "none" or settings.memory or settings.platform != "desktop"
    # A distance field can grow its shape only where there is color past the edge.
    is_ours = settings.alpha == AUTO and not settings.sdf
    is_premultiplied = settings.fire_opacity < 1 or (is_ours and settings.engine != "none")
    return _part(
        Encoding,
        settings,
        alpha=settings.alpha.replace(AUTO, "premultiplied" if is_premultiplied else "straight"),
        may_premultiply=is_ours and not is_premultiplied,
        target=_target(settings),
        is_compressed=bool(is_bound) or FORMATS[settings.format].is_compressed,
        storage=Storage(settings.motion_scale),
        pass_kinds=kinds_of(settings.pass_names),
        has_field=settings.sdf,
        channels=packed_channels(settings),
    )
