import math

import bpy
import numpy as np
import pytest
import scenes
from cards import group_inputs, show
from mathutils import Euler, Vector
from reference import likeness, load, psnr
from scenes import bake, glide, light_of, shape, stage, sun_from

from flipbook_addon.blender.nodes.material import follow_sun

X, Y = np.meshgrid(np.arange(64) - 31.5, 31.5 - np.arange(64))
INSIDE = np.hypot(X, Y) < 21
TOWARD = np.sqrt(np.maximum(24**2 - X**2 - Y**2, 0))


@pytest.mark.parametrize(("engine", "green"), [("cycles", "up"), ("eevee", "down")])
def test_a_spheres_normals_and_depth(tmp_path, engine, green):
    scene = stage(last=2, engine=engine, samples=2 if engine == "eevee" else 16)
    scene.view_settings.view_transform = "AgX"
    turn = scene.camera.rotation_euler = Euler((1, 0.3, 2))
    scene.camera.location = turn.to_matrix() @ Vector((0, 0, 100))
    shape("ball", 48)
    book = bake(tmp_path, grid="2x1", passes="normal,depth", normal_green=green)
    normal = 2 * book.values("normal", 0)[..., :3] - 1
    truth = np.dstack([X, Y if green == "up" else -Y, TOWARD]) / 24
    assert np.abs(normal - truth)[INSIDE].mean() < 0.01
    assert np.linalg.norm(normal, axis=2) == pytest.approx(1, abs=0.01) and normal[32, 60, 0] > 0.7
    depth = book.values("depth", 0)[..., 0]
    assert np.abs(depth - (100 - TOWARD))[INSIDE].mean() < 0.3
    near, far = book.data["passes"]["depth"]["range"]
    assert near == pytest.approx(76, abs=0.2) and 90 < far <= 100 and depth[32, 60] > 88


def with_aov(item, name, kind, build):
    aov = bpy.context.view_layer.aovs.add()
    aov.name, aov.type = name, kind
    g = scenes.Graph(item.active_material.node_tree)
    g.node("OutputAOV", inputs={kind.title(): build(g)}, aov_name=name)


def test_emission_and_aovs_keep_their_values_under_any_view_transform(tmp_path):
    stage(last=2).view_settings.view_transform = "AgX"
    sun_from((0, 0, 1))
    shape("disc", 20, scenes.matte(), (-16, 0, 0))
    item = shape("disc", 20, scenes.glowing((1, 0.25, 0.05), 4), (16, 0, 0))
    with_aov(item, "Heat 1", "VALUE", lambda g: 0.3)
    with_aov(item, "Wind", "COLOR", lambda g: g.join(-2, 0.5, 3))
    book = bake(tmp_path, grid="2x1", passes="emission, Heat 1, aov:Wind")
    assert book.values("emission", 0)[32, [16, 48], :3] == pytest.approx(
        np.array([[0, 0, 0], [4, 1, 0.2]]), abs=0.02
    )
    assert load(tmp_path / "out/scene_aov_Heat 1.png")[32, 48:63, 0] == pytest.approx(0.3, abs=0.01)
    assert book.values("aov:Wind", 0)[32, 48, :3] == pytest.approx([-2, 0.5, 3], abs=0.03)
    message, stages = scenes.refusal("bake", tmp_path / "scene.blend", passes="normals")
    assert "no pass or AOV 'normals'" in message and "aov:Wind" in message and not stages


def test_exr_keeps_the_scenes_own_light(tmp_path):
    stage(last=2).view_settings.view_transform = "AgX"
    shape("cube", 2, scenes.puff_material(0.5, emission=(1, 0.3, 0.1))).scale = (20, 20, 20)
    book = bake(tmp_path, grid="2x1", format="exr", alpha="premultiplied", passes="emission")
    truth = light_of(1, tmp_path)
    assert truth.max() > 5 and book.cell(0) == pytest.approx(truth, rel=0.002, abs=0.002)
    emission = book.values("emission", 0)
    assert emission[..., :3] * emission[..., 3:] == pytest.approx(truth[..., :3], 0.003, 0.003)
    show(book)
    assert light_of(1, tmp_path) == pytest.approx(truth, rel=0.002, abs=0.002)


def test_each_pass_follows_the_motion_the_crop_and_the_blur(tmp_path):
    stage(last=9, samples=32)
    ball = glide(shape("ball", 24, location=(-8, 0, 0)), right=2)
    g = scenes.Graph(ball.active_material.node_tree)
    paint = next(node for node in g.tree.nodes if node.type == "EMISSION")
    both = g.node("AddShader", inputs={0: paint.outputs[0], 1: g.node("BsdfDiffuse").outputs[0]})
    g.feed(g.tree.nodes["Material Output"].inputs[0], both.outputs[0])
    with_aov(ball, "Place", "COLOR", lambda g: g.node("TexCoord").outputs["Generated"])
    options = {"passes": "normal,depth,emission,six-way,Place", "cell": 48}
    truth = bake(tmp_path, grid="5x1", name="truth", **options)
    book = bake(tmp_path, grid="3x1", quality="standard", **options)
    inside = truth.cell(1)[..., 3] > 0.99
    for kind in book.data["passes"]:
        played, faded = (
            psnr(book.values(kind, 0.5, moving=moving)[inside], truth.values(kind, 1)[inside])
            for moving in (True, False)
        )
        assert played > faded + 1, kind
    blurred = bake(tmp_path, grid="3x1", blur="objects", crop="auto", subframes=3, **options)
    alpha = blurred.cell(1)[..., 3]
    assert psnr(blurred.values("six_way_positive", 1)[..., 3], alpha) > 38
    assert blurred.values("normal", 1)[24, 24] == pytest.approx([0.5, 0.5, 1, 1], abs=0.04)


@pytest.fixture(scope="module")
def baked_puff(tmp_path_factory):
    folder = tmp_path_factory.mktemp("puff")
    scenes.cloud()
    sun_from((-1, 1, 0), 9).data.color = (0, 1, 0)  # The artist's own light must not count.
    return bake(folder, grid="2x1", cell=32, passes="six-way,normal,depth")


@pytest.mark.parametrize(
    ("direction", "least"), [((1, 0, 0), 33), ((0, -1, 0), 33), ((0, 0, -1), 33), ((1, 1, 1), 27)]
)
def test_the_six_way_material_matches_a_real_render(baked_puff, tmp_path, direction, least):
    scenes.cloud()
    sun_from(direction, 8)
    truth = light_of(1, tmp_path)
    show(baked_puff, size=32, variant="six-way")
    sun = sun_from((-1, 0, 0), 8)
    for name in ("Card", sun.name):
        bpy.data.objects[name].select_set(True)
    bpy.ops.flipbook.follow_sun()
    assert likeness(light_of(1, tmp_path), truth) < 27
    sun.rotation_euler = sun_from(direction).rotation_euler
    assert likeness(light_of(1, tmp_path), truth) > least


def test_six_way_has_unitys_layout(baked_puff):
    positive, negative = (baked_puff.values(f"six_way_{k}", 0) for k in ("positive", "negative"))
    assert positive[16, 23, 0] > 2 * positive[16, 8, 0] and negative[16, 8, 0] > negative[16, 23, 0]
    assert positive[8, 16, 1] > 2 * positive[23, 16, 1] and negative[23, 16, 1] > negative[8, 16, 1]
    assert negative[16, 16, 2] > 2 * positive[16, 16, 2]
    assert psnr(positive[..., 3], baked_puff.cell(0)[..., 3]) > 30
    assert not negative[..., 3].any()


def test_a_volume_has_a_normal_and_a_depth(baked_puff):
    solid = baked_puff.cell(0)[..., 3] > 0.5
    normal = 2 * baked_puff.values("normal", 0)[..., :3] - 1
    for axis, place in enumerate((X, Y)):
        assert np.corrcoef(normal[..., axis][solid], place[::2, ::2][solid])[0, 1] > 0.85
    depth = baked_puff.values("depth", 0)[..., 0]
    assert 82 < depth[16, 16] < 92 and depth[16, 16] + 3 < depth[16, 7] < 102


def test_six_way_and_emission_in_eevee(tmp_path):
    stage(last=2, engine="eevee", samples=1)
    shape("ball", 48, scenes.matte((1, 1, 1)))
    shape("disc", 6, scenes.glowing((2, 0, 0)), (26, 0, 26))
    book = bake(tmp_path, grid="2x1", passes="six-way,emission")
    positive, negative = (book.values(f"six_way_{k}", 0) for k in ("positive", "negative"))
    for found, truth in ((positive[..., 0], X), (negative[..., 1], -Y), (negative[..., 2], TOWARD)):
        assert np.abs(found - np.maximum(truth / 24, 0))[INSIDE].mean() < 0.03
    assert book.fire(0, (64, 64))[6, 58] == pytest.approx([1, 0, 0], abs=0.02)  # As displayed.
    assert book.values("emission", 0)[6, 58] == pytest.approx([2, 0, 0, 1], abs=0.02)
    show(book, "eevee", variant="six-way")
    follow_sun(bpy.data.materials["scene Six-Way"], sun_from((0, 1, 0), math.pi))
    assert np.abs(light_of(1, tmp_path)[..., 0] - np.maximum(Y / 24, 0))[INSIDE].mean() < 0.03


@pytest.mark.parametrize("green", ["up", "down"])
def test_the_lit_material_shades_by_the_normal(tmp_path, green):
    stage(last=2, samples=16)
    shape("ball", 48, scenes.matte((1, 1, 1)))
    book = bake(tmp_path, grid="2x1", passes="normal", normal_green=green)
    show(book, variant="lit")
    sun_from((0.48, 0.64, 0.6), math.pi)
    truth = np.maximum(0.48 * X + 0.64 * Y + 0.6 * TOWARD, 0) / 24
    assert np.abs(light_of(1, tmp_path)[..., 0] - truth)[INSIDE].mean() < 0.03
    message, _ = scenes.refusal("material", book.path, out="a.blend", variant="six-way")
    assert "no six-way pass" in message


def test_the_panel_toggles_passes_and_previews_them(tmp_path):
    book = stage(last=2).flipbook.active
    shape("ball", 48, scenes.matte())
    book.grid, book.cell, book.out = (2, 1), (16, 16), str(tmp_path)
    for name in ("depth", "six-way", "depth"):
        bpy.ops.flipbook.toggle_pass(name=name)
    assert book.passes == "six-way"
    bpy.ops.flipbook.bake()
    bpy.ops.flipbook.preview(variant="six-way")
    material = bpy.data.materials["untitled Six-Way"]
    assert material.users and "Flipbook Sun" in bpy.data.scenes["Flipbook Preview"].objects
    assert group_inputs(material)["Scene Lights"].default_value == 1


@pytest.mark.parametrize("options", [{"blur": "scene", "subframes": 4}, {"sdf": True}])
def test_depth_when_exposures_share_the_samples(tmp_path, options):
    scenes.stage(last=2, samples=32)
    scenes.glide(scenes.shape("ball", 40), right=1)
    book = scenes.bake(tmp_path, grid="2x1", cell=32, passes="depth", **options)
    assert book.values("depth", 0)[16, 16, 0] == pytest.approx(80, abs=0.3)


def heated(g):
    g.node("OutputAOV", inputs={"Value": 0.5}, aov_name="Heat")
    return g.node("Emission")


def stage_with_heat(**details):
    aov = scenes.stage(last=2, **details).view_layers[0].aovs.add()
    aov.name, aov.type = "Heat", "VALUE"


def test_an_aov_on_a_volume_is_refused_before_the_render(tmp_path):
    stage_with_heat()
    scenes.shape("cube", 20, scenes.shader(heated, "Volume"))
    message, stages = scenes.refusal("bake", scenes.save(tmp_path), passes="aov:Heat")
    assert "'Heat' would be blank" in message and "volumes" in message and not stages


def test_blended_materials_have_passes_in_eevee(tmp_path):
    stage_with_heat(engine="eevee", samples=1)
    scenes.shape(
        "ball", 40, scenes.shader(heated)
    ).active_material.surface_render_method = "BLENDED"
    book = scenes.bake(tmp_path, grid="2x1", cell=32, passes="aov:Heat,normal")
    assert book.values("aov:Heat", 0)[16, 16, 0] == pytest.approx(0.5, abs=0.02)
    assert book.values("normal", 0)[16, 23, 0] > 0.8


@pytest.mark.parametrize("lens", ["PERSP", "ORTHO"])
def test_six_way_in_eevee_with_shadows_off_is_right_or_says_why_not(tmp_path, lens):
    scene = scenes.stage(last=2, engine="eevee", samples=1)
    scene.eevee.use_shadows, scene.eevee.volumetric_samples = False, 16
    scene.camera.data.clip_start, scene.camera.data.clip_end = 60, 140
    scenes.shape("cube", 2, scenes.puff_material(0.08)).scale = (28, 28, 28)
    options = {"output": "sequence", "frames": "1-1", "cell": 32, "passes": "six-way"}
    scene.camera.data.type = lens
    code, events = scenes.run("bake", scenes.save(tmp_path), out=tmp_path, **options)
    if code:
        assert lens == "ORTHO" and "perspective camera" in events[-1]["message"]
        return
    right = load(next(tmp_path.glob("*positive_frames/*.png")))[..., 0]
    assert right[16, 22] > 1.5 * right[16, 9] and right[16, 22] > 0.2
