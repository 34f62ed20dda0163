"""The kernels, against answers that can be worked out. Blender only lends them its driver."""

import math
import os
import sys
from dataclasses import replace

import numpy as np
import pytest
from reference import centroid, psnr
from volumes import (
    ball,
    camera,
    cube_of,
    draw,
    grid_of,
    painter,
    radii,
    slow_reference,
    smoke_of,
    turned,
)

from flipbook_addon.errors import FlipbookError
from flipbook_addon.volume import adapters, drawing, gpu
from flipbook_addon.volume.flow import Flow, Ways
from flipbook_addon.volume.inputs import Declarations
from flipbook_addon.volume.matrices import scaling
from flipbook_addon.volume.scene import SKY_WAYS, Lamp, Scene, Sun, Surfaces, Volume
from flipbook_addon.volume.shader import GridLookup, Number, Shader, formula
from flipbook_addon.volume.solids import DistanceField, Solid

WHITE, ASIDE = np.ones(3), np.array([0.6, 0, 0.8])


def middle(image):
    return image[31:33, 31:33].mean(axis=(0, 1))


@pytest.mark.parametrize("seed", range(4))
def test_any_lumps_under_any_sun_match_the_slow_reference(seed):
    chance = np.random.default_rng(seed)
    lumps = (np.maximum(0.45 - radii(24, c), 0) for c in chance.uniform(-0.45, 0.45, (4, 3)))
    extinction, toward = 10 * sum(lumps), chance.normal(size=3)
    toward /= np.linalg.norm(toward)
    color = draw(smoke_of(extinction, 0.8), suns=[Sun(toward, 4 * math.pi * WHITE)])["color"]
    light, alpha = slow_reference(extinction, 0.8, toward, 32)
    halved = color.reshape(32, 2, 32, 2, 4).mean(axis=(1, 3))
    assert psnr(halved[..., 0], light) > 45 and psnr(halved[..., 3], alpha) > 42


@pytest.mark.parametrize("perspective", [False, True])
@pytest.mark.parametrize("turn", [0, 0.6])
def test_a_glowing_ball_follows_beers_law(perspective, turn):
    fire = smoke_of(ball(2), albedo=0, emission=ball(3), to_world=turned(turn))
    color = draw(fire, view=camera(perspective=perspective))["color"]
    aside = np.hypot(*(np.indices((64, 64)) - 31.5) / 32)
    miss = 5 * np.sin(np.arctan(aside / 5)) if perspective else aside
    alpha = 1 - np.exp(-2 * 2 * np.sqrt(np.maximum(0.7**2 - miss**2, 0)))
    away_from_the_rim = abs(miss - 0.7) > 0.09
    assert color[away_from_the_rim, 3] == pytest.approx(alpha[away_from_the_rim], abs=0.01)
    assert color[..., 0] == pytest.approx(1.5 * color[..., 3], abs=2e-3)


@pytest.mark.parametrize("anisotropy", [0, 0.5])
@pytest.mark.parametrize("turn", [0, 0.6])
def test_single_scattering_through_a_balls_middle(anisotropy, turn):
    smoke, depth, g = smoke_of(ball(1.5), 0.8, to_world=turned(turn)), 1.5 * 1.4, anisotropy
    along = np.linspace(-0.7, 0.7, 2001)
    side = np.exp(-1.5 * (along + 0.7 + np.sqrt(np.maximum(0.49 - along**2, 0)))).mean() * depth
    ways = {"front": (1 - math.exp(-2 * depth)) / 2, "side": side, "back": depth * math.exp(-depth)}
    ways = {
        name: 0.8 * share / 4 * (1 - g * g) / (1 + g * g - 2 * g * cosine) ** 1.5
        for (name, share), cosine in zip(ways.items(), (-1, 0, 1), strict=True)
    }
    for name, way in (("front", (0, -1, 0)), ("side", ASIDE), ("back", (0, 1, 0))):
        sun = Sun(np.array(way, float), math.pi * WHITE)
        picture = draw(smoke, names=["six-way"], suns=[sun], anisotropy=g)
        assert middle(picture["color"])[0] == pytest.approx(ways[name], rel=0.025)
    for key, last in (("six_way_positive", "back"), ("six_way_negative", "front")):
        wanted = [ways["side"], ways["side"], ways[last]]
        assert middle(picture[key])[:3] == pytest.approx(wanted, rel=0.025)
    right, top, _ = np.moveaxis(picture["six_way_positive"][..., :3], 2, 0)
    assert centroid(right)[0] > 35 and centroid(top)[1] < 29


def test_smoke_that_stops_one_color_more_follows_beers_law_in_each():
    stopped = formula("multiply", GridLookup("smoke"), Number((0.5, 1, 3)))
    smoke, depths = Volume(Shader(stopped, stopped), [grid_of(smoke=ball(1))]), (0.7, 1.4, 4.2)
    color = middle(draw(smoke, suns=[Sun(np.array([0, 1.0, 0]), 4 * math.pi * WHITE)])["color"])
    passed = np.exp(np.negative(depths))
    assert color == pytest.approx([*depths * passed, 1 - passed.mean()], rel=0.02)


def test_a_far_point_light_is_a_sun_and_lights_add_up():
    smoke, sun = smoke_of(ball(2)), Sun(ASIDE, WHITE)
    lamp = Lamp("point", scaling(1, 100 * ASIDE), 4 * math.pi * 100**2 * WHITE)
    others = [Sun(np.array(way), 0.5 * WHITE) for way in ((-1.0, 0, 0), (0, 0.6, -0.8))]
    each = [draw(smoke, suns=[one])["color"][..., 0] for one in (sun, *others)]
    point = draw(smoke, lamps=[lamp])["color"][..., 0]
    assert np.abs(point - each[0]).max() < 0.06 * each[0].max()
    every = draw(smoke, suns=[sun, *others], lamps=[lamp])["color"][..., 0]
    assert np.abs(every - point - sum(each)).max() < 0.02 * every.max()


def test_a_small_lamps_shadows_are_as_sharp_as_a_suns():
    lumps = np.sin(14 * cube_of(96)).prod(axis=0) > 0.2
    smoke, view = smoke_of(ball(12, 0.9, 96) * lumps), camera(96)
    lamp = Lamp("point", scaling(1, 100 * ASIDE), 16 * math.pi * 100**2 * WHITE, (0.2, 0.2))
    sharp = draw(smoke, view=view, suns=[Sun(ASIDE, 4 * WHITE)])["color"][..., 0]
    small, flat = (
        draw(smoke, view=view, lamps=[each])["color"][..., 0]
        for each in (lamp, lamp._replace(size=(20, 20)))
    )
    assert psnr(small, sharp) > max(50, psnr(flat, sharp) + 6)


def test_white_smoke_vanishes_against_an_even_sky():
    smoke, sky = smoke_of(ball(1.2), albedo=1), np.ones_like(SKY_WAYS)
    once, often = (middle(draw(smoke, sky=sky, bounces=n)["color"]) for n in (0, 10))
    assert once[0] < 0.65 * once[3] and often[0] == pytest.approx(often[3], rel=0.04)


def test_the_six_lights_bounce_as_a_sun_does():
    smoke, sun = smoke_of(ball(3), albedo=0.9), Sun(np.array([1.0, 0, 0]), math.pi * WHITE)
    picture = draw(smoke, names=["six-way"], suns=[sun], bounces=3)
    assert picture["six_way_positive"][..., 0] == pytest.approx(picture["color"][..., 0], abs=2e-3)
    assert picture["color"][..., 0].sum() > 1.5 * draw(smoke, suns=[sun])["color"][..., 0].sum()


def test_fire_lights_thin_smoke_by_the_inverse_square():
    shell = ball(0.05, 0.95) - ball(0.05, 0.85)
    lit, unlit = (
        draw(smoke_of(shell, albedo, ball(50, radius=0.15)))["color"].sum(axis=(0, 1))
        for albedo in (1, 0)
    )
    assert (lit[0] - unlit[0]) / lit[3] == pytest.approx(50 * 0.15**3 / 3 / 0.9**2, rel=0.15)


@pytest.mark.parametrize("size", [8, 16, 128])
def test_thin_flames_give_the_same_light_at_any_size(size):
    """Flames a voxel thick glow by their square. Averaged first, they would give much less."""
    x, y, z = np.indices((96,) * 3)
    flames, heat = (radii(96) < 0.8) * ((x + 2 * y + 3 * z) % 7 == 0), GridLookup("heat")
    fire = Volume(Shader(emission=formula("multiply", heat, heat)), [grid_of(heat=flames * 1.0)])
    # The square of a voxel's trilinear tent has this much of its volume, and they hardly overlap.
    wanted = flames.mean() * 2 * (2 / 3) ** 3
    assert draw(fire, view=camera(size))["color"][..., 0].mean() == pytest.approx(wanted, rel=0.1)


def wall(y, corners=((-2, 0), (-2, 2))):
    """A square across the camera's view, with these bounds in x and z."""
    ends = np.insert(np.array(corners, float), 1, y, axis=0).T
    return [Solid(DistanceField.around(ends, lambda p: np.clip(p, *ends)), np.eye(4))]


def test_a_mesh_holds_smoke_out_and_shadows_it():
    alpha = draw(smoke := smoke_of(ball(1)), holdouts=wall(0.2))["color"][32, :, 3]
    half = math.sqrt(0.49 - (5.5 / 32) ** 2)
    assert alpha[[26, 37]] == pytest.approx(1 - np.exp([-half - 0.2, -2 * half]), abs=0.01)
    sun = Sun(np.array([0, -1.0, 0]), WHITE)
    light = draw(smoke, suns=[sun], shadow_casters=wall(-3))["color"][32, :, 0]
    assert light[:28].max() == 0 and light[37] > 0.01


def test_smoke_is_marched_to_a_surface_which_it_shadows_and_lights():
    even = np.ones((64, 64), np.float32)
    surfaces = Surfaces(5.2 * even, 0.5 * even, even[..., None] * (0, -1, 0))
    scene = Scene([smoke_of(ball(1), albedo=0)], [Sun(np.array([0, -1.0, 0]), WHITE)])
    drawn, before = painter().draw(scene, camera(), surfaces=surfaces), math.exp(-0.9)
    assert [middle(drawn.through)[0], middle(drawn.shadow)[0]] == pytest.approx(
        [before] * 2, abs=0.01
    )
    assert middle(drawn.layers["color"])[3] == pytest.approx(
        1 - (before + math.exp(-1.4)) / 2, abs=0.01
    )
    far, fire = surfaces._replace(depth=8 * even), Scene([smoke_of(ball(0), 0, ball(9))])
    drawn = painter().draw(fire, camera(), ["six-way"], far)
    lights = [middle(drawn.glow)[0], middle(drawn.firelight)[0]]
    assert lights == pytest.approx([9 * 4 / 3 * 0.7**3 / 3**2] * 2, rel=0.1)


def test_smoke_between_frames_is_carried_and_not_faded():
    first, second = (smoke_of(ball(3, 0.2, center=(x, 0, 0))) for x in (-0.3, 0.3))
    inside = (cube_of(24)[:, radii(24, (x, 0, 0)) < 0.2].T for x in (-0.3, 0.3))
    flow = Flow.of([Ways(p, np.tile((0.6, 0, 0), (len(p), 1)), 1 / 12) for p in inside])
    for share in (0.25, 0.5):
        seen = draw(replace(first, late=second.early, share=share, flow=flow))["color"]
        wanted = draw(smoke_of(ball(3, 0.2, center=(0.6 * share - 0.3, 0, 0))))["color"]
        assert np.abs(seen - wanted).max() < 0.06
    motion = painter().motion(Scene([replace(first, flow=flow)]), camera())
    assert motion[32, 22] == pytest.approx([0.3, 0, 0.3, 0, 1], abs=0.005)


def test_depth_is_that_of_what_shows():
    picture = draw(smoke_of(ball(40)), names=["depth"])
    assert middle(picture["depth"])[0] == pytest.approx(5 - 0.7 + 1 / 40, abs=0.02)


def test_puffs_far_apart_are_each_drawn_as_if_alone():
    puff, sun = smoke_of(ball(1)), Sun(ASIDE, WHITE)
    alone = draw(puff, suns=[sun])["color"]
    both = draw(puff, replace(puff, to_world=scaling(1, np.array([0, 80, 0]))), suns=[sun])["color"]
    assert np.abs(both - alone * (2 - alone[..., 3:])).max() < 0.02


def test_long_work_is_split_and_gives_the_same_picture(monkeypatch):
    def picture():
        lights = {"suns": [Sun(ASIDE, WHITE)], "sky": np.ones_like(SKY_WAYS)}
        return draw(smoke_of(ball(2)), names=["six-way"], **lights)

    whole, packed, starts = picture(), Declarations.packed, []
    monkeypatch.setattr(gpu, "UNTIMED_LOOKUPS", 1)
    monkeypatch.setattr(painter().gpu, "dispatch_seconds", 0.002)
    monkeypatch.setattr(drawing, "LARGEST_BUFFER", 2**19)
    monkeypatch.setattr(
        Declarations, "packed", lambda *a: starts.append(a[1]["turns"][0]) or packed(*a)
    )
    assert all(np.array_equal(layer, whole[name]) for name, layer in picture().items())
    assert np.count_nonzero(starts) > 20


def test_dispatches_are_sized_by_their_time_and_run_each_thread_once(monkeypatch):
    """The clock here is the count of groups, so that a busy machine cannot fail it."""
    ask, tell, device, parts = gpu.Gpu._ask, gpu.Gpu._tell, painter().gpu, []
    each = device.dispatch_seconds / 20
    monkeypatch.setattr(device, "_fewest_groups", 4)
    monkeypatch.setattr(
        gpu.Gpu,
        "_tell",
        lambda self, *a: (a[0] in ("timed", "dispatch") and parts.append(a[-1])) or tell(self, *a),
    )
    monkeypatch.setattr(
        gpu.Gpu, "_ask", lambda self, *a: (ask(self, *a), parts[-1] * each)[a[0] == "timed"]
    )
    code = """@compute @workgroup_size(4, 4, 4) fn main(@builtin(global_invocation_id) id: vec3u) {
        let p = thread_of(id);
        if all(p < inputs.nodes) { filled[flat_index(p, inputs.nodes)] += 1u; }
    }"""
    kernel, size = gpu.Kernel(("common",), (("COLORED", False),), more=code), (70, 37, 9)
    with device.scratch():
        counts = device.buffer(4 * math.prod(size))
        device.run(kernel, size, gpu.UNTIMED_LOOKUPS, {"filled": counts, "nodes": size})
        assert (device.read(counts).view(np.uint32) == 1).all()
    assert parts[0] == 4 and max(parts) in (19, 20)


def test_an_adapter_that_fails_or_draws_wrongly_is_passed_over(monkeypatch):
    """Each faulty one is the real one by another name: one's process dies, and one does nothing."""
    start, open_, run = gpu.Gpu.__init__, gpu.Gpu.open, gpu.Gpu.run
    real, info = gpu.Gpu().adapters[0], {"backend_type": "D3D12", "adapter_type": "DiscreteGPU"}
    faulty = [info | {"device": name, "vendor_id": adapters.AMD} for name in ("Lost", "Blank")]

    def chosen(listed, device):
        monkeypatch.setattr(
            gpu.Gpu, "__init__", lambda self: start(self) or setattr(self, "adapters", listed)
        )
        return adapters.chosen.__wrapped__(device)

    def opened(self, index, name):
        open_(self, 0, name)
        if "Lost" in name:
            self._process.kill()

    monkeypatch.setattr(gpu.Gpu, "open", opened)
    monkeypatch.setattr(gpu.Gpu, "run", lambda self, *a: "Blank" in self.name or run(self, *a))
    assert chosen([real, *faulty], "auto").name == adapters.name_of(real)
    said = "for --device hip. Lost, through D3D12, fails: its driver stopped. Blank, .* wrongly"
    with pytest.raises(FlipbookError, match=said):
        chosen(faulty, "hip")
    with pytest.raises(FlipbookError, match=r"for --device cuda\. .* it would try Lost"):
        chosen(faulty, "cuda")
    with pytest.raises(FlipbookError, match=r"nothing to draw on\. .*(driver|Metal)"):
        chosen([], "auto")


@pytest.mark.parametrize("pattern", ["noise", "voronoi"])
def test_an_adapter_that_hashes_wrongly_is_used_only_where_no_pattern_is(monkeypatch, pattern):
    wgsl, chosen = gpu.Kernel.wgsl.fget, adapters.chosen.__wrapped__
    assert chosen("auto", frozenset([pattern]))
    monkeypatch.setattr(
        gpu.Kernel, "wgsl", property(lambda self: wgsl(self).replace("32 - bits", "31 - bits"))
    )
    assert chosen("auto")
    with pytest.raises(FlipbookError, match="draws a test wrongly"):
        chosen("auto", frozenset([pattern]))


def test_a_misspelled_input_is_an_error_in_python_and_in_a_kernel():
    (device := gpu.Gpu()).open(0, "")
    code = "@compute @workgroup_size(1) fn main() { filled[0] = bitcast<u32>(inputs.NAME); }"

    def echo(name, **inputs):
        kernel = gpu.Kernel(("common",), (("COLORED", False),), more=code.replace("NAME", name))
        device.run(kernel, (1, 1, 1), 1, {"filled": (filled := device.buffer(4)), **inputs})
        return device.read(filled)[0]

    assert echo("top", top=3, extent=(7, 8, 9)) == 3
    with pytest.raises(TypeError, match="tpo"):
        echo("top", tpo=3)
    with pytest.raises(gpu.DeviceError):
        echo("tpo", top=3)


def test_a_blender_with_no_cffi_draws_in_the_python_of_the_command(monkeypatch, tmp_path):
    monkeypatch.setattr(gpu.importlib.util, "find_spec", lambda name: None)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    monkeypatch.setenv("FLIPBOOK_PYTHON", str(python := tmp_path / "python"))
    with pytest.raises(FlipbookError, match=r"cannot start .*python.*Install the extension"):
        adapters.chosen.__wrapped__("auto")
    python.symlink_to(sys.executable)
    assert adapters.chosen.__wrapped__("auto")._process.args[0] == str(python)
