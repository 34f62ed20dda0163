import bpy
import numpy as np
import pytest
import scenes
from drawn import contents
from features import into_collection, nudged, zone
from reference import centroid, likeness
from scenes import bake_file, emitter, press_f12, save, shape, stage

from flipbook_addon.imaging.window import WHOLE
from flipbook_addon.sources.scene.rendering import velocity
from flipbook_addon.sources.scene.rendering.engine import Engine
from flipbook_addon.sources.scene.simulation import simulations


def height(book, cell):
    return centroid(book.cell(cell)[..., 3])[1]


def test_an_unbaked_rigid_body_falls_as_newton_says(tmp_path):
    scene = stage(last=25)
    scene.gravity.z = -60
    cube = shape("cube", 8, location=(0, 0, 20))
    scenes.let_fall(cube)
    cube.rigid_body.linear_damping = 0
    book = bake_file(save(tmp_path), frames="10-25", grid="3x1")
    fallen = [30 * ((time - 1) / 24) ** 2 for time in book.times]
    assert [height(book, cell) - 12 for cell in range(3)] == pytest.approx(fallen, abs=0.4)


def test_an_unbaked_disk_cache_is_left_alone(tmp_path):
    system = emitter(last=20)
    save(tmp_path)
    system.point_cache.use_disk_cache = True
    for frame in range(1, 6):
        bpy.context.scene.frame_set(frame)
    path = save(tmp_path)
    before = contents(tmp_path / "blendcache_scene")
    assert before
    book = bake_file(path, frames="14-20")
    assert contents(tmp_path / "blendcache_scene") == before
    bpy.ops.ptcache.bake_all(bake=True)
    assert likeness(book.frame(16), press_f12(16, tmp_path)) > 45


def test_a_looped_emitter_has_no_pop(tmp_path):
    emitter(last=51, count=150)
    book = bake_file(save(tmp_path), frames="20-51", grid="4x4", loop=True, quality="standard")
    jumps = [np.abs(book.cell((i + 1) % 16) - book.cell(i)).mean() for i in range(16)]
    assert book.data["period"] < 31
    assert jumps[-1] <= max(jumps[:-1]) * 1.05


def test_a_simulation_zone_is_played_through(tmp_path):
    stage(last=14)
    zone(shape("disc", 12, location=(0, 0, 20)), nudged)
    book = bake_file(save(tmp_path), frames="9-14", grid="3x1")
    assert [height(book, cell) for cell in range(3)] == pytest.approx([30, 35, 40], abs=0.2)


def test_a_mesh_that_jumps_at_whole_frames_is_interpolated(tmp_path):
    stage(last=6)
    disc = shape("disc", 16)
    disc.modifiers.new("Nodes", "NODES")
    disc.driver_add("location", 0).driver.expression = "3 * floor(frame) - 10"
    book = bake_file(save(tmp_path), grid="3x1")
    assert centroid(book.cell(1)[..., 3])[0] == pytest.approx(32 + 0.5, abs=0.3)


@pytest.mark.mantaflow
def test_an_unbaked_fire_plays_smoothly_and_its_cache_is_left_alone(tmp_path):
    save(tmp_path)
    scenes.fire(cache=str(tmp_path / "fluid_cache"))
    path = save(tmp_path)
    before = contents(tmp_path / "fluid_cache")
    code, events = scenes.run(
        "bake",
        path,
        out=tmp_path,
        frames="10-12",
        grid="5x1",
        cell=48,
        crop="none",
        quality="draft",
    )
    assert code == 0, events[-1]
    assert contents(tmp_path / "fluid_cache") == before
    book = scenes.Book(events[-1]["manifest"])
    rises = -np.diff([height(book, cell) for cell in range(5)])
    assert rises.min() > 0.5 * rises.max() > 0
    assert book.cell(2)[..., 0].max() > 0.3


@pytest.mark.mantaflow
def test_a_gas_domains_grid_gives_the_speed_of_its_smoke(tmp_path):
    settings = scenes.fire(last=16, cache=str(tmp_path / "cache"))
    settings.cache_type = "ALL"
    flow = bpy.data.objects["ball"].modifiers[0].flow_settings
    flow.flow_type, flow.velocity_coord = "SMOKE", (1.5, 0, 3)
    scenes.animate(flow, "use_inflow", lambda frame: frame < 7, range(1, 9))
    with bpy.context.temp_override(object=settings.id_data, active_object=settings.id_data):
        bpy.ops.fluid.bake_all()

    def center(frame):
        bpy.context.scene.frame_set(frame)
        domain = settings.id_data.evaluated_get(bpy.context.evaluated_depsgraph_get())
        density = np.array(domain.modifiers[0].domain_settings.density_grid).reshape(24, 24, 24)
        return centroid(density.sum(axis=1)[::-1]) / 24 * 3.8 / 4

    travel = (center(13) - center(11)) / 2
    center(12)
    found = velocity.of_gas(Engine(bpy.context.scene, 1, tmp_path), WHOLE, (64, 64))
    mean = found[found[..., 4] > 0.99][:, 2:4].mean(axis=0)
    assert np.linalg.norm(mean - travel) < 0.4 * np.linalg.norm(travel)


def falling_disc():
    stage(last=6)
    disc = shape("disc", 12, location=(0, 0, 20))
    return disc, zone(disc, nudged)


def test_a_zone_plays_when_its_collections_parent_is_off_in_viewports(tmp_path):
    disc, _ = falling_disc()
    into_collection(disc, parent := into_collection(disc))
    parent.hide_viewport = True
    book = bake_file(save(tmp_path), grid="2x1")
    assert [height(book, cell) for cell in range(2)] == pytest.approx([14, 24], abs=0.2)


@pytest.mark.parametrize("target", ["PACKED", "DISK"])
def test_a_zone_that_the_artist_baked_is_not_run_again(tmp_path, target):
    disc, modifier = falling_disc()
    save(tmp_path)
    modifier.bake_target, modifier.bake_directory = target, "//blendcache_scene/disc"
    with bpy.context.temp_override(active_object=disc):
        bpy.ops.object.simulation_nodes_cache_bake()
    modifier.node_group.nodes["Set Position"].inputs["Offset"].default_value = (0, 0, 2)
    zone(shape("disc", 1, location=(0, 0, 99)), nudged)
    path = save(tmp_path)
    before = contents(tmp_path / "blendcache_scene")
    assert height(bake_file(path, grid="2x1"), 1) == pytest.approx(24, abs=0.2)
    assert contents(tmp_path / "blendcache_scene") == before and bool(before) == (target == "DISK")


def test_a_zone_in_a_linked_object_is_played(tmp_path):
    falling_disc()
    library = save(tmp_path, "library")
    scene = stage(last=6)
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.objects = ["disc"]
    scene.collection.objects.link(wanted.objects[0])
    assert height(bake_file(save(tmp_path), grid="2x1"), 1) == pytest.approx(24, abs=0.2)


def test_a_farms_chunks_share_one_run_of_a_zone(tmp_path):
    falling_disc()
    path, options = save(tmp_path), {"out": tmp_path, "grid": "2x1", "cell": 32, "crop": "none"}
    runs = [scenes.run("render", path, chunk=f"{n}/2", **options)[1] for n in (1, 2)]
    simulated = [
        {e.get("stage") for e in events if "simul" in e.get("stage", "")} for events in runs
    ]
    assert simulated == [{"Baking simulations"}, set()]
    book = scenes.Book(scenes.run("assemble", path, **options)[1][-1]["manifest"])
    assert height(book, 1) == pytest.approx(12, abs=0.2)


def test_time_stretching_does_not_cut_a_simulation_short(tmp_path):
    scene = stage(last=13)
    scene.gravity.z = -60
    cube = shape("cube", 8, location=(0, 0, 20))
    scenes.let_fall(cube)
    cube.rigid_body.linear_damping = 0
    scene.frame_set(1)
    scene.render.frame_map_old = 200
    book = bake_file(save(tmp_path), grid="2x1")
    assert height(book, 1) - 12 == pytest.approx(30 * (25 / 24) ** 2, abs=0.5)


def test_smoke_from_before_mantaflow_is_named(tmp_path, monkeypatch):
    """No Blender here can write so old a file, so this moves the date of the change instead."""
    stage()
    shape("cube", 8).modifiers.new("Smoke", "FLUID")
    assert bake_file(save(tmp_path), cell=16)
    with monkeypatch.context() as patch:
        patch.setattr(simulations, "FIRST_WITH_MANTAFLOW", (99, 0, 0))
        message, stages = scenes.refusal("bake", tmp_path / "scene.blend")
    age = "is from Blender {}.{}, before 2.82".format(*bpy.app.version)
    assert age in message and "Quick Smoke" in message and not stages
    bpy.data.objects["cube"].active_material = scenes.puff_material()
    assert "may have begun before 2.82" in scenes.refusal("bake", save(tmp_path))[0]


@pytest.mark.mantaflow
def test_quick_smokes_emitter_is_left_out_unless_it_is_kept(tmp_path):
    scenes.quick_smoke(tmp_path / "smoke", last=3, resolution=16, style="SMOKE")
    bpy.context.scene.render.engine, bpy.context.scene.cycles.samples = "CYCLES", 4
    bpy.context.scene.cycles.use_denoising = False
    options = {"grid": "2x1", "frames": "2-3", "cell": 32, "renderer": "voxel"}
    book = scenes.bake(tmp_path, **options)
    assert "Cube" in str(book.events) and not bpy.data.objects["Cube"].hide_render
    kept = scenes.bake(tmp_path, keep_emitters=True, **options)
    assert (kept.color[..., 3] == 1).sum() > 20 + (book.color[..., 3] == 1).sum()


def _cloth():
    stage(last=12).gravity.z = -200
    sheet = shape("square", 20, scenes.glowing(), location=(0, 0, 20))
    sheet.modifiers.new("Cloth", "CLOTH").settings.air_damping = 0


def _rigid_body():
    stage(last=12).gravity.z = -200
    scenes.let_fall(shape("cube", 8, scenes.glowing(), location=(0, 0, 20)))


def _zone():
    stage(last=12)
    zone(shape("disc", 12, scenes.glowing(), location=(0, 0, 20)), nudged)


@pytest.mark.parametrize("build", [lambda: emitter(last=12), _cloth, _rigid_body, _zone])
def test_a_change_of_look_simulates_nothing_again(tmp_path, build):
    def baked(cache="kept"):
        book = bake_file(save(tmp_path), grid="3x1", cell=32, cache=tmp_path / cache)
        return book, "Baking simulations" in str(book.events)

    build()
    bpy.context.scene.frame_set(1)
    first, was_simulated = baked()
    assert was_simulated and np.abs(first.cell(2) - first.cell(1)).max() > 0.5
    for material in filter(lambda each: each.users, bpy.data.materials):
        for node in material.node_tree.nodes:
            if node.type == "EMISSION":
                node.inputs["Color"].default_value = (0, 1, 0, 1)
    for frame in range(1, 5):
        bpy.context.scene.frame_set(frame)
    (green, was_simulated), (fresh, _) = baked(), baked("fresh")
    assert not was_simulated and np.array_equal(green.color, fresh.color)
    assert green.cell(1)[..., 0].max() < 0.1 < green.cell(1)[..., 1].max()
    bpy.context.scene.gravity.z -= 1
    assert baked()[1]
