"""The open scene at one moment, as the renderer's plain values."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...blender import compat
from ...imaging.arrays import Image, Size
from ...imaging.dissolve import Dissolve
from ...imaging.window import Window
from ...volume import uploads
from ...volume.bricks import MOST_CHANNELS
from ...volume.matrices import scaling
from ...volume.scene import Lamp, Scene, Sun, View, Volume
from ...volume.solids import NODES_ACROSS, Solid
from ..scene.contents import dependencies, geometry, inspection
from ..scene.rendering.engine import Engine
from . import refusals
from .frames import GridFrames
from .materials import VolumeMaterial
from .shapes import Kept, TriangleMesh, distances_of, grids_of, inside_of
from .simulations import Domain, first_material, simulations_in
from .surroundings import Sky, light_of

MOST_CASTERS, MOST_SHAPES = 64, 32  # The largest meshes shadow the smoke.


class Looped(NamedTuple):
    """A moment of a loop's dissolve, which the simulations show in place of the scene's own."""

    dissolve: Dissolve
    time: float


class PlacedMesh(NamedTuple):
    shape: TriangleMesh
    to_world: Image

    @property
    def size(self) -> float:
        return float(np.linalg.norm(self.to_world[:3, :3] * self.shape.sides))


@dataclass
class SceneContents:
    """All that renders at one moment, sorted by what draws it."""

    volumes: list[Volume] = field(default_factory=list)
    lights: list[Sun | Lamp] = field(default_factory=list)
    casters: list[PlacedMesh] = field(default_factory=list)
    holdouts: list[PlacedMesh] = field(default_factory=list)
    anisotropy: float = 0
    with_volumes: set[Any] = field(default_factory=set)  # The scene's objects that have any.
    with_filled_meshes: set[Any] = field(default_factory=set)
    with_surfaces: set[Any] = field(default_factory=set)  # Those that the camera sees.


def _strength(item: Any, to_world: Image) -> float:
    """A Volume object may keep its look as it is scaled."""
    if item.type != "VOLUME" or item.data.render.space != "OBJECT":
        return 1
    return math.sqrt(3) / max(float(np.linalg.norm(to_world[:3, :3].sum(axis=1))), 1e-9)


class Stage:
    def __init__(self, engine: Engine, frames: range) -> None:
        self.engine, self.scene, self._range = engine, engine.scene, frames
        self.simulations = {each.item: each for each in simulations_in(self.scene)}
        self._shown = set(dependencies.shown(self.scene))
        self.is_still = dependencies.only_smoke_moves(self.scene, set(self.simulations))
        self._sky, self._kept = Sky(self.scene, engine.scratch), Kept()
        self.frames = GridFrames(self.go_to, self._kept, len(self.simulations))
        self._check_domains()

    def _check_domains(self) -> None:
        """Only its frames tell whether a very fine domain fits, so those are read beforehand."""
        domains = [each for each in self.simulations.values() if isinstance(each, Domain)]
        most = uploads.bytes_of(sum(each.most_bricks for each in domains), MOST_CHANNELS)
        for frame in reversed(self._range) if most > uploads.GRID_BUDGET else ():
            grids = [grid for each in domains for grid in self.frames.whole(each, frame).grids]
            uploads.check_frame(grids, f"The gas domain's grids on frame {frame}")

    def go_to(self, time: float) -> None:
        """A gas domain reads its cache again on each change of frame, even to the same one."""
        if abs(self.scene.frame_current_final - time) > 1e-5:
            self.engine.go_to(time)

    def _instances(self) -> Iterator[tuple[Any, Any, Any]]:
        """Each thing that renders, its matrix, and its object in the scene. It is soon invalid."""
        for each in bpy.context.evaluated_depsgraph_get().object_instances:
            item = each.object
            owner = (each.parent if each.is_instance else item).original
            if owner not in self._shown or owner.hide_render:
                continue
            if each.is_instance:
                is_hidden = owner.instance_type == "COLLECTION" and item.original.hide_render
            else:
                is_hidden = item.is_instancer and not item.show_instancer_for_render
            if not is_hidden:
                yield item, each.matrix_world.copy(), owner

    def cast(
        self, time: float, looped: Looped | None = None, *, needs_flow: bool = False
    ) -> SceneContents:
        """Collect what renders at `time`. The scene is left there, but for its simulations."""
        self._kept.next_moment()
        dissolve, moment = looped or (None, time)
        simulated = {
            item: self.frames.at(each, moment, dissolve, needs_flow=needs_flow)
            for item, each in self.simulations.items()
        }
        if not self.is_still:
            self.go_to(time)
        cast, made = SceneContents(), dict[Any, Any]()
        for item, matrix, owner in self._instances():
            if item.type == "LIGHT":
                cast.lights.append(light_of(item, matrix))
            elif item.type in compat.DRAWN_TYPES and abs(matrix.determinant()) > 1e-20:
                self._add(cast, item, matrix, owner, simulated.get(item.original), made)
        # The viewport may show particles as dots, which are no instances.
        cast.with_surfaces |= {
            item
            for item in self._shown
            for system in item.particle_systems
            if system.settings.render_type in ("OBJECT", "COLLECTION", "PATH")
            and item.visible_camera
            and not (item.hide_render or item in self.simulations)
        }
        return cast

    def _add(
        self,
        cast: SceneContents,
        item: Any,
        matrix: Any,
        owner: Any,
        grids: Any,
        made: dict[Any, Any],
    ) -> None:
        """Add one instance. `made` has what other instances of its data have already needed."""
        to_world, pointer, shape = np.array(matrix), item.data.as_pointer(), None
        if item.type == "MESH" and not grids:
            shape = made[pointer] = made.get(pointer) or TriangleMesh.of(item.data)
            if not shape.triangles.size:
                return
        elif item.type in ("CURVE", "SURFACE", "FONT", "META"):
            return  # Its mesh comes as an instance.
        materials = [slot.material for slot in item.material_slots if slot.material]
        fills = shape and materials and not any(map(inspection.has_surface, materials))
        if not (grids or fills or item.type == "VOLUME"):
            parts = {owner, item.original}
            is_holdout = any(inspection.is_holdout(each, self.engine.layer) for each in parts)
            is_seen = all(each.visible_camera for each in parts)
            cast.with_surfaces |= {owner} if is_seen and not is_holdout else set()
            meshes = [PlacedMesh(shape, to_world)] if shape else []
            cast.holdouts += meshes * (is_seen and is_holdout)
            cast.casters += meshes * all(each.visible_shadow for each in parts)
            return

        material = materials[0] if fills else first_material(item)
        read, to_generated = VolumeMaterial.of(material, matrix), np.eye(4)
        refusals.refuse(refusals.of_material(material, read))
        if shape:
            cast.with_filled_meshes.add(owner)
            grids = {"early": [self._kept.get(("inside", shape.digest), partial(inside_of, shape))]}
            middle, half = np.array(item.data.texspace_location), np.array(item.data.texspace_size)
            to_generated = scaling(0.5 / half, 0.5 - 0.5 * middle / half)
        elif not grids:
            if pointer not in made:
                made[pointer] = grids_of(item.data, read.shader.grids, self.engine.scratch)
            grids = {"early": made[pointer]}
        places: dict[str, Any] = {"to_world": to_world, "to_generated": to_generated}
        cast.volumes.append(
            Volume(read.shader, **grids, **places, strength=_strength(item, to_world))
        )
        cast.anisotropy = max(read.anisotropies, default=cast.anisotropy)
        cast.with_volumes.add(owner)

    @cached_property
    def _bounds(self) -> Image:
        """Return (2, 3): around the smoke on the middle frame, or else around its objects."""
        volumes = self.cast(self._range[len(self._range) // 2]).volumes
        ends = [grid.extent(v.to_world) for v in volumes for grid in v.early if len(grid)]
        points = np.vstack(ends or [volume.to_world[:3, 3] for volume in volumes] or [np.zeros(3)])
        return np.array([points.min(axis=0), points.max(axis=0)])

    def _solids(self, meshes: list[PlacedMesh]) -> list[Solid]:
        """A mesh that is small beside the smoke needs few nodes."""
        smoke, solids = max(float(np.linalg.norm(np.ptp(self._bounds, axis=0))), 1e-9), []
        for mesh in meshes:
            across = int(np.clip(4 * NODES_ACROSS * mesh.size / smoke, 10, NODES_ACROSS))
            make = partial(distances_of, mesh.shape, across)
            solids.append(Solid(self._kept.get(mesh.shape.digest, make), mesh.to_world))
        return solids

    def at(
        self,
        time: float,
        window: Window,
        size: Size,
        looped: Looped | None = None,
        *,
        needs_flow: bool = False,
    ) -> tuple[Scene, View, SceneContents]:
        middle, cycles = self._bounds.mean(axis=0), self.scene.cycles
        cast = self.cast(time, looped, needs_flow=needs_flow)
        lens = geometry.Lens.of(bpy.context.evaluated_depsgraph_get(), self.engine.aspect, window)
        focus = max(float(np.linalg.norm(middle - lens.to_world[:3, 3])), 1e-3)
        largest = sorted(cast.casters, key=lambda mesh: -mesh.size)[:MOST_CASTERS]
        shapes = list(dict.fromkeys(mesh.shape.digest for mesh in largest))[:MOST_SHAPES]
        scene = Scene(
            cast.volumes,
            [light for light in cast.lights if isinstance(light, Sun)],
            [light for light in cast.lights if isinstance(light, Lamp)],
            self._sky.now(),
            cast.anisotropy,
            min(cycles.volume_bounces, cycles.max_bounces),
            self._solids([mesh for mesh in largest if mesh.shape.digest in shapes]),
            self._solids(cast.holdouts),
        )
        return scene, View(lens.to_world, lens.projection, window, size, focus), cast
