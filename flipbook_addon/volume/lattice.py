"""The lattice that light is worked out on, and how finely rays sample the smoke.

Its axes are the camera's right, up and forward, so that the six lights shine along them. The
kernels measure in its nodes, and node 0 is at 0.5.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..imaging.arrays import Image
from .gpu import LONGEST_SIDE
from .inputs import Inputs
from .matrices import moved, scaling, shortest_step
from .scene import INSIDE, View, Volume

MOST_NODES = 2**23  # With every texture that light can need, they take 0.6 GiB.
MOST_ACROSS = LONGEST_SIDE - 64  # Its coarse copies are rounded up.
MARGIN = 2  # Empty nodes on each side.
CELL = 4  # Nodes along the smallest block that is skipped when empty, as in common.wgsl.
# These were set by hand, on the `cycles` benchmark's first effect.
COARSEST_PIXELS, MOST_REFINEMENT = 3, 3  # Voxels that look larger get more nodes of light.
TEXTURE_PIXELS, FEWEST_ACROSS = 2, 64  # A pattern is drawn as if it had voxels of that size.
STEP = 0.75  # In voxels. A whole one would meet only their peaks, and make fire too bright.
RAYS_FOR_EACH_VOXEL = 2  # Across, for voxels that look large. Smaller ones get one.
TAP_VOXELS = 1.6  # Between the samples of a mean. Each reaches a voxel to either side.
MOST_TAPS = 4  # Rays across a pixel, and samples across a node.
AFFORDABLE_RAYS = 128  # Across the picture, however few pixels it has.


@dataclass(frozen=True)
class Lattice:
    to_world: Image
    nodes: Image  # (3,)
    first: Image  # (3,): its first node, counted from a point that does not move with the smoke.
    detail: float  # The size of the finest thing in the smoke.
    step: float  # Along a ray. Both are in the world's units.
    rays: float  # Across a pixel.
    taps: int  # Samples across a node, for its mean.

    @classmethod
    def around(
        cls, volumes: Sequence[Volume], view: View, roughness: float = 1, light_pixels: float = 1
    ) -> Lattice | None:
        """Fit a lattice to the volumes, unless they are empty.

        All is as if a pixel were `roughness` times as wide. A node spans at least `light_pixels`.
        """
        grids = [(v, grid) for v in volumes for grid in (*v.early, *v.late) if len(grid)]
        if not grids:
            return None
        finest, grid = min(grids, key=lambda each: shortest_step(each[0].to_world @ each[1].matrix))
        pixel = view.pixel * roughness
        pattern = min(TEXTURE_PIXELS * pixel, view.sides.max() / FEWEST_ACROSS * roughness)
        voxels = [shortest_step(v.to_world @ g.matrix) for v, g in grids if INSIDE not in g.names]
        is_textured = any(v.shader.is_textured or INSIDE in g.names for v, g in grids)
        detail = min(voxels + [pattern] * is_textured)
        refinement = np.clip(detail // (COARSEST_PIXELS * pixel), 1, MOST_REFINEMENT)
        spacing = max(detail / refinement, pixel * light_pixels)

        # Where it can, it has its nodes on the voxels, so that light blurs no more than they do.
        nearest = np.floor(np.linalg.inv(grid.matrix)[:3, 3] + 0.25)
        axes = view.to_world @ scaling(np.array([1, 1, -1]))
        axes[:3, 3] = moved(finest.to_world @ grid.matrix, nearest)
        inward = np.linalg.inv(axes)
        ends = np.concatenate([grid.extent(inward @ volume.to_world) for volume, grid in grids])
        while True:
            first = np.floor(ends.min(axis=0) / spacing + 1e-3) - MARGIN
            nodes = np.ceil(ends.max(axis=0) / spacing - 1e-3) + MARGIN + 1 - first
            if nodes.prod() <= MOST_NODES and nodes.max() <= MOST_ACROSS:
                break
            spacing *= 2 ** (1 / 4)
        most = max(MOST_TAPS, AFFORDABLE_RAYS / max(view.size))
        voxels_in_a_pixel = pixel / detail * refinement
        enough = max(voxels_in_a_pixel / roughness, 1)
        rays = min(RAYS_FOR_EACH_VOXEL * voxels_in_a_pixel, enough, most) / roughness
        step = STEP * max(detail / refinement, view.pixel / rays, spacing / 8)
        to_world = axes @ scaling(spacing, (first - 0.5) * spacing)
        taps = int(np.clip(math.ceil(spacing / detail / roughness / TAP_VOXELS), 1, MOST_TAPS))
        return cls(to_world, nodes.astype(int), first.astype(int), detail, step, rays, taps)

    @property
    def spacing(self) -> float:
        return shortest_step(self.to_world)

    @property
    def inward(self) -> Image:
        return np.linalg.inv(self.to_world)

    @property
    def cells(self) -> Image:
        return -(-self.nodes // CELL)

    def turned(self, ways: Image) -> Image:
        """Turn directions in the world into the lattice's own."""
        return ways @ self.to_world[:3, :3] / self.spacing

    def inputs(self, view: View) -> Inputs:
        """Return what common.wgsl asks for."""
        eye = *moved(self.inward, view.to_world[:3, 3]), not view.is_orthographic
        return {"nodes": self.nodes, "cells": self.cells, "eye": eye}
