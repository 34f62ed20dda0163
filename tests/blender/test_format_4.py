"""What the release of formats 3 and 4 stored still opens whole."""

import json
import math
import shutil
from pathlib import Path

import bpy
import pytest
from cards import appended, card_stage, group_inputs, on_card, show
from drawn import command
from reference import Book, likeness
from scenes import light_of

from flipbook_addon.blender import properties
from flipbook_addon.blender.nodes import edits
from flipbook_addon.blender.nodes.material import flipbook_material
from flipbook_addon.spec.manifest import read_manifest

SIZE = 64, 64


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "format_4", tmp_path / "saved")


def test_its_settings_mean_the_same(saved):
    bpy.ops.wm.open_mainfile(filepath=str(saved / "saved.blend"))
    chosen = [properties.chosen(book, "bake") for book in bpy.context.scene.flipbook.entries]
    assert json.loads(json.dumps(chosen)) == json.loads((saved / "settings.json").read_bytes())


def test_its_fading_field_plays_in_its_own_material_and_in_a_new_one(saved, tmp_path):
    book = Book(saved / "fading.flipbook.json")
    truth = book.cut_out(book.position(12), SIZE)
    card_stage()
    on_card(appended(saved / "saved.blend", "fading"))
    assert book.data["format"] == 3 and likeness(light_of(12, tmp_path), truth) > 38
    show(book)
    assert likeness(light_of(12, tmp_path), truth) > 38


def test_its_lit_material_looks_the_same_once_its_group_is_rebuilt(saved, tmp_path):
    book = Book(saved / "fire.flipbook.json")
    card_stage()
    on_card(material := appended(saved / "saved.blend", "fire Six-Way"))
    sun = {"Sun Direction": (1, 0, 0), "Sun Strength": math.pi, "Scene Lights": 0}
    for name, value in sun.items():
        group_inputs(material)[name].default_value = value
    truth = book.styled(0, SIZE, (1, 0, 0))
    assert book.data["format"] == 4 and likeness(light_of(1, tmp_path), truth) > 40
    assert flipbook_material(read_manifest(book.path), saved, "six-way") == material
    assert likeness(light_of(1, tmp_path), truth) > 40 and not edits.take_notes()


@pytest.mark.parametrize("engine", ["godot", "unity", "unreal", "web"])
def test_its_manifests_export(saved, engine):
    for name in ("fading", "fire"):
        code, events = command("export", saved / f"{name}.flipbook.json", engine=engine)
        assert code == 0, events[-1]
    assert not list(saved.rglob("*edited*"))
