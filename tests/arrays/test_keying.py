"""Keying, against the smoke that was laid on the backdrop."""

import cv2
import numpy as np
import pytest
from books import smooth_noise, write_png
from drawn import disc, pack, refusal
from reference import composite, decode_srgb, encode_srgb, psnr

SIDE, COUNT = 160, 6
EXACT = {"crop": "none", "texels": "averaged", "alpha": "premultiplied", "quality": "draft"}
SCREENS = {"green": (0.16, 0.7, 0.27), "blue": (0.08, 0.28, 0.75), "pure": (0, 1, 0)}
TINTS = {
    "gray": (0.5, 0.5, 0.5),
    "dark": (0.06,) * 3,
    "dust": (0.5, 0.38, 0.25),
    "cold": (0.4, 0.45, 0.55),
}


def smoke(index, tint=TINTS["gray"], thickness=4):
    """Thick in the middle, with wide, thin wisps, and unevenly lit."""
    noise = smooth_noise(np.random.default_rng(3), (SIDE + 40, SIDE), 12)[4 * index :][:SIDE]
    away = np.hypot(*(np.indices((SIDE, SIDE)) - np.reshape((80, 70 + 4 * index), (2, 1, 1))))
    alpha = 1 - np.exp(-thickness * np.clip(1 - away / 58, 0, 1) ** 2 * (0.3 + 1.4 * noise[..., 0]))
    return np.dstack([(alpha * (0.5 + noise[..., 1]))[..., None] * tint, alpha])


def filmed(folder, frames, backdrop, noise=0.0, level=0.0, grain=None):
    chance = np.random.default_rng(1)
    folder.mkdir()
    for index, frame in enumerate(frames):
        stored = encode_srgb(frame[..., :3] + (1 - frame[..., 3:]) * backdrop) * (1 - level) + level
        stored += grain(chance, stored.shape) if grain else chance.normal(0, noise, stored.shape)
        write_png(folder / f"fx_{index}.png", stored.clip(0, 1))
    return folder


def packed(folder, **options):
    return pack(folder, folder.parent / "out", grid="3x2", **EXACT | options)


def likeness(book, frames):
    """The least of the color over a dark and a light scene, and of the alpha."""
    cells, truth = np.array([book.cell(n) for n in range(COUNT)]), np.array(frames)
    over = (
        psnr(*(composite(np.vstack(each), gray) for each in (cells, truth))) for gray in (0.03, 0.7)
    )
    return min(*over, psnr(cells[..., 3], truth[..., 3]))


# No key can tell blue smoke from a blue screen.
@pytest.mark.parametrize(
    ("screen", "tint"), [(s, t) for s in SCREENS for t in TINTS if (s, t) != ("blue", "cold")]
)
def test_smoke_comes_back_from_a_noisy_screen(tmp_path, screen, tint):
    frames = [smoke(n, TINTS[tint]) for n in range(COUNT)]
    book = packed(filmed(tmp_path / "in", frames, decode_srgb(np.array(SCREENS[screen])), 3 / 255))
    assert f"{screen.replace('pure', 'green')} screen of #" in book.report
    assert likeness(book, frames) > 32
    assert not any(book.cell(n)[:12].any() for n in range(COUNT))


def test_thin_smoke_on_an_unevenly_lit_screen(tmp_path):
    frames = [smoke(n, thickness=0.35) for n in range(COUNT)]
    down, across = np.indices((SIDE, SIDE, 1))[:2] / SIDE
    backdrop = decode_srgb(np.array(SCREENS["green"])) * (
        1 - 0.6 * (across - 0.4) ** 2 - 0.2 * down
    )
    book = packed(filmed(tmp_path / "in", frames, backdrop, 2 / 255))
    assert likeness(book, frames) > 32 and not book.cell(2)[:12].any()
    assert book.cell(2)[..., 3].sum() == pytest.approx(frames[2][..., 3].sum(), rel=0.15)
    thicker = packed(tmp_path / "in", alpha_gain=2)
    assert thicker.cell(2)[..., 3].sum() == pytest.approx(2 * book.cell(2)[..., 3].sum(), rel=0.03)


def test_a_flames_yellow_heart_stays_solid(tmp_path):
    frames = [disc(70 + n, 80, 30, (SIDE, SIDE), (1, 0.9, 0.2), plain=True) for n in range(COUNT)]
    book = packed(filmed(tmp_path / "in", frames, decode_srgb(np.array(SCREENS["green"])), 1 / 255))
    assert book.cell(0)[80, 70] == pytest.approx([1, 0.9, 0.2, 1], abs=0.05)


def soft_grain(chance, shape):
    return cv2.GaussianBlur(chance.normal(0, 8 / 255, shape), None, 1)


GRAINS = {
    "sparse": {"grain": lambda chance, shape: 9 / 255 * chance.random(shape) ** 6},
    "lifted": {"level": 16 / 255, "noise": 2.5 / 255},
    "clipped": {"noise": 4 / 255},
    "soft": {"level": 8 / 255, "grain": soft_grain},
    "level alone": {"level": 12 / 255},
}


def flames():
    frames = [
        np.pad(smoke(n, (0.6, 0.25, 0.05)), ((40, 40), (100, 100), (0, 0))) for n in range(COUNT)
    ]
    return [frame * (1, 1, 1, 0) for frame in frames]


@pytest.mark.parametrize("kind", GRAINS)
def test_the_black_level_and_its_grain_are_no_part_of_the_effect(tmp_path, kind):
    folder, frames = filmed(tmp_path / "in", flames(), 0, **GRAINS[kind]), flames()
    clean = packed(filmed(tmp_path / "clean", frames, 0), crop="auto", cell=64, name="clean")
    window = packed(folder, crop="auto", cell=64).data["window"]
    assert window == pytest.approx(clean.data["window"], abs=0.04)
    book = packed(folder, cell=360)
    assert "as light on black" in book.report and "Keyed out" in book.report
    assert psnr(composite(book.cell(2), 0), composite(frames[2], 0)) > 40


def test_a_spark_in_the_grain_is_kept(tmp_path):
    frames = flames()
    frames[3][20, 30, :3] = 0.1
    book = packed(filmed(tmp_path / "in", frames, 0, **GRAINS["sparse"]), cell=360)
    assert book.cell(3)[20, 30, :3] == pytest.approx([0.1] * 3, abs=0.02)


def test_clean_footage_is_not_touched(tmp_path):
    folder = filmed(tmp_path / "in", flames(), 0)
    book, color = packed(folder, key="none"), packed(folder, key="none").color
    assert np.array_equal((book := packed(folder)).color, color) and "Keyed" not in book.report


def test_a_black_point_and_a_gain(tmp_path):
    ramp = np.tile(decode_srgb(np.linspace(0, 0.5, 64))[:, None], (64, 1, 4)) * (1, 1, 1, 0)
    folder = filmed(tmp_path / "in", [ramp] * COUNT, 0)
    row = packed(folder, key="black", black_point=0.1, alpha_gain=4).cell(0)[5]
    light = decode_srgb(np.maximum(np.linspace(0, 0.5, 64) - 0.1, 0) / 0.9)
    assert row[:, 0] == pytest.approx(light, abs=0.004)
    assert row[:, 3] == pytest.approx(4 * light, abs=0.015)


@pytest.mark.parametrize("srgb", [(135, 185, 242), (51, 77, 128), (70, 110, 40)])
def test_a_sky_or_a_lawn_is_no_screen(tmp_path, srgb):
    frames, backdrop = [smoke(n) for n in range(COUNT)], decode_srgb(np.divide(srgb, 255))
    assert ", opaque," in packed(filmed(tmp_path / "in", frames, backdrop)).report


@pytest.mark.parametrize("srgb", [(255, 0, 255), (230, 20, 20), (0, 220, 230), (240, 230, 10)])
def test_any_flat_vivid_backdrop_is_keyed(tmp_path, srgb):
    frames, backdrop = [smoke(n) for n in range(COUNT)], decode_srgb(np.divide(srgb, 255))
    assert likeness(packed(filmed(tmp_path / "in", frames, backdrop, 1 / 255)), frames) > 32


@pytest.mark.parametrize("gray", [0.05, 0.18, 0.6])
def test_gray_smoke_on_black_is_opaque_where_it_is_thickest(tmp_path, gray):
    frames = [smoke(n)[..., [3, 3, 3, 3]] * (gray, gray, gray, 1) for n in range(COUNT)]
    folder = filmed(tmp_path / "in", frames, 0)
    cell = packed(folder).cell(2)
    assert psnr(composite(cell, 0), composite(frames[2], 0)) > 42
    assert cell[..., 3].max() > 0.98 and psnr(cell[..., 3], frames[2][..., 3]) > 25
    assert not packed(folder, source_alpha="additive").cell(2)[..., 3].any()


def test_a_missing_screen_is_named(tmp_path):
    folder = filmed(tmp_path / "in", [smoke(n) for n in range(COUNT)], np.array((0.24, 0.49, 0.89)))
    assert "no green screen" in refusal("pack", folder, out=tmp_path, key="green")
