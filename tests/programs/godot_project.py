"""Real Godot imports exported folders, from deep inside a project, and draws them."""

import json
import os
import shutil
from pathlib import Path

from drawn import export
from outside import run
from reference import load
from window import display

RENDERERS = {"gl_compatibility": "opengl3", "forward_plus": "vulkan", "mobile": "vulkan"}


def make_project(folder, books, lossless=()):
    """Give each of `books` the start of its scenes' paths. Noise is `lossless`: no game has it."""
    for case, book in books.items():
        moved = shutil.move(export(book, "godot"), folder / "project/some/where" / case)
        (scene,) = moved.glob("*_3d.tscn")
        name = scene.name.removesuffix("_3d.tscn")
        book.scenes = f"res://some/where/{case}/{name}"
        book.check = f"res://some/where/{case}/check/{name}_check.tscn"
        for settings in moved.rglob("*.import") if case in lossless else ():
            settings.write_text(settings.read_text().replace("compress/mode=2", "compress/mode=0"))
    kinds = ("s3tc_bptc", "etc2_astc")
    settings = "[rendering]\n" + "".join(
        f"textures/vram_compression/import_{k}=true\n" for k in kinds
    )
    (folder / "project/project.godot").write_text(f"config_version=5\n{settings}")
    shutil.copy(Path(__file__).with_name("godot_shots.gd"), folder / "project")
    godot(folder, "--headless", "--import")


def godot(folder, *words, **variables):
    # One home for the whole run, since Godot keeps its class reference and its shaders there.
    home = Path(os.environ["FLIPBOOK_CACHE"]).with_name("godot_home")
    homes = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "DATA", "CACHE")}
    # Optimizing each shader would take Mesa's software driver far longer than these small draws do.
    variables = os.environ | homes | {"GALLIVM_PERF": "nopt"} | variables
    program = os.environ.get("GODOT", "godot")
    result = run(program, "--path", folder / "project", *words, env=variables)
    assert result.returncode == 0 and "ERROR" not in result.stderr, result.stdout + result.stderr
    return result.stdout


def in_a_window(folder, renderer, *more, **variables):
    words = ["--rendering-method", renderer, "--rendering-driver", RENDERERS[renderer]]
    words += ["--audio-driver", "Dummy", "--resolution", "64x64", "--fixed-fps", "240"]
    with display() as screen:
        log = godot(folder, *words, "--quit-after", 9000, *more, DISPLAY=screen, **variables)
    assert ("Vulkan" in log) == (RENDERERS[renderer] == "vulkan"), log
    return log


def render(folder, renderer, shots):
    (folder / "project/shots.json").write_text(json.dumps(shots))
    in_a_window(folder, renderer, "-s", "godot_shots.gd")
    return [load(folder / f"shot_{index}.png")[..., :3] for index in range(len(shots))]
