"""Run a command in a Blender of its own, and read its events.

The two talk through files in a scratch folder, and the child ends when it can take the lock that
its parent holds there. Pipes would not do: on Windows, a thread that waits on standard input keeps
NumPy from loading, and the Microsoft Store's launcher passes on no output.
"""

import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from . import locations
from .errors import LAST_WORDS, FlipbookError, already_reported
from .progress import Event, Listener, json_lines
from .scratch import scratch_folder

REQUEST, EVENTS, LOG, LOCK = "request.json", "events.jsonl", "log.txt", "parent.lock"
# Any Python can load these, Blender's included.
BUNDLED = ("cv2", "ispc_texcomp", "astc_encoder", "archspec", "filelock", "wgpu")
PACKAGE = Path(__file__).parent
POLL_SECONDS = 0.03
TAIL_BYTES = 4096
UNKNOWN_REPOSITORY = (
    "A bake runs in a second Blender, which does not know of Flipbook's repository yet. Choose Save"
    " Preferences in the menu at the bottom left of the Preferences, and bake again."
)


@contextmanager
def _parents_lock(scratch: Path) -> Iterator[None]:
    """Wait for the lock inside the system, where `filelock` would poll.

    Blender 4.5 uses Python without the interpreter lock as it renders, so a thread that wakes up
    meanwhile can crash it.
    """
    with (scratch / LOCK).open("ab") as file:
        if sys.platform == "win32":
            import ctypes
            import msvcrt

            handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
            exclusive, from_the_start = 2, ctypes.create_string_buffer(32)  # An OVERLAPPED.
            if not ctypes.windll.kernel32.LockFileEx(handle, exclusive, 0, 1, 0, from_the_start):
                raise ctypes.WinError()
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _command(scratch: Path) -> list[str]:
    entry = PACKAGE / ("extension_entry.py" if locations.EXTENSION else "standalone_entry.py")
    bpy = sys.modules.get("bpy")
    if blender := bpy.app.binary_path if bpy else locations.find_blender():
        program = locations.launch_command(
            Path(blender), [scratch, PACKAGE, *locations.folders_of(BUNDLED)]
        )
        start = [*program, "--background", "--python-exit-code", "1", "--python"]
    elif bpy or importlib.util.find_spec("bpy"):
        start = [sys.executable, "-P"]
    else:
        raise FlipbookError(
            "Blender 4.5 or later was not found. Install it from blender.org, or set the BLENDER"
            " environment variable to its path."
        )
    return [*start, str(entry), "--", str(scratch / REQUEST)]


def _crash_message(status: int, log: str) -> str:
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    return (
        f"Blender stopped unexpectedly (status {status}). Check that the scene renders, and that"
        " neither memory nor the temporary folder's disk is full."
        f" It last said: {' | '.join(lines[-3:])}"
    )


class Child:
    """A running command. Nothing here waits or starts a thread, so a panel's timer can drive it."""

    def __init__(self, request: Mapping[str, Any], scratch: Path) -> None:
        """The child's temporary files go in `scratch`, which `scratch_folder` gave."""
        self.exit_code: int | None = None
        self._verbose, self._unread, self._tail = request["verbose"], b"", b""
        request = {
            **request,
            "extension": locations.EXTENSION,
            "if_unknown": LAST_WORDS + UNKNOWN_REPOSITORY,
            "path": locations.folders_of(BUNDLED),
        }
        (scratch / REQUEST).write_text(json.dumps(request, default=os.fspath), encoding="ascii")
        (scratch / EVENTS).touch()
        variables = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch))
        variables["FLIPBOOK_CACHE"] = str(locations.renders_folder())
        variables["FLIPBOOK_PYTHON"] = locations.first_python()
        with ExitStack() as stack:
            stack.enter_context(_parents_lock(scratch))
            self.process = subprocess.Popen(
                _command(scratch),
                stdin=subprocess.DEVNULL,
                stdout=stack.enter_context((scratch / LOG).open("ab")),
                stderr=subprocess.STDOUT,
                env=os.environ | variables,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            self._events = stack.enter_context((scratch / EVENTS).open("rb"))
            self._log = stack.enter_context((scratch / LOG).open("rb"))
            self._held = stack.pop_all()

    def poll(self) -> list[Event]:
        """Return the events since the last call. At the end, this sets `exit_code`."""
        status = self.process.poll()  # First, so that nothing it wrote before it ended is missed.
        said = self._log.read()
        if self._verbose:
            print(said.decode(errors="replace"), end="", file=sys.stderr)
        *lines, self._unread = (self._unread + self._events.read()).split(b"\n")
        events: list[Any] = [json.loads(line) for line in lines]
        tail = (self._tail + said).decode(errors="replace")
        self._tail = (self._tail + said)[-TAIL_BYTES:]
        if events and events[-1]["event"] == "exit":
            self.exit_code = events.pop()["code"]
        elif last_words := re.search(f"^{LAST_WORDS}(.*?)\r?\n", tail, re.MULTILINE):
            # It may hang now as well as crash, so it is not waited for.
            self.exit_code, error = 1, {"event": "error", "message": last_words[1]}
            events = [*(event for event in events if event != error), error]
        elif status is not None:
            self.exit_code = 1
            events.append({"event": "error", "message": _crash_message(status, tail)})
        return events

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._held.close()  # If that was only a launcher, this ends the Blender behind it.


def run_child(request: Mapping[str, Any], listener: Listener) -> None:
    """Run a request, as `Request.as_data` gives it, to its end."""
    errors = []
    with scratch_folder() as scratch:
        child = Child(request, scratch)
        try:
            while child.exit_code is None:
                time.sleep(POLL_SECONDS)
                for event in child.poll():
                    if event["event"] == "error":
                        errors.append(event["message"])
                    listener(event)
        finally:
            child.stop()
    if child.exit_code:
        raise already_reported("\n".join(errors), child.exit_code)


def serve(
    request: Path, carry_out: Callable[[dict[str, Any], Listener], FlipbookError | None]
) -> None:
    """The child's side: carry out the request, unless the parent ends first."""
    scratch = request.parent

    def end_with_parent() -> None:
        with _parents_lock(scratch):
            pass
        shutil.rmtree(scratch.parent, ignore_errors=True)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=end_with_parent, daemon=True).start()
    tempfile.tempdir = str(scratch)  # Flatpak drops TMPDIR.
    with (scratch / EVENTS).open("a", encoding="ascii") as events:
        failure = carry_out(json.loads(request.read_bytes()), json_lines(events))
        sys.stdout.flush()
        # The parent now ends this process, since Blender can hang or crash as it shuts down.
        ending = {"event": "exit", "code": failure.exit_code if failure else 0}
        print(json.dumps(ending), file=events, flush=True)
