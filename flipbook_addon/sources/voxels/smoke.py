"""One volume's grids as a medium: on a whole frame, and carried along its velocity between two."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...imaging.arrays import Image
from .bricks import Bricks
from .lattice import Boxes, Lattice, scaling

FINEST_PIXELS = 0.7  # Nodes that are closer than this on screen are averaged.
# Light and ramps bend what lies between nodes, so nodes further apart than this get more between.
COARSEST_PIXELS, MOST_REFINEMENT = 3, 3
# A grid's peaks are on its nodes, so a fire that is shaded only there comes out a fifth too bright.
BESIDE_A_NODE = 0.2
FLOW_LEVELS = 3  # Of a velocity grid. Each reaches twice as far from the smoke as the last.
SPEEDS_TO_TRY = 24


class Shader(NamedTuple):
    shade: Callable[[Mapping[str, Image]], Image]  # From each grid's (channels, count) values.
    channels: int  # Of the medium that it gives.
    is_linear: bool


def _finest(parts: Iterable[Bricks]) -> Lattice:
    """An empty one's spacing means nothing."""
    return min(
        (p.lattice for p in parts), key=lambda each: (not each.count, round(each.spacing, 7))
    )


def no_finer_than(grid: Bricks, pixel: float) -> Bricks:
    while grid.lattice.count and grid.lattice.spacing < FINEST_PIXELS * pixel:
        grid = grid.coarser()
    return grid


def flow_levels(velocity: Bricks, scale: float | Image, pixel: float) -> list[Bricks]:
    """Ever coarser copies times `scale`, with a fourth channel that is 1 where there is a value."""

    def weighted(points: Image, values: Image) -> Image:
        return np.column_stack([values * scale, np.ones(len(values))])

    levels = [no_finer_than(velocity.mapped(4, weighted), 2 * pixel)]
    while len(levels) < FLOW_LEVELS:
        levels.append(levels[-1].coarser())
    return levels


@dataclass(frozen=True)
class Smoke:
    """One whole frame."""

    grids: Mapping[str, Bricks]
    flow: Sequence[Bricks] = ()  # As `flow_levels` gives: the way that it goes in a frame.

    def boxes_after(self, frames: float) -> Iterator[Boxes]:
        """Where its bricks are, and where they go."""
        for centers, edges in (grid.lattice.boxes for grid in self.grids.values()):
            yield Boxes(centers, edges)
            if frames:
                ways = _velocity_at([self], centers.astype(np.float32)).T
                yield Boxes(centers + frames * ways, edges / 2)

    def speed(self, pixel: float) -> float:
        """Of its quicker parts: in pixels for each frame, or in nodes if those are larger."""
        centers = np.hstack([np.zeros((3, 0)), *(boxes.centers for boxes in self.boxes_after(0))])
        if not centers.size:
            return 0
        speeds = np.linalg.norm(_velocity_at([self], centers.astype(np.float32)), axis=1)
        return float(np.percentile(speeds, 95)) / max(pixel, _finest(self.grids.values()).spacing)


def _velocity_at(frames: Sequence[Smoke], points: Image) -> Image:
    """Return (count, 3). A coarser level counts only where the finer ones have nothing."""
    total = np.full((points.shape[1], 4), (0, 0, 0, 1e-12), np.float32)
    for frame in frames:
        for rank, level in enumerate(frame.flow):
            total += level.at(points) * np.float32(0.02**rank)
    return total[:, :3] / total[:, 3:]


def velocity_of(frames: Sequence[Smoke], lattice: Lattice) -> Bricks:
    """The frames' mean velocity over `lattice`, with half its nodes."""
    coarse = Lattice.covering(lattice.resized(2), [lattice.boxes])
    return Bricks.filled(coarse, 3, lambda points: _velocity_at(frames, points))


def medium_between(frames: Sequence[Smoke], share: float, shader: Shader, pixel: float) -> Bricks:
    """On one frame, or `share` of the way from it to a second. `pixel` is in the grids' units."""
    grids = [grid for frame in frames for grid in frame.grids.values()]
    if not any(grid.lattice.count for grid in grids):
        return Bricks.of_blocks(scaling(pixel), [], shader.channels)
    finest, first, last = _finest(grids), frames[0], frames[-1]
    refinement = np.clip(finest.spacing // (COARSEST_PIXELS * pixel), 1, MOST_REFINEMENT)
    boxes = (each for n, frame in enumerate(frames) for each in frame.boxes_after(share - n))
    lattice = Lattice.covering(finest.resized(1 / refinement), boxes)
    velocity = velocity_of(frames, lattice) if frames[1:] else None
    aside = (lattice.matrix[:3, :3].sum(axis=1, keepdims=True) * BESIDE_A_NODE).astype(np.float32)

    def ways_at(points: Image) -> Image | None:
        return np.ascontiguousarray(velocity.at(points).T) if velocity else None

    def values(points: Image, ways: Image | None) -> dict[str, Image]:
        if ways is None:
            return {name: grid.at(points).T for name, grid in first.grids.items()}
        earlier, later = points - ways * np.float32(share), points + ways * np.float32(1 - share)
        pairs = ((k, grid.at(earlier), last.grids[k].at(later)) for k, grid in first.grids.items())
        return {name: (a + (b - a) * np.float32(share)).T for name, a, b in pairs}

    def amount(points: Image) -> Image:
        return np.abs(np.concatenate(list(values(points, ways_at(points)).values()))).sum(axis=0)

    def shaded(points: Image) -> Image:
        ways = ways_at(points)
        if shader.is_linear or refinement > 1:
            return shader.shade(values(points, ways))
        one, other = (shader.shade(values(points + way * aside, ways)) for way in (-1, 1))
        return (one + other) * np.float32(0.5)

    if velocity or refinement > 1:  # Many of those bricks are empty, and one channel shows which.
        lattice = Bricks.filled(lattice, 1, amount).pruned().lattice
    return Bricks.filled(lattice, shader.channels, shaded)


def together(parts: Sequence[Bricks]) -> Bricks:
    """The sum of several, on the finest one's lattice."""
    if len(parts) == 1:
        return parts[0]
    lattice = Lattice.covering(_finest(parts).matrix, (part.lattice.boxes for part in parts))
    channels = max(part.channels for part in parts)

    def at(points: Image) -> Image:
        total = np.zeros((points.shape[1], channels), np.float32)
        for part in parts:
            total[:, : part.channels] += part.at(points)
        return total

    return Bricks.filled(lattice, channels, at)


def fitted_speed(first: Bricks, second: Bricks, velocity: Bricks) -> float:
    """The factor that makes `velocity` best carry one frame's grid onto the next one's.

    Every program stores velocities in its own unit, and few say which.
    """
    lattice = first.lattice
    points = np.concatenate([lattice.nodes(rows)[:, ::41] for rows in lattice.batches()], axis=1)
    points = points[:, np.flatnonzero(first.at(points)[:, 0])]
    points = points[:, :: points.shape[1] // 20_000 + 1]
    ways = np.ascontiguousarray(velocity.at(points).T)
    if not ways.any():
        return 0
    one_node = lattice.spacing / float(np.sqrt((ways**2).sum(axis=0).mean()))

    def error(factor: float) -> float:
        half = ways * np.float32(factor / 2)
        return float(np.abs(first.at(points - half) - second.at(points + half)).mean())

    # Much further, both lookups would leave the smoke, and so agree.
    most = max(np.cbrt(lattice.count) * 2, 4)
    rough = min([0, *one_node * np.geomspace(0.05, most, SPEEDS_TO_TRY)], key=error)
    return float(min(rough * np.geomspace(0.8, 1.25, SPEEDS_TO_TRY), key=error))
