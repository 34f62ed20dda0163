import bpy
import numpy as np
import pytest
import scenes
from drawn import contents
from reference import centroid, likeness
from scenes import bake_file, press_f12, save, shape, stage

from flipbook_addon.capture import velocity
from flipbook_addon.capture.renderer import Renderer
from flipbook_addon.imaging.window import WHOLE


def height(book, cell):
    return centroid(book.cell(cell)[..., 3])[1]


def test_an_unbaked_rigid_body_falls_as_newton_says(tmp_path):
    scene = stage(last=25)
    scene.gravity.z = -60
    cube = shape("cube", 8, location=(0, 0, 20))
    with bpy.context.temp_override(object=cube, active_object=cube):
        bpy.ops.rigidbody.object_add()
    cube.rigid_body.linear_damping = 0
    book = bake_file(save(tmp_path), frames="10-25", grid="3x1")
    fallen = [30 * ((time - 1) / 24) ** 2 for time in book.times]
    assert [height(book, cell) - 12 for cell in range(3)] == pytest.approx(fallen, abs=0.4)


def emitter(last, count=60, lifetime=16):
    stage(last)
    source, spark = shape("disc", 6, location=(0, 0, -20)), shape("ball", 4, scenes.glowing())
    spark.location.x, source.show_instancer_for_render = 1000, False
    system = source.modifiers.new("Sparks", "PARTICLE_SYSTEM").particle_system
    settings = system.settings
    settings.count, settings.frame_end, settings.lifetime = count, last, lifetime
    settings.render_type, settings.instance_object, settings.particle_size = "OBJECT", spark, 1
    settings.normal_factor, settings.object_align_factor, settings.factor_random = 0, (0, 0, 60), 20
    return system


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


def zone(item, build):
    """Give `item` a simulation zone; `build` adds what happens to its geometry in each frame."""
    tree = bpy.data.node_groups.new("Zone", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeSimulationInput", "GeometryNodeSimulationOutput")
    start, opening, closing = map(tree.nodes.new, kinds)
    opening.pair_with_output(closing)
    tree.links.new(start.outputs[0], opening.inputs["Geometry"])
    tree.links.new(build(tree, opening.outputs["Geometry"]), closing.inputs["Geometry"])
    tree.links.new(closing.outputs["Geometry"], tree.nodes.new("NodeGroupOutput").inputs[0])
    item.modifiers.new("Zone", "NODES").node_group = tree


def nudged(tree, geometry):
    move = tree.nodes.new("GeometryNodeSetPosition")
    move.inputs["Offset"].default_value = (0, 0, -2)
    tree.links.new(geometry, move.inputs["Geometry"])
    return move.outputs[0]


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
    found = velocity.of_gas(Renderer(bpy.context.scene, 1, tmp_path), WHOLE, (64, 64))
    mean = found[found[..., 4] > 0.99][:, 2:4].mean(axis=0)
    assert np.linalg.norm(mean - travel) < 0.4 * np.linalg.norm(travel)
