"""The starter effects, from the Add menu to a small flipbook."""

import bpy
import numpy as np
import pytest
from panel import choose, looked
from reference import Book
from scenes import run, save, shape, stage

from flipbook_addon.blender import properties
from flipbook_addon.effects.catalog import EFFECTS
from flipbook_addon.spec.effects import STARTERS
from flipbook_addon.ui import paths

pytestmark = pytest.mark.usefixtures("small_screen")

LIT, LOOPS = ("fireball", "puff", "column", "dust", "wisp", "embers"), ("campfire", "column")


@pytest.mark.parametrize("name", STARTERS)
def test_each_bakes_with_no_cut_edge_and_clean_ends(tmp_path, name):
    small = {"grid": "2x2", "cell": 24, "quality": "draft", "crop": "none"}
    code, events = run("demo", name, out=tmp_path, **small)
    assert code == 0, events[-1]
    book = Book(tmp_path / f"{name}.flipbook.json")
    cells = np.array([book.cell(n) for n in range(4)]).max(axis=3)
    assert cells.max() > 0.5 and max(cells[:, 0].max(), cells[:, :, -1].max()) < 0.1
    assert "cut off" not in str(events)
    assert ("light" in book.data) == (name in LIT)
    assert (tmp_path / f"{name}_godot/{name}_3d.tscn").is_file()
    assert ("firelight" in book.data) == bool(EFFECTS[name].fire_colors)
    if name in LOOPS:
        assert book.data["period"] == EFFECTS[name].frames - 1
        assert not book.data.get("dissolve")
    else:
        assert not cells[0].any() and not cells[-1].any()

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / f"{name}.blend"), use_scripts=False)
    assert (
        paths.job_of(bpy.context.scene, bpy.context.scene.flipbook.active).recipe
        == book.data["recipe"]
    )
    assert not bpy.app.autoexec_fail


def test_it_has_a_scene_and_a_name_of_its_own_and_survives_a_preset(tmp_path):
    own = stage()
    shape("disc", 20, None)
    before = set(own.objects)
    for _ in range(2):
        bpy.ops.flipbook.add_effect(effect="column")
    made = [scene for scene in bpy.data.scenes if scene != own]
    assert [scene.flipbook.active.name for scene in made] == ["smoke_column", "smoke_column_2"]
    assert set(own.objects) == before and not any(before & set(each.objects) for each in made)
    asked = choose("For_Unity")
    assert [asked[key] for key in ("engine", "renderer", "loop", "lit")] == [
        "unity",
        "voxel",
        True,
        True,
    ]


def test_a_demo_keeps_the_flags_that_it_was_given(tmp_path):
    options = {"atlas": 48, "grid": "2x1", "frames": "3-6", "camera": "Camera", "quality": "draft"}
    assert not run("demo", "splash", out=tmp_path, **options)[0]
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "splash.blend"))
    saved = properties.settings_of(bpy.context.scene.flipbook.active)
    assert (saved.atlas, saved.grid, saved.frames) == ((48, 48), (2, 1), (3, 6))
    assert saved.camera == "Camera" and saved.sdf


def test_size_changes_the_card_and_not_the_picture_and_a_seed_does(tmp_path):
    stage()
    bpy.ops.flipbook.add_effect(effect="slash")
    save(tmp_path)
    scene, first = bpy.context.scene, looked()
    (controls := scene.flipbook.controls)["Size"] = 3.0
    controls.update_tag()
    assert np.abs(looked() - first).mean() < 0.3
    assert scene.camera.data.ortho_scale == pytest.approx(3 * 1.2 * 2.4)
    controls["Seed"] = 5
    controls.update_tag()
    assert np.abs(looked() - first).mean() > 1 and not paths.why_out_of_date(bpy.context)
