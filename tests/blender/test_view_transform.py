"""A card in the scene that it was baked from looks as the original does."""

import bpy
import pytest
import scenes
from cards import on_card
from reference import composite, psnr

from flipbook_addon.blender.nodes.material import flipbook_material
from flipbook_addon.spec.manifest import read_manifest


def solid():
    scenes.stage(last=2, samples=16)
    scenes.sun(energy=6)
    scenes.shape("ball", 50, scenes.mottled(kind="BsdfDiffuse"))


def smoke():
    scenes.cloud(samples=64)
    bpy.context.scene.render.resolution_percentage = 100
    scenes.sun(energy=6)


EFFECTS = {"solid": solid, "smoke": smoke, "fire": lambda: scenes.flames((1, 0.2, 0.03))}
VIEWS = {
    "AgX": {"view_transform": "AgX"},
    "Filmic": {"view_transform": "Filmic"},
    "graded": {"view_transform": "AgX", "look": "AgX - Punchy", "exposure": 0.7},
}


@pytest.mark.parametrize(
    ("effect", "view"),
    [*((each, "AgX") for each in EFFECTS), ("solid", "Filmic"), ("solid", "graded")],
)
def test_the_view_transform_is_applied_once(tmp_path, effect, view):
    EFFECTS[effect]()
    for name, value in VIEWS[view].items():
        setattr(bpy.context.scene.view_settings, name, value)
    book = scenes.bake(tmp_path, grid="2x1")
    scene = bpy.context.scene
    scene.render.film_transparent = False
    original = scenes.press_f12(1, tmp_path)
    for item in scene.objects:
        item.hide_render = item.type == "MESH"
    on_card(flipbook_material(read_manifest(book.path), book.path.parent)).scale = (32, 32, 32)
    scene.cycles.filter_width = 0.01
    assert psnr(composite(scenes.press_f12(1, tmp_path), 0), composite(original, 0)) > 35

    scene.view_settings.look, scene.view_settings.exposure = "None", 0
    scene.view_settings.view_transform = "Standard"
    assert psnr(composite(scenes.press_f12(1, tmp_path), 0), composite(book.cell(0), 0)) > 40
