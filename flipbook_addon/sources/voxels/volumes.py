"""The two kinds of object that have voxels: gas domains, and Volume objects with .vdb files."""

from __future__ import annotations

import math
from functools import cached_property
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...imaging.arrays import Image
from ..scene import dependencies, inspection
from ..scene.velocity import GRID_SPEED
from . import smoke, vdb
from .bricks import Bricks, whole_block
from .lattice import scaling
from .node_values import CannotDraw

DOMAIN_CHANNELS = {"density": 1, "flame": 1, "heat": 1, "temperature": 1, "color": 4}


def evaluated(item: Any) -> Any:
    return item.evaluated_get(bpy.context.evaluated_depsgraph_get())


def _nothing(channels: int) -> Bricks:
    return Bricks.of_blocks(np.eye(4), [], channels)


class Domain:
    """Its grids are those of the present frame, in the object's own space."""

    moves, has_velocity = True, True

    def __init__(self, modifier: Any) -> None:
        self.item, self._modifier = modifier.id_data, modifier.name

    def names(self, frames: range) -> set[str]:
        return set(DOMAIN_CHANNELS)

    def middle(self) -> Image:
        return np.zeros(3)

    def density_scale(self) -> float:
        return 1

    def grid(self, name: str) -> Bricks:
        item, channels = evaluated(self.item), DOMAIN_CHANNELS.get(name, 3)
        settings = item.modifiers[self._modifier].domain_settings
        counts, source = np.array(settings.domain_resolution), getattr(settings, f"{name}_grid")
        if not (counts.all() and (length := len(source))):
            return _nothing(channels)
        values = np.empty(length, np.float32)
        source.foreach_get(values)
        counts *= round((length / channels / counts.prod()) ** (1 / 3))  # Noise adds cells.
        bounds = np.array(item.bound_box)
        cell = np.ptp(bounds, axis=0) / counts
        matrix = scaling(cell, bounds.min(axis=0) + cell / 2)[:, [2, 1, 0, 3]]  # Z counts slowest.
        values = values.reshape(*counts[::-1], channels)
        if name == "velocity":
            render = bpy.context.scene.render
            seconds = settings.time_scale * render.fps_base / render.fps
            values *= (cell * GRID_SPEED * seconds).astype(np.float32)
        return Bricks.of_blocks(matrix, [whole_block(values)], channels)

    def velocity(self) -> tuple[Bricks, float]:
        """With the factor that makes it a way for each frame."""
        return self.grid("velocity"), 1


class Files:
    """As a Domain."""

    def __init__(self, item: Any) -> None:
        self.item, volume = item, item.data
        if any(modifier.show_render for modifier in item.modifiers):
            raise CannotDraw("a modifier")
        if volume.packed_file or not volume.filepath:
            raise CannotDraw("a volume that is not in a .vdb file")
        if volume.is_sequence and volume.sequence_mode == "PING_PONG":
            raise CannotDraw("a sequence that plays back and forth")
        self.moves = volume.is_sequence
        whole = range(volume.frame_start, volume.frame_start + volume.frame_duration)
        self._paths = [path for path in dependencies.files_of(volume, whole) if path.is_file()]

    def names(self, frames: range) -> set[str]:
        """This also checks every file that the frames need."""
        paths = {
            *dependencies.files_of(self.item.data, frames),
            *self._paths[:1],
            *self._paths[-1:],
        }
        found = (header for path in sorted(paths) for header in vdb.headers(path).values())
        return {header.name for header in found if header.channels}

    @cached_property
    def _midway(self) -> list[tuple[Path, dict[str, vdb.Header]]]:
        """Two frames in a row."""
        start = max(len(self._paths) // 2 - 1, 0)
        return [(path, vdb.headers(path)) for path in self._paths[start : start + 2]]

    @property
    def has_velocity(self) -> bool:
        roles = ("velocity", "density")
        found = [vdb.named(role, headers) for _, headers in self._midway for role in roles]
        return len(found) == 4 and all(found)

    def middle(self) -> Image:
        corners = [each.corners for _, headers in self._midway for each in headers.values()]
        points = np.hstack([np.zeros((3, 0)), *corners])
        return points.mean(axis=1) if points.size else np.zeros(3)

    def density_scale(self) -> float:
        if self.item.data.render.space != "OBJECT":
            return 1
        diagonal = np.array(evaluated(self.item).matrix_world)[:3, :3].sum(axis=1)
        return math.sqrt(3) / max(float(np.linalg.norm(diagonal)), 1e-9)

    def present(self) -> tuple[Path, dict[str, vdb.Header]]:
        volume = evaluated(self.item).data
        path = inspection.absolute(volume.filepath, self.item.data)
        path = dependencies.numbered(path, volume.grids.frame) if self.moves else path
        # Outside a sequence's range, Blender names a frame that no file has.
        return path, vdb.headers(path) if path.is_file() else {}

    def grid(self, name: str) -> Bricks:
        path, headers = self.present()
        return vdb.read(path, headers[name]) if name in headers else _nothing(1)

    @cached_property
    def _speed(self) -> float:
        (early, first), (late, second) = self._midway
        return smoke.fitted_speed(
            vdb.read(early, first[vdb.named("density", first)]),
            vdb.read(late, second[vdb.named("density", second)]),
            vdb.read(late, second[vdb.named("velocity", second)], is_smooth=True),
        )

    def velocity(self) -> tuple[Bricks, float]:
        speed, (path, headers) = self._speed, self.present()
        name = vdb.named("velocity", headers)
        return vdb.read(path, headers[name], is_smooth=True) if name else _nothing(3), speed


Volume = Domain | Files
