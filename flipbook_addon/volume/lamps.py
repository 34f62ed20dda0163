"""Lamps as the kernels take them: points, each with a shape of beam. An area is several."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..imaging.arrays import Image
from .gpu import in_fours
from .inputs import Inputs
from .lattice import MOST_ACROSS as MOST_LINES
from .lattice import MOST_NODES, Lattice
from .matrices import corners, moved
from .scene import Lamp

EVEN, SPOT, FLAT = range(3)  # The beams of lamps.wgsl.
MOST_ACROSS = 4
WIDEST_SHARP = 0.1  # A lamp's diameter over its distance, up to which its shadow is taken as sharp.
STEEPEST = 2  # The slope from a fan's axis to a corner of the lattice.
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


def fan_of(lamp: Lamp, lattice: Lattice) -> tuple[Inputs, Image] | None:
    """Return what fan.wgsl asks for, and its (3,) texels, if the lamp is small and far enough."""
    place = (lattice.inward @ lamp.to_world)[:3, 3]
    away = float(np.linalg.norm(onward := lattice.nodes / 2 - place))
    is_small = lamp.size[0] / lattice.spacing < WIDEST_SHARP * away
    if not (lamp.kind in ("point", "spot") and is_small and lamp.casts_shadows):
        return None
    aside = np.cross(onward, np.eye(3)[np.argmin(np.abs(onward))])
    axes = np.array([aside, np.cross(onward, aside), onward])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    ends = (corners(np.zeros(3), lattice.nodes) - place) @ axes.T
    if (np.abs(ends[:, :2]) >= STEEPEST * ends[:, 2:]).any():
        return None
    ends[:, :2] /= ends[:, 2:]
    extent = np.ptp(ends, axis=0)
    texels = np.minimum(extent * (away, away, 1), MOST_LINES)
    texels *= min((MOST_NODES / texels.prod()) ** (1 / 3), 1)
    given: Inputs = {"fan_axes": in_fours(axes), "fan_start": ends.min(axis=0)}
    return given | {"fan_extent": extent}, np.ceil(texels)
