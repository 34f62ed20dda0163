"""The scene that is open in this Blender, as a source of frames."""

from __future__ import annotations

import gc
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ... import VERSION
from ...blender import compat
from ...blender.blend_files import open_blend
from ...blender.checks import named_action
from ...imaging.arrays import Picture, Size
from ...imaging.window import Window
from ...progress import Progress
from ...spec.job import Layout, Member, Simulation
from ..cache import CACHE_FORMAT, short_hash
from ..protocol import Footage, Framing, Placement, Purpose, Shot
from . import placement
from .camera import shutters
from .contents import dependencies, fingerprint, inspection, looks
from .opening import OpenScene, in_scene, relative_origin
from .renderer import Renderer
from .rendering import view
from .setup import actions, seeds, selection, viewport, views
from .simulation import simulated, simulations, zones


def _footage(scene: Scene, layout: Layout) -> Footage:
    (first, last), own_shutters = layout.frames, shutters.differing(scene, layout.blur).values()
    if layout.sees_neighbors:
        reach = math.ceil(max([layout.blur.shutter if layout.blur else 0, *own_shutters]) / 360) + 1
        first = max(first - reach, min(first, scene.frame_start))
        last = min(last + reach, max(last, scene.frame_end))
    has_subframes: bool | None = not dependencies.holds_whole_frames(scene)
    if has_subframes and inspection.may_hold_whole_frames(scene) and not own_shutters:
        has_subframes = None
    return Footage(
        first,
        last,
        fps=scene.render.fps / scene.render.fps_base,
        aspect=compat.frame_aspect(scene.render),
        resolution=compat.render_size(scene),
        empty_advice="",
        has_subframes=has_subframes,
        has_later_frames=True,
        has_finer_detail=True,
        is_costly=True,
        longest_shutter=max(own_shutters, default=0),
        probe_blur=1.5,
    )


@dataclass
class SceneSource:
    """One member of a job, as a Renderable. After its first render, `scene` is simulated."""

    footage: Footage
    version: str
    look: str
    open: OpenScene
    member: Member
    take: str  # Names what its action and seed make of the scene. Empty if they make nothing.
    kind: type[Renderer]

    @classmethod
    def of(cls, opened: OpenScene, member: Member, kind: type[Renderer]) -> SceneSource:
        """Check one member of the job. Do so for all before any renders."""
        scene, simulation, render, take = opened.scene, member.simulation, member.render, ""
        if simulation.action:
            actions.owners(scene, named_action(simulation.action))
            # The other actions decide which bones go back to rest.
            take = fingerprint.of_data(set(map(named_action, simulation.actions)))
        if simulation != Simulation():
            simulations.check_can_vary(scene)
            home = (
                relative_origin(opened.file.origin, opened.cache)
                if simulations.has_any(scene)
                else ""
            )
            take = short_hash(simulation, take, home)
        footage = _footage(scene, member.layout)
        if not (simulation.seed or render.angle):
            dependencies.check(scene, footage.first, footage.last)
        center = str(opened.center) if render.angle else None
        look = short_hash(render, center, take, VERSION)
        footage = kind.checked(scene, render, footage)
        return cls(footage, opened.version, look, opened, member, take, kind)

    @property
    def scene(self) -> Any:
        return self.open.scene

    @property
    def progress(self) -> Progress:
        return self.open.progress

    def render(
        self, shots: Sequence[Shot], framing: Framing | None
    ) -> Iterator[tuple[Shot, Picture]]:
        renderer = self._start_renderer()
        stage = "Rendering" if framing else "Finding the effect"
        if all(shot.purpose == Purpose.CHECK for shot in shots):
            stage = "Rendering frames to measure on"
        advance = self.progress.stage(stage, sum(map(self.footage.cost, shots)))
        assert framing or all(shot.purpose == Purpose.PROBE for shot in shots)
        if framing and self.member.render.blur:
            self.scene.render.use_motion_blur = False  # It would blur each exposure again.
        with in_scene(self.scene):
            for shot, picture in renderer.pictures(shots, framing):
                self.open.outside.check()
                yield shot, picture
                advance(self.footage.cost(shot))

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        renderer = self._start_renderer()
        with in_scene(self.scene):
            content = renderer.search(times, content, cell)
        self.open.outside.check()
        return content

    def place(self) -> Placement:
        renderer, pivot = self._start_renderer(), self.member.layout.pivot
        with in_scene(self.scene):
            found = placement.place(self.scene, self.footage, pivot, self.open.center)
            return replace(
                found, notes=[*found.notes, *renderer.notes()], view=view.record(self.scene)
            )

    def simulate(self) -> None:
        """Bake the simulations that can be kept for other processes, and open the result."""
        context = self.open.context_of(self.member)
        if context.is_simulated or simulations.cannot_be_kept(
            self.scene, is_varied=bool(self.take)
        ):
            return
        context.is_simulated = True
        if not (simulations.has_any if self.take else simulations.needs_baking)(self.scene):
            self._vary()
            return

        def from_the_file(blend: Path) -> None:
            twin = self._twin_of(blend.parent)
            self.open.reopen()
            self._bake_simulations(blend, twin)
            self.open.outside.check()

        last, name = math.ceil(self.footage.last), self.scene.name
        copy = simulated.kept_copy(self.open.cache / self.version / self.take, last, from_the_file)
        open_blend(copy, "on" if self.open.runs_scripts else "off")
        self.open.scene = bpy.data.scenes[name]
        selection.apply(self.scene, self.member.render)
        if action := self.member.simulation.action:  # A linked rig does not save it.
            actions.play(self.scene, action, [])

    def _twin_of(self, folder: Path) -> Path | None:
        """A kept copy whose simulations will do. The file must be opened again after this."""
        opened = self.open
        if opened.runs_scripts:
            return None  # A script may read anything.
        if any(cache.use_disk_cache for cache in simulations.unbaked_caches(self.scene)):
            return None
        opened.reopen()
        program = bpy.app.build_hash, CACHE_FORMAT
        motion = short_hash(program, self.take, looks.motion_hash(self.scene))
        return simulated.twin_of(folder, opened.cache, motion)

    def _vary(self) -> None:
        simulation = self.member.simulation
        with in_scene(self.scene):
            if simulation.action:
                actions.play(self.scene, simulation.action, simulation.actions)
            if simulation.seed:
                seeds.vary(self.scene, simulation.seed)

    def _bake_simulations(self, blend: Path, twin: Path | None = None) -> None:
        vary, last = self._vary if self.take else None, self.footage.last
        with in_scene(self.scene):
            simulations.bake_into_copy(self.scene, last, blend, self.progress, vary, twin)

    def _start_renderer(self) -> Renderer:
        context, render = self.open.context_of(self.member), self.member.render
        if context.renderer:
            return context.renderer
        gc.freeze()  # Mantaflow collects garbage on every frame, and would walk all of our modules.
        if note := self.kind.prepare(self.scene, self.open.device):
            self.progress.note(note)
        self.simulate()
        if not context.is_simulated:  # What a saved file could not keep.
            self._bake_simulations(self.open.scratch / "scene.blend")
        with in_scene(scene := self.scene):
            viewport.show_all_that_renders(scene)
            simulations.reach_frame(scene, self.footage.last)
            zones.play_linked(scene, math.ceil(self.footage.last) + 1, self.progress)
            if render.angle and self.open.center is not None:
                views.turn(scene, self.open.center, render.angle, with_lights=render.turn_lights)
            context.renderer = self.kind(self.open, self.footage, render)
        return context.renderer
