"""Where smoke goes from one whole frame to the next."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..imaging.arrays import Image
from .bricks import SIDE, Bricks
from .matrices import moved, scaling

MOST_NODES, MOST_ACROSS = 96**3, 256
SPEEDS_TO_TRY = 24


class Ways(NamedTuple):
    """A velocity grid, where it is not zero."""

    points: Image
    ways: Image  # (count, 3): how far the smoke at each goes in a frame.
    spacing: float  # Between the points.


def _coarser(values: Image) -> Image:
    for axis in range(3):
        values = np.add.reduceat(values, np.arange(0, values.shape[axis], 2), axis)
    return values


def _finer(values: Image, shape: Sequence[int]) -> Image:
    for axis, side in enumerate(shape):
        lined = np.moveaxis(values, axis, 0)
        beside = np.clip((np.arange(side) + np.resize((-1, 1), side)) // 2, 0, len(lined) - 1)
        blend = lined[np.arange(side) // 2] * np.float32(0.75) + lined[beside] * np.float32(0.25)
        values = np.moveaxis(blend, 0, axis)
    return values


def _filled(sums: Image) -> Image:
    """(x, y, z, 4) sums with their counts last. Where there are none, the neighbors' serve."""
    if sums[..., 3].all() or max(sums.shape[:3]) == 1:
        return sums
    return sums + _finer(_filled(_coarser(sums)), sums.shape[:3]) * np.float32(0.002)


@dataclass(frozen=True, eq=False)
class Flow:
    """A velocity that has a value everywhere, since smoke is sought from where it is not yet."""

    matrix: Image  # From a node's index to its place.
    ways: Image  # (x, y, z, 3): in nodes, for each frame.

    @classmethod
    def of(cls, frames: Sequence[Ways]) -> Flow:
        """The mean of them."""
        if not (frames := [each for each in frames if each.points.size]):
            return cls(np.eye(4), np.zeros((1, 1, 1, 3), np.float32))
        points = np.concatenate([each.points for each in frames]).T.copy()
        low, spacing = points.min(axis=1), min(each.spacing for each in frames)
        sides = points.max(axis=1) - low
        while np.prod(sides / spacing + 1) > MOST_NODES or sides.max() > MOST_ACROSS * spacing:
            spacing *= 1.25
        indices = ((points - low[:, None]) / spacing + 0.49).astype(np.intp)
        shape = tuple(indices.max(axis=1) + 1)
        flat = np.ravel_multi_index(tuple(indices), shape)
        ways = np.concatenate([each.ways for each in frames]).T / spacing
        sums = [np.bincount(flat, each, int(np.prod(shape))) for each in (*ways, None)]
        whole = _filled(np.stack(sums, axis=1, dtype=np.float32).reshape(*shape, 4))
        return cls(scaling(spacing, low), whole[..., :3] / whole[..., 3:])

    def nearest(self, points: Image) -> Image:
        """Return (count, 3): the way from each point, in the points' own space."""
        indices = np.rint(moved(np.linalg.inv(self.matrix), points)).astype(int)
        held = np.clip(indices, 0, np.subtract(self.ways.shape[:3], 1))
        return self.ways[tuple(held.T)] * self.matrix[0, 0]


def fitted_speed(first: Bricks, second: Bricks, flow: Flow) -> float:
    """The factor that makes `flow` best carry one frame's grid onto the next one's.

    Every program stores velocities in its own unit, and few say which.
    """
    if not (len(first) and len(second)):
        return 0
    chance, values = np.random.default_rng(0), first.channel()
    nodes = np.unravel_index(chance.choice(np.flatnonzero(values), 5000), values.shape)
    indices = first.cells[nodes[0]] * SIDE + np.transpose(nodes[1:])
    # Off the nodes, both frames are blurred alike, and no whole number of voxels is favored.
    points = moved(first.matrix, indices + chance.random(indices.shape) - 0.5)
    if not (ways := flow.nearest(points)).any():
        return 0
    one_node = np.abs(first.matrix[:3, :3]).max() / np.sqrt((ways**2).sum(axis=1).mean())

    own = first.at(points)

    def error(factor: float) -> float:
        return float(np.abs(own - second.at(points + ways * factor)).mean())

    most = max(np.cbrt(len(first)) * 4, 8)
    rough = min([0, *one_node * np.geomspace(0.05, most, SPEEDS_TO_TRY)], key=error)
    return float(min(rough * np.geomspace(0.8, 1.25, SPEEDS_TO_TRY + 1), key=error))
