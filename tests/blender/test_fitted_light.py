"""A lit card, against true renders under suns that it was not fitted to."""

import math

import bpy
import numpy as np
import pytest
import scenes
import voxel_scenes
from cards import show
from reference import Book, likeness
from scenes import bake, light_of, shape, stage, sun_from

SUNS = (1, 1, 0.3), (-1, 0.5, -1), (-0.4, -1, 0.8)  # Right, up and toward the viewer.
STILL = {"grid": "2x1", "crop": "none", "quality": "draft", "cell": 64}


def only_sun(direction):
    bpy.data.batch_remove([item for item in bpy.data.objects if item.type == "LIGHT"])
    sun_from(direction, math.pi)


def two_balls(engine="cycles", samples=32):
    stage(last=2, engine=engine, samples=samples)
    shape("ball", 30, scenes.matte((0.8, 0.1, 0.1)), (-12, 0, -8))
    shape("ball", 26, scenes.matte((0.2, 0.4, 0.8)), (14, 0, 10))
    sun_from((-1, 1, 1), math.pi)


def smoke():
    stage(last=2).cycles.volume_bounces = 0
    shape("ball", 50, voxel_scenes.principled(Density=0.15, Color=(0.9, 0.7, 0.4, 1)))
    sun_from((-1, 1, 1), math.pi)


@pytest.mark.parametrize(("build", "renderer"), [(two_balls, "scene"), (smoke, "voxel")])
def test_it_is_truer_than_six_way_in_half_the_bytes(tmp_path, build, renderer):
    build()
    options = STILL | {"renderer": renderer, "engine": "godot"}
    lit = bake(tmp_path, name="lit", lit=True, **options)
    six = bake(tmp_path, name="six", passes="six-way", **options)
    assert lit.data["memory"] < 0.5 * six.data["memory"]
    assert (lit.data["format"], set(lit.data["gpu"])) == (5, {"color", "light", "motion"})
    assert likeness(lit.cell(0), six.cell(0)) > 29, "the unlit card has the scene's own light"
    truth = []
    for sun in SUNS:
        only_sun(sun)
        truth.append(bake(tmp_path, name="true", **options).cell(0))
    ours, theirs = (likeness([b.styled(0, None, sun) for sun in SUNS], truth) for b in (lit, six))
    assert ours > max(theirs + 2.5, 30)
    assert 15 < lit.data["quality"]["lit"] < ours, "it is over the effect's own pixels"


@pytest.mark.parametrize("engine", scenes.ENGINES)
def test_its_material_follows_the_scenes_sun_and_a_new_bake(tmp_path, engine):
    smoke()
    for options in ({"lit": True}, {"passes": "six-way"}):
        book = bake(tmp_path, renderer="voxel", **options, **STILL | {"cell": 32})
        show(book, engine, size=32, variant="six-way")
        bpy.context.scene.cycles.samples = 128
        for sun in SUNS[:2]:
            only_sun(sun)
            assert likeness(light_of(1, tmp_path), book.styled(0, None, sun)) > 31
        smoke()


def test_eevee_bakes_it_from_six_suns_and_claims_no_figure(tmp_path):
    two_balls("eevee", samples=1)
    book = bake(tmp_path, lit=True, **STILL | {"cell": 32})
    right, left = (book.styled(0, None, (side, 0, 0)) for side in (1, -1))
    assert right[20, 15, 0] > 0.4 > 0.1 > left[20, 15, 0] and left[11, 18, 2] > 0.1
    assert "lit" not in book.data["quality"]


@pytest.mark.parametrize("colors", [[(1, 0.2, 0.03)], [(0.1, 1, 0.2), (0.2, 0.1, 1)]], ids=len)
def test_a_fire_keeps_its_colors_and_its_budget(tmp_path, colors):
    scenes.flames(*colors)
    plain = bake(tmp_path, name="plain", **STILL)
    book = bake(tmp_path, lit=True, engine="web", memory="24KB", **STILL)
    assert ("glow" in book.data["gpu"]) == (len(colors) > 1) and book.data["memory"] <= 24 << 10
    assert likeness(book.styled(0, (64, 64), SUNS[0]), plain.cell(0)) > 35


def test_a_shared_atlas_has_one_table_of_weights(tmp_path):
    two_balls(samples=8)
    bake(tmp_path, lit=True, views=2, shared_atlas=True, engine="godot", **STILL | {"cell": 32})
    shared = Book(tmp_path / "out/scene_shared.flipbook.json")
    for shared.variant in range(2):
        member = Book(tmp_path / f"out/scene_view{shared.variant}.flipbook.json")
        assert likeness(*(b.styled(0, None, SUNS[0]) for b in (shared, member))) > 30
    assert np.ptp(shared.color[..., 3]) > 0.9
