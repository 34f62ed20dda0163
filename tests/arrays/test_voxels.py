"""The voxel renderer's arrays, against answers that can be worked out."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import centroid
from volumes import camera, cube_of, medium_of, turned

from flipbook_addon.sources.voxels import cones, smoke
from flipbook_addon.sources.voxels.bricks import Bricks, whole_block
from flipbook_addon.sources.voxels.drawing import draw, draw_motion
from flipbook_addon.sources.voxels.lattice import scaling
from flipbook_addon.sources.voxels.lighting import Lamp, Lights
from flipbook_addon.sources.voxels.solids import Solids, distance_field

WHITE, NOTHING = np.ones(3), Solids()


def radii(side=48, center=(0, 0, 0)):
    """Each node's distance from `center`, in a cube from -1 to 1."""
    return np.linalg.norm(cube_of(side) - np.reshape(center, (3, 1, 1, 1)), axis=0)


def ball(extinction, radius=0.7, side=48, center=(0, 0, 0)):
    return extinction * np.clip((radius - radii(side, center)) * side / 2 + 0.5, 0, 1)


def middle(image):
    return image[31:33, 31:33].mean(axis=(0, 1))


@settings(max_examples=15)
@given(st.integers(0, 999), st.tuples(*[st.integers(1, 30)] * 3))
def test_a_lookup_is_trilinear_whatever_is_empty(seed, shape):
    chance = np.random.default_rng(seed)
    dense = (chance.random((*shape, 2)) * (chance.random((*shape, 1)) < 0.02)).astype("f4")
    bricks = Bricks.of_blocks(np.eye(4), [whole_block(dense)], 2)
    points = (chance.integers(-64, 32 * 32, (3, 500)) / 32).astype("f4")
    weights = [
        np.maximum(1 - abs(p[:, None] - np.arange(n)), 0)
        for p, n in zip(points, shape, strict=True)
    ]
    wanted = np.einsum("pi,pj,pk,ijkc->pc", *weights, dense, optimize=True)
    assert bricks.at(points) == pytest.approx(wanted, abs=1e-4)


def test_a_lookup_past_one_column_of_bricks():
    dense = np.random.default_rng(1).random((130, 130, 130, 1), np.float32)
    bricks = Bricks.of_blocks(np.eye(4), [whole_block(dense)], 1)
    nodes = np.random.default_rng(2).integers(0, 130, (3, 999))
    assert bricks.lattice.columns > 1
    assert bricks.at(nodes.astype("f4")) == pytest.approx(dense[tuple(nodes)], abs=1e-4)
    coarse = bricks.coarser().at(np.full((3, 1), 20.5, "f4"))
    assert coarse.item() == pytest.approx(dense[20:22, 20:22, 20:22].mean(), abs=1e-4)


@pytest.mark.parametrize("perspective", [False, True])
@pytest.mark.parametrize("turn", [0, 0.6])
def test_a_glowing_ball_follows_beers_law(perspective, turn):
    medium = medium_of(ball(2), albedo=0, emission=ball(3)).placed(turned(turn))
    view = camera(perspective=perspective)
    color = draw(medium, Lights(), view, NOTHING)["color"].reshape(-1, 4)
    origins, directions, _ = view.rays(view.size)
    miss = np.linalg.norm(np.cross(origins.T, directions.T), axis=1)
    alpha = 1 - np.exp(-2 * 2 * np.sqrt(np.maximum(0.7**2 - miss**2, 0)))
    away_from_the_rim = abs(miss - 0.7) > 0.09
    assert color[away_from_the_rim, 3] == pytest.approx(alpha[away_from_the_rim], abs=0.01)
    assert color[:, 0] == pytest.approx(1.5 * color[:, 3], abs=1e-3)


@pytest.mark.parametrize("anisotropy", [0, 0.5])
@pytest.mark.parametrize("turn", [0, 0.6])
def test_single_scattering_through_a_balls_middle(anisotropy, turn):
    medium, depth, g = medium_of(ball(1.5), albedo=0.8).placed(turned(turn)), 1.5 * 1.4, anisotropy
    along = np.linspace(-0.7, 0.7, 2001)
    side = np.exp(-1.5 * (along + 0.7 + np.sqrt(np.maximum(0.49 - along**2, 0)))).mean() * depth
    ways = {"front": (1 - math.exp(-2 * depth)) / 2, "side": side, "back": depth * math.exp(-depth)}
    ways = {
        name: 0.8 * share / 4 * (1 - g * g) / (1 + g * g - 2 * g * cosine) ** 1.5
        for (name, share), cosine in zip(ways.items(), (-1, 0, 1), strict=True)
    }
    for name, way in (("front", (0, -1, 0)), ("side", (0.6, 0, 0.8)), ("back", (0, 1, 0))):
        lights = Lights([Lamp(np.array(way, float), math.pi * WHITE)], anisotropy=g)
        picture = draw(medium, lights, camera(), NOTHING, ["six-way"])
        assert middle(picture["color"])[0] == pytest.approx(ways[name], rel=0.025)
    for key, last in (("six_way_positive", "back"), ("six_way_negative", "front")):
        wanted = [ways["side"], ways["side"], ways[last]]
        assert middle(picture[key])[:3] == pytest.approx(wanted, rel=0.025)
    right, top, _ = np.moveaxis(picture["six_way_positive"][..., :3], 2, 0)
    assert centroid(right)[0] > 35 and centroid(top)[1] < 29


def test_a_far_point_light_is_a_sun():
    medium, way = medium_of(ball(2)), np.array([0.6, 0, 0.8])
    lamps = Lamp(way, WHITE), Lamp(100 * way, 4 * math.pi * 100**2 * WHITE, radius=0)
    sun, point = (draw(medium, Lights([lamp]), camera(), NOTHING)["color"] for lamp in lamps)
    assert np.abs(point - sun).max() < 0.06 * sun[..., 0].max()


def test_white_smoke_vanishes_against_an_even_sky():
    medium, sky = medium_of(ball(1.2), albedo=1), np.ones((cones.CONES, 3))
    once, often = (
        middle(draw(medium, Lights(sky=sky, bounces=n), camera(), NOTHING)["color"])
        for n in (0, 10)
    )
    assert once[0] < 0.65 * once[3] and often[0] == pytest.approx(often[3], rel=0.04)


def test_fire_lights_thin_smoke_by_the_inverse_square():
    shell = ball(0.05, 0.95) - ball(0.05, 0.85)
    medium = medium_of(shell, albedo=1, emission=ball(50, radius=0.15))
    lit, unlit = (
        draw(each, Lights(), camera(), NOTHING)["color"].sum(axis=(0, 1))
        for each in (medium, medium_of(shell, albedo=0, emission=ball(50, radius=0.15)))
    )
    assert (lit[0] - unlit[0]) / lit[3] == pytest.approx(50 * 0.15**3 / 3 / 0.9**2, rel=0.15)


def wall(y, corners=((-2, 0), (-2, 2))):
    """A square across the camera's view, with these bounds in x and z."""
    low, high = np.insert(np.array(corners, float), 1, y, axis=0).T[..., None]
    return Solids([distance_field(np.hstack([low, high]), lambda p: np.clip(p, low, high))])


def test_a_mesh_holds_smoke_out_and_shadows_it():
    medium = medium_of(ball(1))
    alpha = draw(medium, Lights(), camera(), wall(0.2))["color"][32, :, 3]
    half = math.sqrt(0.49 - (5.5 / 32) ** 2)
    assert alpha[[26, 37]] == pytest.approx(1 - np.exp([-half - 0.2, -2 * half]), abs=0.01)
    lights = Lights([Lamp(np.array([0, -1.0, 0]), WHITE)], solids=wall(-3))
    light = draw(medium, lights, camera(), NOTHING)["color"][32, :, 0]
    assert light[:28].max() == 0 and light[37] > 0.01


def test_smoke_between_frames_is_carried_and_not_faded():
    frames = [medium_of(ball(3, 0.2, center=(x, 0, 0))) for x in (-0.3, 0.3)]
    velocities = [
        Bricks(f.lattice, (f.values[..., :1] > 0) * np.float32([7, 0, 0])) for f in frames
    ]
    first, second = (
        smoke.Smoke({"all": medium}, smoke.flow_levels(velocity, 0.6 / 7, 0.01))
        for medium, velocity in zip(frames, velocities, strict=True)
    )
    for share in (0.25, 0.5):
        truth = medium_of(ball(3, 0.2, center=(0.6 * share - 0.3, 0, 0)))
        shader = smoke.Shader(lambda grids: grids["all"].T, 7, is_linear=True)
        carried = smoke.medium_between([first, second], share, shader, 0.03)
        seen, wanted = (
            draw(each, Lights(), camera(), NOTHING)["color"] for each in (carried, truth)
        )
        assert np.abs(seen - wanted).max() < 0.06
    velocity = smoke.velocity_of([first], frames[0].lattice)
    motion = draw_motion(frames[0], velocity, camera(), NOTHING)
    assert motion[32, 22] == pytest.approx([0.3, 0, 0.3, 0, 1], abs=0.005)


def test_a_velocitys_unit_is_found_from_two_frames():
    grids = [medium_of(np.exp(-20 * radii(center=(0, 0, z)) ** 2)).only(0) for z in (0, 0.11)]
    velocity = Bricks(grids[0].lattice, (grids[0].values > 0) * np.float32([0, 0, 40]))
    assert 40 * smoke.fitted_speed(*grids, velocity) == pytest.approx(0.11, rel=0.03)


def test_depth_is_that_of_what_shows():
    picture = draw(medium_of(ball(40)), Lights(), camera(), NOTHING, ["depth"])
    assert middle(picture["depth"])[0] == pytest.approx(5 - 0.7 + 1 / 40, abs=0.02)


def test_cost_follows_the_occupied_voxels(monkeypatch):
    looked_up, original = [], Bricks.at_indices

    def counted(self, indices):
        looked_up.append(indices.shape[1])
        return original(self, indices)

    def cost(gap, extinction=1):
        puff = medium_of(ball(extinction))
        medium = smoke.together([puff, puff.placed(scaling(1, (0, gap, 0)))])
        looked_up.clear()
        draw(medium, Lights([Lamp(np.array([0.6, 0, 0.8]), WHITE)]), camera(), NOTHING)
        return sum(looked_up), medium.values.nbytes

    monkeypatch.setattr(Bricks, "at_indices", counted)
    near, far, opaque = cost(2), cost(80), cost(2, 50)
    assert far == pytest.approx(near, rel=0.1) and opaque[0] < near[0] - 50_000
