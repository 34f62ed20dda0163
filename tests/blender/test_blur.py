import bpy
import numpy as np
import pytest
import scenes
from cards import show
from reference import centroid, likeness, load_frame
from scenes import animate, bake, glide, glowing, light_of, matte, shape, stage

from flipbook_addon.blender.nodes.graph import Graph
from flipbook_addon.sources.scene.camera import exposure
from flipbook_addon.sources.scene.rendering.engine import Engine


def spread(alpha):
    """The variance along x, in square pixels."""
    weight = alpha.sum(axis=0) / alpha.sum()
    return float(weight @ (np.arange(len(weight)) + 0.5 - centroid(alpha)[0]) ** 2)


def square(engine="cycles", samples=64):
    """Eight pixels wide and in the middle at frame 3, moving 24 in each step of two frames."""
    stage(last=5, engine=engine, samples=samples)
    return glide(shape("square", 8, glowing(), (-24, 0, 0)), right=12)


def streak(book, sharp):
    alpha = book.cell(1)[..., 3]
    return np.sqrt(12 * (spread(alpha) - spread(sharp))), alpha.sum(), centroid(alpha)[0] - 32


@pytest.fixture(autouse=True)
def free_layers(monkeypatch, request):
    """These scenes are too small for layers to pay, so more of them count as cheaper."""
    if "pay" not in request.node.name:
        monkeypatch.setattr(exposure.Camera, "_cost", lambda _, layers: -1e9 * len(layers))


@pytest.fixture
def renders(monkeypatch):
    """For each color render of a cell: the objects seen, its samples and their start."""
    seen, original = [], Engine.passes

    def counted(self, time, window, size):
        scene = self.scene
        if not self.layer.use_pass_vector and scene.cycles.seed < 1000:
            names = {o.name for o in scene.objects if o.type == "MESH" and o.visible_camera}
            cycles = scene.cycles
            samples = (
                (cycles.sample_subset_length, cycles.sample_offset)
                if cycles.use_sample_subset
                else (cycles.samples, 0)
            )
            seen.append((names, *samples))
        return original(self, time, window, size)

    monkeypatch.setattr(Engine, "passes", counted)
    return seen


def film(folder, frame, frames=None, **options):
    """Bake plain frames, which needs no in-betweens, and return the one asked for."""
    path = scenes.save(folder)
    frames = frames or f"{frame}-{frame + 1}"
    code, events = scenes.run("bake", path, out=folder, output="sequence", frames=frames, **options)
    assert code == 0, events[-1]
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return load_frame(folder / f"scene_frames/scene_{frame:04}.png")


def average_of_subframes(folder, start, end, count=64):
    total = 0
    for index in range(count):
        bpy.context.scene.cycles.seed = 5000 + index
        total = total + light_of(start + (end - start) * (index + 0.5) / count, folder)
    bpy.context.scene.cycles.seed = 0
    return np.clip(total / count, 0, 1)


@pytest.mark.parametrize("mode", ["scene", "objects"])
@pytest.mark.parametrize(("position", "center"), [("center", 0), ("trailing", -6), ("leading", 6)])
def test_a_square_leaves_the_analytic_streak(tmp_path, mode, position, center):
    square()
    book = bake(tmp_path, grid="3x1", blur=mode, shutter_position=position)
    length, alpha, middle = streak(book, light_of(3, tmp_path)[..., 3])
    assert length == pytest.approx(12, rel=0.02)
    assert alpha == pytest.approx(64, rel=0.01)
    assert middle == pytest.approx(center, abs=0.1)


@pytest.mark.parametrize(
    ("shape_", "center", "variance"),
    [("triangle", -12, 24**2 / 24), ("fading", -6, 24**2 * 3 / 80)],
)
def test_shutter_shapes(tmp_path, shape_, center, variance):
    square()
    options = {"shutter": 720, "shutter_position": "trailing", "shutter_shape": shape_}
    alpha = film(tmp_path, 3, blur="scene", **options)[..., 3]
    assert centroid(alpha)[0] - 32 == pytest.approx(center, abs=0.15)
    assert spread(alpha) - spread(light_of(3, tmp_path)[..., 3]) == pytest.approx(
        variance, rel=0.05
    )


def test_the_samples_are_split_among_subframes_and_none_is_used_twice(tmp_path, renders):
    square(samples=96)
    film(tmp_path, 3, blur="scene", shutter=360)
    assert [(samples, start) for _, samples, start in renders[:13]] == [
        (8, 8 * (n % 12)) for n in range(13)
    ]


def test_the_dice_match_many_subframes_and_cycles_own_blur(tmp_path):
    scenes.dice(last=6, samples=256)
    blurred = {mode: film(tmp_path, 3, blur=mode, shutter=360) for mode in ("scene", "objects")}
    scene = bpy.context.scene
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1
    native = scenes.press_f12(3, tmp_path)
    scene.render.use_motion_blur, scene.cycles.samples = False, 16
    truth = average_of_subframes(tmp_path, 2.5, 3.5)
    assert likeness(light_of(3, tmp_path), truth) < 32
    assert min(likeness(blurred["scene"], each) for each in (truth, native)) > 42
    assert likeness(blurred["objects"], truth) > 42


def test_a_still_object_is_rendered_once_and_a_slow_one_less(tmp_path, renders):
    square(samples=128)
    glide(shape("disc", 20, location=(0, 10, 0)), right=-1.5, up=0)
    shape("ball", 30, location=(0, 40, 8))
    scenes.sun()
    blurred = film(tmp_path, 3, blur="objects", shutter=360)
    counts = {
        name: sum(s > 4 and name in seen for seen, s, _ in renders)
        for name in ("square", "disc", "ball")
    }
    assert (counts["square"], counts["disc"], counts["ball"]) == (24, 4, 2)
    assert likeness(blurred, average_of_subframes(tmp_path, 2.5, 3.5, 32)) > 42


@pytest.mark.parametrize(("samples", "is_apart"), [(4, True), (256, False)])
def test_layers_are_used_only_where_they_pay(tmp_path, renders, samples, is_apart):
    square(samples=samples)
    shape("ball", 30, location=(0, 40, 0))
    film(tmp_path, 3, blur="objects", shutter=360, subframes=16, cell=192)
    assert any(seen == {"ball"} for seen, _, _ in renders) == is_apart


def test_marked_groups_and_objects_that_pass_through_each_other_stay_together(tmp_path, renders):
    square().flipbook_blur_group = "Rocket"
    shape("disc", 6, location=(0, 0, 25)).flipbook_blur_group = "Rocket"
    shape("cube", 10, location=(2, 0, 0))
    shape("ball", 30, location=(0, 40, 0))
    film(tmp_path, 3, blur="objects", shutter=360)
    assert {frozenset(seen) for seen, _, _ in renders} == {
        frozenset(["square", "disc", "cube"]),
        frozenset(["ball"]),
    }


def test_what_a_shader_displaces_past_its_bounds_is_not_cut_off(tmp_path):
    stage(last=3)
    material = scenes.glowing()
    g, material.displacement_method = Graph(material.node_tree), "DISPLACEMENT"
    aside = g.node("CombineXYZ", inputs={2: 20}).outputs[0]
    g.feed(g.tree.get_output_node("ALL").inputs["Displacement"], aside)
    scenes.glide(shape("square", 8, material), right=4)
    book = scenes.bake(tmp_path, grid="2x1", blur="objects")
    assert book.cell(0)[:20, :, 3].sum() == pytest.approx(64, rel=0.1)


def test_a_moving_shadow_on_a_still_wall_blurs(tmp_path):
    square(samples=64)
    shape("square", 200, matte(), (0, 20, 0)).name = "wall"
    scenes.sun((0.9, 0, 0), energy=2)
    blurred = film(tmp_path, 3, blur="objects", shutter=360)
    truth = average_of_subframes(tmp_path, 2.5, 3.5, 32)
    assert likeness(light_of(3, tmp_path)[40:], truth[40:]) < 25
    assert likeness(blurred[40:], truth[40:]) > 40


def test_deformation_and_camera_motion_count(tmp_path):
    stage(last=5, samples=32)
    item = shape("square", 8, glowing(), (0, 0, 16))
    item.shape_key_add()
    key = item.shape_key_add()
    for point in key.data:
        point.co.x += 32
    animate(key, "value", lambda frame: (frame - 1) / 4, range(1, 6))
    sharp = light_of(2, tmp_path)[..., 3]
    alpha = film(tmp_path, 2, blur="objects", shutter=360)[..., 3]
    assert np.sqrt(12 * (spread(alpha) - spread(sharp))) == pytest.approx(8, rel=0.05)
    glide(bpy.context.scene.camera, right=-4)
    alpha = film(tmp_path, 2, blur="objects", shutter=360)[..., 3]
    assert np.sqrt(12 * (spread(alpha) - spread(sharp))) == pytest.approx(12, rel=0.05)


def test_instances_keep_their_streaks(tmp_path):
    stage(last=5, samples=64)
    source = shape("disc", 8, glowing(), (500, 0, 0))
    carrier = glide(shape("square", 20, location=(-16, 0, 0)), right=8)
    carrier.show_instancer_for_render, carrier.instance_type = False, "VERTS"
    source.parent, source.location.x = carrier, 0
    shape("ball", 30, location=(0, 40, 0))
    blurred = film(tmp_path, 3, blur="objects", shutter=360)
    assert likeness(blurred, average_of_subframes(tmp_path, 2.5, 3.5, 16)) > 40


def test_layers_in_eevee(tmp_path):
    square("eevee", samples=1)
    shape("square", 16, glowing((0, 0, 1)), (0, 10, 0))
    blurred = film(tmp_path, 3, blur="objects", shutter=360, subframes=3)
    assert blurred[32, 25:39, 2] == pytest.approx(1, abs=0.01)
    assert blurred[32, [25, 29, 34, 38], 0] == pytest.approx([1 / 3, 2 / 3, 2 / 3, 1 / 3], abs=0.01)


def test_a_sharp_image_rides_on_its_trail_even_before_a_wall(tmp_path):
    square()
    shape("square", 200, glowing((0, 0, 0)), (0, 20, 0))
    options = {"shutter": 720, "shutter_position": "trailing", "peak_opacity": 1}
    row = film(tmp_path, 3, blur="scene", **options)[32, :, 0]
    assert row[[18, 32, 40]] == pytest.approx([1 / 3, 1, 0], abs=0.02)


def test_a_per_frame_cache_keeps_its_brightness_at_both_ends(tmp_path):
    stage(last=5, samples=16)
    item = glide(shape("square", 16, glowing()), right=2)
    animate(item, "hide_render", lambda frame: not 1 <= frame <= 5)
    book = bake(tmp_path, grid="3x1", blur="scene", shutter=540)
    assert [book.cell(n)[..., 0].sum() for n in range(3)] == pytest.approx([256] * 3, rel=0.01)


@pytest.mark.parametrize("lens", ["ORTHO", "PERSP"])
@pytest.mark.parametrize("pattern", ["toggle", "disc"])
def test_jitter_holds_the_focus_and_softens_the_rest(tmp_path, lens, pattern):
    scene = stage(samples=1024)
    scene.camera.data.type = lens
    shape("square", 4, glowing(), (24, 0, 20)).name = "focus"
    shape("square", 4, glowing(), (0, 60, -20))
    sharp = light_of(1, tmp_path)[..., 3]
    soft = film(tmp_path, 1, jitter=pattern, jitter_angle=4, focus_object="focus")[..., 3]
    assert centroid(soft[:32]) == pytest.approx(centroid(sharp[:32]), abs=0.07)
    assert spread(soft[:32]) - spread(sharp[:32]) < 0.02
    assert spread(soft[32:]) - spread(sharp[32:]) > 1


def test_supersampling_steadies_a_thin_line(tmp_path):
    stage(samples=2)
    shape("square", 40, glowing()).scale.x = 0.01
    plain, fine = (film(tmp_path, 1, supersample=n)[16:48, :, 3].sum(axis=1) for n in (1, 4))
    assert fine.mean() == pytest.approx(0.4, rel=0.15)
    assert fine.std() < plain.std() / 2


def test_the_fit_sees_the_same_blur_as_the_cells(tmp_path):
    stage(last=9, samples=64)
    glide(shape("disc", 16, location=(-16, 0, 0)), right=4)
    book = bake(tmp_path, grid="3x1", blur="scene", quality="standard", alpha="premultiplied")
    assert likeness(book.frame(6.5), average_of_subframes(tmp_path, 5.5, 7.5, 16)) > 40
    assert book.data["quality"]["played"] > 36


def test_a_speed_ladder_and_its_material(tmp_path):
    square()
    book = bake(tmp_path, output="ladder", frames="2-4")
    sharp = book.cell(0)[..., 3]
    lengths = [np.sqrt(12 * (spread(book.cell(n)[..., 3]) - spread(sharp))) for n in (1, 2, 3)]
    assert lengths == pytest.approx([8, 16, 24], rel=0.03)
    assert centroid(sharp) == pytest.approx((32, 32), abs=0.1)
    show(book)["Speed"].default_value = 2 / 3
    assert likeness(light_of(7, tmp_path), book.cell(2)) > 45


@pytest.mark.mantaflow
def test_a_mantaflow_plume_is_blurred_along_its_motion(tmp_path):
    scenes.fire(last=12, cache=str(tmp_path / "cache"))
    sharp, blurred = film(tmp_path, 10), film(tmp_path, 10, "8-12", blur="scene", shutter=1440)
    assert blurred[..., 3].sum() == pytest.approx(sharp[..., 3].sum(), rel=0.1)
    steepest = [np.abs(np.diff(frame[:40, :, 3], axis=0)).max() for frame in (sharp, blurred)]
    assert steepest[1] < 0.8 * steepest[0]


def test_each_object_has_its_own_shutter_or_stays_sharp(tmp_path):
    stage(last=5, samples=64)
    colors = np.eye(3).tolist()
    _, long, sharp = (
        glide(shape("square", 4, glowing(color), (-24, 0, z)), right=12)
        for color, z in zip(colors, (20, 0, -20), strict=True)
    )
    long.flipbook_blur, long.flipbook_shutter = "OWN", 360
    sharp.parent = scenes.add("Carrier", None)
    sharp.parent.flipbook_blur = "SHARP"
    frame = film(tmp_path, 3, frames="3-3", blur="scene", shutter=180)
    still = light_of(3, tmp_path)
    widths = [12 * (spread(frame[..., n]) - spread(still[..., n])) for n in range(3)]
    assert widths == pytest.approx([6**2, 12**2, 0], abs=4)
    assert frame.sum(axis=(0, 1))[:3] == pytest.approx([16] * 3, rel=0.05)


def test_shutters_that_cross_are_sorted_in_each_pixel_before_a_sky(tmp_path):
    scene = stage(last=5, samples=32)
    scene.render.film_transparent, scene.world = False, bpy.data.worlds.new("Sky")
    wall = shape("square", 40, glowing((0, 1, 0)))
    wall.rotation_euler.z, wall.flipbook_blur = 0.5, "SHARP"
    # It is in front of the wall on the right, and behind it on the left.
    glide(shape("square", 24, glowing((1, 0, 0)), (0, 0, -16)), right=0, up=8)
    frame = film(tmp_path, 3, frames="3-3", blur="scene", shutter=360)
    assert likeness(frame, average_of_subframes(tmp_path, 2.5, 3.5, 16)) > 32
    assert frame[32, 40, 0] > 0.9 and frame[32, 24, 1] > 0.9 and frame[..., 3].min() == 1

    bpy.context.scene.render.use_freestyle = True
    message, stages = scenes.refusal("bake", scenes.save(tmp_path), blur="scene")
    assert "its own shutter" in message and "Freestyle" in message and not stages
