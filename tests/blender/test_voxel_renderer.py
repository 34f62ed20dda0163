"""The voxel renderer in real scenes. Cycles draws the same smoke from a formula, as the truth."""

import itertools
import math
from collections import Counter

import bpy
import numpy as np
import pytest
import scenes
from drawn import contents
from features import into_collection
from reference import Book, centroid, likeness
from scenes import bake, shape, stage
from voxel_scenes import drawn, lumpy_ball, principled, rising, sky, volume_of, write_vdb

from flipbook_addon.blender.nodes.graph import Graph
from flipbook_addon.sources.scene.rendering import trials
from flipbook_addon.ui import paths
from flipbook_addon.ui.bake import FLIPBOOK_OT_bake, why_not_voxels
from flipbook_addon.volume import adapters, gpu, uploads


def cone_of_density(folder):
    """1 in the middle and 0 at a radius of 1, in a file."""
    radii = np.linalg.norm((np.indices((40,) * 3) - 19.5) / 20, axis=0)
    return write_vdb(folder / "ball.vdb", 0.05, (-20,) * 3, density=np.maximum(1 - radii, 0))


def twins(folder, build, set_up):
    """The voxel renderer's picture of a grid, and Cycles' of the formula that filled it."""
    pictures = []
    for renderer in ("voxel", "scene"):
        scene = stage(last=1, samples=192, width=2.2)
        scene.render.resolution_percentage, scene.camera.location.y = 50, -6
        scene.cycles.use_adaptive_sampling = False

        def material(g, renderer=renderer):
            radius = g.vector("LENGTH", g.node("TexCoord").outputs["Object"])
            formula = g.math("SUBTRACT", 1, radius, clamp=True)
            grid = g.node("VolumeInfo").outputs["Density"]
            return build(g, grid if renderer == "voxel" else formula)

        if renderer == "voxel":
            volume_of(cone_of_density(folder), material=scenes.shader(material, "Volume"))
        else:
            shape("cube", 2, scenes.shader(material, "Volume"))
        set_up(scene)
        pictures.append(drawn(folder, renderer=renderer))
    return pictures


def volume(g, **inputs):
    named = {name.replace("_", " "): value for name, value in inputs.items()}
    return g.node("VolumePrincipled", inputs={"Density Attribute": "", **named})


def test_lamps_a_sky_and_a_camera_in_perspective(tmp_path):
    def build(g, amount):
        density = g.math("MULTIPLY", amount, 6)
        return volume(g, Color=(0.9, 0.7, 0.5, 1), Density=density, Anisotropy=0.4)

    def set_up(scene):
        scene.camera.data.type, scene.camera.data.lens = "PERSP", 95
        scene.view_settings.view_transform = "AgX"
        scenes.sun_from((1, 1, -0.5), 5).data.color = 0.3, 1, 0.3
        lamp = scenes.add("Lamp", bpy.data.lights.new("Lamp", "POINT"), location=(0, -1, -1.5))
        lamp.data.energy, lamp.data.color, lamp.data.exposure = 100, (1, 0.2, 0.2), 1
        g = Graph((background := sky()).id_data)
        leftward = g.vector("DOT_PRODUCT", g.node("TexCoord").outputs["Generated"], (-3, 1, 0))
        g.feed(
            background.inputs[0], g.vector("SCALE", (0.1, 0.2, 1), g.math("MAXIMUM", leftward, 0))
        )
        scene.world.cycles.sampling_method = "NONE"

    assert likeness(*twins(tmp_path, build, set_up)) > 36


def test_ramps_math_and_a_black_body(tmp_path):
    def build(g, amount):
        inputs = {0: amount, "From Max": 0.6, "To Max": 3}
        density = g.node("MapRange", inputs=inputs, interpolation_type="SMOOTHSTEP").outputs[0]
        ramp = g.node("ValToRGB", inputs={0: g.math("POWER", amount, 0.7)})
        ramp.color_ramp.elements.new(0.4).color = 0, 0.1, 0.5, 1
        curve = g.node("FloatCurve", inputs={"Value": amount})
        curve.mapping.curves[0].points.new(0.3, 0.6)
        curve.mapping.update()
        kelvin = g.math("MULTIPLY", curve.outputs[0], 2000)
        fire = volume(g, Density=density, Temperature=kelvin, Blackbody_Intensity=1)
        fire.inputs["Temperature Attribute"].default_value = ""
        color = g.mix(
            "RGBA", 0.3, ramp.outputs[0], g.node("Blackbody", inputs={0: 5000}).outputs[0]
        )
        glow = g.node("Emission", inputs={0: color, 1: g.math("MULTIPLY", amount, 0.5)})
        return g.node("AddShader", inputs={0: fire.outputs[0], 1: glow.outputs[0]})

    assert likeness(*twins(tmp_path, build, lambda scene: None)) > 36


@pytest.mark.official
def test_a_file_is_drawn_where_and_as_cycles_draws_it(tmp_path):
    stage(last=1, samples=64).render.resolution_percentage = 50
    scenes.sun(energy=10)
    path = write_vdb(tmp_path / "puff.vdb", first=(-12,) * 3, density=lumpy_ball())
    volume_of(
        path, material=principled(Density=0.5), scale=(2, 2.5, 3), rotation_euler=(0.3, 0, 0.5)
    )
    assert likeness(drawn(tmp_path), drawn(tmp_path, renderer="scene")) > 38


def test_a_mesh_holds_out_and_shadows(tmp_path):
    def set_up(scene):
        scenes.sun_from((1, 0.2, 0), 12)
        block = shape("cube", 0.6, scenes.matte((0, 0, 0)), (0.5, -0.4, 0.1))
        block.is_holdout, block.rotation_euler, block.scale.y = True, (0.2, 0.3, 0.4), 2

    def build(g, amount):
        return volume(g, Density=g.math("MULTIPLY", amount, 4))

    assert likeness(*twins(tmp_path, build, set_up)) > 34


def test_cells_between_frames_and_blur_follow_the_velocity(tmp_path):
    stage(last=4)
    scenes.sun()
    volume_of(rising(tmp_path, way=(6, 0, 0), speed_unit=1 / 24), 4, principled(Density=0.3))
    book = bake(tmp_path, renderer="voxel", grid="5x1", passes="six-way,normal,depth,heat")
    alphas = [book.cell(cell)[..., 3] for cell in range(5)]
    assert np.diff([centroid(alpha)[0] for alpha in alphas]) == pytest.approx([4.5] * 4, abs=0.15)
    assert likeness(np.roll(book.cell(0), 9, axis=1), book.cell(2)) > 42
    assert book.vectors(2)[32, 41] * 64 == pytest.approx([4.5, 0], abs=0.4)
    assert book.values("depth", 0)[32, 32, 0] == pytest.approx(97, abs=1.5)
    assert book.values("normal", 0)[32, 37, 0] > 0.6 > 0.4 > book.values("normal", 0)[32, 27, 0]

    def variance(alpha):
        return np.cov(np.arange(64), aweights=alpha.sum(axis=0), ddof=0)

    blurred = drawn(tmp_path, 2, blur="objects", shutter=720)[..., 3]
    assert math.sqrt(12 * (variance(blurred) - variance(alphas[0]))) == pytest.approx(12, abs=0.7)


@pytest.mark.mantaflow
def test_a_gas_domain_is_drawn_as_its_cache_is_and_seeds_vary_it(tmp_path):
    settings = scenes.fire(last=14, resolution=24)
    settings.cache_type, domain = "ALL", settings.id_data
    scenes.save(tmp_path)
    with bpy.context.temp_override(object=domain, active_object=domain):
        bpy.ops.fluid.bake_all()
    from_domain, before = drawn(tmp_path, 12), contents(tmp_path / "fluid_cache")
    options = {"renderer": "voxel", "grid": "2x1", "cell": 32, "quality": "draft", "crop": "none"}
    assert not scenes.run("bake", tmp_path / "scene.blend", out=tmp_path, seeds=3, **options)[0]
    ends = [Book(tmp_path / f"scene_seed{n}.flipbook.json").cell(1) for n in range(3)]
    scores = [likeness(ends[n], ends[n - 1]) for n in range(3)]
    assert 22 < min(scores) <= max(scores) < 42, scores
    assert contents(tmp_path / "fluid_cache") == before

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    domain = bpy.data.objects["cube"]
    domain.hide_render, cached = True, tmp_path / "fluid_cache/data/fluid_data_0012.vdb"
    volume_of(cached, material=domain.active_material, location=(-1.9,) * 3)
    assert from_domain[..., 0].max() > 0.5 and likeness(drawn(tmp_path, 12), from_domain) > 45


def against_cycles(folder, set_up, samples=256, **options):
    """Both renderers' pictures of one scene."""
    scene = stage(last=1, samples=samples, width=3)
    scene.render.resolution_percentage, scene.camera.location.y = 50, -6
    scene.cycles.use_adaptive_sampling = False
    set_up(scene)
    return [drawn(folder, renderer=renderer, **options) for renderer in ("voxel", "scene")]


def puff(build=lambda g, amount: volume(g, Density=amount), kind="ball"):
    def material(g):
        lumps = g.node("TexNoise", inputs={"Scale": 3, "Detail": 0}).outputs[0]
        return build(g, g.node("MapRange", inputs={0: lumps, 1: 0.4, 2: 0.7, 4: 3}).outputs[0])

    return shape(kind, 2, scenes.shader(material, "Volume"))


def lamp(kind, location, rotation, **values):
    light = bpy.data.lights.new("Lamp", kind)
    for name, value in values.items():
        setattr(light, name, value)
    return scenes.add("Lamp", light, location=location, rotation_euler=rotation)


def test_colored_scatter_and_absorption_in_a_stretched_mesh(tmp_path):
    def build(g, amount):
        scatter = g.node("VolumeScatter", inputs={"Color": (0.2, 0.5, 1, 1), "Density": amount})
        absorb = g.node("VolumeAbsorption", inputs={"Color": (1, 0.3, 0.1, 1), "Density": 0.6})
        return g.node("AddShader", inputs={0: scatter.outputs[0], 1: absorb.outputs[0]})

    def set_up(scene):
        item = puff(build)
        item.scale, item.rotation_euler = (1.3, 0.8, 1), (0.4, 0.5, 0)
        scenes.sun(energy=8), sky()

    assert likeness(*against_cycles(tmp_path, set_up)) > 38


@pytest.mark.parametrize(
    "light",
    [
        {"kind": "SPOT", "spot_size": 0.5, "spot_blend": 0.4, "energy": 1500},
        {"kind": "AREA", "shape": "RECTANGLE", "size": 3, "size_y": 1, "energy": 400},
        {"kind": "AREA", "shape": "DISK", "size": 1, "spread": 1, "energy": 60},
    ],
    ids=lambda light: light.get("shape", "SPOT"),
)
def test_spot_and_area_lights(tmp_path, light):
    def set_up(scene):
        puff(), lamp(location=(2, -1, 2.5), rotation=(0.3, 0.65, 0), **light)

    ours, truth = against_cycles(tmp_path, set_up)
    assert truth[..., 0].max() > 0.2 and likeness(ours, truth) > 37


@pytest.mark.parametrize("has_sky", [False, True])
def test_a_floor_and_debris_are_shadowed_by_the_smoke_and_lit_by_its_fire(tmp_path, has_sky):
    def build(g, amount):
        glow = g.math("MULTIPLY", amount, 0.4)
        return volume(g, Density=amount, Emission_Strength=glow, Emission_Color=(1, 0.3, 0, 1))

    def set_up(scene):
        puff(build), scenes.sun_from((0.5, 1, 0.3), 2), sky((0.1, 0.15, 0.3))
        scene.render.film_transparent, scene.cycles.diffuse_bounces = not has_sky, 0
        scenes.shape("square", 3, scenes.matte((0.4,) * 3), (0, 0, -1.1)).rotation_euler.x = -1.2
        shape("cube", 0.6, scenes.matte((0.1, 0.5, 0.1)), (0.6, -0.5, 0.2)).rotation_euler.z = 0.5

    ours, truth = against_cycles(tmp_path, set_up)
    assert (truth[0, 0, 3] == 1) == has_sky and likeness(ours, truth) > 31


def test_passes_and_vectors_hold_the_surfaces_too(tmp_path):
    stage(last=4), scenes.sun()
    volume_of(rising(tmp_path, way=(4, 0, 0), speed_unit=1), 4, principled(Density=0.3))
    scenes.glide(shape("square", 10, scenes.mottled((1, 0, 0)), (-20, -7, 20)), right=0, up=-2)
    book = bake(tmp_path, renderer="voxel", grid="2x1", passes="six-way,normal,depth,heat")
    assert book.values("depth", 0)[[12, 32], [12, 32], 0] == pytest.approx([93, 97], abs=1.5)
    assert book.values("normal", 0)[12, 12, :3] == pytest.approx([0.5, 0.5, 1], abs=0.02)
    vectors = book.vectors(0)[[12, 32], [12, 32]] * 64
    assert np.abs(vectors) == pytest.approx(np.array([[0, 6], [12, 0]]), abs=1)


def made_by_nodes(material):
    item = shape("ball", 1.6, scenes.matte())
    g, given = scenes.seeded_modifier(item)
    inputs = {"Mesh": given[0], "Density": 1, "Interior Band Width": 0.01}
    filled = g.node("GeometryNodeMeshToVolume", inputs=inputs).outputs[0]
    painted = g.node("GeometryNodeSetMaterial", inputs={"Geometry": filled, "Material": material})
    g.node("NodeGroupOutput", inputs={0: painted.outputs[0]})
    return item


def made_by_a_modifier(material):
    (source := shape("ball", 1.6)).hide_render = True
    modifier = (item := volume_of("", material=material)).modifiers.new("Fill", "MESH_TO_VOLUME")
    modifier.object, modifier.voxel_amount, modifier.interior_band_width = source, 64, 0.01
    source.parent = item
    return item


@pytest.mark.parametrize("make", [made_by_nodes, made_by_a_modifier])
def test_a_volume_that_blender_makes_moves_between_frames(tmp_path, make):
    stage(last=2, width=4)
    scenes.glide(make(principled(Density=1)), right=1)
    book = bake(tmp_path, renderer="voxel", grid="3x1", quality="draft")
    alphas = [book.cell(cell)[..., 3] for cell in range(3)]
    assert [centroid(alpha)[0] for alpha in alphas] == pytest.approx([32, 40, 48], abs=0.7)
    assert [alpha.max() for alpha in alphas] == pytest.approx([1 - math.exp(-1.6)] * 3, abs=0.025)


def test_instances_and_an_animated_material_are_drawn(tmp_path):
    stage(last=2, width=8)
    material = principled(Density=1)
    density = material.node_tree.nodes["Principled Volume"].inputs["Density"]
    scenes.animate(density, "default_value", lambda frame: frame / 4)
    collection = into_collection(shape("cube", 2, material))
    for x in (-2.5, 2.5):
        scenes.add(
            "Copy", None, location=(x, 0, 0), instance_type="COLLECTION"
        ).instance_collection = collection
    book = bake(tmp_path, renderer="voxel", grid="3x1", quality="draft")
    for cell, depth in enumerate((0.5, 0.75, 1)):
        assert book.cell(cell)[32, [12, 32, 52], 3] == pytest.approx(
            [1 - math.exp(-depth)] * 3, abs=0.01
        )


def with_depth_of_field(scene):
    scene.camera.data.dof.use_dof, scene.camera.data.dof.focus_distance = True, 90
    return "depth of field: turn"


def with_a_world_volume(scene):
    g = Graph(sky().id_data)
    haze = g.node("VolumeAbsorption", inputs={"Density": 0.001})
    g.feed(g.tree.get_output_node("ALL").inputs["Volume"], haze.outputs[0])
    return "world volume: move"


def with_an_image(scene):
    image = bpy.data.images.new("Grid", 16, 16)
    image.generated_type = "COLOR_GRID"
    g = Graph(bpy.data.objects["ball"].active_material.node_tree)
    g.feed(g.tree.nodes["Principled Volume"].inputs[0], g.node("TexImage", image=image).outputs[0])
    return "'Image Texture': mute"


@pytest.mark.parametrize("spoil", [with_depth_of_field, with_a_world_volume, with_an_image])
def test_what_it_cannot_draw_goes_to_cycles_and_the_bake_and_the_panel_say_so(tmp_path, spoil):
    scene = stage(last=2, samples=4, width=3)
    puff(), scenes.sun()
    cause, scene.flipbook.active.renderer = spoil(scene), "voxel"
    advice = why_not_voxels(scene, paths.job_of(scene, scene.flipbook.active).members[0].render)
    assert advice.startswith("Cycles renders this") and cause in advice
    assert not FLIPBOOK_OT_bake.why_not(bpy.context)
    path, small = scenes.save(tmp_path), {"grid": "2x1", "cell": 16}
    handed, plain = (
        scenes.bake_file(path, name=each, renderer=each, **small) for each in ("voxel", "scene")
    )
    assert handed.color.any() and np.array_equal(handed.color, plain.color)
    assert [each.get("message") for each in handed.events].count(advice) == 1


def blurred_grid(folder):
    def checkered(g):
        return volume(g, Color=g.node("TexChecker").outputs[0], Density_Attribute="density")

    with_depth_of_field(stage(last=2, samples=4, width=3)), sky()
    volume_of(cone_of_density(folder), material=scenes.shader(checkered, "Volume"))
    return scenes.save(folder)


@pytest.mark.official
def test_a_grid_goes_to_the_official_cycles(tmp_path):
    book = scenes.bake_file(blurred_grid(tmp_path), renderer="voxel", grid="2x1", cell=16)
    assert book.cell(0)[..., 3].max() > 0.2


def test_a_cycles_that_draws_no_grids_is_not_given_one(tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "cycles_draws_voxels", lambda scratch: False)
    message, stages = scenes.refusal("bake", blurred_grid(tmp_path), renderer="voxel")
    causes = "depth of field: turn", "'Checker Texture': mute", "draws no voxels"
    assert all(cause in message for cause in causes) and not stages


def test_the_trial_tells_whether_this_cycles_draws_grids(tmp_path):
    stage(last=1, samples=4, width=3), sky()  # With no world, 5.3 draws no Volume object.
    volume_of(cone_of_density(tmp_path), material=principled())
    shows = scenes.light_of(1, tmp_path)[..., 3].any()
    assert trials.cycles_draws_voxels(tmp_path) == shows
    assert not [each for each in bpy.data.user_map() if "Trial" in each.name]


@pytest.mark.mantaflow
def test_a_domain_that_outgrows_the_budget_is_refused_before_any_frame(tmp_path, monkeypatch):
    scenes.fire(last=8, resolution=24)
    monkeypatch.setattr(uploads, "GRID_BUDGET", 2**14)
    message, stages = scenes.refusal("bake", scenes.save(tmp_path), renderer="voxel")
    assert "grids on frame 8" in message and "% of its resolution" in message
    assert not {"Finding the effect", "Rendering"} & set(stages)


def test_a_grid_that_the_material_lacks_is_named(tmp_path):
    stage()
    volume_of(cone_of_density(tmp_path), material=principled(Density_Attribute="dust"))
    assert "no grid 'dust'" in scenes.refusal("bake", scenes.save(tmp_path), renderer="voxel")[0]


def test_fire_that_is_keyed_from_nothing_still_has_its_grid(tmp_path):
    stage(last=2)
    material = principled(Density=0, Temperature=1500, Temperature_Attribute="flame")
    intensity = material.node_tree.nodes["Principled Volume"].inputs["Blackbody Intensity"]
    scenes.animate(intensity, "default_value", lambda frame: frame - 1, [1, 2])
    flame = np.pad(lumpy_ball(), ((0, 24), (0, 0), (0, 0)))
    path = write_vdb(tmp_path / "a.vdb", first=(-24, -12, -12), density=flame * 0 + 1, flame=flame)
    volume_of(path, material=material)
    light = drawn(tmp_path, 2)[..., 0]
    assert light[32, 20] > 0.1 and not light[:, 34:].any()


def test_a_device_that_is_lost_in_mid_bake_leaves_the_same_atlas(tmp_path, monkeypatch):
    def baked(name):
        return scenes.bake_file(path, renderer="voxel", cell=32, cache=tmp_path / name, name=name)

    def run(self, *arguments):
        if next(calls) in (8, 24):
            self._process.kill()
        return usual(self, *arguments)

    stage(last=4, width=4)
    volume_of(rising(tmp_path, speed_unit=1), frames=4)
    scenes.sun()
    path, usual, calls = scenes.save(tmp_path), gpu.Gpu.run, itertools.count()
    whole = baked("whole")
    monkeypatch.setattr(adapters, "_losses", Counter())
    monkeypatch.setattr(gpu.Gpu, "run", run)
    broken = baked("broken")
    assert whole.color.any() and np.array_equal(broken.color, whole.color)
    assert np.array_equal(broken.motion, whole.motion)
    assert "failed (its driver stopped). The bake goes on" in str(broken.events)
    assert adapters.chosen("auto", frozenset()).dispatch_seconds == gpu.DISPATCH_SECONDS / 16
    adapters.chosen.cache_clear()
