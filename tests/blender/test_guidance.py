"""What the panel shows and says, short of a window."""

import bpy
import pytest
import rigs
import scenes
from reference import Book, centroid, encode_srgb
from scenes import glowing, light_of, shape, stage

from flipbook_addon.blender import checks, properties
from flipbook_addon.spec.options import listed
from flipbook_addon.ui import job, paths


def small_book(out):
    book = bpy.context.scene.flipbook.active
    book.grid, book.cell, book.crop, book.out = (2, 1), (32, 32), "none", str(out)
    return book


def test_the_artists_terms_set_the_same_options_as_the_flags():
    book = stage().flipbook.active
    book.memory_choice, book.grid_choice, book.auto_fire_opacity = "64KB", "AUTO", False
    assert properties.chosen(book, "bake") == {"memory": "64KB", "grid": "auto", "fire_opacity": 1}
    book.grid_choice, book.auto_cell = "CUSTOM", False
    assert (properties.settings_of(book).grid, properties.settings_of(book).cell) == (
        (8, 8),
        (256, 0),
    )
    book.memory_choice, book.grid_choice = "NONE", "DEFAULT"
    book.auto_fire_opacity = book.auto_cell = True
    assert not properties.chosen(book, "bake")
    bpy.ops.flipbook.toggle_pass(name="normal")
    for place, source in enumerate(["motion.r", "color.a", "normal.g"]):
        bpy.ops.flipbook.set_channel(place=place, source=source)
    bpy.ops.flipbook.set_channel(place=1, source="NONE")
    for name in ("Run, Fast", "Idle", "Walk", "Idle"):
        bpy.ops.flipbook.toggle_action(name=name)
    settings = properties.settings_of(book)
    assert settings.channels == "motion.r,normal.g"
    assert settings.actions == '"Run, Fast",Walk' and len(listed(settings.actions)) == 2


def test_advice_on_cells_and_on_fire():
    def advice():
        return " ".join(checks.advice(scene, properties.settings_of(scene.flipbook.active)))

    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene = bpy.context.scene
    assert not advice()
    bpy.ops.object.quick_smoke(style="BOTH")
    scene.frame_end = 48
    assert "than frames" not in advice() and "AgX washes fire out" in advice()
    scene.flipbook.active.grid = (8, 7)
    assert "cells (56) than frames (48)" in advice() and "'Cube' is left out" in advice()
    bpy.data.objects["Cube"].hide_render = True
    scene.view_settings.view_transform, scene.flipbook.active.grid = "Standard", (6, 8)
    assert not advice()


def test_a_set_goes_out_of_date_and_is_exported_with_no_new_bake(tmp_path):
    rigs.figure()
    book = small_book(tmp_path)
    book.quality, book.views = "draft", 2
    bpy.ops.flipbook.bake()
    assert len(job.status.manifests) == 2 and not paths.why_out_of_date(bpy.context)
    book.review = True
    assert not paths.why_out_of_date(bpy.context)
    book.fade_in = 0.2
    assert paths.why_out_of_date(bpy.context)
    book.fade_in = 0
    assert not paths.why_out_of_date(bpy.context)
    bpy.ops.flipbook.export(target="godot")
    assert (tmp_path / "untitled_set_godot/untitled_frames.tres").exists()
    bpy.ops.flipbook.preview(member=1)
    assert bpy.data.scenes["Flipbook Preview"].objects[0].name == "untitled_view1"


def test_compare_has_the_true_frames_and_the_preview_has_its_views(tmp_path):
    stage(last=9)
    disc = shape("disc", 16, glowing((1, 0, 0)))
    scenes.animate(disc, "location", lambda f: (4 * f - 20, 0, 20 - 1.25 * (f - 5) ** 2))
    small_book(tmp_path).quality = "draft"
    bpy.ops.flipbook.bake()
    bpy.ops.flipbook.compare()
    preview = bpy.data.scenes["Flipbook Preview"]
    preview.flipbook.slow_motion = 1
    preview.render.engine, preview.cycles.samples, preview.cycles.use_denoising = "CYCLES", 4, False
    preview.render.resolution_x = preview.render.resolution_y = 200
    preview.camera = bpy.data.objects.new("Eye", bpy.data.cameras.new("Eye"))
    preview.camera.data.type, preview.camera.data.ortho_scale = "ORTHO", 2
    preview.collection.objects.link(preview.camera)

    def seen(label):
        preview.camera.matrix_world = preview.objects[label].matrix_world
        preview.camera.location.y -= 1
        with bpy.context.temp_override(scene=preview, view_layer=preview.view_layers[0]):
            return light_of(5, tmp_path)

    # It is at the top of its arc, which neither cell shows.
    assert centroid(seen("True Frames")[..., 0] > 0.5) == pytest.approx([100, 37.5], abs=1.5)
    preview.flipbook.background = "LIGHT"
    assert seen("No Blending")[5, 100, :3] == pytest.approx([0.7] * 3, abs=0.01)
    preview.flipbook.view, preview.flipbook.outlines = "ALPHA", True
    image = seen("No Blending")
    assert image[100, 50, :3] == pytest.approx([1] * 3, abs=0.01) and not image[20, 100, :3].any()
    assert image[100, 0, 0] > 0.5 > image[100, 0, 2]
    preview.flipbook.view, materials = "VECTORS", len(bpy.data.materials)
    stored = Book(tmp_path / "untitled.flipbook.json").motion[8, [8, 24], :2].mean(axis=0)
    shown = encode_srgb(seen("Motion Vectors")[106, 106, :2])
    assert shown == pytest.approx(stored, abs=0.04) and abs(stored - 0.5).max() > 0.1
    preview.flipbook.view, preview.flipbook.outlines = "COLOR", False
    assert len(bpy.data.materials) == materials - 4
