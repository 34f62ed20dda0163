"""Meshes that hide and shadow smoke, as distance fields that rays are marched through."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...imaging.arrays import Image
from .bricks import Bricks
from .lattice import SIDE, Boxes, Lattice, moved, scaling
from .marching import span_in_box

NODES_ACROSS = 40  # The mesh's longest side.
MOST_STEPS = 96
TOUCHING = 0.02  # In nodes.


def distance_field(corners: Image, nearest: Callable[[Image], Image]) -> Bricks:
    """Four channels: the way to the nearest point of a surface, and that way's length.

    `corners` are (3, count) points around it, and `nearest` gives that point for any others. The
    way is interpolated exactly beside a flat face, on both sides, so a mesh need not be closed.
    """
    low, high = corners.min(axis=1), corners.max(axis=1)
    spacing = max(float(np.max(high - low)), 1e-6) / NODES_ACROSS
    box = Boxes((low + high)[:, None] / 2, np.diag(high - low + 2 * spacing))
    lattice = Lattice.covering(scaling(spacing, low - 2 * spacing), [box])

    def at(points: Image) -> Image:
        ways = nearest(points) - points
        return np.vstack([ways, np.linalg.norm(ways, axis=0)]).T

    return Bricks.filled(lattice, 4, at)


def _first_hits(field: Bricks, origins: Image, directions: Image) -> Image:
    lattice, hits = field.lattice, np.full(origins.shape[1], np.inf, np.float32)
    places, strides = (
        moved(lattice.inverse, origins),
        lattice.inverse[:3, :3].astype("f4") @ directions,
    )
    high = (np.array(lattice.shape, np.float32)[:, None] - 1) * SIDE - 0.1
    enters, leaves = span_in_box(places, strides, np.full((3, 1), SIDE + 0.1, np.float32), high)
    going = np.flatnonzero(leaves > np.maximum(enters, 0))
    along, spacing = np.maximum(enters[going], 0), lattice.spacing
    for _ in range(MOST_STEPS):
        if not going.size:
            break
        values = field.at_indices(places.take(going, 1) + strides.take(going, 1) * along)
        near = np.sqrt(np.einsum("rc,rc->r", values[:, :3], values[:, :3]))
        # Midway between two faces the ways cancel, but their lengths do not.
        distance = np.maximum(near, values[:, 3] - 0.6 * spacing)
        touches = distance < TOUCHING * spacing
        hits[going[touches]] = along[touches] + distance[touches]
        along = along + distance
        kept = ~touches & (along < leaves[going])
        going, along = going[kept], along[kept]
    hits[going] = along  # These graze the surface.
    return hits


@dataclass(frozen=True)
class Solids:
    fields: Sequence[Bricks] = ()  # Each is a distance field, turned and moved but not scaled.

    def __bool__(self) -> bool:
        return bool(self.fields)

    def reach(self, origins: Image, directions: Image) -> Image:
        """Return (count,): how far each ray goes until it meets a surface, or infinity."""
        directions = np.broadcast_to(directions, origins.shape).astype(np.float32)
        hits = [_first_hits(field, origins.astype(np.float32), directions) for field in self.fields]
        return np.min(hits, axis=0) if hits else np.full(origins.shape[1], np.inf, np.float32)
