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
from .lighting import Lights
from .smoke import Smoke
from .solids import Solids
from .surroundings import Fields, Sky, lamp_of
from .view import View
from .volumes import Volume, evaluated

WHOLE_FRAME = 1e-3  # A moment this near to a frame is that frame.


class Frames:
    """One volume's last few frames, in its own space at the world's scale."""

    def __init__(self, volume: Volume, renderer: Renderer, frames: range) -> None:
        self.volume, self._go_to, self._names = volume, renderer.go_to, volume.names(frames)
        self._go_to(frames[len(frames) // 2])
        matrix = np.array(evaluated(volume.item).matrix_world)
        self._scale = scaling(np.maximum(np.linalg.norm(matrix[:3, :3], axis=0), 1e-6))
        self.middle = matrix[:3, :3] @ volume.middle() + matrix[:3, 3]
        self._is_carried = volume.moves and volume.has_velocity
        self._used = sorted(material_of(evaluated(volume.item)).used & self._names)
        self._kept: dict[tuple[int, float], Smoke] = {}

    def to_world(self) -> Image:
        return np.array(evaluated(self.volume.item).matrix_world) @ np.linalg.inv(self._scale)

    def on(self, frame: int, pixel: float, *, with_flow: bool) -> Smoke:
        """It may leave the scene on that frame."""
        volume, kept = self.volume, self._kept.get((frame, pixel))
        if not kept:
            self._go_to(frame)
            # Shots come in order, so only a neighbor can be wanted again.
            beside = (frame - 1, pixel), (frame + 1, pixel)
            self._kept = {key: self._kept[key] for key in beside if key in self._kept}
            grids = ((name, volume.grid(name).placed(self._scale)) for name in self._used)
            kept = Smoke({name: smoke.no_finer_than(grid, pixel) for name, grid in grids})
        if with_flow and self._is_carried and not kept.flow:
            self._go_to(frame)
            velocity, factor = volume.velocity()
            scale = factor * np.diag(self._scale)[:3]
            kept = Smoke(kept.grids, smoke.flow_levels(velocity.placed(self._scale), scale, pixel))
        self._kept[frame, pixel] = kept
        return kept

    def medium_at(self, time: float, pixel: float) -> Bricks:
        """It leaves the scene at `time`."""
        frame, share = math.floor(time + WHOLE_FRAME), (time + WHOLE_FRAME) % 1 - WHOLE_FRAME
        is_between = share >= WHOLE_FRAME and self.volume.moves
        frames = [self.on(frame + n, pixel, with_flow=is_between) for n in range(1 + is_between)]
        self._go_to(time)
        with naming(item := evaluated(self.volume.item), "Change its material"):
            (material := material_of(item)).check(self._names)  # Its values may be animated.
        shade = partial(material.shade, scale=self.volume.density_scale())
        shader = smoke.Shader(shade, material.channels, material.is_linear(self._names))
        shown = [] if item.hide_render else frames
        return smoke.medium_between(shown, share * is_between, shader, pixel)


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

    def _medium(self, time: float, pixel: float) -> Bricks:
        parts = [each.medium_at(time, pixel).placed(each.to_world()) for each in self._frames]
        try:
            return smoke.together(parts)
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
        medium = self._medium(time, _pixel(view))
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
        medium, flows = self._medium(round(time), pixel), []
        for frames, each in zip(self._frames, found, strict=True):
            matrix, turn = frames.to_world(), np.eye(4, dtype=np.float32)
            turn[:3, :3] = matrix[:3, :3].T
            levels = [Bricks(k.lattice, k.values @ turn).placed(matrix) for k in each.flow]
            flows.append(Smoke({}, levels))
        view = self._view(round(time), window, within(size, VELOCITY_SIDE))
        velocity = smoke.velocity_of(flows, medium.lattice)
        return {
            "gas": drawing.draw_motion(medium, velocity, view, self._solids(self.cast.holdouts))
        }

    def inner_travel(self, shutter: Shutter, window: Window, size: Size) -> float:
        view = self._view(moment := self.usable(shutter.moment), window, size)
        found = (each.on(round(moment), _pixel(view), with_flow=True) for each in self._frames)
        return max(each.speed(view.pixel) for each in found) * shutter.length


def _pixel(view: View) -> float:
    """Rounded, so that a camera that drifts does not make each frame be read again."""
    return 2 ** (round(4 * math.log2(view.pixel)) / 4)
