"""Each preset that ships, as an artist uses it: chosen in the panel, and then Bake."""

import itertools
import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from panel import choose
from reference import Book, centroid
from scenes import animate, glowing, matte, save, shape, stage

from flipbook_addon.ui import paths

NAMES = sorted(p.stem for p in Path(__file__).parents[2].glob("flipbook_addon/presets/*/*.py"))
PERIOD = 32
# What an artist drags into each engine.
READY = {
    "godot": "scene_3d.tscn",
    "unity": "scene.prefab",
    "unreal": "import_flipbook.py",
    "web": "scene.js",
}


def place(frame):
    """To the right of the frame's middle, and above it."""
    turn = 2 * np.pi * (frame - 1) / PERIOD
    return 12 * np.cos(turn), 12 * np.sin(turn)


@pytest.mark.parametrize("name", NAMES)
def test_it_bakes_a_flipbook_that_plays(tmp_path, name):
    stage(last=PERIOD, samples=1)
    disc = shape("disc", 20, glowing((0.9, 0.4, 0.1)))
    animate(disc, "location", lambda frame: np.insert(place(frame), 1, 0))
    save(tmp_path)
    asked = choose(name)
    has_budget = "memory" in asked or "engine" in asked
    kilobytes = 64 if asked.get("grid", "auto") == "auto" else 256  # Less cannot hold a lit 8x4.
    if has_budget:
        bpy.context.scene.flipbook.active.memory_choice = f"{kilobytes}KB"
    else:
        bpy.context.scene.flipbook.active.cell[0] = 64
    assert bpy.ops.flipbook.bake() == {"FINISHED"}

    folder = tmp_path / "flipbooks"
    if engine := asked.get("engine"):
        folder /= f"scene_{engine}"
        assert (folder / READY[engine]).is_file()
    listed = json.loads((folder / "scene.flipbook.json").read_text())["files"]
    written = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert written == {*listed, "scene.flipbook.json"}
    book = Book(folder / "scene.flipbook.json")
    assert book.data["period"] == (PERIOD if asked.get("loop") else None)
    assert book.layout == ("dual" if engine in ("godot", "web") else "single")
    if has_budget:
        assert paths.sizes_of(bpy.context)[0] == f"GPU Memory: {-(-book.data['memory'] // 1024)} KB"
        assert book.data["memory"] <= kilobytes * 1024 and book.data["gpu"]["color"] != "rgba8"
    else:
        assert (book.columns, book.rows) == asked["grid"]
    for frame in (3.3, 12.7, 25.5):
        shown = book.frame(frame, (128, 128))
        assert (centroid(shown[..., 3]) / 2 - 32) * (1, -1) == pytest.approx(place(frame), abs=0.4)
        assert shown.sum(axis=(0, 1)) / (np.pi * 20**2) == pytest.approx(
            [0.9, 0.4, 0.1, 1], rel=0.05
        )


def test_none_keeps_the_settings_of_another():
    alone = {}
    for name in NAMES:
        stage()
        alone[name] = choose(name)
    assert len(NAMES) >= 9 and all(alone.values())
    for first, second in itertools.permutations(NAMES, 2):
        choose(first)
        assert choose(second) == alone[second], first


@pytest.mark.parametrize(
    ("material", "is_lit"),
    [(matte, True), (lambda: matte((0, 0, 0)), False), (lambda: glowing((1, 1, 1)), False)],
)
def test_an_engines_preset_is_lit_where_there_is_something_to_light(material, is_lit):
    stage()
    shape("ball", 20, material())
    shape("cube", 20, matte()).hide_render = True
    assert choose("For_Godot").get("lit", False) == is_lit
