"""A scene's renderer that draws its voxels itself. Cameras and colors are still Blender's."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...errors import FlipbookError
from ...imaging.arrays import Image, Picture, Size, within
from ...imaging.shutter import Shutter
from ...imaging.window import Window
from ..scene import geometry
from ..scene.overrides import Overrides
from ..scene.renderer import Renderer
from ..scene.shots import VELOCITY_SIDE
from . import drawing, smoke
from .bricks import Bricks
from .cast import Cast, material_of, naming
from .lattice import TooLarge, scaling
from .lighting import MEDIUM_CHANNELS, Lights
from .smoke import Smoke
from .solids import Solids
from .surroundings import Fields, Sky, lamp_of
from .view import View
from .volumes import Volume, evaluated

KEPT_FRAMES = 3
WHOLE_FRAME = 1e-3  # A moment this near to a frame is that frame.


class Frames:
    """One volume's last few frames, in its own space at the world's scale."""

    def __init__(self, volume: Volume, renderer: Renderer, frames: range) -> None:
        self.volume, self._go_to, self._names = volume, renderer.go_to, volume.names(frames)
        self._go_to(frames[len(frames) // 2])
        matrix = np.array(evaluated(volume.item).matrix_world)
        self._scale = scaling(np.maximum(np.linalg.norm(matrix[:3, :3], axis=0), 1e-6))
        self.middle = matrix[:3, :3] @ volume.middle() + matrix[:3, 3]
        self._kept: dict[tuple[int, float, bool], Smoke] = {}

    def to_world(self) -> Image:
        return np.array(evaluated(self.volume.item).matrix_world) @ np.linalg.inv(self._scale)

    def on(self, frame: int, pixel: float, *, with_flow: bool) -> Smoke:
        """It may leave the scene on that frame."""
        for key in ((frame, pixel, True), (frame, pixel, with_flow)):
            if key in self._kept:
                return self._kept[key]
        self._go_to(frame)
        earlier = self._kept.pop((frame, pixel, False), None)
        found = earlier or Smoke(self._medium(pixel))
        if with_flow and self.volume.moves and self.volume.has_velocity:
            velocity, factor = self.volume.velocity()
            ways = Bricks(velocity.lattice, velocity.values * np.diag(self._scale)[:3].astype("f4"))
            found = Smoke(found.medium, smoke.flow_levels(ways.placed(self._scale), factor, pixel))
        self._kept = dict([*self._kept.items(), ((frame, pixel, with_flow), found)][-KEPT_FRAMES:])
        return found

    def _medium(self, pixel: float) -> Bricks:
        volume, item = self.volume, evaluated(self.volume.item)
        with naming(item, "Change its material"):
            (material := material_of(item)).check(self._names)  # Its values may be animated.
        names = [] if item.hide_render else sorted(material.used & self._names)
        grids = {k: smoke.no_finer_than(volume.grid(k).placed(self._scale), pixel) for k in names}
        if not any(grid.lattice.count for grid in grids.values()):
            return Bricks.of_blocks(scaling(pixel), [], MEDIUM_CHANNELS)
        shader = partial(material.shade, scale=volume.density_scale())
        return smoke.shaded(grids, shader, pixel, is_linear=material.is_linear(self._names))

    def at(self, time: float, pixel: float) -> Bricks:
        frame, share = math.floor(time + WHOLE_FRAME), (time + WHOLE_FRAME) % 1 - WHOLE_FRAME
        if share < WHOLE_FRAME:
            return self.on(frame, pixel, with_flow=False).medium
        return smoke.carried(*(self.on(frame + n, pixel, with_flow=True) for n in (0, 1)), share)


class VoxelRenderer(Renderer):
    _time: float | None = None

    def __init__(self, scene: Scene, aspect: float, scratch: Path, frames: range) -> None:
        super().__init__(scene, aspect, scratch)
        Overrides().set(scene.cycles, use_denoising=False)
        self.cast, self._sky, self._fields = Cast.of(scene), Sky(scene, scratch), Fields()
        self._frames = [Frames(volume, self, frames) for volume in self.cast.volumes]

    def go_to(self, time: float) -> None:
        """A gas domain reads its cache again on each change of frame, even to the same one."""
        if time != self._time:
            super().go_to(time)
            self._time = time

    def _view(self, time: float, window: Window, size: Size) -> View:
        self.go_to(time)
        lens = geometry.Lens.of(bpy.context.evaluated_depsgraph_get(), self.aspect, window)
        eye = lens.to_world[:3, 3]
        focus = min(float(np.linalg.norm(each.middle - eye)) for each in self._frames)
        return View(lens.to_world, lens.projection, window, size, max(focus, 1e-3))

    def _solids(self, items: list[Any]) -> Solids:
        return Solids([field for field in map(self._fields.of, items) if field])

    def _placed(self, time: float, parts: list[Bricks]) -> Bricks:
        self.go_to(time)
        pairs = zip(parts, self._frames, strict=True)
        try:
            return smoke.together([part.placed(each.to_world()) for part, each in pairs])
        except TooLarge:
            raise FlipbookError(
                "The volumes lie too far apart for the size of their voxels. Bake them one at a"
                " time, with --collection."
            ) from None

    def picture(
        self, time: float, window: Window, size: Size, names: Collection[str] = (), **light: Any
    ) -> Picture:
        """Scene light as `color`, and the layers of the passes in `names`."""
        view = self._view(time, window, size)
        medium = self._placed(time, [each.at(time, _pixel(view)) for each in self._frames])
        materials = (material_of(evaluated(volume.item)) for volume in self.cast.volumes)
        lights = Lights(
            [lamp_of(item) for item in self.cast.lamps],
            self._sky.now(),
            anisotropy=max((g for each in materials for g in each.anisotropies), default=0),
            bounces=min(self.scene.cycles.volume_bounces, self.scene.cycles.max_bounces),
            solids=self._solids(self.cast.shadow_casters),
            **light,
        )
        return drawing.draw(medium, lights, view, self._solids(self.cast.holdouts), names)

    def passes(self, time: float, window: Window, size: Size) -> dict[str, Image]:
        """Only probes come this way, and their light may be rough."""
        return {"Combined": self.picture(time, window, size, soft_nodes=8)["color"]}

    def motion(self, time: float, window: Window, size: Size) -> Picture:
        """The velocity that the camera sees on the nearest frame. `size` is the cells'."""
        pixel = _pixel(self._view(time, window, size))
        found = [each.on(round(time), pixel, with_flow=True) for each in self._frames]
        medium, flows = self._placed(time, [each.medium for each in found]), []
        for frames, each in zip(self._frames, found, strict=True):
            matrix = frames.to_world()
            turn = np.eye(4, dtype=np.float32)
            turn[:3, :3] = matrix[:3, :3].T
            levels = [Bricks(k.lattice, k.values @ turn).placed(matrix) for k in each.flow]
            flows.append(Smoke(medium, levels))
        view = self._view(time, window, within(size, VELOCITY_SIDE))
        velocity, holdouts = (
            smoke.velocity_of(flows, medium.lattice),
            self._solids(self.cast.holdouts),
        )
        return {"gas": drawing.draw_motion(medium, velocity, view, holdouts)}

    def inner_travel(self, shutter: Shutter, window: Window, size: Size) -> float:
        view = self._view(moment := self.usable(shutter.moment), window, size)
        found = (each.on(round(moment), _pixel(view), with_flow=True) for each in self._frames)
        # Smoke has no detail finer than its nodes, so it may jump that far.
        speeds = (each.speed / max(view.pixel, each.medium.lattice.spacing) for each in found)
        return max(speeds) * shutter.length


def _pixel(view: View) -> float:
    """Rounded, so that a camera that drifts does not make each frame be read again."""
    return 2 ** (round(4 * math.log2(view.pixel)) / 4)
