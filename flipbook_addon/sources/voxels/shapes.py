"""Evaluated geometry as grids: a mesh's surface or its inside, and a volume that Blender made."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree

from ...errors import FlipbookError
from ...imaging.arrays import Image
from ...volume.bricks import Bricks
from ...volume.matrices import scaling
from ...volume.scene import INSIDE
from ...volume.solids import DistanceField
from . import roles, vdb
from .vdb_grids import bricks_of

INSIDE_ACROSS = 96  # Voxels along a mesh's longest side.


@dataclass(frozen=True, eq=False)
class TriangleMesh:
    points: Image  # (count, 3)
    triangles: Image  # (count, 3)

    @classmethod
    def of(cls, mesh: Any) -> TriangleMesh:
        points = np.empty((len(mesh.vertices), 3), np.float32)
        triangles = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.vertices.foreach_get("co", points.ravel())
        mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
        return cls(points, triangles)

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.points.tobytes() + self.triangles.tobytes()).digest()

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TriangleMesh) and other.digest == self.digest

    @cached_property
    def sides(self) -> Image:
        return np.ptp(self.points, axis=0)

    def distances(self, across: int) -> DistanceField:
        tree: Any = BVHTree.FromPolygons(self.points.tolist(), self.triangles.tolist())

        def nearest(places: Image) -> Image:
            return np.array([tree.find_nearest(place)[0][:] for place in places.tolist()])

        return DistanceField.around(self.points, nearest, across)

    def inside(self) -> Bricks:
        """Every axis gets as many voxels, so that a thin slab is not lost."""
        openvdb, cell = vdb.library(), np.maximum(self.sides, 1e-6) / INSIDE_ACROSS
        matrix = scaling(cell, self.points.min(axis=0) - 1.5 * cell)
        indices = ((self.points - matrix[:3, 3]) / cell).astype(np.float32)
        grid = openvdb.FloatGrid.createLevelSetFromPolygons(
            indices,
            triangles=self.triangles.astype(np.uint32),
            transform=openvdb.createLinearTransform(),
        )
        grid.copyToArray(distances := np.zeros([INSIDE_ACROSS + 4] * 3, np.float32))
        return Bricks.of_dense(matrix, [(INSIDE, np.clip(0.5 - distances / 2, 0, 1))])


# The live look opens the scene anew each time, and so does each member of a set.
inside_of = lru_cache(maxsize=4)(TriangleMesh.inside)
distances_of = lru_cache(maxsize=16)(TriangleMesh.distances)


class Kept:
    """What was made for the last moment, so that a mesh that keeps its shape is worked out once."""

    def __init__(self) -> None:
        self._earlier: dict[Any, Any] = {}
        self._present: dict[Any, Any] = {}

    def next_moment(self) -> None:
        self._earlier, self._present = self._present, {}

    def get(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self._present:
            self._present[key] = self._earlier.pop(key) if key in self._earlier else make()
        return self._present[key]


def grids_of(volume: Any, names: Sequence[str], scratch: Path) -> list[Bricks]:
    """Python reaches an evaluated volume's voxels only through a file."""
    if not (volume.grids.load() and len(volume.grids)):
        return []
    if not volume.grids.save(str(path := scratch / "evaluated.vdb")):
        raise FlipbookError(f"Blender could not write {path}. Free some space on that disk.")
    headers = [header for header in vdb.headers(path) if header.channels]
    used = [header for header in headers if header.name in names]
    return bricks_of(used or [h for h in headers if h.name in roles.fog_names(headers)[:1]])
