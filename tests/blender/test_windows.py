"""The Windows zip and the command, on the official Windows build. See scripts/test_windows.py."""

import ctypes
import json
import os
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import bpy
import pytest
import scenes
from drawn import command, contents, crossing, pack, refusal, write_sequence
from outside import ROOT
from reference import Book, likeness
from videos import write_video

from flipbook_addon.commands.shells import SHELLS
from flipbook_addon.files import locks
from flipbook_addon.ui import job
from flipbook_addon.ui.bake import bake_request

pytestmark = pytest.mark.windows

SMALL = ["--grid", "2x2", "--cell", "64", "--crop", "none"]
FILES = ["dés火.flipbook.json", "dés火_color.png", "dés火_motion.png"]


def start(*words):
    """Start Python as one that has had `pip install` of this checkout, with output redirected."""
    search = f"{ROOT};{ROOT / 'tests'};{os.environ['FLIPBOOK_TEST_PACKAGES']}"
    return subprocess.Popen(
        [sys.executable, *map(str, words)],
        env=os.environ | {"PYTHONPATH": search},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def flipbook(*words):
    return start("-m", "flipbook_addon", *words)


def finish(process, code=0):
    try:
        out, errors = process.communicate(timeout=240)
    finally:
        process.kill()
    assert process.returncode == code, out + errors
    return out + errors


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "é火"


def dice(folder, samples=8):
    scenes.dice(last=13, samples=samples).cycles.property_unset("use_denoising")
    assert bpy.context.scene.cycles.use_denoising
    bpy.data.lights["Sun"].angle = 1
    return scenes.save(folder, "dés火")


def check_against_f12(out):
    assert sorted(path.name for path in out.iterdir()) == FILES
    book = Book(out / FILES[0])
    assert likeness(book.frame(5), scenes.press_f12(5, out.parent)) > 50
    assert book.data["quality"]["played"] > book.data["quality"]["cross_fade"] + 2


def test_a_bake_through_the_operator(folder):
    dice(folder)
    book = bpy.context.scene.flipbook.active
    book.grid, book.cell, book.crop = (2, 2), (64, 64), "none"
    assert bpy.ops.flipbook.bake() == bpy.ops.flipbook.preview() == {"FINISHED"}
    check_against_f12(folder / "flipbooks")


def test_two_bakes_through_the_command_into_one_folder(folder):
    words = ["bake", dice(folder), "--out", folder / "out", *SMALL]
    for process in [flipbook(*words), flipbook(*words)]:
        assert f"Wrote {folder / 'out' / FILES[0]}" in finish(process)
    check_against_f12(folder / "out")


@pytest.fixture
def frames(folder):
    return write_sequence(folder / "in", [crossing(n / 12) for n in range(13)])


def test_a_video_is_packed(folder):
    folder.mkdir(exist_ok=True)
    path = write_video(folder / "clip", (crossing(n / 12) for n in range(13)), "animation")
    assert pack(path, folder, grid="2x2", quality="draft").times == [0, 4, 8, 12]


def test_pack_and_each_export(frames, folder):
    words = ["--grid", "2x2", "--format", "dds", "--review", "--out", folder / "out"]
    assert "é火" in finish(flipbook("pack", frames, *words))
    book = Book(folder / "out/fx.flipbook.json")
    assert likeness(book.frame(5), crossing(4 / 12)) > 33
    for engine in ("godot", "unity", "unreal", "web"):
        assert not scenes.run("export", book.path, engine=engine)[0]
        copy = Book(folder / f"out/fx_{engine}/fx.flipbook.json")
        assert abs(copy.color - book.color).max() < 1e-6
        files = filter(Path.is_file, copy.path.parent.rglob("*"))
        written = {path.relative_to(copy.path.parent).as_posix() for path in files}
        assert written == {copy.path.name, *copy.data["files"]}
    assert "<canvas" in (folder / "out/fx_review.html").read_text(encoding="utf-8")


def has_ended(pid, seconds=30):
    synchronize, kernel = 0x100000, ctypes.windll.kernel32
    handle = kernel.OpenProcess(synchronize, False, pid)
    return not handle or kernel.WaitForSingleObject(handle, seconds * 1000) == 0


def test_cancel(folder):
    dice(folder, samples=4096)
    bpy.context.scene.flipbook.active.crop = "none"
    job.start(partial(bake_request, bpy.context.scene), print)
    running = job._job
    while job.status.stage != "Rendering":
        assert job._poll(), job.status.errors
        time.sleep(0.05)
    assert not has_ended(running.child.process.pid, 0)
    assert bpy.ops.flipbook.cancel() == {"FINISHED"}
    assert has_ended(running.child.process.pid, 0)
    assert not running.scratch.exists() and not (folder / "flipbooks").exists()


PARENT = """
import sys, time
from pathlib import Path
from flipbook_addon.child import Child
from flipbook_addon.commands.requests import Bake
child = Child(Bake(files=(sys.argv[1],), options={"crop": "none"}).as_data(), Path(sys.argv[2]))
while child.exit_code is None and "Rendering" not in [e.get("stage") for e in child.poll()]:
    time.sleep(0.05)
print(child.process.pid, flush=True)
time.sleep(600)
"""


def test_a_killed_parent_takes_the_child_with_it(folder, tmp_path):
    (tmp_path / "scratch").mkdir()
    with start("-c", PARENT, dice(folder, samples=4096), tmp_path / "scratch") as parent:
        pid = int(parent.stdout.readline())
        assert not has_ended(pid, 1)
        parent.kill()
    assert has_ended(pid) and not (folder / "flipbooks").exists()


def test_a_file_that_a_viewer_holds(frames, folder, monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0.3)
    out = folder / "out"
    pack(frames, out, grid="2x2", quality="draft")
    earlier, words = contents(out), ["pack", frames, "--grid=3x2", "--out", out]
    with (out / "fx_motion.png").open("rb"):
        code, events = command(*words)
    assert code == 1 and "fx_motion.png is open in another program" in events[-1]["message"]
    assert not any(event["event"] == "progress" for event in events)

    # This one opens it after the color atlas has been replaced.
    held, replace = [], Path.replace

    def replace_and_open(source, target):
        replace(source, target)
        if target.name == "fx_color.png" and source != target and not held:
            held.append((out / "fx_motion.png").open("rb"))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_and_open)
        assert "fx_motion.png is open" in refusal(*words)
        held.pop().close()
    assert contents(out) == earlier


def test_a_scanner_that_holds_every_new_file_for_a_moment(frames, folder, monkeypatch):
    pack(frames, folder / "calm", grid="3x2", quality="draft")
    pack(frames, folder / "out", grid="2x2", quality="draft")
    replace, scanned = Path.replace, set()

    def scan_and_replace(source, target):
        if source not in scanned:
            scanned.add(source)
            threading.Timer(0.2, source.open("rb").close).start()
        replace(source, target)

    monkeypatch.setattr(Path, "replace", scan_and_replace)
    pack(frames, folder / "out", grid="3x2", quality="draft")
    assert contents(folder / "out") == contents(folder / "calm")


def test_no_staged_path_is_longer_than_windows_allows(frames, tmp_path, monkeypatch):
    name, lengths, replace = "n" * 60, [], Path.replace
    out = tmp_path / ("o" * (259 - len(f"{tmp_path}//{name}.flipbook.json")))

    def measure_and_replace(source, target):
        lengths.extend(len(str(path)) for path in out.rglob("*"))
        replace(source, target)

    monkeypatch.setattr(Path, "replace", measure_and_replace)
    pack(frames, out, name=name, grid="2x2", quality="draft")
    assert max(lengths) == 259
    assert "260 characters" in refusal("pack", frames, out=f"{out}o", name=name)


def test_an_edition_without_the_media_libraries(frames):
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, r"Software\Wine\DllOverrides") as hidden:
        winreg.SetValueEx(hidden, "mfplat", 0, winreg.REG_SZ, "")
        try:
            assert "Media Feature Pack" in finish(flipbook("pack", frames), 1)
        finally:
            winreg.DeleteValue(hidden, "mfplat")


def test_a_copied_command_survives_the_command_prompt():
    words = ["a b", "x&y", "%OS%", "100%", 'say "a&b"', "C:\\a b\\", "^(!)", "--cell=8x8", ""]
    echo = "import json, sys; print(json.dumps(sys.argv[1:]))"
    line = SHELLS["COMMAND_PROMPT"]([sys.executable, "-c", echo, *words])
    printed = subprocess.check_output(line, shell=True, stdin=subprocess.DEVNULL)
    assert json.loads(printed) == words


FLUID = """
import bpy, outside, sys
bpy.ops.mesh.primitive_cube_add(size=6)
bpy.context.object.modifiers.new("Fluid", "FLUID").fluid_type = "DOMAIN"
bpy.context.object.modifiers[0].show_viewport = False
bpy.context.scene.render.engine, bpy.context.scene.frame_end = "CYCLES", 3
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[1])
outside.end_at_once(0)
"""


def test_a_failure_of_mantaflow_is_named(tmp_path):
    finish(start("-c", FLUID, tmp_path / "smoke.blend"))
    said = finish(flipbook("bake", tmp_path / "smoke.blend"), 1)
    assert said.count("error: ") == 1 and "error: Mantaflow" in said
    assert "Rendering" not in said and not (tmp_path / "flipbooks").exists()
