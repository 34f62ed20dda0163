"""Lamps as the kernels take them: points, each with a shape of beam. An area is several."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .gpu import in_fours
from .lattice import Lattice
from .matrices import moved
from .scene import Lamp

EVEN, SPOT, FLAT = range(3)  # The beams of lamps.wgsl.
MOST_ACROSS = 4
LARGEST_PART = 0.2  # Of an area, as a share of its distance from the smoke's middle.


def points_of(lamp: Lamp, lattice: Lattice) -> Iterator[list[Any]]:
    """Give a lamp's points, each as the rows of a `Lamp` in lamps.wgsl."""
    outward = lattice.inward @ lamp.to_world
    color, half = lamp.color / lattice.spacing**2, lamp.angle / 2
    if lamp.kind in ("point", "spot"):
        diameter, edge = lamp.size[0] / lattice.spacing, math.cos(half)
        beam = SPOT if lamp.kind == "spot" else EVEN, edge, 1 / max((1 - edge) * lamp.blend, 1e-4)
        yield [
            (*outward[:3, 3], max(diameter / 2, 0.5) ** 2),
            (*color / (4 * math.pi), lamp.casts_shadows),
            (*beam, diameter),
            *np.linalg.inv(outward)[:3],
        ]
        return

    sides = np.linalg.norm(outward[:3, :2], axis=0) * lamp.size
    away = max(float(np.linalg.norm(outward[:3, 3] - lattice.nodes / 2)), 1)
    # A narrow beam shows the lamp's own shape.
    parts = sides / (LARGEST_PART * away * min(half, 1))
    counts = np.clip(np.ceil(parts), 1, MOST_ACROSS).astype(int)
    x, y = (np.indices(counts).reshape(2, -1) + 0.5) / counts[:, None] - 0.5
    if lamp.kind == "ellipse":  # The same share of its area then lies around each point.
        x, y = x * np.sqrt(1 - 2 * y * y) * 0.94, y * np.sqrt(1 - 2 * x * x) * 0.94
    slope = math.tan(min(max(half, 0.01), math.pi / 2 - 1e-4))
    beam = FLAT, slope, 1 / (slope - math.atan(slope))
    facing = outward[:3, :3] / np.linalg.norm(outward[:3, :3], axis=0)
    for place in moved(outward, np.c_[x * lamp.size[0], y * lamp.size[1], 0 * x]):
        yield [
            (*place, max(sides.prod() / len(x) / math.pi, 0.25)),
            (*color / (math.pi * len(x)), lamp.casts_shadows),
            (*beam, (sides / counts).max()),
            *in_fours(facing.T),
        ]
