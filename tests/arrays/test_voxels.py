"""Bricks and flows, which need no device. tests/blender/test_volume.py has the kernels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from volumes import cube_of, grid_of, radii

from flipbook_addon.errors import FlipbookError
from flipbook_addon.volume import uploads
from flipbook_addon.volume.blending import blended
from flipbook_addon.volume.bricks import Bricks
from flipbook_addon.volume.flow import Flow, Ways, fitted_speed
from flipbook_addon.volume.matrices import scaling
from flipbook_addon.volume.shader import Place, Shader, formula


@settings(max_examples=15)
@given(st.integers(0, 999), st.tuples(*[st.integers(1, 30)] * 3), st.sampled_from([1e-8, 1, 1e8]))
def test_bricks_hold_every_voxel_in_any_unit(seed, shape, unit):
    chance = np.random.default_rng(seed)
    dense = unit * chance.random(shape) * (chance.random(shape) < 0.02)
    bricks = Bricks.of_dense(np.eye(4), [("smoke", dense)])
    nodes = np.argwhere(np.ones(np.add(shape, 20))) - 10
    assert len(bricks) <= 8 * np.count_nonzero(dense)
    if dense.any():
        assert np.allclose(bricks.at(nodes), np.pad(dense, 10).ravel(), 1e-3, 1e-6 * unit)
        assert bricks.extent(np.eye(4)).tolist() == [
            (np.argwhere(dense).min(axis=0) - 1).tolist(),
            (np.argwhere(dense).max(axis=0) + 1).tolist(),
        ]


def test_a_flow_keeps_its_samples_and_fills_in_between_them():
    points = np.argwhere(np.ones((4, 4, 4)))
    left, right = (
        Ways(np.add(points, (x, 0, 0)), np.tile((0, 0, z), (64, 1)), 1)
        for x, z in ((0, 2), (30, 6))
    )
    rises = Flow.of([left, right]).nearest(np.array([(x, 1, 1) for x in (-50, 2, 10, 24, 31)]))[
        :, 2
    ]
    assert rises[[0, 1, 4]] == pytest.approx([2, 2, 6], abs=0.02) and 2 <= rises[2] < rises[3] <= 6


def test_a_velocitys_unit_is_found_from_two_frames():
    grids = [grid_of(smoke=np.maximum(0.5 - radii(center=(0, 0, z)), 0)) for z in (0, 0.11)]
    points = cube_of(8).reshape(3, -1).T
    flow = Flow.of([Ways(points, np.tile((0, 0, 40), (len(points), 1)), 0.25)])
    assert 40 * fitted_speed(*grids, flow) == pytest.approx(0.11, rel=0.03)


def test_the_largest_grid_fits_the_budget_with_its_fire_but_not_with_more():
    uploads.check_budget(300e6 / 512, 2, "Smoke")
    with pytest.raises(FlipbookError, match=r"Smoke would take 3\.2 GiB.* fit at 85% of its"):
        uploads.check_budget(300e6 / 512, 3, "Smoke")
    uploads.check_budget(300e6 * 0.85**3 / 512, 3, "Smoke")


@pytest.mark.parametrize("shift", [(0, 0, 0), (3, -9, 8)])
def test_two_flames_blend_into_one_as_hot_and_as_large(shift):
    def flame(center):
        return np.maximum(1 - np.linalg.norm(np.indices((40,) * 3).T - center, axis=3).T / 10, 0)

    first = Bricks.of_dense(np.eye(4), [("flame", flame((15, 20, 20)))])
    # The same place, as an adaptive domain of another size would have it.
    second = Bricks.of_dense(
        scaling(1, np.array(shift)), [("flame", flame(np.subtract((23, 20, 20), shift) + 0.0))]
    )
    points = np.indices((40,) * 3).reshape(3, -1).T
    for share, end in ((0, first), (1, second)):
        (grid,) = blended([first], [second], share)
        assert grid.at(points) == pytest.approx(end.at(points), abs=0.02)
    (middle,) = blended([first], [second], 0.5)
    values, ends = middle.at(points), [each.at(points) for each in (first, second)]
    for heat in (0.1, 0.4, 0.7):
        assert (values > heat).sum() == pytest.approx((ends[0] > heat).sum(), rel=0.1)
    assert np.mean(ends, axis=0).max() < 0.7 and values.max() > 0.95
    assert np.average(points[:, 0], weights=values) == pytest.approx(19, abs=0.3)


def test_grids_with_unlike_voxels_are_only_mixed():
    coarse, fine = (
        Bricks.of_dense(scaling(size), [("smoke", np.ones((8,) * 3))]) for size in (2, 1)
    )
    found = [grid.at(np.full((1, 3), 3.0))[0] for grid in blended([coarse], [fine], 0.25)]
    assert found == pytest.approx([0.75, 0.25])


def masked_noise():
    mask, noise = formula("length", Place("object")), formula("noise", Place("object"))
    return mask, formula("multiply", formula("maximum", mask, 0), noise), noise


def test_a_mask_on_everything_spares_the_noise():
    mask, density, noise = masked_noise()
    shader = Shader(density, formula("multiply", density, 0.5), formula("add", density, mask))
    assert shader.gates == [mask] and shader.terms.index(mask) < shader.terms.index(noise)


@pytest.mark.parametrize("name", ["add", "maximum", "subtract", "power"])
def test_a_mask_that_leaves_some_light_spares_nothing(name):
    _, density, _ = masked_noise()
    assert not Shader(density, density, formula(name, density, 0.1)).gates
