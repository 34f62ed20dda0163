"""The scene that is open in this Blender, as a source of frames."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ...blender import checks, compat
from ...blender.blend_files import open_blend
from ...imaging.arrays import Picture, Size
from ...imaging.window import Window
from ...progress import Progress
from ...spec.options import Changes, listed
from ...spec.sets import Member
from ...spec.settings import Settings
from ..cache import code_hash, short_hash
from ..protocol import Footage, Framing, Placement, Purpose, Shot
from . import (
    actions,
    dependencies,
    devices,
    fingerprint,
    inspection,
    placement,
    probes,
    seeds,
    selection,
    shutters,
    simulated,
    simulations,
    viewport,
    views,
    zones,
)
from .opening import OpenScene, in_scene, way_home
from .renderer import Renderer
from .shots import render_shots

# The code that a member's simulation depends on besides, and the code that a kept render does.
VARYING = ["sources/scene/actions.py", "sources/scene/seeds.py"]
RENDERING = ["sources/scene/*.py", "sources/voxels/*.py", "files/images.py"]
RENDERING += [f"imaging/{name}.py" for name in ("arrays", "color", "layering", "passes", "shutter")]
RENDERING += ["imaging/window.py"]
EMPTY_ADVICE = (
    "Check that the camera sees the effect in this frame range, that it is enabled for renders, and"
    " that its simulation has a cache. Some Linux distributions' Blender draws no voxel volumes in"
    " Cycles; use --renderer voxel, EEVEE or the build from blender.org."
)


def _footage(scene: Scene, settings: Settings) -> Footage:
    first, last = checks.frame_range(scene, settings)
    is_timed = settings.blur != "none" or settings.echo != "none"
    if settings.output == "sequence" and is_timed and not settings.loop:
        # Frames that are rendered again must see their neighbors, as they did the first time.
        reach = math.ceil(shutters.longest(scene, settings) / 360) + 1
        first = max(first - reach, min(first, scene.frame_start))
        last = min(last + reach, max(last, scene.frame_end))
    has_own_shutters = bool(shutters.differing(scene, settings))
    has_subframes: bool | None = not dependencies.holds_whole_frames(scene)
    if has_subframes and inspection.may_hold_whole_frames(scene) and not has_own_shutters:
        has_subframes = None
    return Footage(
        first,
        last,
        fps=scene.render.fps / scene.render.fps_base,
        aspect=compat.frame_aspect(scene.render),
        resolution=inspection.render_size(scene),
        empty_advice=EMPTY_ADVICE,
        has_subframes=has_subframes,
        has_velocity=True,
        has_later_frames=True,
        has_finer_detail=True,
        is_costly=True,
        probe_blur=1.5,
        fixed_cost=0.03 if scene.render.engine == "CYCLES" else 0.4,
    )


@dataclass(eq=False)
class SceneSource:
    """A Renderable. Its first render also simulates, after which `scene` is the simulated copy."""

    footage: Footage
    version: str
    look: str
    open: OpenScene
    settings: Settings  # With the member's own range.
    member: Member
    take: str  # Names what its action and seed make of the scene. Empty if they make nothing.
    angle: float
    _renderer: Renderer | None = None
    _is_simulated: bool = False

    @classmethod
    def of(cls, opened: OpenScene, member: Member) -> SceneSource:
        """Check one member of the set, or the only flipbook. Do so for all before any renders."""
        scene, settings, take = opened.scene, opened.settings, ""
        if member.action:
            action = actions.named(member.action)
            actions.owners(scene, action)
            frames, loop = actions.frame_range(scene, action), actions.cycles(action)
            settings = replace(settings, frames=frames, loop=settings.loop or loop)
            # The other actions decide which bones go back to rest.
            take = fingerprint.of_data({actions.named(name) for name in listed(settings.actions)})
        if member.action or member.seed:
            simulations.check_can_vary(scene)
            home = way_home(opened.file.origin, opened.cache) if simulations.has_any(scene) else ""
            take = short_hash(take, member.action, member.seed, home, code_hash(*VARYING))
        footage = _footage(scene, settings)
        if not (member.seed or member.view):
            dependencies.check(scene, footage.first, footage.last)
        footage = cls.checked(scene, settings, footage)
        angle = math.tau * member.view / settings.views
        turn = (angle, settings.turn_lights, str(opened.center)) if angle else None
        # Shots are known by the longest shutter, which may be an object's.
        shutter = settings.shutter if shutters.differing(scene, settings) else None
        look = short_hash(
            settings.that_change(Changes.RENDERS),
            settings.pass_names,
            (take, turn, shutter),
            code_hash(*RENDERING),
        )
        return cls(footage, opened.version, look, opened, settings, member, take, angle)

    @property
    def scene(self) -> Any:
        return self.open.scene

    @property
    def progress(self) -> Progress:
        return self.open.progress

    @staticmethod
    def checked(scene: Scene, settings: Settings, footage: Footage) -> Footage:
        """Refuse what only this kind of source cannot draw, and say what it can do."""
        return footage

    def _new_renderer(self) -> Renderer:
        return Renderer(self.scene, self.footage.aspect, self.open.scratch)

    def _pictures(
        self, renderer: Renderer, shots: Sequence[Shot], framing: Framing
    ) -> Iterator[tuple[Shot, Picture]]:
        return render_shots(renderer, shots, framing, self.settings)

    def render(
        self, shots: Sequence[Shot], framing: Framing | None
    ) -> Iterator[tuple[Shot, Picture]]:
        renderer = self._start_renderer()
        stage = "Rendering" if framing else "Finding the effect"
        if all(shot.purpose == Purpose.CHECK for shot in shots):
            stage = "Rendering frames to measure on"
        advance = self.progress.stage(stage, sum(map(self.footage.cost, shots)))
        if framing:
            if self.settings.blur != "none" or self.settings.output == "ladder":
                renderer.scene.render.use_motion_blur = False  # It would blur each exposure again.
            if framing.shutter.length and inspection.may_end_with_its_range(renderer.scene):
                renderer.limits = self.footage.first, self.footage.last
                renderer.period = framing.period
            pictures = self._pictures(renderer, shots, framing)
        else:
            assert all(shot.purpose == Purpose.PROBE for shot in shots)
            pictures = probes.render_probes(renderer, shots)
        with in_scene(self.scene):
            for shot, picture in pictures:
                self.open.outside.check()
                yield shot, picture
                advance(self.footage.cost(shot))

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        renderer = self._start_renderer()
        if not (samples := probes.search_samples(renderer, cell)):
            return content
        tick = self.progress.stage("Looking for sparks", len(times))
        with in_scene(self.scene):
            content = probes.with_sparks(renderer, times, content, samples, tick)
        self.open.outside.check()
        return content

    def place(self) -> Placement:
        renderer = self._start_renderer()
        with in_scene(self.scene):
            return placement.place(renderer, self.footage, self.settings.pivot, self.open.center)

    def simulate(self) -> None:
        """Bake the simulations that can be kept for other processes, and open the result."""
        self._take_turn()
        if self._is_simulated or simulations.cannot_be_kept(self.scene, is_varied=bool(self.take)):
            return
        self._is_simulated = True
        if not (simulations.has_any if self.take else simulations.needs_baking)(self.scene):
            self._vary()
            return

        def from_the_file(blend: Path) -> None:
            self.open.reopen()
            self._bake_simulations(blend)
            self.open.outside.check()

        last, name = math.ceil(self.footage.last), self.scene.name
        copy = simulated.kept_copy(self.open.cache / self.version / self.take, last, from_the_file)
        open_blend(copy, "on" if self.open.runs_scripts else "off")
        self.open.scene = bpy.data.scenes[name]
        selection.apply(self.scene, self.settings)
        if self.member.action:  # A linked rig does not save it.
            actions.play(self.scene, self.member.action, [])

    def _take_turn(self) -> None:
        """A set's sources share one Blender, and each starts from the file as it was saved."""
        if self.open.user not in (None, self):
            self.open.reopen()
            selection.apply(self.scene, self.settings)
            self._renderer, self._is_simulated = None, False
        self.open.user = self

    def _vary(self) -> None:
        with in_scene(self.scene):
            if self.member.action:
                actions.play(self.scene, self.member.action, listed(self.settings.actions))
            if self.member.seed:
                seeds.vary(self.scene, self.member.seed)

    def _bake_simulations(self, blend: Path) -> None:
        vary = self._vary if self.take else None
        with in_scene(self.scene):
            simulations.bake_into_copy(self.scene, self.footage.last, blend, self.progress, vary)

    def _start_renderer(self) -> Renderer:
        self._take_turn()
        if self._renderer:
            return self._renderer
        if note := devices.choose(self.scene, self.settings.device):
            self.progress.note(note)
        self.simulate()
        if not self._is_simulated:  # What a saved file could not keep.
            self._bake_simulations(self.open.scratch / "scene.blend")
        scene = self.scene
        with in_scene(scene):
            viewport.show_all_that_renders(scene)
            simulations.reach_frame(scene, self.footage.last)
            zones.play_linked(scene, math.ceil(self.footage.last) + 1, self.progress)
            if self.angle and self.open.center is not None:
                views.turn(
                    scene, self.open.center, self.angle, with_lights=self.settings.turn_lights
                )
            devices.apply(scene, self.settings.device)
            self._renderer = self._new_renderer()
        return self._renderer
