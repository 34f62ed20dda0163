"""A card's real size and pivot, and what is said of an effect that is cut off."""

import re

import bpy
import numpy as np
import pytest
import scenes
from features import add_glare
from reference import centroid
from scenes import bake, glowing, shape, stage
from voxel_scenes import lumpy_ball, write_vdb


def notes(book):
    return " ".join(event["message"] for event in book.events if event["event"] == "note")


@pytest.mark.parametrize(("lens", "unit"), [("ORTHO", 1), ("PERSP", 1), ("PERSP", 0.01)])
def test_a_square_has_its_size_in_meters_and_stands_on_the_origin(tmp_path, lens, unit):
    scene = stage(last=2)
    scene.camera.data.type, scene.camera.location = lens, (5, -100, 12)
    scene.unit_settings.scale_length = unit
    shape("square", 20, glowing(), (0, 0, 10))
    book = bake(tmp_path, grid="2x1")
    (width, height), (x, y) = book.data["frame_size"], book.data["pivot"]
    alpha = book.cell(0)[..., 3]
    assert alpha.mean() * width * height == pytest.approx((20 * unit) ** 2, rel=0.01)
    middle = (np.array(centroid(alpha)) / 64 - (x, y)) * (width, height) / unit
    assert middle == pytest.approx((0, -10), abs=0.1)
    assert "cut off" not in notes(book)


def test_the_pivot_is_a_far_effects_own_origin_or_an_object(tmp_path):
    stage(last=2).camera.location.x = 500
    shape("disc", 10, location=(516, 0, 8))
    scenes.add("Muzzle", None, location=(484, 3, -16))
    assert bake(tmp_path, grid="2x1").data["pivot"] == pytest.approx([0.75, 0.375])
    assert bake(tmp_path, grid="2x1", pivot="Muzzle").data["pivot"] == pytest.approx([0.25, 0.75])
    message, stages = scenes.refusal("bake", bpy.data.filepath, pivot="Barrel")
    assert "no object 'Barrel'" in message and not stages


def test_an_effect_that_leaves_the_frame_gets_a_note(tmp_path):
    stage(last=4)
    scenes.glide(shape("disc", 20), right=10)
    assert "From frame 4, the effect is cut off by the frame's right." in notes(bake(tmp_path))


@pytest.mark.mantaflow
def test_smoke_that_meets_its_domain_gets_a_note_in_eevee(tmp_path):
    scenes.fire(last=16, resolution=12)
    bpy.data.objects["ball"].location.z = 0.8
    assert "cut off by the top of its domain" in notes(bake(tmp_path, grid="2x1", cell=16))


def test_a_glow_that_leaves_the_frame_on_every_side_gets_a_note(tmp_path):
    stage(last=2)
    shape("ball", 24, scenes.glowing((1, 0.5, 0.1), 30))
    assert "cut off" not in notes(bake(tmp_path, grid="2x1", crop="auto"))
    add_glare(bpy.context.scene, "Bloom", Size=1)
    assert "cut off by the frame's left and top" in notes(bake(tmp_path, grid="2x1", crop="auto"))


@pytest.mark.parametrize(
    ("kept", "side"),
    [(np.s_[:], ""), (np.s_[..., :30], "top"), (np.s_[..., 18:], ""), (np.s_[:, 18:], "side")],
)
def test_smoke_that_lies_flat_in_a_vdb_file_gets_a_note(tmp_path, kept, side):
    for frame in (2, 1):
        path = write_vdb(tmp_path / f"puff_{frame}.vdb", density=lumpy_ball(48)[kept])
    code, events = scenes.run("bake", path, grid="2x1", cell=16, quality="draft", up="z")
    said = re.findall(r"cut off flat at its (\w+)", str(events))
    assert code == 0 and said == ([side] if side else [])
