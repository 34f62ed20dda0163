"""What the panel shows before and during a bake, and when it says that a result is old."""

import bpy
import numpy as np
import pytest
import rigs
import scenes
from panel import looked, picture
from reference import Book, centroid, composite
from scenes import glide, glowing, save, shape, stage

from flipbook_addon.ui import paths


@pytest.fixture
def disc(tmp_path):
    scene = stage(last=9, samples=4)
    item = shape("disc", 20, glowing((2, 0.3, 0.05)), (-16, 0, 12))
    glide(item, 4)
    scene.view_settings.view_transform = "AgX"
    book = scene.flipbook.active
    book.grid, book.cell[0], book.crop, book.quality = (3, 1), 64, "none", "draft"
    save(tmp_path)
    return item


def test_a_frame_looks_as_its_cell_does_and_cells_appear(disc, tmp_path):
    bpy.context.scene.frame_set(5)
    seen = looked()
    assert bpy.ops.flipbook.bake() == {"FINISHED"}
    cell = composite(Book(tmp_path / "flipbooks/scene.flipbook.json").cell(1, (256, 256)), 0.09)
    assert np.abs(seen - 255 * cell).mean() < 1 and np.ptp(seen) > 100
    assert bpy.context.scene.frame_current == 5

    red = picture()[..., 0] > 150
    tiles = [red[top : top + 128, left : left + 128] for top in (0, 128) for left in (0, 128)]
    assert [centroid(tile)[0] for tile in tiles[:3]] == pytest.approx([32, 64, 96], abs=2)
    assert not tiles[3].any()


def test_an_edit_marks_the_result_and_browsing_does_not(disc):
    def reason():
        bpy.context.view_layer.update()
        return paths.why_out_of_date(bpy.context)

    scene = bpy.context.scene
    for edit in (
        lambda: setattr(disc, "scale", (8, 8, 8)),
        lambda: setattr(scene.view_settings, "exposure", 1),
        lambda: disc.active_material.node_tree.nodes.clear(),
    ):
        assert bpy.ops.flipbook.bake() == {"FINISHED"}
        scene.frame_set(4)
        disc.select_set(not disc.select_get())
        bpy.ops.flipbook.preview()
        assert not reason()
        edit()
        assert reason() == "the scene has changed"
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    assert reason() == "the scene has changed"
    assert bpy.ops.flipbook.bake() == {"FINISHED"}
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    assert not reason()


@pytest.mark.mantaflow
def test_a_change_of_look_keeps_the_fluid_and_a_change_of_flow_does_not(tmp_path):
    def baked():
        """The flipbook's alpha, and the file of each simulation that has been run."""
        path = save(tmp_path)
        book = scenes.bake_file(path, renderer="voxel", cell=32, cache=tmp_path / "kept")
        frames = (tmp_path / "kept").rglob("fluid_data_0004.vdb")
        return book.color[..., 3], {each.stat().st_ino for each in frames}

    scenes.fire(last=5, engine="cycles", resolution=16, cache=str(tmp_path / "smoke"))
    first, simulations = baked()
    scene = bpy.context.scene
    scene.view_settings.view_transform, scene.cycles.samples = "Filmic", 3
    scenes.sun_from((1, 0, 1), 3)
    for material in filter(lambda each: each.node_tree, bpy.data.materials):
        material.node_tree.nodes.new("ShaderNodeValue")
    scene.frame_set(3)
    second, later = baked()
    assert later == simulations and len(later) == 1
    assert second.sum() == pytest.approx(first.sum(), rel=0.2) and first.max() > 0.2

    modifiers = (each for item in bpy.data.objects for each in item.modifiers)
    next(each for each in modifiers if each.fluid_type == "FLOW").id_data.location.x += 0.3
    assert len(baked()[1]) == 2


def test_set_up_camera_frames_every_action_and_leaves_the_rig_as_it_was():
    scene, rig = rigs.figure(), bpy.data.objects["Rig"]
    (arm := rig.pose.bones["Arm"]).location, arm.scale = (0, 1, 0), (1.1, 1.1, 1.1)
    for item in scene.objects:
        item.select_set(item.type == "MESH")

    def top():
        assert bpy.ops.flipbook.set_up_camera() == {"FINISHED"}
        return scene.camera.location.z + scene.camera.data.ortho_scale / 2

    still, scene.flipbook.active.actions = top(), "Grow,Wave"
    assert still < 30 and 40 <= top() < 48  # Wave lifts the top of the hand to 40.
    assert rig.animation_data.action is None and rig.animation_data.use_nla
    assert (*arm.location, *arm.scale) == pytest.approx((0, 1, 0, 1.1, 1.1, 1.1))
