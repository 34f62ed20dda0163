"""The passes that a game lights and recolors an effect by, and their materials."""

import json
import math

import bpy
import numpy as np
import pytest
import scenes
from books import STYLED_AT, STYLES, styled_book
from cards import appended, card_stage, group_inputs, on_card, show
from drawn import command, export
from features import add_glare
from reference import composite, flame_likeness, likeness
from scenes import bake, light_of, shape, stage, sun_from

from flipbook_addon.blender import compat
from flipbook_addon.blender.nodes.material import flipbook_material
from flipbook_addon.spec.manifest import read_manifest

TRUE_SMOKE = {}  # By its light. Several tests compare with the same renders.


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smoke")
    scenes.cloud()
    book = bake(folder, grid="2x1", cell=32, passes="six-way")
    book.library = folder / "library.blend"
    assert not scenes.run("material", book.path, out=book.library, variant="six-way")[0]
    return book


def true_smoke(folder, add_light):
    if add_light not in TRUE_SMOKE:
        scenes.cloud(samples=256)
        add_light()
        TRUE_SMOKE[add_light] = light_of(1, folder)
    return TRUE_SMOKE[add_light]


def lamp():
    light = bpy.data.lights.new("Lamp", "POINT")
    light.energy, light.color, light.shadow_soft_size = 7e7, (1, 0.6, 0.3), 10
    scenes.add("Lamp", light, location=(-700, -300, 400))


def sky():
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("Sky")
    g = scenes.Graph(compat.node_tree(scene.world))
    height = g.split(g.node("TexCoord").outputs["Generated"])[2]
    color = g.vector("MULTIPLY_ADD", height, (0.05, 0.1, 0.2), (0.5, 0.6, 0.8))
    g.feed(g.tree.nodes["Background"].inputs[0], color)


def flat_world():
    """Blender's usual kind, which Cycles does not sample as a light."""
    world = bpy.context.scene.world = bpy.data.worlds.new("Flat")
    compat.node_tree(world).nodes["Background"].inputs[0].default_value = (0.6, 0.6, 0.6, 1)


LIGHTS = {"side": lambda: sun_from((1, 0, 0), 8), "behind": lambda: sun_from((-1, 1, -1), 8)}
LIGHTS |= {"lamp": lamp, "sky": sky, "flat": flat_world}


@pytest.mark.parametrize("engine", scenes.ENGINES)
def test_an_appended_six_way_material_follows_the_scenes_lights(smoke, tmp_path, engine):
    def shown(add_light):
        card_stage(engine, 32).cycles.samples = 256
        on_card(appended(smoke.library, "scene Six-Way"))
        add_light()
        return light_of(1, tmp_path)

    dark, scores = shown(lambda: None), {}
    assert dark[..., :3].max() < 0.003 and dark[16, 16, 3] > 0.9
    for name, add_light in LIGHTS.items():
        scores[name] = round(likeness(shown(add_light), true_smoke(tmp_path, add_light)), 1)
    assert min(scores.values()) > 26 and scores["side"] > 31, scores
    assert scores["flat"] > (33 if engine == "cycles" else 31), scores


@pytest.mark.official
def test_a_flat_world_lights_a_card_in_the_official_build(tmp_path):
    """Cycles does not sample it as a light, yet it must light as one that is sampled does."""
    book = styled_book(tmp_path, "six_way")[0]
    show(book, size=32, variant="six-way")
    bpy.context.scene.cycles.samples = 16
    dark = light_of(1, tmp_path)[..., :3].mean()
    flat_world()
    by_flat = light_of(1, tmp_path)[..., :3].mean() - dark
    g = scenes.Graph(compat.node_tree(bpy.context.scene.world))
    height = g.split(g.node("TexCoord").outputs["Generated"])[2]
    g.feed(g.tree.nodes["Background"].inputs[0], g.math("MULTIPLY_ADD", height, 1e-3, 0.6))
    by_sampled = light_of(1, tmp_path)[..., :3].mean() - dark
    assert by_flat > 0.02 and by_flat == pytest.approx(by_sampled, rel=0.15)


@pytest.mark.parametrize("hidden", ["by a room", "by the world's own nodes"])
def test_a_flat_world_that_is_hidden_gives_no_light(smoke, tmp_path, hidden):
    card_stage("cycles", 32).cycles.samples = 4
    on_card(appended(smoke.library, "scene Six-Way"))
    flat_world()
    if hidden == "by a room":
        shape("cube", 900, scenes.matte((0, 0, 0)))
    else:
        g = scenes.Graph(compat.node_tree(bpy.context.scene.world))
        dark = g.node("Background", inputs={"Strength": 0})
        g.feed(g.tree.nodes["World Output"].inputs[0], dark.outputs[0])
    assert light_of(1, tmp_path)[..., :3].max() < 0.003


@pytest.mark.parametrize("engine", scenes.ENGINES)
def test_a_lit_material_is_lit_once(tmp_path, engine):
    stage(last=2, engine=engine, samples=2 if engine == "eevee" else 16)
    shape("ball", 48, scenes.matte((0.2, 0.3, 0.1)))
    sun_from((-1, 0, 0.2), 30)
    book = bake(tmp_path, grid="2x1", passes="normal,albedo")
    assert book.values("albedo", 0)[32, [12, 52], :3] == pytest.approx(
        np.array([[0.2, 0.3, 0.1]] * 2), abs=0.01
    )
    bpy.data.objects.remove(bpy.data.objects["Sun"])
    sun_from((1, 1, -0.5), 2 * math.pi)
    truth = light_of(1, tmp_path)
    show(book, engine, variant="lit")
    bpy.context.scene.cycles.samples = 16
    sun_from((1, 1, -0.5), 2 * math.pi)
    assert likeness(light_of(1, tmp_path), truth) > 35


def test_gray_smoke_stays_gray_when_it_is_lit(tmp_path):
    scenes.cloud()
    sun_from((0, 1, 1), 40)
    show(bake(tmp_path, grid="2x1", cell=32, passes="normal,albedo"), size=32, variant="lit")
    bpy.context.scene.cycles.samples = 64
    sky()
    shown = light_of(1, tmp_path)
    assert likeness(shown, true_smoke(tmp_path, sky)) > 31


def test_heat_recolors_the_fire_and_leaves_the_smoke(tmp_path):
    stage(last=2)
    sun_from((0, 0, 1), math.pi)
    shape("disc", 16, scenes.matte((0.5, 0.4, 0.3)), (-20, 0, 0))
    for x, strength in ((0, 0.2), (20, 0.8)):
        shape("disc", 16, scenes.glowing((1, 0.4, 0.1), strength), (x, 0, 0))
    book = bake(tmp_path, grid="2x1", passes="heat")
    spots = np.s_[32, [12, 32, 52]]
    assert book.values("heat", 0)[spots][:, :2] == pytest.approx(
        np.array([[0, 0], [0.5, 1], [1, 1]]), abs=0.01
    )
    inputs = show(book)
    assert likeness(light_of(1, tmp_path), book.cell(0)) > 45
    inputs["Gradient"].default_value = 1
    inputs["Warm Color"].default_value, inputs["Hot Color"].default_value = (
        (0, 1, 0, 1),
        (0, 0, 1, 1),
    )
    assert light_of(1, tmp_path)[spots][:, :3] == pytest.approx(
        np.array([[0.5, 0.4, 0.3], [0, 0.2, 0], [0, 0, 0.8]]), abs=0.02
    )


def test_a_card_that_is_exported_afterward_is_not_lit_twice(tmp_path):
    stage(last=2)
    shape("ball", 48, scenes.matte())
    sun_from((-1, 0, 0.2))
    book = bake(tmp_path, grid="2x1", cell=16, passes="normal")
    assert set(book.data["passes"]) == {"normal", "albedo", "emission"}
    assert "scene_3d_lit.tres" in (export(book, "godot") / "scene_3d.tscn").read_text()

    # An earlier release baked only the normals.
    book.path.write_text(
        json.dumps(book.data | {"passes": {"normal": book.data["passes"]["normal"]}})
    )
    _, events = command("export", book.path, engine="godot", out=tmp_path / "old")
    assert "Bake it again for a lit card" in events[-1]["message"]
    assert "scene_3d.tres" in (tmp_path / "old/scene_godot/scene_3d.tscn").read_text()
    assert (tmp_path / "old/scene_godot/scene_3d_lit.tres").exists()


@pytest.mark.skipif(not compat.IS_5, reason="Blender 4.5 has only one working space")
def test_passes_and_exr_are_rec709_whatever_the_working_space(tmp_path):
    stage(last=2)
    shape("disc", 24, scenes.matte((0.6, 0.3, 0.1)), (-16, 0, 0))
    shape("disc", 24, scenes.glowing((0.1, 0.3, 0.8), 2), (16, 0, 0))
    bpy.ops.wm.set_working_color_space(working_space="ACEScg", convert_colors=True)
    book = bake(tmp_path, grid="2x1", passes="normal", format="exr")
    assert book.values("albedo", 0)[32, 16, :3] == pytest.approx([0.6, 0.3, 0.1], abs=0.01)
    assert book.cell(0)[32, 48, :3] == pytest.approx([0.2, 0.6, 1.6], abs=0.01)
    assert book.values("emission", 0)[32, 48, :3] == pytest.approx([0.2, 0.6, 1.6], abs=0.01)


@pytest.mark.parametrize("style", STYLES)
def test_light_outline_glow_and_recolor_match_the_player(tmp_path, style):
    (book, truth), (_, settings, sun) = styled_book(tmp_path, style), STYLES[style]
    variant = "blended" if not sun else "lit" if style == "normal" else "six-way"
    inputs = show(book, variant=variant)
    for name, value in settings.items():
        inputs[name.replace("_", " ").title()].default_value = value
    if variant == "six-way":
        inputs["Sun Direction"].default_value = sun[0], -sun[2], sun[1]
        inputs["Sun Strength"].default_value = math.pi
    elif sun:
        scenes.sun_from(sun, math.pi)
    bpy.context.scene.cycles.samples = 64
    image = scenes.light_of(book.times[0] + 2 * STYLED_AT, tmp_path)
    assert likeness(image, truth) > 38


@pytest.mark.parametrize("engine", scenes.ENGINES)
@pytest.mark.parametrize(
    "colors", [[(1, 0.2, 0.03)], [(0.1, 1, 0.2), (0.2, 0.1, 1)]], ids=["ramp", "glow"]
)
def test_a_smokeless_fire_is_the_same_lit_and_unlit(tmp_path, colors, engine):
    scene = scenes.flames(*colors)
    scene.view_settings.view_transform, scene.view_settings.exposure = "AgX", 0.5
    add_glare(scene, Threshold=0.5)
    book = bake(tmp_path, grid="2x1", passes="six-way", texels="fitted", cell=32)
    assert (book.data["format"], "glow" in book.data["passes"]) == (4, len(colors) > 1)
    show(book, engine, variant="six-way")
    sun_from((1, 1, 1), math.pi)
    shown, unlit = light_of(1.4, tmp_path), book.cell(0.4, (64, 64))
    assert min(flame_likeness(composite(shown, gray), unlit, gray) for gray in (0, 0.7)) > 30


def test_a_lit_cards_fire_is_as_the_artist_saw_it_with_normals_too(tmp_path):
    scenes.flames((1, 0.2, 0.03)).view_settings.view_transform = "AgX"
    book = bake(tmp_path, grid="2x1", passes="normal", cell=32)
    inputs = show(book, variant="lit", size=32)
    bpy.context.scene.cycles.samples = 64
    assert flame_likeness(composite(light_of(1, tmp_path), 0.7), book.cell(0), 0.7) > 30
    inputs["Fire Opacity"].default_value = 0
    assert light_of(1, tmp_path)[..., 3].max() < 0.02


def test_the_preview_is_the_lit_card_and_follows_its_controls(tmp_path):
    scenes.cloud(samples=32)
    scenes.save(tmp_path)
    settings = bpy.context.scene.flipbook.active
    settings.grid, settings.cell, settings.quality, settings.passes = (
        (2, 1),
        (24, 24),
        "draft",
        "six-way",
    )
    assert bpy.ops.flipbook.bake() == bpy.ops.flipbook.preview() == {"FINISHED"}
    preview = bpy.data.scenes["Flipbook Preview"]
    preview.render.engine, preview.cycles.samples, preview.cycles.use_denoising = (
        "CYCLES",
        32,
        False,
    )
    preview.render.resolution_x = preview.render.resolution_y = 24
    preview.camera = bpy.data.objects.new("Eye", bpy.data.cameras.new("Eye"))
    preview.camera.data.type, preview.camera.data.ortho_scale = "ORTHO", 2
    preview.camera.location.y, preview.camera.rotation_euler.x = -1, math.pi / 2
    preview.collection.objects.link(preview.camera)

    def seen(**chosen):
        for name, value in chosen.items():
            setattr(preview.flipbook, name, value)
        with bpy.context.temp_override(scene=preview, view_layer=preview.view_layers[0]):
            return light_of(1, tmp_path)[..., :3]

    right, left = (seen(background="BLACK", sun=(way, 0, 0)) for way in (1, -1))
    assert (
        right[:, 12:].sum() > 1.2 * left[:, 12:].sum() and right[:, :12].sum() < left[:, :12].sum()
    )
    assert preview.flipbook.sun[:] == pytest.approx((-1, 0, 0), abs=1e-3)
    assert seen(background="NIGHT").mean() < 0.02
    assert seen(background="SKY")[0, 0] == pytest.approx([0.24, 0.49, 0.89], abs=0.02)
    assert seen(is_lit=False)[12, 12].max() < 0.1 < seen(is_lit=True)[12, 12].min()


def test_fire_opacity_follows_a_new_bake_unless_the_artist_set_it(tmp_path):
    book, _ = styled_book(tmp_path, "fire_raised")
    inputs = show(book)
    for own, baked, expected in ((None, 0.5, 0.5), (0.1, 0.75, 0.1)):
        inputs["Fire Opacity"].default_value = own or inputs["Fire Opacity"].default_value
        book.data["color"]["fire_opacity"] = baked
        book.path.write_text(json.dumps(book.data))
        inputs = group_inputs(flipbook_material(read_manifest(book.path), tmp_path))
        assert inputs["Fire Opacity"].default_value == pytest.approx(expected)
