"""Meshes that hide and shadow smoke, as distance fields that rays are marched through."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..imaging.arrays import Image
from .matrices import moved, scaling

NODES_ACROSS = 40  # The mesh's longest side.


@dataclass(frozen=True, eq=False)
class DistanceField:
    """The way to the nearest point of a surface.

    That is interpolated exactly beside a flat face, on both sides, so a mesh need not be closed.
    """

    matrix: Image  # From a node's index to its place.
    ways: Image  # (x, y, z, 4), in nodes. The last is the length of the other three.

    @classmethod
    def around(
        cls, points: Image, nearest: Callable[[Image], Image], across: int = NODES_ACROSS
    ) -> DistanceField:
        """Build the field around `points`. `nearest` gives the surface's nearest point to any."""
        sides = np.ptp(points, axis=0)
        spacing = max(float(sides.max()), 1e-6) / across
        matrix = scaling(spacing, points.min(axis=0) - 1.5 * spacing)
        shape = np.ceil(sides / spacing).astype(int) + 4
        nodes = moved(matrix, np.indices(shape).reshape(3, -1).T)
        ways = (nearest(nodes) - nodes) / spacing
        return cls(matrix, np.c_[ways, np.linalg.norm(ways, axis=1)].reshape(*shape, 4))


class Solid(NamedTuple):
    field: DistanceField
    to_world: Image
