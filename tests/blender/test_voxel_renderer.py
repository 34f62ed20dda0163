"""The voxel renderer in real scenes. Cycles draws the same smoke from a formula, as the truth."""

import math

import bpy
import numpy as np
import pytest
import scenes
from drawn import contents
from reference import Book, centroid, likeness
from scenes import bake, shape, stage
from voxel_scenes import drawn, lumpy_ball, principled, rising, sky, volume_of, write_vdb

from flipbook_addon.blender.nodes.graph import Graph
from flipbook_addon.ui import job, paths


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


def test_what_cannot_be_drawn_is_named_first(tmp_path):
    def noisy(g):
        return g.node("VolumePrincipled", inputs={"Density": g.node("TexNoise").outputs[0]})

    def with_material(material):
        bpy.data.volumes[0].materials.append(material)

    for change, cause in (
        (lambda: shape("cube", 1), "'cube', which has a surface. Make it a holdout"),
        (
            lambda: scenes.add("Panel", bpy.data.lights.new("", "AREA")),
            "'Panel', which has the type Area",
        ),
        (lambda: with_material(scenes.shader(noisy, "Volume")), "the node 'Noise Texture'"),
        (lambda: with_material(principled(Density_Attribute="dust")), "no grid 'dust'"),
        (lambda: with_material(principled(Absorption_Color=(1, 0, 0, 1))), "has a color"),
        (lambda: setattr(bpy.data.cameras[0].dof, "use_dof", True), "depth of field"),
        (lambda: setattr(bpy.data.objects["Smoke"], "hide_render", True), "no gas domain"),
    ):
        stage()
        volume_of(cone_of_density(tmp_path))
        change()
        message, stages = scenes.refusal("bake", scenes.save(tmp_path), renderer="voxel")
        assert cause in message and "--renderer scene" in message and not stages


def bake_vdb(*files, **options):
    code, events = scenes.run("bake", *files, grid="2x1", cell=48, quality="draft", **options)
    assert code == 0, events[-1]
    return Book(events[-1]["manifest"])


@pytest.mark.parametrize(
    "written",
    [
        {"way": (0, 0, 6)},
        {"way": (0, 6, 0), "density_name": "Smoke", "voxel": 0.01},
        {"way": (0, 6, 7), "creator": "Houdini/ROP_geometry", "name": "pyro.v2."},
    ],
)
def test_a_vdb_needs_no_scene(tmp_path, written):
    rising(tmp_path / "in", arrays={"flames": lumpy_ball() ** 3}, **written)
    book = bake_vdb(*sorted((tmp_path / "in").iterdir()))
    first, last = book.cell(0), book.cell(1)
    meters = book.data["frame_size"][1] * np.ptp(book.data["window"][1::2]) / len(first)
    risen = (centroid(first[..., 3]) - centroid(last[..., 3])) * meters / written.get("voxel", 1)
    assert risen == pytest.approx([0, 18], abs=0.5) and book.path.parent == tmp_path / "flipbooks"
    assert first[..., 3].max() > 0.95 and first[..., 0].sum() > 1.5 * first[..., 2].sum() > 0
    assert book.data["pivot"][1] > 0.9


def test_flags_change_a_vdbs_look_and_the_panel_bakes_one(tmp_path):
    path = rising(tmp_path, arrays={"temperature": lumpy_ball()})
    usual, thin = bake_vdb(path).cell(0), bake_vdb(path, smoke_density=0.2).cell(0)
    assert usual[..., 0].max() < 0.5 and thin[..., 3].sum() < 0.6 * usual[..., 3].sum()
    book = stage().flipbook.active
    book.vdb, book.out, book.fire_grid = str(path), str(tmp_path), "temperature"
    book.grid, book.cell, book.quality = (2, 1), (32, 32), "draft"
    bpy.ops.flipbook.bake_vdb()
    assert Book(job.status.manifests[0]).cell(0)[..., 0].max() > 0.6
    assert paths.result_of(bpy.context).name == "puff.flipbook.json"
    assert not paths.is_out_of_date(bpy.context)


def test_frames_with_no_smoke_are_drawn_empty(tmp_path):
    path = rising(tmp_path, speed_unit=1)
    write_vdb(path, density=np.zeros((2, 2, 2)))
    write_vdb(path.with_name("puff_0004.vdb"), heat=lumpy_ball())
    options = {"grid": "5x1", "cell": 32, "quality": "draft", "passes": "six-way"}
    code, events = scenes.run("bake", path, **options)
    assert code == 0, events[-1]
    alphas = [Book(events[-1]["manifest"]).cell(cell)[..., 3].max() for cell in (0, 2, 4)]
    assert alphas == pytest.approx([0, 1, 0], abs=0.02)


def test_a_vdbs_renders_are_kept_until_a_file_changes(tmp_path):
    def rendered():
        words = "bake", path, "--grid=2x1", "--cell=32", "--quality=draft"
        return scenes.run(*words)[1][-1]["rendered"]

    path = rising(tmp_path / "in", frames=2)
    assert rendered() and not rendered()
    write_vdb(path.with_name("puff_0002.vdb"), density=lumpy_ball())
    assert rendered()


def test_bad_vdb_files_get_one_clear_message(tmp_path):
    import openvdb

    def cut(path):
        path.write_bytes(path.read_bytes()[:-3000])

    def huge(path):
        (grid := openvdb.FloatGrid()).name = "density"
        grid.fill((0, 0, 0), (1023, 1023, 1023), 1.0)
        openvdb.write(str(path), grids=[grid])

    def no_density(path):
        for each in path.parent.iterdir():
            write_vdb(each, heat=lumpy_ball())

    for index, (damage, cause) in enumerate(
        (
            (cut, "puff_0002.vdb is damaged"),
            (lambda path: path.write_text("not voxels"), "puff_0002.vdb is damaged"),
            (lambda path: path.unlink(), "Frame 2 of"),
            (huge, "1,073,741,824 voxels"),
            (no_density, "Its grids are: heat."),
        )
    ):
        path = rising(tmp_path / str(index))
        damage(path.with_name("puff_0002.vdb"))
        message, stages = scenes.refusal("bake", path)
        assert cause in message and not stages, (message, stages)
