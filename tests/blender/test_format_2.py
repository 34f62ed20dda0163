"""What the release of format 2 stored still opens whole."""

import json
import math
import shutil
from pathlib import Path

import bpy
import pytest
import rigs
import scenes
from cards import appended, card_stage, group_inputs, on_card, show
from drawn import command, disc, pack, write_sequence
from reference import Book, likeness
from scenes import light_of

from flipbook_addon.blender import properties
from flipbook_addon.blender.nodes import edits
from flipbook_addon.blender.nodes.material import flipbook_material
from flipbook_addon.spec.manifest import read_manifest

SIZE = 64, 64


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "format_2", tmp_path / "saved")


def test_its_settings_mean_the_same(saved):
    bpy.ops.wm.open_mainfile(filepath=str(saved / "saved.blend"))
    book = bpy.context.scene.flipbook.active
    chosen = json.loads(json.dumps(properties.chosen(book, "bake")))
    # That release held `auto` as a grid of 0, in memory only.
    assert chosen == json.loads((saved / "settings.json").read_bytes()) | {"grid": "auto"}
    assert book.out == "//textures"


def test_its_flipbook_plays_in_its_own_material_and_in_a_new_one(saved, tmp_path):
    book = Book(saved / "follow.flipbook.json")
    truth = book.card(book.position(17), SIZE)
    card_stage()
    on_card(appended(saved / "saved.blend", "follow"))
    assert likeness(light_of(17, tmp_path), truth) > 40
    assert not any(map(edits.is_edited, bpy.data.node_groups))
    show(book)
    assert likeness(light_of(17, tmp_path), truth) > 40


def test_its_lit_material_is_lit_as_the_player_says(saved, tmp_path):
    card_stage()
    on_card(material := appended(saved / "saved.blend", "lit Six-Way"))
    group_inputs(material)["Sun Direction"].default_value = 1, 0, 0
    group_inputs(material)["Sun Strength"].default_value = math.pi
    bpy.context.scene.cycles.samples = 128
    own, rest = Book(saved / "lit.flipbook.json").lit(0, SIZE, (1, 0, 0))
    assert rest[..., :3].max() > 0.3 > own.max()
    assert likeness(light_of(1, tmp_path), rest) > 38


def test_a_rebuilt_group_keeps_its_recolor_as_the_gradient(saved):
    card_stage()
    material = appended(saved / "saved.blend", "lit Six-Way")
    group_inputs(material)["Recolor"].default_value = 0.75
    flipbook_material(read_manifest(saved / "lit.flipbook.json"), saved, "six-way")
    inputs = group_inputs(material)
    assert inputs["Gradient"].default_value == 0.75 and "Recolor" not in inputs


@pytest.mark.parametrize("engine", ["godot", "unity", "unreal", "web"])
def test_its_manifests_and_its_set_export(saved, engine):
    for name in ("follow.flipbook.json", "lit.flipbook.json", "hero.set.json"):
        code, events = command("export", saved / name, engine=engine)
        assert code == 0, events[-1]
    assert len(list(saved.glob(f"*_{engine}"))) == 3 and not list(saved.rglob("*edited*"))


def test_its_output_is_ours_to_replace(saved, tmp_path):
    frames = write_sequence(tmp_path / "in", [disc(20 + n, 32) for n in range(5)])
    assert pack(frames, saved, name="lit", grid="2x1", engine="web").times == [1, 5]
    rigs.figure()
    options = {"grid": "2x1", "cell": 32, "actions": "Wave,Grow", "shared_atlas": True}
    assert scenes.run("bake", scenes.save(tmp_path), name="hero", out=saved, **options)[0] == 0
    assert Book(saved / "hero_Wave.flipbook.json").size == (32, 32)
    assert not [*saved.rglob("*edited*"), *saved.rglob("*six_way*")]
