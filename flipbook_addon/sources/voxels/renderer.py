"""Draw a scene's frames with the voxel renderer. Cameras and colors are still Blender's."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
from bpy.types import Scene

from ...errors import FlipbookError
from ...imaging.arrays import Picture, Size, within
from ...imaging.dissolve import Dissolve
from ...imaging.window import Window
from ...spec.job import Render
from ...spec.kinds import LIGHT
from ...volume import adapters
from ...volume.drawing import VolumeRenderer
from ...volume.gpu import DeviceError
from ...volume.matrices import shortest_step
from ..protocol import SAMPLE_SHARES, Footage, Framing, Purpose, Shot
from ..scene.camera import probes
from ..scene.camera.exposure import Subject
from ..scene.camera.shots import VELOCITY_SIDE, finished_shot, passes_for
from ..scene.opening import OpenScene
from ..scene.overrides import Overrides
from ..scene.rendering import devices, velocity
from ..scene.rendering.engine import Engine
from . import refusals, surfaces, walls
from .materials import patterns_in_use
from .simulations import simulations_in
from .stage import Looped, Stage

EMPTY_ADVICE = (
    "Check that the camera sees the smoke in this frame range, that its simulation has a cache, and"
    " that its material's density is not 0."
)
SLOW_START = (
    " Direct3D may take minutes to compile a new material. A graphics driver that has Vulkan"
    " starts sooner."
)
Result = TypeVar("Result")
TRIES = 4  # For one picture.
PROBE_ROUGHNESS = 2
FITTED_LIGHT_PIXELS = 3  # Fitted light keeps no finer shadows than this.


def _frames(footage: Footage) -> range:
    return range(math.floor(footage.first), math.ceil(footage.last) + 1)


class VoxelRenderer:
    """The voxel renderer. Blender's engine adds any surfaces, and finishes the picture."""

    @staticmethod
    def checked(scene: Scene, render: Render, footage: Footage) -> Footage:
        problems, simulations = list[str](), simulations_in(scene)
        for each in simulations:
            each.check(_frames(footage))
            if each.wanted and not each.names:
                lacking = ", ".join(f"'{name}'" for name in each.wanted)
                problems.append(
                    f"The volume '{each.item.name}' has no grid {lacking}, which its material"
                    " reads: name one that it has"
                )
        refusals.refuse(problems)
        carried = [each.has_velocity for each in simulations if each.moves]
        return replace(
            footage,
            has_subframes=all(carried) if carried else footage.has_subframes,
            has_velocity=bool(carried) and all(carried),
            blends_volumes=bool(carried),
            checks_light=LIGHT in render.passes,
            empty_advice=EMPTY_ADVICE,
            fixed_cost=0.5,
        )

    @staticmethod
    def prepare(scene: Scene, device: str) -> str:
        name = adapters.chosen(device, patterns_in_use()).name
        return f"The voxel renderer draws on {name}.{SLOW_START * name.endswith('D3D12')}"

    def __init__(self, opened: OpenScene, footage: Footage, render: Render) -> None:
        self.engine = engine = Engine(opened.scene, footage.aspect, opened.scratch)
        self.footage, self.progress, self._device = footage, opened.progress, opened.device
        self.render = replace(render, blur=render.blur and replace(render.blur, blur="scene"))
        self.stage = Stage(engine, _frames(footage))
        self._patterns = patterns_in_use()
        self.painter = VolumeRenderer(adapters.chosen(opened.device, self._patterns))
        # Smoke has no noise, so only the engine's own renders are denoised.
        self._denoises, self._is_engine_ready = engine.scene.cycles.use_denoising, False
        Overrides().set(engine.scene.cycles, use_denoising=False)

    def close(self) -> None:
        self.painter.close()

    def pictures(
        self, shots: Sequence[Shot], framing: Framing | None
    ) -> Iterator[tuple[Shot, Picture]]:
        # By time, so that each frame is read once. A loop has probes among its cells.
        engine, rough = self.engine, {s for s in shots if s.purpose == Purpose.PROBE}
        exposure = partial(self._exposure, purpose=Purpose.PROBE)
        yield from probes.render_probes(engine, sorted(rough), exposure)
        if not framing:
            return
        limits = (self.footage.first, self.footage.last) if self.render.blur else None
        for shot in sorted(set(shots) - rough):
            if shot.purpose == Purpose.VELOCITY:
                size = within(framing.size, VELOCITY_SIDE)
                yield shot, self._motion(shot.time, framing.window, size)
                continue
            with Overrides() as overrides:
                engine.spend(overrides, SAMPLE_SHARES[shot.purpose])
                exposure = partial(self._exposure, purpose=shot.purpose)
                if shot.dissolve:
                    exposure = partial(self._dissolved, shot=shot)
                subject = Subject(exposure, limits, framing.period, self._speed)
                picture = finished_shot(engine, shot, framing, self.render, subject)
            yield shot, picture

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        """A probe misses no smoke, but it may miss small debris."""
        casts = [self.stage.cast(time) for time in (times[0], times[len(times) // 2], times[-1])]
        if not (cast := next((each for each in casts if each.with_surfaces), None)):
            return content
        with surfaces.without_volumes(self.engine, cast):
            return probes.search(self.engine, times, content, cell, self.progress)

    def notes(self) -> list[str]:
        return walls.notes(self.stage, self.footage)

    def _on_the_device(self, draw: Callable[[VolumeRenderer], Result]) -> Result:
        """A device that is lost is replaced, and only this picture is drawn again."""
        for tries_left in reversed(range(TRIES)):
            try:
                return draw(self.painter)
            except DeviceError as error:
                failure = f"{self.painter.gpu.name}, failed ({error})."
            if tries_left:
                gpu = adapters.replacement(self.painter.gpu, self._device, self._patterns)
                self.painter = VolumeRenderer(gpu)
                self.progress.note(f"{failure} The bake goes on in smaller steps, on {gpu.name}.")
        raise FlipbookError(
            f"{failure} Close other programs that use it, update its driver, or choose another"
            " with --device. The finished frames are kept for the next bake."
        )

    def _dissolved(self, time: float, window: Window, size: Size, shot: Shot) -> Picture:
        """The smoke is blended before it is shaded. Whatever else moves is faded over it."""
        looped = Looped(dissolve := Dissolve(*shot.dissolve), time)
        share = 1 if self.stage.is_still else dissolve.share(time)
        total: Picture = {}
        for moment, weight in ((time, share), (time + dissolve.period, 1 - share)):
            found = self._exposure(moment, window, size, shot.purpose, looped) if weight else {}
            total |= {k: total.get(k, 0) + np.float32(weight) * v for k, v in found.items()}
        return total

    def _exposure(
        self,
        time: float,
        window: Window,
        size: Size,
        purpose: Purpose,
        looped: Looped | None = None,
    ) -> Picture:
        names, engine = passes_for(purpose, self.render, self.footage), self.engine
        (scene, view, cast), rendered = self.stage.at(time, window, size, looped), None
        if surfaces.are_needed(engine, cast):
            self._ready_the_engine()
            with surfaces.without_volumes(engine, cast) as overrides:
                is_denoised = self._denoises and purpose in (Purpose.CELL, Purpose.CHECK)
                overrides.set(engine.scene.cycles, use_denoising=is_denoised)
                rendered = surfaces.Rendered.of(engine, time, window, size, names)
        seen = rendered.surfaces if rendered else None
        roughness = PROBE_ROUGHNESS if purpose == Purpose.PROBE else 1
        is_fitted = LIGHT in self.render.passes and purpose in (Purpose.CELL, Purpose.FIT)
        pixels = FITTED_LIGHT_PIXELS if is_fitted else 1
        drawn = self._on_the_device(lambda it: it.draw(scene, view, names, seen, roughness, pixels))
        return rendered.under(drawn) if rendered else drawn.layers

    def _ready_the_engine(self) -> None:
        """Tell Cycles the device, once a scene turns out to have surfaces."""
        if not self._is_engine_ready:
            self._is_engine_ready, scene = True, self.engine.scene
            if scene.render.engine == "CYCLES" and (note := devices.choose(scene, self._device)):
                self.progress.note(note)
            devices.apply(scene, self._device)

    def _motion(self, time: float, window: Window, size: Size) -> Picture:
        """The velocity that the camera sees on the nearest frame."""
        scene, view, cast = self.stage.at(round(time), window, size, needs_flow=True)
        found = {"gas": self._on_the_device(lambda it: it.motion(scene, view))}
        if cast.with_surfaces:
            self.engine.forget()
            with surfaces.without_volumes(self.engine, cast) as overrides:
                velocity.set_up(self.engine, overrides)
                if (own := velocity.of_surfaces(self.engine, time, window, size)) is not None:
                    found["surfaces"] = own
        return found

    def _speed(self, time: float, window: Window, size: Size) -> float:
        """How far the smoke's quicker parts go in a frame: in pixels, or voxels if larger."""
        moment = round(time)
        (scene, view, _), fastest = self.stage.at(moment, window, size, needs_flow=True), 0.0
        for volume in scene.volumes:
            for grid in filter(len, volume.early) if volume.flow else ():
                assert volume.flow
                ways = volume.flow.nearest(grid.middles) @ volume.to_world[:3, :3].T
                unit = max(view.pixel, shortest_step(volume.to_world @ grid.matrix))
                fastest = max(fastest, np.percentile(np.linalg.norm(ways, axis=1), 95) / unit)
        return fastest
