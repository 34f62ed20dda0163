"""One volume's grids as a medium: on a whole frame, and carried along its velocity between two."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Image
from .bricks import Bricks
from .lattice import Boxes, Lattice
from .lighting import MEDIUM_CHANNELS

FINEST_PIXELS = 0.7  # Nodes that are closer than this on screen are averaged.
# Light and ramps bend what lies between nodes, so nodes further apart than this get more between.
COARSEST_PIXELS, MOST_REFINEMENT = 3, 3
# A grid's peaks are on its nodes, so a fire that is shaded only there comes out a fifth too bright.
BESIDE_A_NODE = 0.2
FLOW_LEVELS = 3  # Of a velocity grid. Each reaches twice as far from the smoke as the last.
SPEEDS_TO_TRY = 24

# Given each grid's (channels, count) values, return the medium's (count, MEDIUM_CHANNELS).
Shader = Callable[[Mapping[str, Image]], Image]


def _finest(parts: Iterable[Bricks]) -> Lattice:
    """An empty one's spacing means nothing."""
    return min(
        (p.lattice for p in parts), key=lambda each: (not each.count, round(each.spacing, 7))
    )


def no_finer_than(grid: Bricks, pixel: float) -> Bricks:
    while grid.lattice.count and grid.lattice.spacing < FINEST_PIXELS * pixel:
        grid = grid.coarser()
    return grid


def shaded(grids: Mapping[str, Bricks], shader: Shader, pixel: float, *, is_linear: bool) -> Bricks:
    """The medium, where any grid has anything. `pixel` is in the grids' units."""
    finest = _finest(grids.values())
    refinement = np.clip(finest.spacing // (COARSEST_PIXELS * pixel), 1, MOST_REFINEMENT)
    boxes = (grid.lattice.boxes for grid in grids.values())
    lattice = Lattice.covering(finest.resized(1 / refinement), boxes)
    aside = (lattice.matrix[:3, :3].sum(axis=1, keepdims=True) * BESIDE_A_NODE).astype(np.float32)

    def at(points: Image) -> Image:
        return shader({name: grid.at(points).T for name, grid in grids.items()})

    def around(points: Image) -> Image:
        return (at(points - aside) + at(points + aside)) * np.float32(0.5)

    fill = at if is_linear or refinement > 1 else around
    return Bricks.filled(lattice, MEDIUM_CHANNELS, fill).pruned()


def flow_levels(velocity: Bricks, scale: float, pixel: float) -> list[Bricks]:
    """Ever coarser copies with a fourth channel, which is 1 where there is a velocity."""
    known = np.abs(velocity.values) @ np.ones((3, 1), np.float32) > 0
    values = np.concatenate([velocity.values * np.float32(scale), known], axis=5, dtype=np.float32)
    levels = [no_finer_than(Bricks(velocity.lattice, values), 2 * pixel)]
    while len(levels) < FLOW_LEVELS:
        levels.append(levels[-1].coarser())
    return levels


@dataclass(frozen=True)
class Smoke:
    medium: Bricks
    flow: Sequence[
        Bricks
    ] = ()  # As `flow_levels` gives. It is in the medium's units for each frame.

    @property
    def speed(self) -> float:
        """Of its quicker parts."""
        centers = self.medium.lattice.boxes.centers.astype(np.float32)
        speeds = np.linalg.norm(_velocity_at([self], centers), axis=1)
        return float(np.percentile(speeds, 95)) if speeds.size else 0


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


def carried(first: Smoke, second: Smoke, share: float) -> Bricks:
    """The medium `share` of the way from one frame to the next."""
    boxes = []
    for frame, frames_away in ((first, share), (second, share - 1)):
        centers, edges = own = frame.medium.lattice.boxes
        ways = _velocity_at([frame], centers.astype(np.float32)).T
        boxes += [own, Boxes(centers + frames_away * ways, edges / 2)]
    lattice = Lattice.covering(_finest([first.medium, second.medium]).matrix, boxes)
    velocity = velocity_of([first, second], lattice)

    def at(points: Image) -> Image:
        ways = np.ascontiguousarray(velocity.at(points).T)
        earlier = first.medium.at(points - ways * np.float32(share))
        later = second.medium.at(points + ways * np.float32(1 - share))
        return earlier + (later - earlier) * np.float32(share)

    return Bricks.filled(lattice, MEDIUM_CHANNELS, at).pruned()


def together(parts: Sequence[Bricks]) -> Bricks:
    """The sum of several, on the finest one's lattice."""
    if len(parts) == 1:
        return parts[0]
    lattice = Lattice.covering(_finest(parts).matrix, (part.lattice.boxes for part in parts))
    return Bricks.filled(
        lattice, parts[0].channels, lambda points: np.sum([p.at(points) for p in parts], axis=0)
    )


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
