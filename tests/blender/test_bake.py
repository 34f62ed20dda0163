import bpy
import cv2
import numpy as np
import pytest
import scenes
from features import tints
from reference import centroid, composite, likeness, psnr
from scenes import animate, bake, glide, light_of, press_f12, shape, stage

from flipbook_addon.blender import compat


def mean_vector(book, cell):
    """The mean vector where the cell is opaque, in pixels a step, Y down."""
    return (book.vectors(cell) * book.size)[book.cell(cell)[..., 3] > 0.99].mean(axis=0)


@pytest.mark.parametrize("quality", ["draft", "standard"])
def test_a_still_disc_has_vectors_at_rest(tmp_path, quality):
    stage()
    shape("disc", 24)
    book = bake(tmp_path, quality=quality)
    assert np.all(np.rint(book.motion[..., :2] * 255) == 128)
    assert 0 < book.strength < 1e-3
    stored = (tmp_path / "out/scene_motion.png").read_bytes()
    assert not any(chunk in stored for chunk in (b"gAMA", b"sRGB", b"iCCP", b"cICP"))


@pytest.mark.parametrize("engine", scenes.ENGINES)
def test_right_and_up_are_red_and_green(tmp_path, engine):
    stage(last=5, engine=engine, samples=2)
    glide(shape("disc", 24, location=(-4, 0, -4)), right=1, up=1)
    book = bake(tmp_path, grid="2x1")
    assert np.all(book.motion[12:20, 12:20, :2] > 0.9)
    assert mean_vector(book, 0) == pytest.approx((4, -4), abs=0.15)


def test_the_strength_suits_any_number_of_cells(tmp_path):
    stage(last=22, samples=16).render.resolution_x = 160
    bpy.context.scene.camera.data.ortho_scale = 160
    glide(shape("disc", 20, location=(-60, 0, 0)), right=5.5)
    for grid, steps in (("4x4", 15), ("8x8", 63)):
        book = bake(tmp_path, grid=grid, cell=160)
        assert np.diff(book.times) == pytest.approx([21 / steps] * steps)
        assert mean_vector(book, 5)[0] == pytest.approx(21 * 5.5 / steps, rel=0.05)
        middle = (book.times[5] + book.times[6]) / 2
        assert likeness(book.frame(middle), press_f12(middle, tmp_path)) > 38


def test_vectors_follow_a_puff_that_grows_with_no_velocity(tmp_path):
    stage(last=7, samples=32)
    puff = shape("cube", 2, scenes.puff_material(density=0.3))
    animate(puff, "scale", lambda f: [11 + 3 * f] * 3)
    book = bake(tmp_path, grid="3x1", cell=32)
    vectors = book.vectors(1) * 32
    assert vectors[16, 23, 0] > 1 > -1 > vectors[16, 8, 0]
    assert vectors[23, 16, 1] > 1 > -1 > vectors[8, 16, 1]


@pytest.mark.parametrize("alpha", ["straight", "premultiplied"])
def test_fire_without_alpha_looks_the_same_over_black(tmp_path, alpha):
    scene = stage(last=2, samples=4)
    scene.render.resolution_x = scene.render.resolution_y = 32
    shape("cube", 2, scenes.puff_material(0.03, (1, 0.4, 0.05))).scale = [24] * 3
    book = bake(tmp_path, grid="2x1", cell=32, alpha=alpha)
    truth = light_of(1, tmp_path)
    assert truth[..., 3].max() < 0.01 < 0.5 < truth[..., 0].max()
    assert psnr(composite(book.cell(0), 0), composite(truth, 0)) > 45
    assert (book.cell(0)[..., 3].max() < 0.01) == (alpha == "premultiplied")


def test_fast_motion_is_not_clipped(tmp_path):
    stage(last=3)
    glide(shape("cube", 14, location=(-20, 0, 0)), right=20)
    book = bake(tmp_path, grid="3x1")
    assert mean_vector(book, 1) == pytest.approx((20, 0), abs=0.3)
    assert likeness(book.frame(1.5), press_f12(1.5, tmp_path)) > 35


def test_color_is_carried_under_transparent_pixels(tmp_path):
    stage()
    glide(shape("disc", 20, scenes.glowing()), right=0.5)
    book = bake(tmp_path)
    assert book.color[..., 3].min() == 0
    assert book.color[..., :3].min() > 0.97


@pytest.mark.parametrize(
    "view",
    [
        {"view_transform": "Standard", "exposure": 1},
        {"view_transform": "AgX", "look": "AgX - Punchy", "exposure": 2, "gamma": 1.2},
    ],
)
def test_colors_match_f12(tmp_path, view):
    scene = scenes.dice(last=4)
    for name, value in view.items():
        setattr(scene.view_settings, name, value)
    scene.render.film_transparent = False
    book = bake(tmp_path)
    bpy.context.scene.render.film_transparent = True
    assert likeness(book.cell(2), press_f12(3, tmp_path)) > 46


def test_a_moving_perspective_camera_in_a_wide_frame(tmp_path):
    scene = scenes.dice(last=13, samples=16)
    scene.render.resolution_x, scene.render.resolution_y = 96, 48
    scene.camera.data.type, scene.camera.data.lens = "PERSP", 35
    glide(scene.camera, right=0.4, up=0.2)
    book = bake(tmp_path, grid="3x2", cell=96, quality="standard")
    assert book.size == (96, 48)
    assert book.times == pytest.approx([1, 3.4, 5.8, 8.2, 10.6, 13])
    assert likeness(book.frame(5.8), press_f12(5.8, tmp_path)) > 48
    truth = press_f12(7, tmp_path)
    assert likeness(book.frame(7), truth) > likeness(book.frame(7, moving=False), truth) + 5


def test_a_cell_of_another_shape_still_holds_the_whole_frame(tmp_path):
    stage()
    shape("square", 16, location=(16, 0, 8))
    alpha = bake(tmp_path, cell="32x64").cell(0)[..., 3]
    assert centroid(alpha) == pytest.approx((24, 24), abs=0.1)
    assert alpha.sum() == pytest.approx(8 * 16, rel=0.02)


@pytest.mark.parametrize("lens", ["ORTHO", "PERSP"])
def test_auto_crop_renders_the_effect_larger(tmp_path, lens):
    scene = stage(samples=16)
    scene.camera.data.type, scene.camera.data.shift_x = lens, 0.05
    glide(shape("disc", 8, scenes.mottled(scale=0.7), (10, 0, 12)), right=0.5)
    book = bake(tmp_path, crop="auto")
    alpha = np.max([book.cell(index)[..., 3] for index in range(4)], axis=0)
    columns = np.flatnonzero(alpha.any(axis=0))
    assert columns[0] >= 2 and columns[-1] <= 61 and len(columns) > 44
    scene = bpy.context.scene
    scene.render.resolution_x = scene.render.resolution_y = 256
    assert likeness(book.frame(5, (256, 256)), press_f12(5, tmp_path)) > 45


def test_the_gutter_stays_empty_when_the_effect_leaves_the_frame(tmp_path):
    stage()
    glide(shape("square", 200))
    book = bake(tmp_path, crop="auto")
    alpha = book.cell(1)[..., 3]
    assert book.data["window"][0] < 0 < 1 < book.data["window"][2]
    assert alpha[32, 32] == 1
    assert not alpha[[0, 1, -2, -1]].any() and not alpha[:, [0, 1, -2, -1]].any()


def test_negative_frames(tmp_path):
    stage()
    glide(shape("disc", 16), right=2)
    book = bake(tmp_path, frames="-6--1", grid="3x1")
    assert book.times == [-6, -3.5, -1]
    assert centroid(book.cell(1)[..., 3])[0] == pytest.approx(32 - 9, abs=0.1)


def test_the_dice_beat_a_cross_fade_and_the_fit_beats_the_draft(tmp_path):
    scenes.dice(samples=16)
    draft, fitted = (bake(tmp_path, grid="3x2", quality=q) for q in ("draft", "standard"))
    times = [2.5, 8, 13.4, 17, 23]
    truth = [press_f12(time, tmp_path) for time in times]
    faded = likeness([draft.frame(time, moving=False) for time in times], truth)
    scores = [likeness([book.frame(time) for time in times], truth) for book in (draft, fitted)]
    assert faded + 4 < scores[0] < scores[1] - 1
    shows = np.any([fitted.cell(index)[..., 3] > 0 for index in range(6)], axis=0)
    extent = np.prod(np.ptp(np.argwhere(shows), axis=0) + 1) / shows.size
    over_the_effect = scores[1] + 10 * np.log10(extent)
    # It is measured on renders of 4 samples, whose noise makes it read low.
    assert over_the_effect - 2.5 < fitted.data["quality"]["played"] < over_the_effect + 0.3


def test_the_border_the_percentage_and_the_sequencer_are_set_aside(tmp_path):
    scene = stage(last=3)
    glide(shape("disc", 40))
    clean = bake(tmp_path, grid="2x1")
    scene = bpy.context.scene
    scene.render.use_border, scene.render.border_max_x = True, 0.3
    scene.render.resolution_percentage, scene.render.use_stamp = 10, True
    length = {"length": 9} if compat.IS_5 else {"frame_end": 9}
    scene.sequence_editor_create().strips.new_effect("Slate", "COLOR", 1, frame_start=0, **length)
    book = bake(tmp_path, grid="2x1", name="untidy")
    assert (book.color == clean.color).all()


def test_view_layers_and_camera_markers(tmp_path):
    scene = stage(last=3)
    shape("disc", 10, location=(-10, 0, 0))
    extra = shape("disc", 10, location=(10, 0, 0))
    scene.collection.children.link(apart := bpy.data.collections.new("Apart"))
    scene.collection.objects.unlink(extra)
    apart.objects.link(extra)
    scene.view_layers[0].layer_collection.children["Apart"].exclude = True
    scene.view_layers.new("Both")
    second = scenes.add("Second", scene.camera.data, rotation_euler=scene.camera.rotation_euler)
    second.location = (0, -100, 8)
    for frame, camera in ((1, scene.camera), (3, second)):
        scene.timeline_markers.new("Cut", frame=frame).camera = camera
    for options, places in (
        ({}, [(22, 32), (22, 40)]),
        ({"view_layer": "Both"}, [(32, 32), (32, 40)]),
        ({"camera": "Second"}, [(22, 40), (22, 40)]),
    ):
        book = bake(tmp_path, grid="2x1", **options)
        found = [centroid(book.cell(cell)[..., 3]) for cell in (0, 1)]
        assert found == pytest.approx(np.array(places), abs=0.1)


def test_footage_that_never_renders_leaves_subframes_true(tmp_path):
    scene = stage(last=4)
    glide(shape("disc", 8, location=(-24, 0, 0)), right=16)
    plain = bake(tmp_path, grid="3x1")
    scene, hidden = bpy.context.scene, shape("square", 8, scenes.glowing())
    scene.camera.data.background_images.new().image = tints(tmp_path)
    hidden.active_material.node_tree.nodes.new("ShaderNodeTexImage").image = tints(tmp_path)
    hidden.hide_render = True
    assert (bake(tmp_path, grid="3x1").color == plain.color).all()


def test_a_bright_core_has_no_dark_ring_in_its_glow(tmp_path):
    def haze(g):
        parts = g.node("BsdfTransparent"), g.node("Emission", inputs={0: (0.2, 0.5, 0.6, 1)})
        return g.node("AddShader", inputs={0: parts[0].outputs[0], 1: parts[1].outputs[0]})

    stage(last=2, samples=32).view_settings.view_transform = "AgX"
    shape("ball", 16, scenes.glowing((0.1, 0.5, 1), 8))
    shape("square", 80, scenes.shader(haze), (0, 30, 0))
    blue = bake(tmp_path, grid="2x1").cell(0)[..., 2]
    assert blue.min() > blue[2, 2] - 0.02


def test_textures_are_srgb_whatever_the_monitor_is(tmp_path):
    stage(last=2).view_settings.view_transform = "AgX"
    shape("disc", 40, scenes.glowing((0.9, 0.15, 0.02)))
    bpy.context.scene.view_settings.look = "AgX - Punchy"
    plain = bake(tmp_path, grid="2x1")
    bpy.context.scene.display_settings.display_device = "Display P3"
    assert (bake(tmp_path, grid="2x1").color == plain.color).all()


@pytest.mark.parametrize("engine", scenes.ENGINES)
def test_auto_crop_keeps_sparks_that_a_probe_misses(tmp_path, engine):
    scene = stage(last=2, engine=engine, samples=16)
    scene.render.resolution_x = scene.render.resolution_y = 1024
    shape("disc", 8)
    for place in ((25.3, 0, 19.1), (-21.7, 0, -6.2), (4.4, 0, -27.9)):
        shape("disc", 0.13, scenes.glowing(strength=200), place)
    alpha = bake(tmp_path, grid="2x1", cell=256, crop="auto").cell(0)[..., 3]
    assert cv2.connectedComponents(np.uint8(alpha > 0.02))[0] == 5


def test_eevee_volumes_keep_the_artists_detail_in_a_small_cell(tmp_path):
    def checks(g):
        place = g.vector("MULTIPLY", g.node("NewGeometry").outputs["Position"], (1, 0, 1))
        light = g.node("TexChecker", inputs={0: place, "Scale": 1 / 16}).outputs[1]
        return g.node("Emission", inputs={1: g.math("MULTIPLY", light, 0.01)})

    scene = stage(last=2, engine="eevee", samples=1)
    scene.render.resolution_x = scene.render.resolution_y = 256
    scene.eevee.volumetric_samples, scene.camera.data.clip_end = 8, 200
    shape("cube", 60, scenes.shader(checks, "Volume"))
    red = bake(tmp_path, grid="2x1", cell=32).cell(0)[..., 0]
    darker, lighter = sorted([red[12, 12], red[12, 20]])
    assert darker < 0.05 * lighter


@pytest.mark.parametrize("crop", ["auto", "none"])
def test_an_effect_between_two_cells_is_named(tmp_path, crop):
    stage(last=40)
    animate(shape("disc", 20), "hide_render", lambda frame: frame not in (6, 7), range(1, 41))
    message, _ = scenes.refusal("bake", scenes.save(tmp_path), grid="2x1", cell=16, crop=crop)
    assert "from frame 6 to 7" in message and "--frames 5-8" in message
