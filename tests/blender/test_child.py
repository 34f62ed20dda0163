import threading
import time

import pytest

from flipbook_addon import child


@pytest.mark.official
def test_no_python_runs_beside_a_render(tmp_path, monkeypatch):
    """Blender 4.5 crashes, now and then, if another thread allocates while it renders."""
    calls, ended = [], threading.Event()
    monkeypatch.setattr(child.os, "kill", lambda *_: ended.set())
    monkeypatch.setattr(child.tempfile, "tempdir", None)
    (scratch := tmp_path / "scratch").mkdir()
    (scratch / child.REQUEST).write_text("{}")

    def render(request, listener):
        deadline, seen = time.monotonic() + 10, None
        while not (calls and len(calls) == seen):
            assert time.monotonic() < deadline, "The watcher never comes to rest."
            seen = len(calls)
            time.sleep(0.5)

    threading.setprofile(lambda frame, event, _: calls.append(event))
    try:
        with child._parents_lock(scratch):
            child.serve(scratch / child.REQUEST, render)
            assert not ended.is_set()
    finally:
        threading.setprofile(None)
    assert ended.wait(30) and not scratch.exists()
