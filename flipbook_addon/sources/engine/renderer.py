"""Render each kind of shot with the scene's engine, at no more cost than its purpose needs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from bpy.types import Scene

from ...imaging.arrays import Picture, Size, within
from ...imaging.window import Window
from ...spec.job import Render
from ...spec.kinds import LIGHT
from ..protocol import SAMPLE_SHARES, Footage, Framing, Purpose, Shot
from ..scene.camera import probes
from ..scene.camera.exposure import RenderExposure, Subject, why_no_layers
from ..scene.camera.shots import VELOCITY_SIDE, finished_shot, passes_for
from ..scene.contents import inspection
from ..scene.opening import OpenScene
from ..scene.overrides import Overrides
from ..scene.rendering import devices, velocity
from ..scene.rendering.engine import Engine
from ..scene.rendering.passes import Passes, color_only

EMPTY_ADVICE = (
    "Check that the camera sees the effect in this frame range, that it is enabled for renders, and"
    " that its simulation has a cache. Some Linux distributions' Blender draws no voxel volumes in"
    " Cycles; use --renderer voxel, EEVEE or the build from blender.org."
)


class EngineRenderer:
    """Cycles or EEVEE, whichever the scene has."""

    @staticmethod
    def checked(scene: Scene, render: Render, footage: Footage) -> Footage:
        is_cycles = scene.render.engine == "CYCLES"
        return replace(
            footage,
            has_velocity=True,
            checks_light=is_cycles and LIGHT in render.passes,  # EEVEE's is fitted to those six.
            empty_advice=EMPTY_ADVICE,
            fixed_cost=0.03 if is_cycles else 0.4,
        )

    @staticmethod
    def prepare(scene: Scene, device: str) -> str:
        return devices.choose(scene, device)

    def __init__(self, opened: OpenScene, footage: Footage, render: Render) -> None:
        self.engine = Engine(opened.scene, footage.aspect, opened.scratch)
        self.footage, self.render, self.progress = footage, render, opened.progress
        devices.apply(opened.scene, opened.device)
        is_by_object = render.blur and render.blur.blur == "objects"
        if is_by_object and (reason := why_no_layers(self.engine, render)):
            self.progress.note(f"The blur renders the whole scene each time, since {reason}.")

    def pictures(
        self, shots: Sequence[Shot], framing: Framing | None
    ) -> Iterator[tuple[Shot, Picture]]:
        for purpose, group in groupby(shots, key=lambda shot: shot.purpose):
            if framing:
                self.engine.forget()
            if framing and purpose != Purpose.PROBE:
                yield from self._framed(group, purpose, framing)
            else:
                exposure = partial(color_only, self.engine)
                yield from probes.render_probes(self.engine, group, exposure)

    def _framed(
        self, shots: Iterable[Shot], purpose: Purpose, framing: Framing
    ) -> Iterator[tuple[Shot, Picture]]:
        engine, render = self.engine, self.render
        with Overrides() as overrides:
            if purpose == Purpose.VELOCITY:
                velocity.set_up(engine, overrides)
                size = within(framing.size, VELOCITY_SIDE)
                yield from ((s, self._velocity(s.time, framing.window, size)) for s in shots)
                return
            engine.spend(overrides, SAMPLE_SHARES[purpose])
            if purpose == Purpose.FIT:
                engine.blur_sky(overrides)
            exposure: RenderExposure = partial(color_only, engine)
            if names := passes_for(purpose, render, self.footage):
                exposure = Passes(engine, overrides, names)
            is_limited = render.blur and inspection.may_end_with_its_range(engine.scene)
            limits = (self.footage.first, self.footage.last) if is_limited else None
            subject = Subject(exposure, limits, framing.period)
            yield from ((s, finished_shot(engine, s, framing, render, subject)) for s in shots)

    def _velocity(self, time: float, window: Window, size: Size) -> Picture:
        surfaces = velocity.of_surfaces(self.engine, time, window, size)
        found = {"surfaces": surfaces, "gas": velocity.of_gas(self.engine, window, size)}
        return {kind: image for kind, image in found.items() if image is not None}

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        return probes.search(self.engine, times, content, cell, self.progress)

    def notes(self) -> list[str]:
        return []

    def close(self) -> None:
        """Do nothing: it holds only the scene."""
