"""Settle what a user asked for into a job, once. After this, nothing reads their settings."""

import math
import re
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from ..errors import UsageError
from . import conflicts, sets
from .formats import FORMATS
from .gpu import Target, parse_size
from .job import (
    Allowance,
    Blur,
    Cells,
    DistanceSettings,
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
from .kinds import AOV, LETTERS, LIGHT, light_layout, own_light_of
from .names import checked_name
from .options import AUTO, DEFAULT, Pair, listed
from .settings import MAP_FILES, OFF, OPTIONS, SMALLEST_CELL, Settings
from .source_facts import VDB_PIVOT, SourceFacts

Part = TypeVar("Part")
MOTION_SCALES = (0, 0.125, 0.18, 0.25, 0.35, 0.5)  # For a memory budget. In a tie, the first wins.
# What is kept of a video: enough for the longest fit, and for a cell that is twice as large.
FRAMES_FOR_A_CELL, FEWEST_KEPT, FINEST_SIDE = 8, 256, 512


def _part(kind: type[Part], settings: Settings, **settled: Any) -> Part:
    """The fields that are not `settled` here are the options of the same names."""
    names = {each.name for each in fields(kind)} - settled.keys()  # type: ignore[arg-type]
    return kind(**{name: getattr(settings, name) for name in names}, **settled)


def _given(value: Any) -> Any:
    return None if value in (AUTO, DEFAULT) else value


def _engine_budget(settings: Settings) -> str:
    """Return the memory that an engine brings, where nobody has fixed the layout."""
    is_fixed = settings.atlas or _given(settings.cell) or _given(settings.grid)
    if settings.engine == "none" or settings.output != "flipbook" or is_fixed:
        return ""
    atlases = settings.members * (1 + (settings.shared_atlas and settings.is_set))
    return f"{(1 if settings.engine == 'web' else 2) * atlases}MB"


def _decided(settings: Settings, source: SourceFacts) -> Settings:
    """Give a value to each choice that was left to us, and that needs no look at the frames."""
    budget = "" if source.is_exact else _engine_budget(settings)
    has_search = budget or settings.atlas or settings.memory
    own_grid = source.grid if source.kind == "vdb" or not (budget or settings.memory) else None
    decided: dict[str, Any] = {
        "grid": own_grid or (AUTO if has_search and settings.output == "flipbook" else DEFAULT),
        "memory": budget,
        "timing": AUTO if budget else "even",
        "crop": "follow" if budget else AUTO,
        "platform": "web" if budget and settings.engine == "web" else "desktop",
        # Unity's and Unreal's own players can then still read the vectors.
        "motion_layout": "dual" if budget and settings.engine in ("godot", "web") else "single",
        "renderer": "voxel" if source.kind == "vdb" else "scene",
        "pivot": VDB_PIVOT if source.kind == "vdb" else "",
        # Premultiplied alpha by itself keeps fire exactly as it was drawn.
        "fire_opacity": 0.0 if settings.alpha == "premultiplied" else 1.0,
    }
    left = {k: value for k, value in decided.items() if getattr(settings, k) == OPTIONS[k].default}
    has_light = source.kind != "pack" or bool(settings.light_map_2)
    return replace(settings, **left, lit=settings.lit and has_light)


def reading(settings: Settings) -> Reading:
    """Stored images are read first, since a job depends on what they hold."""
    conflicts.check_settings(settings)  # A video takes long to read.
    is_placed = settings.frame_height or settings.pivot_height != AUTO
    is_film = settings.output == "sequence"
    cells = math.prod(_given(settings.grid) or OPTIONS["grid"].usual)
    # At a byte for each texel, a memory budget pays for an atlas of about this side.
    memory = settings.memory or _engine_budget(settings) or "0KB"
    across = max(*settings.atlas or [0], math.isqrt(parse_size(memory)))
    return _part(
        Reading,
        settings,
        source_alpha=_given(settings.source_alpha),
        fps=_given(settings.fps),
        frame_height=settings.frame_height or None,
        pivot_height=(0.5 if settings.pivot_height == AUTO else settings.pivot_height)
        if is_placed
        else None,
        likely_grid=_given(settings.grid),
        wants_masks=settings.sdf,
        keeps_light=FORMATS[settings.format].keeps_scene_light,
        key=_given(settings.key),
        alpha_gain=_given(settings.alpha_gain),
        black_point=settings.black_point or None,
        maps=tuple((name, path) for name in MAP_FILES if (path := getattr(settings, name))),
        light_layout=light_layout(settings.light_layout),
        most_frames=None if is_film else max(FRAMES_FOR_A_CELL * cells, FEWEST_KEPT),
        finest_side=None
        if is_film
        else max(FINEST_SIDE, 2 * max(_cell_sides(settings)), across // 2),
    )


def _cell_sides(settings: Settings) -> Pair:
    return _given(settings.cell) or OPTIONS["cell"].usual


def settle(settings: Settings, source: SourceFacts, folder: Path) -> Job:
    """Refuse settings that do not work together, or else say all that follows from them."""
    read = reading(settings) if source.kind == "pack" else None
    of_files = (getattr(settings, name) for name, each in OPTIONS.items() if each.only == "vdb")
    settings = _decided(settings, source)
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

    def member(name: str, place: sets.MemberIndex) -> Member:
        own = layout
        if place.action:
            frames, cycles = source.actions[actions.index(place.action)]
            own = replace(layout, frames=frames, loop=layout.loop or cycles)
        turned = replace(render, angle=math.tau * place.view / settings.views)
        return Member(name, Simulation(place.action, actions, place.seed), turned, own)

    finish = _part(
        Finish,
        settings,
        sdf=_part(DistanceSettings, settings) if settings.sdf else None,
        keeps_light=FORMATS[settings.format].keeps_scene_light,
    )
    job = Job(
        name,
        tuple(map(member, names, every)),
        shape if settings.is_set else None,
        finish,
        settings.quality,
        _encoding(settings),
        _part(Outputs, settings, folder=folder.absolute()),
        settings.device,
        source,
        read or (tuple(of_files) if source.kind == "vdb" else None),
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
    idle = (each for each in OPTIONS.values() if each.needs)
    off = {each.name: each.default for each in idle if getattr(settings, each.needs) in OFF}
    settings = replace(settings, **off)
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
    scales = MOTION_SCALES if settings.motion_scale == AUTO else (settings.motion_scale,)
    size, grid = parse_size(settings.memory), _given(settings.grid)
    return Allowance(size, _encoding(settings), members, settings.shared_atlas, grid, scales)


def _may_pack(settings: Settings) -> bool:
    """A grid, six-way maps and shared channels are asked for by those who have their own shader."""
    is_free = settings.memory and settings.grid == AUTO and settings.crop == "follow"
    is_plain = settings.sdf or settings.channels or "six-way" in settings.pass_names
    return bool(settings.engine != "none" and is_free and not is_plain)


def _layout(settings: Settings, source: SourceFacts, members: int) -> Layout:
    sharers = members if settings.shared_atlas else 1
    if atlas := settings.atlas:
        atlas = atlas[0], max((atlas[1] or atlas[0]) // sharers, 1)
    cells: Cells | Unplanned = Unplanned.CELLS
    is_free = settings.output == "flipbook" and settings.grid == DEFAULT
    grid, frames = _given(settings.grid) or OPTIONS["grid"].usual, settings.frames or source.frames
    if settings.grid != AUTO and not settings.memory:
        if is_free and settings.is_set:  # Its members share a grid, which suits the longest.
            ranges = [each for each, _ in source.actions] or [frames]
            count = min(max(last - first + 1 for first, last in ranges), math.prod(grid))
            grid = grid_for(count, loops=settings.loop)
        cells = Cells(grid, _cell(settings, grid, source))
        cells = Cells.filling(atlas, grid, _target(settings)) if atlas else cells
    is_free &= isinstance(cells, Cells) and not settings.is_set
    is_shaped = is_free and settings.cell == AUTO and settings.crop != "none"
    if is_shaped and isinstance(cells, Cells):
        cells = cells._replace(size=(_cell_sides(settings)[0],) * 2)
    # A film's frames must see their neighbors, so that a part of it can be rendered again.
    is_timed = settings.blur != "none" or settings.echo != "none"
    is_open_ended = settings.output == "sequence" and is_timed and not settings.loop
    # Fitting needs larger renders, which are worth their time only to save texture.
    is_worth_it = (
        source.kind == "pack" or atlas or cells == Unplanned.CELLS or settings.crop == "follow"
    )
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
        is_lit=LIGHT in settings.pass_names,
        may_pack=_may_pack(settings) and not source.is_exact,
        sees_neighbors=is_open_ended,
    )


def _cell(settings: Settings, grid: Pair, source: SourceFacts) -> Pair:
    (side, height), is_asked = _cell_sides(settings), settings.cell != AUTO
    if height:
        return side, height
    if settings.output == "sequence" and not is_asked:
        return source.resolution
    size = side * min(source.aspect, 1), side / max(source.aspect, 1)
    if source.kind == "pack" and not is_asked and max(source.resolution) < side:
        size = source.resolution
    width, height = (max(round(each), SMALLEST_CELL) for each in size)
    # The shorter side is ours to choose, unless texels must be square or the source's own.
    is_own = source.kind == "pack" and (width, height) == source.resolution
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


def imported_encoding(settings: Settings) -> Encoding:
    return _encoding(_decided(settings, SourceFacts("pack", "", (0, 0), 1, (0, 0))))


def _encoding(settings: Settings) -> Encoding:
    is_bound = settings.engine != "none" or settings.memory or settings.platform != "desktop"
    # A distance field can grow its shape only where there is color past the edge.
    is_ours = settings.alpha == AUTO and not settings.sdf
    is_premultiplied = settings.fire_opacity not in (AUTO, 1) or (
        is_ours and (settings.engine != "none" or LIGHT in settings.pass_names)
    )
    return _part(
        Encoding,
        settings,
        alpha=settings.alpha.replace(AUTO, "premultiplied" if is_premultiplied else "straight"),
        may_premultiply=is_ours and not is_premultiplied,
        target=_target(settings),
        is_compressed=bool(is_bound) or FORMATS[settings.format].is_compressed,
        storage=Storage(0.5 if settings.motion_scale == AUTO else settings.motion_scale),
        pass_kinds=kinds_of(settings.pass_names),
        has_field=settings.sdf,
        channels=packed_channels(settings),
    )
