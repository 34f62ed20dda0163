"""How fire is stored and how much it hides, and what a result says of itself."""

import json

import cv2
import numpy as np
import pytest
from drawn import disc, export, pack, refusal, write_sequence
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import Book, composite, decode_srgb, encode_srgb, likeness, psnr, save_frame

from flipbook_addon.files import blocks
from flipbook_addon.files.images import read_texture, write_texture
from flipbook_addon.imaging.ramp import Ramp, tally
from flipbook_addon.spec import report

RADII = np.hypot(*(np.indices((64, 64)) - 31.5)).astype(np.float32)


def flame(color, time=0):
    """Light with no alpha, from far above white to a faint halo."""
    heat = np.roll(np.exp(-((RADII / 9) ** 1.5)), 2 * time - 4, axis=0)
    return np.dstack([(heat[..., None] * color).clip(0, 1), 0 * heat]).astype(np.float32)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.permutations([0, 1, 2]), st.floats(0.3, 12), st.floats(0.1, 0.6), st.floats(0, 0.1))
def test_a_ramp_holds_a_fire_of_any_color_in_8_bits(order, strength, second, third):
    light = flame(strength * np.array([1, second, third])[order])
    ramp = Ramp.fitted([tally(light)])
    mask, true = np.rint(ramp.mask(light) * 255) / 255, encode_srgb(light[..., :3])
    drawn = np.dstack([np.interp(mask, np.linspace(0, 1, 8), each) for each in ramp.stops.T])
    there = true.max(axis=2) > 0.02
    assert psnr(drawn[there], true[there]) > 34 and not drawn[mask == 0].any()
    # In the halo, one step of the mask is under two of the screen's.
    assert ramp.stops[1].max() * 7 < 2


def burning(folder):
    folder.mkdir()
    for time in range(5):
        save_frame(
            folder / f"fx_{time}.png", flame((1, 0.3, 0.05), time) + np.float32([0, 0, 0, 1])
        )
    return folder


@pytest.mark.parametrize(
    ("options", "stored", "opacity"),
    [
        ({}, "straight", 1),
        ({"engine": "godot"}, "premultiplied", 1),
        ({"engine": "godot", "alpha": "straight"}, "straight", 1),
        ({"alpha": "premultiplied"}, "premultiplied", 0),
        ({"alpha": "premultiplied", "fire_opacity": 1}, "premultiplied", 1),
        ({"fire_opacity": 0.4}, "premultiplied", 0.4),
    ],
)
def test_the_look_is_apart_from_how_alpha_is_stored(tmp_path, options, stored, opacity):
    book = pack(burning(tmp_path / "in"), tmp_path, grid="3x1", crop="none", **options)
    assert (book.data["color"]["alpha"], book.data["color"]["fire_opacity"]) == (stored, opacity)
    true = flame((1, 0.3, 0.05), 1)
    true[..., 3] = opacity * true[..., 0]
    assert likeness(book.cell(0.5), true) > 40 and book.data["quality"]["played"] > 38
    if "engine" in options:
        assert Book(tmp_path / "fx_godot/fx.flipbook.json").data["color"]["alpha"] == stored


def test_straight_alpha_cannot_let_light_through(tmp_path):
    source = burning(tmp_path / "in")
    assert "--alpha to auto" in refusal("pack", source, alpha="straight", fire_opacity=0.5)


def test_an_export_of_a_plain_bake_gets_a_glow_that_survives_compression(tmp_path):
    book = pack(burning(tmp_path / "in"), tmp_path, grid="3x1", crop="none")
    copy = Book(export(book, "godot") / book.path.name)
    assert copy.data["color"]["alpha"] == "premultiplied"
    assert likeness(copy.cell(1), book.cell(1)) > 50

    def halo_at_night(each):
        pixels = read_texture(path := each.path.parent / each.data["color"]["file"])
        write_texture(path, blocks.as_played(pixels, "bc7"))
        before, after = (composite(b.cell(1), 0) for b in (each, Book(each.path)))
        halo = (before[..., 0] > 0.02) & (before[..., 0] < 0.3)
        return psnr(before[halo], after[halo])

    assert halo_at_night(copy) > max(halo_at_night(book) + 5, 45)


def test_a_ramp_that_is_not_whole_is_refused(tmp_path):
    book = pack(burning(tmp_path / "in"), tmp_path, grid="3x1")
    entry = {"file": "fx_color.png", "ramp": [[0, 0, 0], [1, 1]]}
    passes = dict.fromkeys(("six_way_positive", "six_way_negative"), entry)
    book.path.write_text(json.dumps(book.data | {"passes": passes}))
    assert "a ramp is not 8 colors" in refusal("export", book.path, engine="web")


@pytest.mark.parametrize(
    ("options", "fade"), [({}, 0.2), ({"fade_out": 0.3}, None), ({"loop": True}, None)]
)
def test_the_card_fades_a_one_shot_that_ends_thick_and_its_texels_stay(tmp_path, options, fade):
    frames = [cv2.GaussianBlur(disc(26 + n, 32, 14), (0, 0), 3) for n in range(9)]
    source = write_sequence(tmp_path / "in", frames)
    book = pack(source, tmp_path, grid="3x1", crop="none", **options)
    assert book.data.get("fade_out") == fade
    assert not fade or likeness(book.cell(2), frames[-1]) > 45


def test_a_poor_figure_comes_with_the_change_that_would_mend_it(tmp_path):
    def said(name, frames, **options):
        book = pack(write_sequence(tmp_path / name, frames), tmp_path, crop="none", **options)
        return report.verdict(book.data["quality"], has_field=False), book.report

    grain = np.dstack(
        [decode_srgb(np.random.default_rng(0).random((64, 64, 3))), np.ones((64, 64))]
    )
    verdict, printed = said("grain", [grain * disc(30, 32, 24)[..., 3:]] * 9, grid="3x1", cell=16)
    assert "poor" in verdict and "raise Cell Size" in verdict and verdict in printed
    swinging = [disc(32 + 18 * np.sin(n), 32) for n in range(25)]
    assert "larger grid" in said("swing", swinging, grid="3x1")[0]
    assert said("glide", [disc(20 + n, 32) for n in range(17)], grid="3x3")[0].count(".") == 1
