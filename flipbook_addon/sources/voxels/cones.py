"""Trace cones through ever coarser copies of a lattice: a wider part reads a coarser copy."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from ...imaging.arrays import Image
from .bricks import Bricks
from .lattice import BATCH, SIDE, moved
from .marching import own_share, span_in_box, transmitted
from .solids import Solids

CONES = 24
WIDE, NARROW = 0.5, 0.12  # A cone's width over its length: for light all around, and for a lamp.
ROUNDING = 0.7  # Toward a coarser level, so that neighboring cones overlap and miss no small fire.


def _snub_cube() -> Image:
    """Return (3, 24): its corners, which lie as evenly on a sphere as 24 points can."""
    t, corners = 1.839287, []
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        turn = np.eye(3)[list(order)] * signs
        corners += [turn @ (1, 1 / t, t)] if np.linalg.det(turn) > 0 else []
    return (np.transpose(corners) / np.linalg.norm(corners[0])).astype(np.float32)


DIRECTIONS = _snub_cube()


@dataclass(frozen=True)
class Pyramid:
    """The first channel is extinction, and any others are given off along each unit of length."""

    levels: list[Bricks]

    @classmethod
    def over(cls, finest: Bricks) -> Pyramid:
        levels = [finest]
        while levels[-1].lattice.spacing < finest.lattice.diameter / 5:
            levels.append(levels[-1].coarser())
        return cls(levels)

    def only(self, *channels: int) -> Pyramid:
        return Pyramid([level.only(*channels) for level in self.levels])

    def _steps(self, aperture: float) -> Iterator[tuple[float, float, Bricks]]:
        """Each step's start and length, and the level that is about as coarse."""
        lattice, start = self.levels[0].lattice, 0.0
        while start < lattice.diameter:
            length = max(lattice.spacing, aperture * start)
            level = min(int(math.log2(length / lattice.spacing) + ROUNDING), len(self.levels) - 1)
            yield start, length, self.levels[level]
            start += length

    def trace(
        self, points: Image, directions: Image, reach: Image | None, aperture: float
    ) -> tuple[Image, Image]:
        """Return each cone's optical depth, and the light that comes back along it.

        `reach` is how far each may go, if any is stopped.
        """
        finest = self.levels[0].lattice
        depth = np.zeros(points.shape[1], np.float32)
        light = np.zeros((self.levels[0].channels - 1, len(depth)), np.float32)
        strides = np.einsum("ij,jn->in", finest.inverse[:3, :3].astype(np.float32), directions)
        high = (np.array(finest.shape, np.float32)[:, None] - 1) * SIDE
        _, leaves = span_in_box(moved(finest.inverse, points), strides, np.float32(SIDE), high)
        for start, whole, level in self._steps(aperture):
            # A coarse level reaches past the bounds, by about its own spacing.
            ends = leaves + level.lattice.spacing
            going = np.flatnonzero((ends if reach is None else np.minimum(ends, reach)) > start)
            if not going.size:
                break
            length = np.float32(whole) if reach is None else np.minimum(reach[going] - start, whole)
            places = points.take(going, 1) + directions.take(going, 1) * (start + length / 2)
            values, before = level.at(places.astype(np.float32, copy=False)), depth.take(going)
            thickness = values[:, 0] * length
            depth[going] = before + thickness
            if light.size:
                weight = transmitted(before) * own_share(thickness) * length
                for channel, total in enumerate(light, start=1):
                    total[going] += values[:, channel] * weight
        return depth, light.T

    def all_around(self, points: Image, sky: Image, solids: Solids) -> Image:
        """Return (points, 3 + light channels): the mean light from `sky`, and from the smoke.

        `sky` is (CONES, 3): what each of DIRECTIONS would see with nothing in the way.
        """
        parts = []
        for start in range(0, points.shape[1], BATCH // CONES):
            some = points[:, start : start + BATCH // CONES]
            origins, directions = np.tile(some, CONES), DIRECTIONS.repeat(some.shape[1], axis=1)
            reach = solids.reach(origins, directions) if solids else None
            depth, light = self.trace(origins, directions, reach, WIDE)
            clear = transmitted(depth) * (True if reach is None else np.isinf(reach))
            from_sky = clear.reshape(CONES, -1).T @ sky / CONES
            parts.append(
                np.hstack([from_sky, light.reshape(CONES, len(from_sky), -1).mean(axis=0)])
            )
        return np.concatenate(parts)
