"""The passes that a game lights and recolors an effect by, and their materials."""

import json
import math

import bpy
import numpy as np
import pytest
import scenes
from books import STYLED_AT, STYLES, styled_book
from cards import appended, card_stage, on_card, show
from drawn import command, export
from reference import likeness
from scenes import bake, light_of, shape, stage, sun_from

from flipbook_addon.blender import compat


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smoke")
    scenes.cloud()
    book = bake(folder, grid="2x1", cell=32, passes="six-way")
    book.library = folder / "library.blend"
    assert not scenes.run("material", book.path, out=book.library, variant="six-way")[0]
    return book


def true_smoke(folder, add_light):
    scenes.cloud(samples=256)
    add_light()
    return light_of(1, folder)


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


@pytest.mark.parametrize(
    "engine", [*scenes.ENGINES, pytest.param("cycles", marks=pytest.mark.official, id="official")]
)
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
    assert min(scores.values()) > 26 and min(scores["side"], scores["flat"]) > 31, scores
    print("SCORES", scores)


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
    inputs["Recolor"].default_value = 1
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
    variant = {"six_way": {"variant": "six-way"}, "normal": {"variant": "lit"}}.get(style, {})
    inputs = show(book, **variant)
    for name, value in settings.items():
        inputs[name.title()].default_value = value
    if style == "six_way":
        inputs["Sun Direction"].default_value = sun[0], -sun[2], sun[1]
        inputs["Sun Strength"].default_value = math.pi
    elif sun:
        scenes.sun_from(sun, math.pi)
    bpy.context.scene.cycles.samples = 64
    image = scenes.light_of(book.times[0] + 2 * STYLED_AT, tmp_path)
    assert likeness(image, truth) > 38
