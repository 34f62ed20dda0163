"""What a whole sequence of .vdb files holds. No part of a bake goes by its own frames alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import FlipbookError
from ...imaging.arrays import Image
from ...spec import conflicts
from ...spec.names import numbered_name
from ...spec.options import Pair
from ...spec.settings import Settings
from ...volume.bricks import SIDE, Bricks, high_value
from ...volume.matrices import corners, moved, shortest_step
from . import adaptive_domain, roles, vdb
from .vdb_grids import bricks_of

Frames = dict[int, list[vdb.GridHeader]]
COOL_SHARE = 0.25  # Of the highest temperature. Smoke that is only this warm does not glow.


class GridSample(NamedTuple):
    """A grid on a frame where it holds anything."""

    header: vdb.GridHeader
    peak: float
    voxels: int
    corners: Image  # (8, 3), in the file's space.


class GridRange(NamedTuple):
    """How much a grid holds. The default is for none."""

    name: str = ""
    floor: float = 0  # What is taken from its values.
    high: float = 1  # A high value after that.
    through: float = 1  # A high sum of those along a line of sight.


def _sequence_of(path: Path) -> dict[int, Path]:
    """Return the files of the sequence that `path` is in, by frame."""
    if not path.is_file():
        raise FlipbookError(f"{path} does not exist. Give a .vdb file, or any frame of a sequence.")
    prefix, own = numbered_name(path)
    others = (
        (numbered_name(p), p) for p in path.absolute().parent.iterdir() if p.suffix == path.suffix
    )
    found = {number: p for (start, number), p in others if start == prefix and number is not None}
    return dict(sorted(found.items())) if own is not None else {1: path.absolute()}


def _readable(path: Path, paths: dict[int, Path], asked: Pair) -> Frames:
    """The frames that were asked for, and those on both sides as far as they are whole."""

    def read(number: int) -> list[vdb.GridHeader]:
        if number not in paths:
            raise FlipbookError(
                f"Frame {number} of {path} is missing. Export it again, or leave it out with"
                " --frames."
            )
        return adaptive_domain.placed(vdb.headers(paths[number]))

    frames = {number: read(number) for number in range(asked[0], asked[1] + 1)}
    for number, way in zip(asked, (-1, 1), strict=True):
        try:
            while (number := number + way) in paths:
                frames[number] = read(number)
        except FlipbookError:
            continue
    return dict(sorted(frames.items()))


def _sightings(frames: Frames, name: str) -> Iterator[GridSample]:
    for header in (h for each in frames.values() for h in each if h.name == name):
        if header.channels != 1 or header.voxels == 0:
            continue
        grid = vdb.grid_of(header)
        if (voxels := grid.activeVoxelCount()) and (peak := grid.evalMinMax()[1]) > 0:
            low, high = map(np.array, grid.evalActiveVoxelBoundingBox())
            yield GridSample(header, peak, voxels, moved(header.matrix, corners(low - 1, high + 1)))


def _columns(grid: Bricks, floor: float, direction: int) -> tuple[float, float]:
    if not ((values := np.maximum(grid.channel() - np.float32(floor), 0)) > 0).any():
        return 0, 0
    lines, line_of = np.unique(np.delete(grid.cells, direction, 1), axis=0, return_inverse=True)
    sums = np.zeros((len(lines), SIDE, SIDE))
    np.add.at(sums, line_of.ravel(), values.sum(axis=direction + 1) * shortest_step(grid.matrix))
    return high_value(values, 98), high_value(sums, 90)


def _level(seen: list[GridSample], direction: int, floor_share: float = 0) -> GridRange:
    """At its most, over a few frames and the one where it is strongest."""
    if not seen:
        return GridRange()
    strongest = max(range(len(seen)), key=lambda n: seen[n].peak * seen[n].voxels ** (1 / 3))
    floor = floor_share * seen[strongest].peak
    chosen = {strongest, *(int(share * len(seen)) for share in (0.15, 0.4, 0.75))}
    found = [_columns(bricks_of([seen[n].header])[0], floor, direction) for n in chosen]
    return GridRange(seen[0].header.name, floor, *np.max([(1e-9, 1e-9), *found], axis=0).tolist())


def _candidates(path: Path, every: list[vdb.GridHeader], settings: Settings) -> list[list[str]]:
    """The names that the smoke may have, and those that the fire may have."""
    fog, listed = roles.fog_names(every), ", ".join(dict.fromkeys(h.name for h in every)) or "none"
    for name in (settings.smoke_grid, settings.fire_grid):
        if name and name not in fog:
            raise FlipbookError(f"{path} has no grid of numbers named '{name}'. It has: {listed}.")
    smoke = [settings.smoke_grid] if settings.smoke_grid else roles.named(roles.SMOKE, fog)
    fire = [settings.fire_grid] if settings.fire_grid else roles.named(roles.FLAME, fog)
    if len(fog) == 1 and not (smoke or fire):
        smoke = fog
    # Mantaflow saves a temperature even where nothing burns.
    if not settings.fire_grid and all(header.program != "mantaflow" for header in every):
        fire += roles.named(roles.HEAT, fog)
    if not (smoke or fire):
        remedy = "Name one with --smoke-grid (Smoke Grid)" if fog else "Export it as a fog volume"
        raise FlipbookError(
            f"No grid of {path} is named like smoke or fire. Its grids are: {listed}. {remedy}."
        )
    burns = settings.fire_strength or not smoke
    return [smoke, [n for n in fire if burns and (settings.fire_grid or n not in smoke[:1])]]


def _is_y_up(boxes: list[Image], program: str) -> bool:
    """Tell whether Y is up, by the program that wrote the files or by where the smoke rises."""
    if program:
        return program == "houdini"
    _, y, z = boxes[-1].mean(axis=0) - boxes[0].mean(axis=0)
    return bool(y > max(z, 0))


def _check_placed(path: Path, frames: Frames, settings: Settings) -> None:
    firsts = [each[0] for each in frames.values() if each and each[0].program == "mantaflow"]
    if np.ptp([header.matrix[0, 0] for header in firsts] or [0]) > 1e-5 * len(firsts):
        raise FlipbookError(
            f"{path} was simulated with Adaptive Domain, and its cache's 'config' folder is needed"
            " to place each frame. Give the file where it was baked, in 'data' beside 'config'."
        )
    is_adaptive = len({header.longest_side for header in firsts}) > 1
    if is_adaptive and settings.engine == "scene":
        raise FlipbookError(
            f"{path} was simulated with Adaptive Domain, whose files Blender misplaces. Use"
            " --renderer voxel, or bake the .blend that has the domain."
        )


@dataclass(frozen=True)
class VdbSurvey:
    path: Path  # Of the first frame.
    frames: Pair | None  # None for a still.
    smoke: GridRange
    fire: GridRange
    boxes: list[Image]  # Around what shows, from first to last, in the files' space.
    is_y_up: bool
    note: str  # Which grids were used, and which were not.

    @classmethod
    def of(cls, path: Path, settings: Settings) -> VdbSurvey:
        paths = _sequence_of(path)
        asked = min(paths), max(paths)
        if len(paths) > 1:
            asked = settings.frames or asked
            conflicts.check_range(*asked, settings)
        frames = _readable(path, paths, asked)
        _check_placed(path, frames, settings)
        every = [header for headers in frames.values() for header in headers]
        candidates = _candidates(path, every, settings)
        smoke, fire = (
            next(filter(None, (list(_sightings(frames, name)) for name in names)), [])
            for names in candidates
        )
        if not (smoke or fire):
            name = next(name for names in candidates for name in names)
            raise FlipbookError(
                f"The grid '{name}' of {path} is empty on every frame. Export it again."
            )

        order = {paths[number]: number for number in frames}
        boxes = [each.corners for each in sorted(smoke + fire, key=lambda s: order[s.header.path])]
        by_itself = _is_y_up([each.corners for each in smoke or fire], every[0].program)
        is_y_up = by_itself if settings.up == "auto" else settings.up == "y"
        sight = 2 if is_y_up else 1
        is_heat = (
            bool(fire) and not settings.fire_grid and fire[0].header.name.lower() in roles.HEAT
        )
        levels = _level(smoke, sight), _level(fire, sight, COOL_SHARE * is_heat)
        span = (min(frames), max(frames)) if len(paths) > 1 else None
        note = _note(every, *levels, moves=bool(span))
        return cls(paths[min(frames)], span, *levels, boxes, is_y_up, note)


def _note(every: list[vdb.GridHeader], smoke: GridRange, fire: GridRange, *, moves: bool) -> str:
    velocity = [h.name for each in roles.velocities(every)[:moves] for h in each]
    used = {"smoke": [smoke.name], "fire": [fire.name], "velocity": velocity}
    parts = [f"{', '.join(names)} for the {role}" for role, names in used.items() if any(names)]
    unused = {header.name for header in every}.difference(*used.values())
    return f"Grids used: {'; '.join(parts)}. Not used: {', '.join(sorted(unused)) or 'none'}."
