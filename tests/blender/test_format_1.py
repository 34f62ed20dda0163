"""What the release of format 1 stored still opens whole."""

import json
import shutil
from pathlib import Path

import bpy
import pytest
from cards import appended, card_stage, on_card
from drawn import command, crossing, pack, write_sequence
from reference import Book, likeness
from scenes import light_of

from flipbook_addon.blender import properties
from flipbook_addon.blender.nodes import edits


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "format_1", tmp_path / "saved")


def test_its_settings_mean_the_same(saved):
    bpy.ops.wm.open_mainfile(filepath=str(saved / "saved.blend"))
    scene = bpy.context.scene
    assert [book.name for book in properties.books(scene)] == ["first", "second"]
    chosen = json.loads(json.dumps(properties.chosen(scene.flipbook.active, "bake")))
    assert chosen == json.loads((saved / "settings.json").read_bytes())
    assert scene.flipbook.active.out == "//textures"


def test_its_material_plays_and_is_not_taken_for_edited(saved, tmp_path):
    card_stage()
    on_card(appended(saved / "saved.blend", "puff"))
    book = Book(saved / "puff.flipbook.json")
    assert likeness(light_of(7, tmp_path), book.cell(1.5, (64, 64))) > 45
    assert not any(map(edits.is_edited, bpy.data.node_groups))


def test_its_manifest_exports_and_its_output_is_ours_to_replace(saved, tmp_path):
    assert command("export", saved / "puff.flipbook.json", engine="unity")[0] == 0
    frames = write_sequence(tmp_path / "in", [crossing(n / 24) for n in range(5)])
    book = pack(frames, saved, name="puff", grid="2x1", engine="godot")
    assert book.times == [1, 5] and "Kept" not in book.report
    assert command("pack", frames, out=saved, name="film", output="sequence")[0] == 0
    assert not list(saved.rglob("*edited*"))
