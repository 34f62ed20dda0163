"""Fitted light, on shapes whose light under any sun is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import psnr

from flipbook_addon.atlas.light import TOWARDS
from flipbook_addon.imaging import light_fit, suns


def directions(seed, count):
    found = np.random.default_rng(seed).normal(size=(count, 3)).astype(np.float32)
    return found / np.linalg.norm(found, axis=1, keepdims=True)


def ball_of_smoke(toward, depth=6):
    """The root of the light just under the near side of an even ball, by Beer's law."""
    points = 0.85 * directions(1, 1500)
    points[:, 2] = np.abs(points[:, 2])
    along = points @ toward.T
    return np.exp(-depth / 2 * (np.sqrt(along**2 + 1 - 0.85**2) - along)).astype(np.float32)


def test_it_plays_suns_that_it_never_saw_far_better_than_six_maps_do():
    table, unseen = light_fit.fit_table(ball_of_smoke(TOWARDS), TOWARDS, 4), directions(2, 40)
    found = light_fit.fit_texels(ball_of_smoke(TOWARDS), light_fit.terms_of(TOWARDS) @ table)
    shown = light_fit.responses(found.shapes, light_fit.terms_of(unseen) @ table)
    mixed = suns.mixed_roots(ball_of_smoke(suns.AXES) ** 2, unseen)
    truth = ball_of_smoke(unseen)
    assert psnr(found.levels[:, None] * shown, truth) > max(psnr(mixed, truth) + 10, 35)


@given(st.integers(0, 999), st.sampled_from([1e-3, 1, 40]), st.integers(1, 30))
def test_any_light_gets_a_finite_fit_that_is_no_worse_than_its_mean(seed, scale, count):
    roots = scale * np.random.default_rng(seed).random((count, len(TOWARDS)), np.float32) ** 3
    weights = light_fit.terms_of(TOWARDS) @ light_fit.fit_table(roots, TOWARDS, 4)
    found = light_fit.fit_texels(roots, weights)
    missed = found.levels[:, None] * light_fit.responses(found.shapes, weights) - roots
    assert np.sqrt((missed**2).mean()) < 1.05 * roots.std()


def test_the_oblique_suns_are_an_even_sky():
    assert np.linalg.norm(suns.OBLIQUE, axis=1) == pytest.approx(1)
    assert pytest.approx(8 * np.eye(3), abs=1e-5) == suns.OBLIQUE.T @ suns.OBLIQUE
    assert np.linalg.matrix_rank(light_fit.terms_of(TOWARDS), 1e-3) == 16
