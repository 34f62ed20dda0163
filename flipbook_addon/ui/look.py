"""Render This Frame, and the Live switch. A child Blender draws, so that this one never waits."""

import atexit
import json
import os
import shutil
import time
from contextlib import ExitStack
from itertools import count
from typing import Any

import bpy
from bpy.types import Context

from ..blender import properties, snapshot
from ..child import Child
from ..commands.requests import Look
from ..errors import FlipbookError, attempt
from ..progress import Event
from ..scratch import scratch_folder
from . import changes, glimpse, job, paths
from .bake import BUSY, why_not_bake
from .feedback import Operator

POLL_SECONDS = 0.02


def _state(scene: Any) -> tuple[Any, ...]:
    """It differs whenever the picture may."""
    options = properties.chosen(scene.flipbook.active, "bake")
    return scene.session_uid, scene.frame_current_final, changes.last_edit(scene), options


class Viewer:
    """It has at most one request out, so changes that come meanwhile are drawn together."""

    def __init__(self, scene: Any) -> None:
        self._scripts = "on" if snapshot.scripts_are_allowed() else "off"
        self._numbers, self.errors = count(), list[str]()
        with ExitStack() as stack:
            self._scratch = stack.enter_context(scratch_folder())
            self._child = Child(self._request(scene).as_data(), self._scratch)
            stack.callback(self._child.stop)
            self.close = stack.pop_all().close

    def _request(self, scene: Any) -> Look:
        (folder := self._scratch / f"look_{next(self._numbers)}").mkdir()
        self._folder, self.stage, self.is_busy = folder, "Drawing", True
        changes.watch(scene)
        glimpse.expect(scene)
        copy, self.drawn = snapshot.save(folder), _state(scene)
        return Look(files=(copy,), scene=scene.name, scripts=self._scripts, snapshot=True)

    def ask(self, scene: Any) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        text = json.dumps(self._request(scene).as_data()["values"], default=os.fspath)
        (draft := self._folder / Look.NEXT).write_text(text, encoding="ascii")
        draft.replace(self._scratch / Look.NEXT)

    def show(self, event: Event) -> None:
        if event["event"] == "picture":
            glimpse.take(event)
            self.errors = []
        elif event["event"] == "error":
            self.errors = [event["message"]]
        elif event["event"] == "progress":
            self.stage = event["stage"]
        elif event["event"] == "done":
            self.is_busy = False
        # Without a GPU, each redraw takes time from the drawing.
        is_quiet = _is_switched_on and glimpse.shown(bpy.context.scene)
        if event["event"] in ("picture", "error") or not is_quiet:
            job.redraw()

    def advance(self) -> bool:
        """Return whether it is still wanted."""
        for event in self._child.poll():
            self.show(event)
        scene = properties.source_scene(bpy.context.scene)
        if self._child.exit_code is not None or not (self.is_busy or is_live(scene)):
            return False
        if not (self.is_busy or job.is_running()):
            bpy.context.evaluated_depsgraph_get()  # An edit is then known before the window draws.
            if _state(scene) != self.drawn:
                self.ask(scene)
        return True


viewer: Viewer | None = None
errors: list[str] = []  # Of the last one that ended.
_is_switched_on = False


def is_live(scene: Any) -> bool:
    return _is_switched_on and scene.flipbook.active.renderer == "voxel"


def start(scene: Any, *, live: bool) -> None:
    global viewer, _is_switched_on
    stop()
    viewer, _is_switched_on = Viewer(scene), live
    bpy.app.timers.register(_poll, first_interval=POLL_SECONDS)
    atexit.register(stop)


def stop() -> None:
    global viewer, errors, _is_switched_on
    ended, viewer, _is_switched_on = viewer, None, False
    errors = ended.errors if ended else []
    if ended:
        atexit.unregister(stop)
        ended.close()
        if bpy.app.timers.is_registered(_poll):
            bpy.app.timers.unregister(_poll)


@bpy.app.handlers.persistent
def on_load(*_: Any) -> None:
    stop()
    errors.clear()


def _poll() -> float | None:
    if not (running := viewer):
        return None
    goes_on: list[bool] = []
    attempt(lambda: goes_on.append(running.advance()), running.show)
    if any(goes_on):
        return POLL_SECONDS
    stop()
    job.redraw()
    return None


class LookOperator(Operator):
    @classmethod
    def why_not(cls, context: Context) -> str:
        if job.is_running():
            return BUSY
        return why_not_bake(paths.scene_of(context), paths.book_of(context))


class FLIPBOOK_OT_render_frame(LookOperator):
    """Show the current frame as the bake will draw it, without motion blur"""

    bl_idname = "flipbook.render_frame"
    bl_label = "Render This Frame"

    def run(self, context: Context) -> None:
        start(scene := paths.scene_of(context), live=is_live(scene))
        while bpy.app.background and viewer and viewer.is_busy:
            time.sleep(POLL_SECONDS)
            _poll()
        if errors:
            raise FlipbookError(" ".join(errors))


class FLIPBOOK_OT_toggle_live(LookOperator):
    """Keep the picture up to date as materials, lights and the frame change"""

    bl_idname = "flipbook.toggle_live"
    bl_label = "Live"

    @classmethod
    def why_not(cls, context: Context) -> str:
        if paths.book_of(context).renderer != "voxel":
            return "Set Renderer to Voxel first"
        return "" if is_live(paths.scene_of(context)) else LookOperator.why_not(context)

    def run(self, context: Context) -> None:
        if is_live(scene := paths.scene_of(context)):
            stop()
        else:
            start(scene, live=True)


CLASSES = FLIPBOOK_OT_render_frame, FLIPBOOK_OT_toggle_live
