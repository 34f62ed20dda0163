"""Erosion, the gradient, variety and the fire's light, on flipbooks whose answers are known."""

import re

import numpy as np
import pytest
from drawn import export, pack, write_sequence
from hypothesis import given, settings
from hypothesis import strategies as st

from flipbook_addon.playback import arrays
from flipbook_addon.playback.cells import Atlases, Sampling
from flipbook_addon.playback.controls import look_of
from flipbook_addon.playback.look import varied
from flipbook_addon.playback.surface import surface_of
from flipbook_addon.playback.values import constant, variable
from flipbook_addon.spec.manifest import read_manifest

SIDE = 64
EXACT = {"grid": "4x1", "cell": SIDE, "crop": "none", "quality": "draft"}
SMOKE, FLAME, CORE = (48, 16), (32, 38), (32, 44)  # Rows and columns, halfway through.


def blob(x, y, radius):
    rows, columns = np.indices((SIDE, SIDE)) + 0.5
    return np.clip(1.5 - 1.5 * np.hypot(columns - x, rows - y) / radius, 0, 1)[..., None]


def burning(age):
    """Dark smoke, and a flame with a white core that moves to the right."""
    flame, core = blob(38 + 12 * age, 32, 12), blob(38 + 12 * age, 32, 3)
    return (
        blob(16, 48, 12) * (0.05, 0.05, 0.05, 1)
        + flame * (1, 0.25, 0.01, 1)
        + core * (0, 0.75, 0.99, 0)
    )


def packed(folder, frame, **more):
    return pack(
        write_sequence(folder / "in", [frame(n / 12) for n in range(13)]), folder, **EXACT, **more
    )


@pytest.fixture(scope="module")
def fire(tmp_path_factory):
    return packed(tmp_path_factory.mktemp("fire"), burning)


def shown(book, **chosen):
    manifest, half = read_manifest(book.path), constant(0.5)
    look = look_of(manifest) | {key: constant(value) for key, value in chosen.items()}
    atlases = Atlases(manifest, variable("card", 2), half, look, sampling=Sampling(has_mips=False))
    textures = {"color": np.float32(book.color), "motion": np.float32(book.motion)}
    return arrays.drawn(surface_of(atlases, half, look).color, textures, (SIDE, SIDE))


def test_the_gradient_colors_fire_and_smoke_apart_and_keeps_a_white_core(fire):
    greens = dict.fromkeys(("cool_color", "warm_color", "hot_color"), (0, 1, 0))
    image = shown(fire, gradient=1, smoke_color=(0.4, 0, 0.4), **greens)
    assert image[FLAME][:3] / image[FLAME][3] == pytest.approx([0, 1, 0], abs=0.03)
    assert image[SMOKE] == pytest.approx([0.4, 0, 0.4, 1], abs=0.05)
    assert image[CORE].min() > 0.9


def test_fire_that_is_turned_off_leaves_smoke_and_no_hole(fire):
    blacks = dict.fromkeys(("cool_color", "warm_color", "hot_color"), (0, 0, 0))
    image = shown(fire, gradient=1, smoke_color=(1, 1, 1), **blacks)
    for spot in SMOKE, FLAME, CORE:
        assert image[spot][:3].min() > 0.6 * image[spot][3] and np.ptp(image[spot][:3]) < 0.01


def test_erosion_takes_thin_parts_first_and_all_at_last(fire):
    alphas = np.array([shown(fire, erosion=each)[..., 3] for each in np.linspace(0, 1, 11)])
    assert (np.diff(alphas, axis=0) <= 1e-6).all() and alphas[-1].max() < 1e-6
    assert alphas[5][alphas[0] < 0.4].max() < 0.01 and alphas[5][CORE] > 0.99


def test_the_light_has_the_fires_power_color_and_center(fire):
    first, *_, last = fire.data["firelight"]
    own = (burning(0) * (blob(38, 32, 12) > 0)).mean(axis=(0, 1))[:3]
    assert first[:3] == pytest.approx(own, rel=0.15)
    assert [*first[3:], *last[3:]] == pytest.approx(np.array([38, 32, 50, 32]) / SIDE, abs=0.01)
    assert fire.data["smoke_color"] == pytest.approx([0.05] * 3, rel=0.15)


@pytest.mark.parametrize(
    "frame",
    [
        lambda age: blob(24 + 16 * age, 32, 20) * (1, 1, 1, 1),
        lambda age: blob(24 + 16 * age, 32, 20) * (0.5, 0.35, 0.2, 1),
        lambda age: (blob(24 + 16 * age, 32, 20) > 0) * (1, 0.4, 0.05, 1),
    ],
    ids=["steam", "dust", "an orange ball"],
)
def test_what_does_not_burn_gets_no_lamp(tmp_path, frame):
    book = packed(tmp_path, frame)
    assert "firelight" not in book.data
    assert "Light" not in (export(book, "godot") / "fx_3d.tscn").read_text()


def test_unity_draws_fire_after_smoke(fire, tmp_path):
    def queues(book):
        (shader,) = export(book, "unity").glob("*.shader")
        return set(re.findall(r'"Queue" = "(.*?)"', shader.read_text()))

    steam = packed(tmp_path, lambda age: blob(24 + 16 * age, 32, 20) * (1, 1, 1, 1))
    assert (queues(fire), queues(steam)) == ({"Transparent+1"}, {"Transparent"})


def test_a_phones_export_reads_neither_depth_nor_the_screen(fire, tmp_path):
    def definitions(book):
        text = (export(book, "godot") / "shaders/flipbook_3d.gdshader").read_text()
        return [line for line in text.splitlines() if line.startswith("#define READ")]

    assert definitions(fire) and not definitions(packed(tmp_path, burning, platform="mobile"))


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 0.999), st.floats(0, 1))
def test_a_varied_one_shot_never_goes_back_and_ends_with_its_particle(chance, variety):
    look, ages = {"variety": constant(variety), "loop": constant(0)}, np.linspace(0, 1, 21)
    phases = [varied(constant(age), constant(chance), look).detail[0] for age in ages]
    assert (np.diff(phases) > 0).all() and phases[0] <= 0.11 and phases[-1] == pytest.approx(1)
    assert np.abs(phases - ages).max() <= 0.2 * variety + 1e-4
