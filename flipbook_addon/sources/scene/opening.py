"""The scene that this Blender has open: what identifies it, and whether it can be baked."""

import gc
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene
from mathutils import Vector

from ...blender import checks, snapshot
from ...blender.pivot import pivot_point
from ...progress import Progress
from ...spec.job import Job, Member
from ..cache import CACHE_FORMAT, short_hash
from . import placement
from .camera import jitter, shutters
from .contents import fingerprint, inspection
from .contents.outside_files import OutsideFiles, outside_files
from .rendering import compositor, passes
from .setup import seeds, selection
from .simulation import mantaflow, simulations


@dataclass(frozen=True)
class SceneFile:
    origin: Path  # The artist's file.
    reopen: Callable[[], Any]  # Loads the scene anew, and returns it.
    # For a scene that we built, what it was built from. Blender numbers new nodes at random.
    identity: str = ""


def in_scene(scene: Scene) -> Any:
    return bpy.context.temp_override(scene=scene, view_layer=inspection.view_layer(scene))


def relative_origin(origin: Path, cache: Path) -> str:
    """Return the path from the cache to the artist's folder, which no farm's mount changes."""
    folder = origin.absolute().parent
    return Path(
        os.path.relpath(folder, cache) if folder.drive == cache.drive else folder
    ).as_posix()


@dataclass
class MemberContext:
    """What one member has made of the open scene. Only one has its turn at a time."""

    member: Member
    renderer: Any = None  # Its Renderer, once it has one.
    is_simulated: bool = False


@dataclass
class OpenScene:
    """The scene that this Blender has open, identified and checked."""

    scene: Any
    file: SceneFile
    device: str
    version: str
    cache: Path
    scratch: Path
    progress: Progress
    outside: OutsideFiles
    opened: OutsideFiles  # The .blend itself.
    runs_scripts: bool
    center: Vector | None  # A set's pivot, in the world.
    _context: MemberContext | None = None

    def reopen(self) -> None:
        self.scene = self.file.reopen()
        self.opened.check()

    def context_of(self, member: Member) -> MemberContext:
        """End any other member's turn, so that this one starts from the file as it was saved."""
        if self._context and self._context.member != member:
            self.close()
            self.reopen()
            selection.apply(self.scene, member.render)
        self._context = self._context or MemberContext(member)
        return self._context

    def close(self) -> None:
        if self._context and self._context.renderer:
            self._context.renderer.close()
            self._context.renderer = None
            gc.collect()  # A renderer and the frames that it keeps refer to each other.
        self._context = None
        gc.unfreeze()


def open_scene(
    scene: Scene, file: SceneFile, job: Job, cache: Path, scratch: Path, progress: Progress
) -> OpenScene:
    """Identify the scene, narrow it to what the job shows, and check it. This renders nothing.

    It changes the open file, so it belongs in a bake's own Blender.
    """
    inspection.view_layer(scene)
    runs_scripts = snapshot.scripts_are_allowed()
    fingerprint.forget_session_state(scene)
    roots = fingerprint.roots(scene, runs_scripts=runs_scripts)
    stored, outside = file.identity or fingerprint.of_data(roots), outside_files(scene, roots)
    # A simulated copy refers back to the project's textures, so it serves only that project.
    home = relative_origin(file.origin, cache) if simulations.needs_baking(scene) else ""
    program = bpy.app.version_string, bpy.app.build_hash, CACHE_FORMAT
    version = short_hash(
        program, home, runs_scripts, scene.name, stored, outside.contents, digits=24
    )

    render, pivot = job.members[0].render, job.members[0].layout.pivot  # All share these.
    selection.apply(scene, render)
    checks.check_scene(scene, render.camera)
    if render.jitter:
        jitter.check(scene, render.jitter)
    passes.check(scene, render.passes)
    placement.check(scene, pivot)
    shutters.check(scene, render.blur)
    simulations.check(scene)
    compositor.check(scene)
    mantaflow.check()
    if any(member.simulation.seed for member in job.members):
        seeds.check(scene)

    opened = OutsideFiles()
    if not file.identity:
        opened.watch(Path(bpy.data.filepath))
    with in_scene(scene):
        center = pivot_point(scene, pivot) if job.as_set else None
    places = cache, scratch, progress
    return OpenScene(
        scene, file, job.device, version, *places, outside, opened, runs_scripts, center
    )
