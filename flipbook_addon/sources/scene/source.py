"""The scene that is open in this Blender, as a source of frames."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ...blender import checks, compat, snapshot
from ...blender.blend_files import open_blend
from ...imaging.arrays import Picture, Size
from ...imaging.window import Window
from ...progress import Progress
from ...spec.options import Changes
from ...spec.settings import Settings
from ..cache import code_hash, short_hash
from ..protocol import Footage, Framing, Placement, Purpose, Shot
from . import (
    compositor,
    dependencies,
    devices,
    fingerprint,
    inspection,
    jitter,
    mantaflow,
    passes,
    placement,
    probes,
    selection,
    simulated,
    simulations,
    viewport,
    zones,
)
from .outside_files import OutsideFiles, outside_files
from .renderer import Renderer
from .shots import cost, render_shots

# The code that a kept simulation depends on, and the code that a kept render does.
SIMULATING = [f"sources/scene/{name}.py" for name in ("simulations", "zones", "viewport")]
RENDERING = ["sources/scene/*.py", "files/images.py"]
RENDERING += [f"imaging/{name}.py" for name in ("arrays", "color", "layering", "passes", "shutter")]
RENDERING += ["imaging/window.py"]
EMPTY_ADVICE = (
    "Check that the camera sees the effect in this frame range, that it is enabled for renders, and"
    " that its simulation has a cache. Some Linux distributions' Blender draws no voxel volumes in"
    " Cycles; use EEVEE or the build from blender.org."
)


@dataclass(frozen=True)
class SceneFile:
    origin: Path  # The artist's file.
    reopen: Callable[[], Any]  # Loads the scene anew, and returns it.


def _in_scene(scene: Scene) -> Any:
    return bpy.context.temp_override(scene=scene, view_layer=inspection.view_layer(scene))


def _way_home(origin: Path, cache: Path) -> str:
    """From the cache to the artist's folder: the same wherever a farm mounts the two."""
    folder = origin.absolute().parent
    return Path(
        os.path.relpath(folder, cache) if folder.drive == cache.drive else folder
    ).as_posix()


def _footage(scene: Scene, settings: Settings) -> Footage:
    first, last = checks.frame_range(scene, settings)
    is_timed = settings.blur != "none" or settings.echo != "none"
    if settings.output == "sequence" and is_timed and not settings.loop:
        # Frames that are rendered again must see their neighbors, as they did the first time.
        reach = math.ceil(settings.shutter / 360) + 1
        first = max(first - reach, min(first, scene.frame_start))
        last = min(last + reach, max(last, scene.frame_end))
    has_subframes: bool | None = not dependencies.holds_whole_frames(scene)
    if has_subframes and inspection.may_hold_whole_frames(scene):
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
    )


def open_scene(
    scene: Scene,
    file: SceneFile,
    settings: Settings,
    cache: Path,
    scratch: Path,
    progress: Progress,
) -> SceneSource:
    """Identify the scene, narrow it to what `settings` show, and check it. This renders nothing.

    It changes the open file, so it belongs in a bake's own Blender.
    """
    inspection.view_layer(scene)
    runs_scripts = snapshot.scripts_are_allowed()
    fingerprint.forget_session_state(scene)
    roots = fingerprint.roots(scene, runs_scripts=runs_scripts)
    stored, outside = fingerprint.of_data(roots), outside_files(scene, roots)
    # A simulated copy refers back to the project's textures, so it serves only that project.
    home = _way_home(file.origin, cache) if simulations.needs_baking(scene) else ""
    program = bpy.app.version_string, bpy.app.build_hash, code_hash(*SIMULATING)
    version = short_hash(
        program, home, runs_scripts, scene.name, stored, outside.contents, digits=24
    )

    selection.apply(scene, settings)
    checks.check_scene(scene, settings)
    footage = _footage(scene, settings)
    jitter.check(scene, settings.jitter, settings.focus_object)
    passes.check(scene, settings)
    placement.check(scene, settings.pivot)
    dependencies.check(scene, footage.first, footage.last)
    simulations.check(scene)
    compositor.check(scene)
    mantaflow.check()

    opened = OutsideFiles()
    opened.watch(Path(bpy.data.filepath))
    look = short_hash(
        settings.that_change(Changes.RENDERS), settings.pass_names, code_hash(*RENDERING)
    )
    return SceneSource(
        footage,
        version,
        look,
        scene,
        file,
        settings,
        entry=cache / version,
        scratch=scratch,
        progress=progress,
        outside=outside,
        opened=opened,
        runs_scripts=runs_scripts,
    )


@dataclass
class SceneSource:
    """A Renderable. Its first render also simulates, after which `scene` is the simulated copy."""

    footage: Footage
    version: str
    look: str
    scene: Any
    file: SceneFile
    settings: Settings
    entry: Path  # The cache's folder for this version.
    scratch: Path
    progress: Progress
    outside: OutsideFiles
    opened: OutsideFiles  # The .blend itself.
    runs_scripts: bool
    _renderer: Renderer | None = None
    _is_simulated: bool = False

    def render(
        self, shots: Sequence[Shot], framing: Framing | None
    ) -> Iterator[tuple[Shot, Picture]]:
        renderer = self._start_renderer()
        stage = "Rendering" if framing else "Finding the effect"
        if all(shot.purpose == Purpose.CHECK for shot in shots):
            stage = "Rendering frames to measure on"
        advance = self.progress.stage(stage, sum(map(cost, shots)))
        if framing:
            if self.settings.blur != "none" or self.settings.output == "ladder":
                renderer.scene.render.use_motion_blur = False  # It would blur each exposure again.
            if framing.shutter.length and inspection.may_end_with_its_range(renderer.scene):
                renderer.limits = self.footage.first, self.footage.last
                renderer.period = framing.period
            pictures = render_shots(renderer, shots, framing, self.settings)
        else:
            assert all(shot.purpose == Purpose.PROBE for shot in shots)
            pictures = probes.render_probes(renderer, shots)
        with _in_scene(self.scene):
            for shot, picture in pictures:
                self.outside.check()
                yield shot, picture
                advance(cost(shot))

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        renderer = self._start_renderer()
        if not (samples := probes.search_samples(renderer, cell)):
            return content
        tick = self.progress.stage("Looking for sparks", len(times))
        with _in_scene(self.scene):
            content = probes.with_sparks(renderer, times, content, samples, tick)
        self.outside.check()
        return content

    def place(self) -> Placement:
        renderer = self._start_renderer()
        with _in_scene(self.scene):
            return placement.place(renderer, self.footage, self.settings.pivot)

    def simulate(self) -> None:
        """Bake the simulations that can be kept for other processes, and open the result."""
        if self._is_simulated or simulations.cannot_be_kept(self.scene):
            return
        self._is_simulated = True
        if not simulations.needs_baking(self.scene):
            return

        def from_the_file(blend: Path) -> None:
            scene = self.file.reopen()
            self.opened.check()
            self._bake_simulations(scene, blend)
            self.outside.check()

        last, name = math.ceil(self.footage.last), self.scene.name
        copy = simulated.kept_copy(self.entry, last, from_the_file)
        open_blend(copy, "on" if self.runs_scripts else "off")
        self.scene = bpy.data.scenes[name]
        selection.apply(self.scene, self.settings)

    def _bake_simulations(self, scene: Scene, blend: Path) -> None:
        with _in_scene(scene):
            simulations.bake_into_copy(scene, self.footage.last, blend, self.progress)

    def _start_renderer(self) -> Renderer:
        if self._renderer:
            return self._renderer
        if note := devices.choose(self.scene, self.settings.device):
            self.progress.note(note)
        self.simulate()
        if not self._is_simulated:  # What a saved file could not keep.
            self._bake_simulations(self.scene, self.scratch / "scene.blend")
        with _in_scene(self.scene):
            viewport.show_all_that_renders(self.scene)
            simulations.reach_frame(self.scene, self.footage.last)
            zones.play_linked(self.scene, math.ceil(self.footage.last) + 1, self.progress)
            devices.apply(self.scene, self.settings.device)
            self._renderer = Renderer(self.scene, self.footage.aspect, self.scratch)
        return self._renderer
