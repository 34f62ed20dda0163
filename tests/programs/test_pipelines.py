"""Farms, batches and the Python API."""

import json
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from drawn import contents, disc, write_sequence
from outside import FLIPBOOK, SMALL, blender_script, flipbook, run
from reference import Book

from flipbook_addon import api

FLAGS = ["--grid", "3x2", "--cell", "32", "--name", "a 'b' $c"]


def flipbook_in(folder):
    return {
        path: data for path, data in contents(folder).items() if path.name.startswith("a 'b' $c_")
    }


@pytest.fixture(scope="module")
def falling(tmp_path_factory):
    """A scene with an unbaked simulation, its bake by one process, and a `flipbook` program."""
    folder = tmp_path_factory.mktemp("falling")
    blender_script(f"""
scenes.dice(last=11).gravity.z = -200
cube = scenes.shape("cube", 10, location=(0, 0, 20))
with bpy.context.temp_override(object=cube, active_object=cube):
    bpy.ops.rigidbody.object_add()
scenes.save(Path({str(folder)!r}))
""")
    if sys.platform == "win32":
        program, script = folder / "flipbook.bat", f"@{subprocess.list2cmdline(FLIPBOOK)} %*"
    else:
        program, script = folder / "flipbook", f'#!/bin/sh\nexec {shlex.join(FLIPBOOK)} "$@"\n'
    program.write_text(script)
    program.chmod(0o755)
    assert flipbook("bake", folder / "scene.blend", "--out", folder, *FLAGS).returncode == 0
    return folder / "scene.blend", flipbook_in(folder), program


def test_four_chunks_through_openjd_equal_one_process(falling, tmp_path):
    scene, alone, program = falling
    here, there = tmp_path / "here", tmp_path / "there"
    here.mkdir()
    scene, name = shutil.copy(scene, here), "{{Param.Program}} out"
    words = ["--out", here / name, "--chunks", 4, "--program", program, "--json", *FLAGS]
    job = json.loads(flipbook("farm", scene, *words).stdout)["job"]
    # The farm has the share somewhere else.
    out = shutil.copytree(here, there) / name
    Path(scene).unlink()
    kind = "WINDOWS" if sys.platform == "win32" else "POSIX"
    rule = {"source_path_format": kind, "source_path": str(here), "destination_path": str(there)}
    rules = json.dumps({"version": "pathmapping-1.0", "path_mapping_rules": [rule]})
    result = run(
        Path(sys.executable).with_name("openjd"), "run", job, "--path-mapping-rules", rules
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.count("Rendered chunk") == 4
    assert result.stdout.count("Baking simulations\n") == 1
    assert flipbook_in(out) == alone != {}


# What Flamenco's Manager gives a job type, as its manual describes it.
AUTHOR = """([source, settings]) => {
  const tasks = [];
  const author = {
    Task: (name, type) => ({
      name, type, commands: [], after: [],
      addCommand(command) { this.commands.push(command); },
      addDependency(task) { this.after.push(task.name); },
    }),
    Command: (name, parameters) => ({ name, ...parameters }),
  };
  const job = { settings, addTask: (task) => tasks.push(task) };
  const script = new Function("author", "job", `${source}; compileJob(job); return JOB_TYPE`);
  const type = script(author, job);
  return JSON.parse(JSON.stringify([type, tasks]));
}"""


def test_flamencos_tasks_work_at_once_backward_twice_and_unprepared(falling, browser, tmp_path):
    scene, alone, program = falling
    options = {"scheduler": "flamenco", "chunks": 3, "program": program}
    words = [f"--{name}={value}" for name, value in options.items()]
    assert flipbook("farm", scene, "--out", tmp_path, *words, *FLAGS).returncode == 0
    job = json.loads(next(tmp_path.glob("*.flamenco.json")).read_bytes())
    source = (tmp_path / f"{job['type']}.js").read_text()
    kind, (prepare, *renders, assemble) = browser.new_page().evaluate(
        AUTHOR, [source, job["settings"]]
    )
    assert {setting["key"] for setting in kind["settings"]} == set(job["settings"])
    assert [task["after"] for task in renders] == [[prepare["name"]]] * 3
    assert assemble["after"] == [task["name"] for task in renders]

    mapped = job["settings"] | {"program": "", "cache": "/shared/renders"}
    (usual,) = browser.new_page().evaluate(AUTHOR, [source, mapped])[1][0]["commands"]
    assert usual["exe"] == "{blender}" and usual["args"][:4] == ["-b", "-c", "flipbook", "prepare"]
    assert {str(scene), str(tmp_path), "/shared/renders"} <= set(usual["args"])

    def carry_out(task):
        (command,) = task["commands"]
        return run(command["exe"], *command["args"])

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(carry_out, [*renders[::-1], renders[0]]))
    assert sum(result.stderr.count("Baking simulations\n") for result in results) == 1
    assert carry_out(assemble).returncode == 0 and flipbook_in(tmp_path) == alone
    assert "braces" in flipbook("farm", scene, "--out", tmp_path / "{x}", *words).stderr


def test_a_batch_goes_on_after_a_failure_and_says_what_failed(dice, tmp_path):
    (tmp_path / "junk.blend").write_text("not a scene")
    shutil.copy(dice, tmp_path)
    files = ["junk.blend", str(dice), "dice.blend", shutil.copy(dice, tmp_path / "last.blend").name]
    result = flipbook("bake", *files, "--out", "out", "--json", *SMALL, cwd=tmp_path)
    summary = json.loads(result.stdout.splitlines()[-1])
    assert result.returncode == 1 and summary["baked"] == [str(dice), "last.blend"]
    assert "cannot read" in summary["failed"]["junk.blend"][0]
    assert "earlier file of this batch" in summary["failed"]["dice.blend"][0]
    assert len(list((tmp_path / "out").glob("*.json"))) == 2


def test_the_api_does_what_the_command_line_does(dice, tmp_path):
    seen = []
    options = {"grid": (2, 2), "cell": 32, "quality": "draft", "loop": False, "frames": (1, 25)}
    result = api.bake(dice, out=tmp_path / "api", on_event=seen.append, **options)
    same = [*SMALL, "--frames=1-25", "--cache", tmp_path / "cache"]
    flipbook("bake", dice, "--out", tmp_path / "cli", *same)
    assert contents(tmp_path / "api") == contents(tmp_path / "cli")
    assert seen[0]["event"] == "progress" and result.events == seen[-1:]
    api.export(result.manifest, review=True)
    assert (tmp_path / "api/dice_review.html").exists()
    frames = write_sequence(tmp_path / "in", [disc(20 + n, 32) for n in range(4)])
    assert Book(api.pack(frames, out=tmp_path, quality="draft").manifest).times == [1, 2, 3, 4]
    with pytest.raises(api.UsageError, match="--grid"):
        api.pack(frames, grid=(0, 4))
    with pytest.raises(api.FlipbookError, match="does not exist"):
        api.bake(tmp_path / "gone.blend")
