"""A scene's Volume objects and gas domains, as a source of frames."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from bpy.types import Scene

from ...imaging.arrays import Picture, Size
from ...imaging.window import Window
from ...spec.job import Render
from ..protocol import Footage, Framing, Placement, Purpose, Shot
from ..scene.opening import in_scene
from ..scene.placement import late_frames
from ..scene.renderer import Renderer
from ..scene.shots import finished_shot
from ..scene.source import SceneSource
from . import cast, walls
from .renderer import VoxelRenderer
from .volumes import Files

EMPTY_ADVICE = (
    "Check that the camera sees the smoke in this frame range, that its simulation has a cache, and"
    " that its material's density is not 0."
)


def _frames(footage: Footage) -> range:
    return range(math.floor(footage.first), math.ceil(footage.last) + 1)


class VoxelSource(SceneSource):
    @staticmethod
    def checked(scene: Scene, render: Render, footage: Footage) -> Footage:
        has_subframes = cast.checked(scene, render, _frames(footage)).has_subframes
        return replace(
            footage,
            has_subframes=has_subframes,
            has_velocity=has_subframes,
            empty_advice=EMPTY_ADVICE,
            fixed_cost=0.7,
        )

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        return content  # A probe averages the voxels, and so misses none.

    def place(self) -> Placement:
        placement, renderer, found = super().place(), self._start_renderer(), dict[str, str]()
        assert isinstance(renderer, VoxelRenderer)
        with in_scene(self.scene):
            for frame in late_frames(self.footage):
                renderer.go_to(frame)
                for volume in renderer.cast.volumes:
                    if isinstance(volume, Files) and (side := walls.reached_by(volume)):
                        found.setdefault(
                            volume.item.name,
                            f"By frame {frame}, the smoke of '{volume.item.name}' is cut off flat"
                            f" at its {side}. Simulate it in a larger box, or soften the cut with"
                            " Feather.",
                        )
        return replace(placement, notes=[*placement.notes, *found.values()])

    def _new_renderer(self) -> Renderer:
        footage = self.footage
        return VoxelRenderer(self.scene, footage.aspect, self.open.scratch, _frames(footage))

    def _pictures(
        self, renderer: Renderer, shots: Sequence[Shot], framing: Framing
    ) -> Iterator[tuple[Shot, Picture]]:
        assert isinstance(renderer, VoxelRenderer)
        if (render := self.member.render).blur:
            render = replace(render, blur=replace(render.blur, blur="scene"))
            renderer.limits, renderer.period = (
                (self.footage.first, self.footage.last),
                framing.period,
            )
        for shot in sorted(shots):  # By time, so that each frame is read once.
            if shot.purpose == Purpose.VELOCITY:
                yield shot, renderer.motion(shot.time, framing.window, framing.size)
                continue
            names = render.passes if shot.purpose == Purpose.CELL else ()
            exposure = partial(renderer.picture, names=names)
            yield shot, finished_shot(renderer, shot, framing, render, exposure)
