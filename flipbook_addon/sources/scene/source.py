"""Bake the scene that is open in this Blender, which must be the bake's own process."""

from __future__ import annotations

import hashlib
import json
import math
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import bpy

from ...atlas.plan import Plan, Probe, cell_size, explained_if_empty, make_plan
from ...atlas.timeline import Timeline, best_of, shots_needed
from ...blender import snapshot
from ...blender.blend_files import open_blend
from ...commands import pipeline
from ...files import cache
from ...files.atomic import write_whole
from ...files.locks import locked
from ...files.publishing import Destination
from ...files.scratch import scratch_folder
from ...imaging.arrays import Picture, Size
from ...imaging.cycle import difference
from ...imaging.shutter import Shutter
from ...imaging.window import Window
from ...progress import Event, Progress
from ...spec.settings import Settings
from ..cache import RenderFolder
from ..protocol import Clip, Footage, Purpose, Shot
from . import (
    compositor,
    dependencies,
    devices,
    inspection,
    jitter,
    mantaflow,
    passes,
    probes,
    selection,
    simulated,
    simulations,
    viewport,
    zones,
)
from .fingerprint import OutsideFiles, fingerprint
from .probes import render_probes
from .renderer import Renderer
from .shots import Framing, cost, render_shots

Shoot = Callable[[Sequence[Shot]], Iterator[tuple[Shot, Picture]]]


@dataclass(frozen=True)
class Order:
    """One flipbook to make."""

    origin: Path  # The artist's file.
    reopen: Callable[[], Any]  # Loads the scene anew, and returns it.
    settings: Settings
    out: Path
    cache: Path
    extras: pipeline.Extras | None = None


class Bake(ExitStack):
    """Checks the scene at once. It simulates and renders only for shots that are not kept."""

    def __init__(self, scene: Any, order: Order, progress: Progress) -> None:
        super().__init__()
        self.scene, self.order, self.progress = scene, order, progress
        self.settings = settings = order.settings
        inspection.view_layer(scene)
        self.runs_scripts = snapshot.scripts_are_allowed()
        # A simulated copy refers back to the project's textures, so it serves only that project.
        home = _way_home(order) if simulations.needs_baking(scene) else ""
        self.version, self.outside = fingerprint(scene, home, runs_scripts=self.runs_scripts)
        selection.apply(scene, settings)
        whole_frames = dependencies.holds_whole_frames(scene)
        self.footage = footage = inspection.footage(scene, settings, whole_frames=whole_frames)
        cell = cell_size(footage, settings)
        jitter.check(scene, settings)
        passes.check(scene, settings)
        dependencies.check(scene, footage.first, footage.last)
        simulations.check(scene)
        compositor.check(scene)
        mantaflow.check()
        self.destination: Destination = pipeline.checked_destination(
            order.out, footage, settings, [order.origin], progress, order.extras
        )
        self._opened = OutsideFiles()
        self._opened.watch(Path(bpy.data.filepath))
        key = hashlib.sha256(ascii([cell, settings.for_rendering()]).encode()).hexdigest()[:16]
        self.renders = RenderFolder(order.cache / self.version / key)
        self.rendered, self.simulated = 0, False

    def _stored_plan(self) -> tuple[bool, Plan] | None:
        """Whether the scene has only whole frames, and the plan, unless it is absent or damaged."""
        with suppress(OSError, ValueError):
            text, _, checksum = (self.renders.folder / "plan.json").read_bytes().rpartition(b"\n")
            if checksum == b"%d" % zlib.crc32(text):
                whole_frames, plan = json.loads(text)
                return whole_frames, Plan.from_dict(plan)
        return None

    @property
    def is_planned(self) -> bool:
        return self._stored_plan() is not None

    @cached_property
    def plan(self) -> Plan:
        """Made once and stored, so that every machine of a farm frames the effect the same."""
        path = self.renders.folder / "plan.json"
        cache.claim(self.renders.folder.parent, self.order.origin)
        self.renders.folder.mkdir(exist_ok=True)
        with locked(path.with_name("lock")):
            if not self.is_planned:
                footage = self.footage
                if not footage.whole_frames and inspection.may_hold_whole_frames(self.scene):
                    footage = replace(footage, whole_frames=_stands_still(footage, self._probe))
                plan = asdict(make_plan(footage, self.settings, self._probe, self._with_sparks))
                text = json.dumps([footage.whole_frames, plan]).encode()
                write_whole(path, b"%s\n%d" % (text, zlib.crc32(text)))
        stored = self._stored_plan()
        assert stored
        self.footage = replace(self.footage, whole_frames=stored[0])
        return stored[1]

    @cached_property
    def shots(self) -> list[Shot]:
        plan = self.plan
        return shots_needed(self.footage, plan, self.settings)

    def missing(self, shots: Sequence[Shot]) -> list[Shot]:
        return [shot for shot in shots if shot not in self.renders]

    def render(self, shots: Sequence[Shot]) -> None:
        missing = self.missing(shots)
        if any(shot.purpose != Purpose.PROBE for shot in set(shots) - set(missing)):
            self.progress.note(f"Reusing {len(shots) - len(missing)} of {len(shots)} renders.")
        if missing:
            framing = _framing(self.renderer, self.footage, self.plan)
            shoot = partial(render_shots, self.renderer, framing=framing, settings=self.settings)
            self._keep("Rendering", missing, shoot)

    def finish(self) -> Event:
        """Make the flipbook from the kept renders, which must all be there."""
        timeline = Timeline(self._clip(self.shots), self.footage, self.plan, self.settings)
        with explained_if_empty(self.footage, self._probe):
            result = pipeline.finish(timeline, self.destination, self.progress, self.order.extras)
        return result | {"rendered": self.rendered}

    def _with_sparks(
        self, times: Sequence[float], content: Window | None, cell: Size
    ) -> Window | None:
        if not (samples := probes.search_samples(self.renderer, cell)):
            return content
        tick = self.progress.stage("Looking for sparks", len(times))
        with _in_scene(self.scene):
            content = probes.with_sparks(self.renderer, times, content, samples, tick)
        self.outside.check()
        return content

    def _probe(self, shots: Sequence[Shot]) -> Clip:
        if missing := self.missing(shots):
            self._keep("Finding the effect", missing, partial(render_probes, self.renderer))
        return self._clip(shots)

    def _keep(self, label: str, shots: Sequence[Shot], shoot: Shoot) -> None:
        advance = self.progress.stage(label, sum(map(cost, shots)))
        with _in_scene(self.scene):
            for shot, picture in shoot(shots):
                self.outside.check()
                self.renders.write(shot, picture)
                self.rendered += 1
                advance(cost(shot))

    def _clip(self, shots: Sequence[Shot]) -> Clip:
        available = set(shots)
        return lambda shot: self.renders.read(best_of(shot, available))

    def simulate(self) -> None:
        """Bake the simulations that can be kept for other processes, and open the result."""
        if self.simulated or simulations.has_linked_unbaked(self.scene):
            return
        self.simulated = True
        if not simulations.needs_baking(self.scene):
            return

        def from_the_file(blend: Path) -> None:
            scene = self.order.reopen()
            self._opened.check()
            self._simulate(scene, blend)
            self.outside.check()

        last, name = math.ceil(self.footage.last), self.scene.name
        copy = simulated.kept_copy(self.renders.folder.parent, last, from_the_file)
        open_blend(copy, "on" if self.runs_scripts else "off")
        self.scene = bpy.data.scenes[name]
        selection.apply(self.scene, self.settings)

    @cached_property
    def renderer(self) -> Renderer:
        if note := devices.choose(self.scene, self.settings.device):
            self.progress.note(note)
        scratch = self.enter_context(scratch_folder())
        self.simulate()
        if not self.simulated:  # What a saved file could not keep.
            self._simulate(self.scene, scratch / "scene.blend")
        with _in_scene(self.scene):
            viewport.show_all_that_renders(self.scene)
            simulations.reach_frame(self.scene, self.footage.last)
            zones.play_linked(self.scene, math.ceil(self.footage.last) + 1, self.progress)
            devices.apply(self.scene, self.settings.device)
            return Renderer(self.scene, self.footage.aspect, scratch)

    def _simulate(self, scene: Any, blend: Path) -> None:
        with _in_scene(scene):
            simulations.bake_into_copy(scene, self.footage.last, blend, self.progress)


def bake(scene: Any, order: Order, progress: Progress) -> Event:
    with Bake(scene, order, progress) as job:
        job.render(job.shots)
        result = job.finish()
    cache.trim(order.cache)
    return result


def _way_home(order: Order) -> str:
    """From the cache to the artist's folder: the same wherever a farm mounts the two."""
    folder = order.origin.absolute().parent
    same_drive = folder.drive == order.cache.drive
    return Path(os.path.relpath(folder, order.cache) if same_drive else folder).as_posix()


def _in_scene(scene: Any) -> Any:
    return bpy.context.temp_override(scene=scene, view_layer=inspection.view_layer(scene))


def _framing(renderer: Renderer, footage: Footage, plan: Plan) -> Framing:
    if plan.shutter.length:
        renderer.scene.render.use_motion_blur = False  # It would blur each exposure again.
    if not plan.shutter.length or footage.whole_frames:
        return Framing(plan.window, plan.cell, lambda time: Shutter(time, 0))
    if inspection.may_end_with_its_range(renderer.scene):
        renderer.limits, renderer.period = (footage.first, footage.last), plan.own_period
    return Framing(plan.window, plan.cell, plan.shutter_at)


def _stands_still(footage: Footage, probe: Probe) -> bool:
    """Whether the picture changes in jumps at whole frames, and hardly at all between them."""
    span = footage.last - footage.first
    frames = {math.floor(footage.first + span * share) for share in (0.25, 0.6)}
    trios = [[Shot.at(f + part, Purpose.PROBE) for part in (0.1, 0.9, 1)] for f in sorted(frames)]
    clip = probe([shot for trio in trios for shot in trio])
    pictures = [[clip(shot)["color"] for shot in trio] for trio in trios]
    within = sum(difference(early, late) for early, late, _ in pictures)
    across = sum(difference(late, following) for _, late, following in pictures)
    return across > 1.5 * within
