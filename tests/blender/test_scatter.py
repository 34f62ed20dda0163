import math

import bpy
import numpy as np
import pytest
import scenes
from books import lit_from_each_side, noise_book
from cards import card_stage
from mathutils import Euler, Vector
from reference import likeness
from scenes import light_of

from flipbook_addon.blender import compat

HALVES = np.s_[16:48, :32], np.s_[16:48, 32:]


def scatter_on(item, book):
    bpy.ops.flipbook.import_flipbook(filepath=str(book.path))
    bpy.context.view_layer.objects.active = item
    bpy.ops.flipbook.scatter()
    return bpy.data.objects["noise Cards"].modifiers["Cards"]


def two_points(right=(1, 0, 0)):
    mesh = bpy.data.meshes.new("Points")
    mesh.from_pydata([-0.5 * Vector(right), 0.5 * Vector(right)], [], [])
    return scenes.add("Points", mesh)


@pytest.mark.parametrize("engine", scenes.ENGINES)
def test_cards_on_points_face_the_camera_at_their_own_ages(tmp_path, engine):
    book, camera = noise_book(tmp_path), card_stage(engine).camera
    turn = camera.rotation_euler = Euler((1, 0.3, 2))
    camera.location = turn.to_matrix() @ Vector((0, 0, 10))
    points = two_points(turn.to_matrix().col[0])
    points.data.attributes.new("age", "FLOAT", "POINT").data.foreach_set("value", [0.25, 0.75])
    scatter_on(points, book)
    shown = light_of(1, tmp_path)
    for half, position in zip(HALVES, (1.75, 5.25), strict=True):
        assert likeness(shown[half], book.cell(position)) > 40
    assert not shown[:15].any()


def test_cards_on_particles_live_as_long_as_they_do(tmp_path):
    book, scene = noise_book(tmp_path), card_stage()
    scene.frame_end, emitter = 30, two_points()
    settings = emitter.modifiers.new("Sparks", "PARTICLE_SYSTEM").particle_system.settings
    settings.count, settings.frame_start, settings.frame_end, settings.lifetime = 2, 2, 10, 8
    settings.emit_from, settings.use_emit_random, settings.render_type = "VERT", False, "NONE"
    settings.normal_factor = settings.effector_weights.gravity = 0
    scatter_on(emitter, book)
    ages = {1: (None, None), 4: (0.25, None), 8: (0.75, 0.25), 12: (None, 0.75)}
    for frame in range(1, 13):
        scene.frame_set(frame)
        shown = light_of(frame, tmp_path) if frame in ages else None
        for half, age in zip(HALVES, ages.get(frame, ()), strict=False):
            truth = book.cell(7 * age) if age else np.zeros((32, 32, 4))
            assert likeness(shown[half], truth) > 40, frame


def test_the_library_has_the_cards_as_an_asset_that_can_stand_upright(tmp_path):
    book, library = noise_book(tmp_path, loop=True), tmp_path / "library.blend"
    assert not scenes.run("material", book.path, out=library)[0]
    camera = card_stage().camera
    camera.rotation_euler.x, camera.location = math.pi / 6, (0, -5, 5 * math.sqrt(3))
    with bpy.data.libraries.load(str(library), assets_only=True) as (found, wanted):
        wanted.node_groups = found.node_groups
    modifier = two_points().modifiers.new("Cards", "NODES")
    (modifier.node_group,) = wanted.node_groups
    upright = modifier.node_group.interface.items_tree["Upright"]
    compat.modifier_input(modifier, upright.identifier)[1](True)
    shown = light_of(1, tmp_path)
    assert np.flatnonzero(shown[..., 3].any(axis=1)).tolist() == list(range(16, 48))
    assert likeness(*(shown[half] for half in HALVES)) < 30


def test_variety_mirrors_some_cards_and_the_sun_stays_on_its_side(tmp_path):
    scene, book = card_stage(), lit_from_each_side(tmp_path)
    points = two_points()
    points.data.vertices.add(6)
    points.data.vertices.foreach_set("co", np.ravel([((n - 3.5) / 4, 0, 0) for n in range(8)]))
    points.data.attributes.new("age", "FLOAT", "POINT")
    bpy.ops.flipbook.import_flipbook(filepath=str(book.path), variant="six-way")
    bpy.context.view_layer.objects.active = points
    bpy.ops.flipbook.scatter()
    modifier = next(each for each in scene.objects if each.modifiers).modifiers["Cards"]
    for name, value in (("Variety", 1.0), ("Size", 0.25)):
        socket = modifier.node_group.interface.items_tree[name]
        compat.modifier_input(modifier, socket.identifier)[1](value)
    scenes.sun_from((-1, 0, 0), math.pi)
    scene.cycles.samples = 32
    cards = light_of(1, tmp_path)[30:34].mean(axis=0).reshape(8, 2, 4, 4).mean(axis=2)
    assert (cards[:, 0, 0] > cards[:, 1, 0] + 0.1).all()
    assert set(cards[:, 0, 3] > cards[:, 1, 3]) == {True, False}


@pytest.mark.parametrize("kind", ["BURST", "STREAM"])
def test_a_ready_system_spreads_its_cards(tmp_path, kind):
    scene = card_stage()
    bpy.ops.flipbook.import_flipbook(filepath=str(noise_book(tmp_path).path))
    bpy.ops.flipbook.add_crowd(kind=kind)

    def places(frame):
        scene.frame_set(frame)
        every = bpy.context.evaluated_depsgraph_get().object_instances
        return np.array([each.matrix_world.translation[:] for each in every if each.is_instance])

    early, late = places(3), places(10)
    assert len(early) > 9 < len(late)
    if kind == "BURST":
        assert np.linalg.norm(late, axis=1).mean() > 2 * np.linalg.norm(early, axis=1).mean()
    else:
        assert np.ptp(late[:, 2]) > 0.7 > np.ptp(late[:, 0]) and late[:, 2].min() >= 0
