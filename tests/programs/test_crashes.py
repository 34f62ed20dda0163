"""Kills, full disks and races never leave a mix of old and new."""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from books import png
from drawn import contents, crossing, flags, pack, write_sequence
from outside import FLIPBOOK, flipbook, run
from reference import Book

from flipbook_addon.scratch import scratch_folder


def as_played(folder, name):
    """All that a reader of the manifest gets."""
    book = Book(folder / f"{name}.flipbook.json")
    return book.color.tobytes(), book.motion.tobytes(), book.strength, book.times


@pytest.mark.linux
def test_twenty_kills_and_a_resumed_bake(dice, tmp_path):
    def words(out, grid):
        cache = tmp_path / f"{out}_cache"
        return [
            "bake",
            dice,
            "--out",
            tmp_path / out,
            "--cache",
            cache,
            "--grid",
            grid,
            "--cell",
            48,
        ]

    assert flipbook(*words("killed", "2x2")).returncode == 0
    assert flipbook(*words("whole", "4x4")).returncode == 0
    either = [as_played(tmp_path / out, "dice") for out in ("killed", "whole")]
    chance, kept = random.Random(8), set()
    for _ in range(20):
        command = [*FLIPBOOK, *map(str, words("killed", "4x4")), "--json"]
        variables = os.environ | {"TMPDIR": str(tmp_path)}
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, start_new_session=True, env=variables
        ) as process:
            process.stdout.readline()
            time.sleep(chance.uniform(0, 0.6))
            os.killpg(process.pid, signal.SIGKILL)
        assert as_played(tmp_path / "killed", "dice") in either
        kept.add(len(list((tmp_path / "killed_cache").rglob("*.npz"))))
    assert len(kept) > 2, "the kills must fall among the renders"
    resumed = flipbook(*words("killed", "4x4"))
    assert "Reusing" in resumed.stderr
    assert contents(tmp_path / "killed") == contents(tmp_path / "whole")


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return write_sequence(tmp_path_factory.mktemp("in"), [crossing(n / 12) for n in range(13)])


DIE_AT_RENAME = """
import os, sys
from flipbook_addon import cli
left = int(sys.argv.pop(1))
sys.dont_write_bytecode = True  # That renames files too.
def watch(event, details):
    global left
    if event == "os.rename" and not (left := left - 1):
        os.kill(os.getpid(), 9)
sys.addaudithook(watch)
cli.main()
"""


def test_a_kill_at_each_rename(frames, tmp_path):
    for out, grid in (("old", "2x2"), ("new", "3x2")):
        pack(frames, tmp_path / out, grid=grid, quality="draft")
    either, seen = [as_played(tmp_path / out, "fx") for out in ("old", "new")], set()
    for count in range(1, 40):
        out = shutil.copytree(tmp_path / "old", tmp_path / f"try_{count}")
        words = ["pack", frames, "--out", out, "--grid", "3x2", "--quality", "draft"]
        variables = os.environ | {"TMPDIR": str(tmp_path)}
        if run(sys.executable, "-c", DIE_AT_RENAME, count, *words, env=variables).returncode == 0:
            break
        seen.add(either.index(as_played(out, "fx")))
        pack(frames, out, grid="3x2", quality="draft")
        assert contents(out) == contents(tmp_path / "new")
    assert seen == {0, 1}


@pytest.mark.linux
def test_a_kill_leaves_an_engines_folder_all_old_or_all_new(frames, tmp_path):
    options = {"quality": "draft", "engine": "godot"}
    for out, grid in (("old", "2x2"), ("new", "3x2")):
        pack(frames, tmp_path / out, grid=grid, **options)
    either, seen = [contents(tmp_path / out / "fx_godot") for out in ("old", "new")], set()
    for count in (2**power for power in range(12)):
        out = shutil.copytree(tmp_path / "old", tmp_path / f"try_{count}")
        words = ["pack", frames, "--out", out, "--grid", "3x2", *flags(options)]
        variables = os.environ | {"TMPDIR": str(tmp_path)}
        result = run(sys.executable, "-c", DIE_AT_RENAME, count, *words, env=variables)
        seen.add(either.index(contents(out / "fx_godot")))
        if result.returncode == 0:
            break
    assert seen == {0, 1}


@pytest.mark.linux
def test_a_limit_on_file_size_is_named(frames, tmp_path):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))

    result = flipbook("pack", frames, "--out", tmp_path, preexec_fn=cap)
    assert result.returncode == 1 and "ulimit -f" in result.stderr


def test_the_next_run_removes_a_killed_ones_folder_and_no_other(frames, tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    (temporary / "flipbook-notes").mkdir()
    words, variables = (
        ["pack", frames, "--out", tmp_path, "--grid", "2x1"],
        {"TMPDIR": str(temporary)},
    )
    assert run(
        sys.executable, "-c", DIE_AT_RENAME, 1, *words, env=os.environ | variables
    ).returncode
    abandoned = set(temporary.iterdir()) - {temporary / "flipbook-notes"}
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with scratch_folder() as in_use:
        assert abandoned and not any(folder.exists() for folder in abandoned)
        assert flipbook(*words, env=os.environ | variables).returncode == 0 and in_use.exists()
    assert list(temporary.iterdir()) == [temporary / "flipbook-notes"]


ON_A_FULL_DISK = """
import shutil, sys
from pathlib import Path
sys.path.append("tests")
from drawn import contents, pack, refusal
disk, frames, dice = map(Path, sys.argv[1:])
pack(frames, disk / "out", name="dice", grid="2x2", quality="draft")
earlier = contents(disk / "out")
for room in (0, 8, 24, 40):
    (disk / "filler").unlink(missing_ok=True)
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 1024 * room))
    message = refusal("pack", frames, out=disk / "out", name="dice", grid="4x3")
    assert f"{disk}/out: No space left" in message, message
    assert contents(disk / "out") == earlier
options = {"out": disk / "out", "cache": disk / "cache", "grid": "4x4", "cell": 64}
assert "No space left" in refusal("bake", dice, **options)
assert contents(disk / "out") == earlier
"""


@pytest.mark.linux
def test_a_full_disk(frames, dice, tmp_path):
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", 2**20, "--tmpfs", tmp_path]
    result = run(*small_disk, sys.executable, "-c", ON_A_FULL_DISK, tmp_path, frames, dice)
    assert result.returncode == 0, result.stderr


@pytest.mark.linux
@pytest.mark.parametrize(("cell", "cause"), [(1024, "needs at least"), (128, "is full")])
def test_a_full_temporary_folder_is_named(frames, tmp_path, cell, cause):
    (temporary := tmp_path / "temporary").mkdir()
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", 2**14, "--tmpfs", temporary]
    words = ["pack", frames, "--out", tmp_path / "out", "--grid", "4x3", "--cell", cell]
    result = run(*small_disk, *FLIPBOOK, *words, env=os.environ | {"TMPDIR": str(temporary)})
    assert result.returncode == 1 and f"temporary folder, {temporary}," in result.stderr
    assert cause in result.stderr and ("Filling cells" in result.stderr) == (cause == "is full")


def test_bakes_into_one_folder_at_once(frames, tmp_path):
    def packed(job):
        name, grid, out = job
        words = ["--name", name, "--grid", grid, "--quality", "draft", "--out", tmp_path / out]
        return flipbook("pack", frames, *words).returncode

    jobs = [(name, grid) for name in "ab" for grid in ("2x2", "3x2", "4x2")]
    with ThreadPoolExecutor(len(jobs)) as pool:
        assert not any(pool.map(packed, [(*job, "shared") for job in jobs]))
    for name in "ab":
        grid = "{columns}x{rows}".format(**Book(tmp_path / f"shared/{name}.flipbook.json").data)
        packed((name, grid, "alone"))
    assert contents(tmp_path / "shared") == contents(tmp_path / "alone")


@pytest.mark.linux
def test_a_file_that_claims_to_be_huge_is_refused_under_a_memory_cap(tmp_path):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    path = tmp_path / "huge_8x8.png"
    png(path, np.zeros((1, 1), np.uint8), 6, size=(100_000, 100_000))
    variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    result = flipbook("pack", path, cwd=tmp_path, preexec_fn=cap, env=variables)
    assert result.returncode == 1 and "huge_8x8.png" in result.stderr
    # Newer OpenImageIO refuses it before we see the size.
    assert "100000 x 100000" in result.stderr or "header claims" in result.stderr
