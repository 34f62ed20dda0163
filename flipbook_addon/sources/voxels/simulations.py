"""The two kinds of object whose voxels are read frame by frame: gas domains and .vdb files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...volume import uploads
from ...volume.bricks import MOST_CHANNELS, SIDE, Bricks
from ...volume.flow import Flow, Ways, fitted_speed
from ...volume.matrices import moved, scaling, shortest_step
from ..scene.contents import dependencies, inspection
from ..scene.rendering.velocity import GRID_SPEED, domain_grid
from . import adaptive_domain, roles, vdb
from .materials import VolumeMaterial
from .vdb_grids import MOST_WAYS, bricks_of, ways_of

DOMAIN_CHANNELS = {"density": 1, "flame": 1, "heat": 1, "temperature": 1, "color": 4}
WAY_BYTES = 36  # A point and its way.
IS_STAGED = "flipbook_staged"  # On a volume that we made. An artist's is drawn as Cycles draws it.


def evaluated(item: Any) -> Any:
    return item.evaluated_get(bpy.context.evaluated_depsgraph_get())


def first_material(item: Any) -> Any:
    return item.material_slots[0].material if item.material_slots else None


def nothing(name: str) -> Bricks:
    """A grid that is empty on this frame is 0, and not absent."""
    return Bricks.of_blocks([name], np.eye(4), [])


@dataclass(frozen=True)
class WholeFrame:
    """A simulation's grids on one frame, in its object's own space."""

    grids: Sequence[Bricks]
    ways: Callable[[], Sequence[Ways]]
    velocity_bytes: int = 0

    @property
    def nbytes(self) -> int:
        return self.velocity_bytes + sum(grid.values.nbytes for grid in self.grids)


class Domain:
    moves, has_velocity = True, True

    def __init__(self, modifier: Any) -> None:
        self.item, self._modifier = modifier.id_data, modifier.name
        self.wanted = VolumeMaterial.of(first_material(self.item)).shader.grids
        self.names = [name for name in self.wanted if name in DOMAIN_CHANNELS]

    def check(self, frames: range) -> None:
        """Do nothing, since the cache was checked with the rest of the scene."""

    @property
    def most_bricks(self) -> float:
        """Return the bricks of one grid, if smoke filled a cube as long as the domain."""
        settings = self.item.modifiers[self._modifier].domain_settings
        side = settings.resolution_max * (settings.noise_scale if settings.use_noise else 1)
        return (side / SIDE + 2) ** 3

    def present(self) -> WholeFrame:
        item = evaluated(self.item)
        settings, bounds = item.modifiers[self._modifier].domain_settings, np.array(item.bound_box)
        has_cells, grids = all(settings.domain_resolution), []

        def matrix(shape: Sequence[int]) -> Any:
            cell = np.ptp(bounds, axis=0) / shape[2::-1]
            return scaling(cell, bounds.min(axis=0) + cell / 2)[
                :, [2, 1, 0, 3]
            ]  # Z counts slowest.

        alike: dict[tuple[int, ...], list[Any]] = defaultdict(list)
        for name in self.names or ["density"]:
            if has_cells and (values := domain_grid(settings, name, DOMAIN_CHANNELS[name])).size:
                alike[values.shape] += [(name, each) for each in np.moveaxis(values, 3, 0)]
            else:
                grids.append(nothing(name))
        assert all(len(channels) <= MOST_CHANNELS for channels in alike.values())
        grids += [Bricks.of_dense(matrix(shape), channels) for shape, channels in alike.items()]
        if not (has_cells and (velocity := domain_grid(settings, "velocity", 3)).size):
            return WholeFrame(grids, list)

        render, lattice = bpy.context.scene.render, matrix(velocity.shape)
        seconds = settings.time_scale * render.fps_base / render.fps
        some, coarse = velocity[::2, ::2, ::2].copy(), lattice @ scaling(2)

        def ways() -> list[Ways]:
            moves = np.logical_or.reduce([some[..., axis] != 0 for axis in range(3)])
            each = some[moves] * (lattice[:3, :3].sum(axis=1) * GRID_SPEED * seconds)
            return [Ways(moved(coarse, np.argwhere(moves)), each, shortest_step(coarse))]

        return WholeFrame(grids, ways, some.nbytes)


class Files:
    def __init__(self, item: Any) -> None:
        self.item, volume = item, item.data
        self.moves, self.headers = volume.is_sequence, cache(self._headers)
        whole = range(volume.frame_start, volume.frame_start + volume.frame_duration)
        self._paths = [path for path in dependencies.files_of(volume, whole) if path.is_file()]
        self.wanted = VolumeMaterial.of(first_material(item)).shader.grids

    @staticmethod
    def takes(item: Any) -> bool:
        """The others are left to Blender to evaluate."""
        if item.type != "VOLUME" or any(modifier.show_render for modifier in item.modifiers):
            return False
        volume = item.data
        is_reversed = volume.is_sequence and volume.sequence_mode == "PING_PONG"
        return bool(volume.filepath) and not (volume.packed_file or is_reversed)

    def _headers(self, path: Path) -> list[vdb.GridHeader]:
        # Outside a sequence's range, Blender names a frame that no file has.
        found = [each for each in vdb.headers(path) if each.channels] if path.is_file() else []
        return adaptive_domain.placed(found) if self.item.data.get(IS_STAGED) else found

    @cached_property
    def _every(self) -> list[vdb.GridHeader]:
        return [header for path in self._paths for header in self.headers(path)]

    @cached_property
    def names(self) -> list[str]:
        """Return the names of the grids that its material reads."""
        return [name for name in self.wanted if any(each.name == name for each in self._every)]

    @cached_property
    def main(self) -> str:
        """The grid that shows where the smoke is."""
        fog = roles.fog_names(self._every)
        usable = [name for name in self.names if name in fog] or fog
        return next(iter([*roles.named(roles.SMOKE + roles.FLAME, usable), *usable]), "")

    def _used(self, path: Path) -> list[vdb.GridHeader]:
        return [each for each in self.headers(path) if each.name in (self.names or [self.main])]

    def check(self, frames: range) -> None:
        for path in dependencies.files_of(self.item.data, frames):
            used = self._used(path)
            voxels = max((each.voxels or 0 for each in used), default=0)
            channels = min(sum(each.channels for each in used), MOST_CHANNELS)
            uploads.check_budget(voxels / SIDE**3, channels, f"The grids of {path}")

    def velocities(self, path: Path) -> list[list[vdb.GridHeader]]:
        return roles.velocities(self.headers(path), self.item.data.velocity_grid)

    @property
    def has_velocity(self) -> bool:
        return self.moves and any(map(self.velocities, self._paths))

    @cached_property
    def _speed(self) -> float:
        """Measure the speed amid the frames that have smoke, whichever of them are baked."""

        def smoke(path: Path) -> list[vdb.GridHeader]:
            return [h for h in self.headers(path) if h.name == self.main and h.voxels != 0][:1]

        pairs = zip(self._paths, self._paths[1:], strict=False)
        usable = [(a, b) for a, b in pairs if smoke(a) and smoke(b) and self.velocities(b)]
        for share in (0.5, 0.25, 0.1, 0) if usable else ():
            pair = usable[int(share * len(usable))]
            first, second = (bricks_of(smoke(path))[0] for path in pair)
            flow = Flow.of([ways_of(each) for path in pair for each in self.velocities(path)])
            if speed := fitted_speed(first, second, flow):
                return speed
        return 0

    def present(self) -> WholeFrame:
        volume = evaluated(self.item).data
        path = inspection.absolute(volume.filepath, self.item.data)
        path = dependencies.numbered(path, volume.grids.frame) if self.moves else path
        grids = bricks_of(used := self._used(path))
        grids += [nothing(name) for name in self.names if all(h.name != name for h in used)]

        @cache
        def ways() -> list[Ways]:
            speed, found = self._speed, map(ways_of, self.velocities(path))
            return [each._replace(ways=each.ways * speed) for each in found]

        counts = (each[0].voxels or MOST_WAYS for each in self.velocities(path))
        return WholeFrame(grids, ways, WAY_BYTES * sum(min(n // 8, MOST_WAYS) for n in counts))


Simulation = Domain | Files


def simulations_in(scene: Any) -> list[Simulation]:
    shown = inspection.with_instanced(dependencies.shown(scene))
    domains = [Domain(each) for each in inspection.gas_domains(scene) if each.id_data in shown]
    return [*domains, *map(Files, filter(Files.takes, shown))]
