"""A bake with a texture budget, against Blender's own render."""

import math

import bpy
import pytest
from reference import likeness
from scenes import animate, bake, light_of, mottled, shape, stage

from flipbook_addon.blender import properties
from flipbook_addon.spec.settings import Settings, as_flags


def test_a_bake_that_fits_everything_plays_better_in_the_same_atlas(tmp_path):
    scene = stage(last=17, samples=16)
    scene.render.resolution_x = scene.render.resolution_y = 128
    ball = shape("ball", 44, mottled())
    for frame, size in ((1, 0.1), (5, 0.4), (9, 0.5), (17, 1)):
        ball.scale = (size,) * 3
        ball.keyframe_insert("scale", frame=frame)
    options = {"quality": "standard", "alpha": "premultiplied"}
    plain = bake(tmp_path, grid="3x3", cell=32, crop="auto", name="plain", **options)
    book = bake(tmp_path, atlas=96, grid="auto", timing="auto", crop="follow", **options)
    again = bake(tmp_path, atlas=96, grid="auto", timing="auto", crop="follow", **options)
    assert again.events[-1]["rendered"] == 0
    truths = {time: light_of(time, tmp_path) for time in (2.3, 4.7, 8.4, 12.6, 15.5)}
    before, after = (
        likeness([each.frame(time, (128, 128)) for time in truths], list(truths.values()))
        for each in (plain, book)
    )
    assert max(book.color.shape) <= 96 and after > before + 1


@pytest.mark.parametrize("atlas", [False, True])
def test_the_panel_gives_an_atlas_and_an_automatic_grid(atlas):
    book = stage().flipbook.active
    book.use_auto_grid, book.use_atlas = True, atlas
    chosen = properties.chosen(book, "bake")
    assert as_flags(chosen) == ["--atlas=1024x1024"] * atlas + ["--grid=auto"]
    assert Settings().changed(**chosen).grid == "auto" and bpy.ops.flipbook.bake.poll()


def test_only_a_step_whose_motion_bends_gets_frames_inside_it(tmp_path, monkeypatch):
    monkeypatch.setenv("FLIPBOOK_CACHE", str(tmp_path / "cache"))
    stage(last=16, samples=16)
    ball = shape("ball", 24, mottled(scale=0.1))
    animate(ball, "location", lambda f: (f / 2, 0, 14 * math.sin(2 * max(f - 10, 0))))
    bake(tmp_path, grid="4x4", cell=32, quality="standard")
    times = [float(path.stem[4:]) for path in (tmp_path / "cache").rglob("fit_*.npz")]
    assert min(times) > 8 and sum(time > 11 for time in times) == 15


def test_a_blurrier_layout_reports_less(tmp_path):
    stage(last=5, samples=16)
    animate(shape("cube", 30, mottled(scale=0.5)), "rotation_euler", lambda f: (0, f / 50, 0))
    blurry, sharp = (bake(tmp_path, cell=cell).data["quality"] for cell in (16, 64))
    assert blurry["played"] < sharp["played"] - 3 and blurry["size"] == sharp["size"] == [64, 64]
