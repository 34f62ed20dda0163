"""The one command that the panel has running, and how the last one ended."""

import atexit
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy

from ..child import Child
from ..commands.requests import Request
from ..errors import FlipbookError, attempt
from ..progress import Event
from ..scratch import scratch_folder
from . import glimpse

POLL_SECONDS, REDRAW_SECONDS = 0.1, 1


@dataclass
class Status:
    stage: str = ""
    fraction: float = 0  # Of the whole command.
    seconds_left: float | None = None
    packed_for: str = ""  # The flipbook whose settings a pack used.
    packed: Path | None = None  # The manifest that it wrote.
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    manifests: list[Path] = field(default_factory=list)


class RunningJob:
    def __init__(
        self, request_for: Callable[[Path], Request], on_done: Callable[[Path], None]
    ) -> None:
        with ExitStack() as stack:
            self.scratch, self.on_done = stack.enter_context(scratch_folder()), on_done
            self.child = Child(request_for(self.scratch).as_data(), self.scratch)
            stack.callback(self.child.stop)
            self.close = stack.pop_all().close
        self.next_redraw = 0.0

    def advance(self) -> None:
        """Take in what the child has said, and hand over its manifests once it has ended."""
        for event in self.child.poll():
            _show(event)
        if self.child.exit_code is not None:
            for manifest in status.manifests:
                self.on_done(manifest)


status = Status()
_job: RunningJob | None = None


def is_running() -> bool:
    return _job is not None


def start(request_for: Callable[[Path], Request], on_done: Callable[[Path], None]) -> None:
    """Run a command. `request_for` is given a scratch folder; `on_done` is given each manifest."""
    global _job, status
    _job, status = RunningJob(request_for, on_done), Status(stage="Starting")
    bpy.app.timers.register(_poll, first_interval=POLL_SECONDS)
    atexit.register(_end)


def fail(message: str) -> None:
    status.errors, status.notes = [message], []


def wait() -> None:
    while _job:
        time.sleep(POLL_SECONDS)
        _poll()
    if status.errors:
        raise FlipbookError(" ".join(status.errors))


def cancel() -> None:
    if _job:
        _end()
        status.notes = ["Cancelled. Earlier output is unchanged."]
        redraw()


def forget() -> None:
    global status
    _end()
    glimpse.forget()
    status = Status()


@bpy.app.handlers.persistent
def on_load(*_: Any) -> None:
    forget()


def _end() -> None:
    global _job
    if _job:
        ended = _job
        _job = None
        atexit.unregister(_end)
        ended.close()
        if bpy.app.timers.is_registered(_poll):
            bpy.app.timers.unregister(_poll)


def _show(event: Event) -> None:
    if event["event"] == "progress":
        status.stage, status.fraction = event["stage"], event["overall"]
        status.seconds_left = event["overall_seconds_left"]
    elif event["event"] == "picture":
        glimpse.take(event)
    elif event["event"] == "error":
        status.errors.append(event["message"])
    elif event["event"] == "note":
        status.notes.append(event["message"])
    elif event["event"] == "done":
        status.notes += event.get("notes", [])
        if "engine_folder" in event:
            status.notes.append(f"Wrote the folder {Path(event['engine_folder']).name}.")
        if "review" in event:
            status.notes.append(f"Wrote {Path(event['review']).name}.")
        if "manifest" in event:
            status.manifests += map(Path, event.get("manifests", [event["manifest"]]))
            status.packed = status.manifests[-1]


def _poll() -> float | None:
    if not (job := _job):
        return None
    failed = attempt(job.advance, _show)
    if failed or job.child.exit_code is not None:
        _end()
    # Without a GPU, each redraw takes time from the bake.
    if not _job or time.monotonic() > job.next_redraw:
        job.next_redraw = time.monotonic() + REDRAW_SECONDS
        redraw()
    return POLL_SECONDS if _job else None


def redraw() -> None:
    for manager in bpy.data.window_managers:
        for area in (area for window in manager.windows for area in window.screen.areas):
            for region in area.regions if area.type == "VIEW_3D" else ():
                if region.type == "UI":
                    region.tag_redraw()
