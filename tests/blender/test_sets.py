import errno
import json
import math
import shutil
import weakref
from pathlib import Path

import bpy
import numpy as np
import pytest
import rigs
import scenes
from cards import show
from drawn import contents
from features import nudged, zone
from reference import Book, centroid, likeness
from scenes import emitter, glowing, matte, save, seeded_modifier, shape, stage
from voxel_scenes import principled, volume_of, write_vdb

from flipbook_addon.blender import compat
from flipbook_addon.blender.nodes.graph import Graph
from flipbook_addon.sources.scene.rendering.engine import Engine

SMALL = {"grid": "2x1", "cell": 64, "quality": "draft"}


def bake_set(path, verb="bake", **options):
    out = options.setdefault("out", path.parent / "out")
    code, events = scenes.run(verb, path, **SMALL | options)
    assert code == 0, events[-1]
    listed = json.loads((out / "scene.set.json").read_text())
    books = {n[6:].removesuffix(".flipbook.json"): Book(out / n) for n in listed["members"]}
    return books, events


def in_meters(book, cell, color):
    """Where the part of this color is: to the right of the pivot, and above it."""
    weight = book.cell(cell)[..., color.index(1)]
    (left, top, right, bottom), size = book.data["window"], np.array(book.data["frame_size"])
    place = centroid(weight) / book.size * (right - left, bottom - top) + (left, top)
    return (place - book.data["pivot"]) * size * (1, -1)


def test_actions_and_views_share_one_scale_and_pivot(tmp_path):
    rigs.figure()
    saved = (path := save(tmp_path)).read_bytes()
    books, events = bake_set(path, actions="Wave,Grow", views=4)
    assert list(books) == [f"{a}_view{n}" for a in ("Wave", "Grow") for n in range(4)]
    shared = [[b.data[k] for k in ("window", "pivot", "frame_size")] for b in books.values()]
    assert all(each == shared[0] for each in shared) and path.read_bytes() == saved
    for name, book in books.items():
        is_wave, turn = "Wave" in name, int(name[-1]) * math.pi / 2
        assert book.times == ([1, 5] if is_wave else [11, 19])
        assert in_meters(book, 1, rigs.FEET) == pytest.approx([0, 0], abs=0.15)
        assert in_meters(book, 1, rigs.NOSE) == pytest.approx([-12 * math.sin(turn), 10], abs=0.2)
        # Each action leaves the channel that only the other keys at rest.
        assert in_meters(book, 1, rigs.HAND) == pytest.approx([0, 38 if is_wave else 18], abs=0.2)
        growth = book.cell(1)[..., 2].sum() / book.cell(0)[..., 2].sum()
        assert growth == pytest.approx(1 if is_wave else 4, rel=0.1)
    overall = [event["overall"] for event in events if event["event"] == "progress"]
    assert overall == sorted(overall) and overall[0] < 0.05 and overall[-1] > 0.9

    books, events = bake_set(path, actions="Wave,Grow", views=4, alpha="premultiplied")
    assert events[-1]["rendered"] == 0 and len(events[-1]["manifests"]) == 8
    _, events = bake_set(path, actions="Wave", views=4)
    assert "No longer in the set" in events[-1]["message"] and books["Grow_view0"].path.exists()


def test_a_change_to_an_action_that_nothing_plays_is_seen(tmp_path):
    rigs.figure()
    bake_set(save(tmp_path), actions="Wave")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    bag = bpy.data.actions["Wave"].layers[0].strips[0].channelbags[0]
    bag.fcurves[1].keyframe_points[1].co.y = 10
    books, _ = bake_set(save(tmp_path), actions="Wave")
    assert in_meters(books["Wave"], 1, rigs.HAND)[1] == pytest.approx(28, abs=0.2)


@pytest.mark.parametrize("light", ["sun", "world"])
def test_lights_turn_with_the_camera_or_stay(tmp_path, light):
    scene = stage(last=2, samples=16)
    shape("ball", 40, matte())
    if light == "sun":
        scenes.sun_from((1, 0, 0))
    else:
        scene.world = bpy.data.worlds.new("Bright on the Right")
        scene.world.cycles.sampling_method = "NONE"  # Its map would take longer than the render.
        g = Graph(compat.node_tree(scene.world))
        g.feed(g.tree.nodes["Background"].inputs[0], g.node("TexGradient").outputs[0])
    path = save(tmp_path)
    turned, _ = bake_set(path, views=4, crop="none")
    assert likeness(turned["view1"].cell(0), turned["view0"].cell(0)) > 33
    stayed, _ = bake_set(path, views=4, crop="none", no_turn_lights=True)
    sides = [centroid(stayed[f"view{n}"].cell(0)[..., 0])[0] - 32 for n in range(3)]
    assert sides[0] > 5 and sides == pytest.approx([sides[0], 0, -sides[0]], abs=0.5)


def scattered():
    stage(last=4)
    item = shape("square", 40, glowing())
    g, given = seeded_modifier(item)
    inputs = {"Mesh": given[0], "Density": 0.01, "Seed": given["Seed"]}
    points = g.node("GeometryNodeDistributePointsOnFaces", inputs=inputs).outputs[0]
    cube = g.node("GeometryNodeMeshCube", inputs={"Size": 4}).outputs[0]
    placed = g.node("GeometryNodeInstanceOnPoints", inputs={"Points": points, "Instance": cube})
    g.node("NodeGroupOutput", inputs={0: placed.outputs[0]})


def baked_sparks():
    """The artist has baked them, to disk."""
    system = emitter(last=10)
    save(Path.cwd())
    system.point_cache.use_disk_cache = True
    bpy.ops.ptcache.bake_all(bake=True)


@pytest.mark.parametrize("build", [scattered, baked_sparks])
def test_three_seeds_differ_and_each_repeats_exactly(tmp_path, build):
    build()
    path = save(tmp_path)
    before = contents(tmp_path)
    first, second = (
        bake_set(path, seeds=3, crop="none", out=tmp_path / n, cache=tmp_path / n / "cache")[0]
        for n in ("first", "second")
    )
    assert all(np.array_equal(first[key].color, second[key].color) for key in first)
    cells = [book.cell(1) for book in first.values()]
    assert max(likeness(cells[n], cells[n - 1]) for n in range(3)) < 25
    assert before.items() <= contents(tmp_path).items()
    own = scenes.bake_file(path, **SMALL)
    assert np.array_equal(own.color, first["seed0"].color)


def test_an_action_is_simulated_anew_and_the_artists_bake_stays(tmp_path):
    stage(last=6)
    mover = scenes.glide(shape("disc", 6, glowing()), right=0, up=2)
    action = mover.animation_data.action
    action.name, action.use_fake_user = "Rise", True
    action.use_frame_range, action.frame_start, action.frame_end = True, 1, 6
    mover.animation_data.action, mover.location.z = None, 0
    zone(mover, nudged)
    save(tmp_path)
    mover.modifiers[0].bake_target, mover.modifiers[0].bake_directory = "DISK", "//mine"
    bpy.context.view_layer.update()
    with bpy.context.temp_override(active_object=mover, selected_objects=[mover]):
        bpy.ops.object.simulation_nodes_cache_bake(selected=True)
    path = save(tmp_path)
    before = contents(tmp_path)
    assert any(name.parts[0] == "mine" for name in before)
    plain, (books, _) = scenes.bake_file(path, **SMALL), bake_set(path, actions="Rise", crop="none")
    places = [centroid(book.cell(1)[..., 3]) for book in (plain, books["Rise"])]
    assert places[1] == pytest.approx(places[0] - (0, 10), abs=0.2)
    assert before.items() <= contents(tmp_path).items()


@pytest.mark.parametrize("layout", ["single", "dual", "stagger"])
def test_a_shared_atlas_plays_each_member(tmp_path, layout):
    scenes.dice(last=7, samples=4)
    options = {"views": 3, "shared_atlas": True, "grid": "3x1", "cell": 32, "passes": "depth"}
    books, events = bake_set(save(tmp_path), motion_layout=layout, **options)
    shared = Book(events[-1]["manifests"][-1])
    assert (shared.columns, shared.rows) == (3, 3) and shared.data["variants"]["views"] == 3
    for shared.variant, book in enumerate(books.values()):
        assert likeness(shared.cell(1.5), book.cell(1.5)) > 45
        solid = book.cell(1)[..., 3] > 0.9
        depths = [each.values("depth", 1)[solid][:, 0] for each in (shared, book)]
        assert depths[0] == pytest.approx(depths[1], abs=0.5)
    show(shared)["Variant"].default_value = 2
    assert likeness(scenes.light_of(5.5, tmp_path), shared.cell(1.5, (64, 64))) > 45


def test_each_action_of_a_shared_atlas_keeps_its_own_length(tmp_path):
    rigs.figure()
    books, events = bake_set(save(tmp_path), actions="Wave,Grow", views=2, shared_atlas=True)
    shared = Book(events[-1]["manifests"][-1])
    assert (shared.data["format"], shared.data["variants"]["lengths"]) == (3, [4, 4, 8, 8])
    inputs = show(shared)
    for variant, name, position in ((1, "Wave_view1", 0.75), (2, "Grow_view0", 0.375)):
        inputs["Variant"].default_value = variant
        assert likeness(scenes.light_of(4, tmp_path), books[name].cell(position, (64, 64))) > 45


def test_a_farm_takes_a_set_as_one_job(tmp_path):
    rigs.figure()
    path, options = (
        save(tmp_path),
        {"actions": "Wave,Grow", "grid": "auto", "atlas": 64},
    )
    whole, _ = bake_set(path, **options)
    farm = SMALL | options | {"out": tmp_path / "farm"}
    assert scenes.run("render", path, chunk="2/2", **farm)[0] == 0
    assert "Missing: chunk 1/2" in scenes.refusal("assemble", path, **farm)[0]
    assert scenes.run("render", path, chunk="1/2", **farm)[0] == 0
    parts, events = bake_set(path, "assemble", **farm)
    assert events[-1]["rendered"] == 0 and len({book.size for book in parts.values()}) == 1
    assert all(np.array_equal(parts[key].color, whole[key].color) for key in whole)


def test_what_a_set_refuses_before_it_renders(tmp_path):
    rigs.figure()
    grow = bpy.data.actions["Grow"]
    grow.use_frame_range, grow.frame_start, grow.frame_end, grow.use_cyclic = True, 11, 19, True
    for name in ("Shared", "Zo\u00e9", "zoe\u0301"):
        twin = grow.copy()
        twin.name, twin.use_fake_user = name, True
    orphan = bpy.data.actions.new("Orphan")
    orphan.use_fake_user, orphan.use_frame_range, orphan.frame_end = True, True, 5
    path = save(tmp_path)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/scene_view2_motion.png").write_text("mine")
    for options, cause in (
        ({"actions": "Wave,Walk"}, "no action 'Walk'. The file has: Grow, Orphan, Shared, Wave"),
        ({"actions": "Orphan"}, "which object"),
        ({"actions": "Wave", "frames": "1-3"}, "its own range"),
        ({"actions": "Wave,Grow", "shared_atlas": True}, "cannot share an atlas"),
        ({"actions": "Wave,Shared", "shared_atlas": True}, "both be written as 'scene_shared'"),
        ({"actions": "Zo\u00e9,zoe\u0301"}, "Two actions would be written as"),
        ({"seeds": 2}, "would look the same"),
        ({"views": 2, "output": "sequence"}, "has no views"),
        ({"views": 64, "seeds": 64}, "4096 flipbooks"),
        ({"views": 9, "shared_atlas": True, "grid": "8x8"}, "2048 x 18432"),
        ({"views": 3}, "is in the way"),
    ):
        message, stages = scenes.refusal("bake", path, out=tmp_path / "out", **options)
        assert cause in message and not stages


def test_a_disk_that_fills_at_the_last_member_leaves_the_old_set_whole(tmp_path, monkeypatch):
    rigs.figure()
    bake_set(path := save(tmp_path), views=3, engine="godot")
    before, copy = contents(tmp_path / "out"), shutil.copyfile

    def filling(source, target, **more):
        if "view2" in Path(source).name and tmp_path / "out" in Path(target).parents:
            raise OSError(errno.ENOSPC, "No space left on device")
        return copy(source, target, **more)

    monkeypatch.setattr(shutil, "copyfile", filling)
    options = SMALL | {"cell": 32, "views": 3, "engine": "godot", "out": tmp_path / "out"}
    assert "No space left" in scenes.refusal("bake", path, **options)[0]
    assert contents(tmp_path / "out") == before


def test_a_set_with_a_member_from_another_bake_is_not_exported(tmp_path):
    rigs.figure()
    bake_set(path := save(tmp_path), views=2)
    bake_set(path, views=2, cell=32, out=tmp_path / "other")
    for file in (tmp_path / "other").glob("scene_view1*"):
        shutil.copy(file, tmp_path / "out")
    message, _ = scenes.refusal("export", tmp_path / "out/scene.set.json", engine="godot")
    assert "scene_view1 is not from the same bake" in message


def test_each_view_frees_its_renderer_before_the_next(tmp_path, monkeypatch):
    stage(last=2, width=3)
    grid = np.ones((8, 8, 8))
    volume_of(write_vdb(tmp_path / "box.vdb", 0.1, (-4,) * 3, density=grid), 0, principled())
    alive, counts, start = weakref.WeakSet(), [], Engine.__init__

    def counted(self, *given, **more):
        counts.append(len(alive))
        alive.add(self)
        start(self, *given, **more)

    monkeypatch.setattr(Engine, "__init__", counted)
    bake_set(save(tmp_path), views=3, cell=16, renderer="voxel")
    assert len(counts) >= 3 and not any(counts)
