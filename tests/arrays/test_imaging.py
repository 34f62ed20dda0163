import numpy as np
import pytest
import reference
from books import noise_book
from drawn import disc
from hypothesis import given
from hypothesis import strategies as st

from flipbook_addon.files.images import read_texture
from flipbook_addon.files.spool import Spool
from flipbook_addon.imaging import color, flow, motion, texels, window
from flipbook_addon.imaging.arrays import extend
from flipbook_addon.imaging.grid import Grid
from flipbook_addon.imaging.playback import ColorCells, blend
from flipbook_addon.imaging.window import Window

seeds = st.integers(0, 2**31)
layouts = st.sampled_from(["single", "dual", "stagger"])


def noise(seed, *shape):
    return np.random.default_rng(seed).random(shape, np.float32)


def test_every_8_bit_value_survives_decoding_and_encoding():
    stored = np.repeat(np.arange(256, dtype=np.uint8), 4).reshape(16, 16, 4)
    light = texels.decode_color(stored)
    assert light[..., 0] == pytest.approx(reference.decode_srgb(stored[..., 0] / 255), abs=1e-6)
    assert np.array_equal(texels.encode_color(light, np.uint8), stored)


@given(seeds)
def test_straight_alpha_keeps_the_look_over_black(seed):
    frame = noise(seed, 9, 7, 4) ** 3
    frame[:3, :, 3] = 0
    stored = texels.encode_frame(frame, np.uint8, straight=True)
    shown = color.premultiply(texels.decode_color(stored))
    assert np.abs(shown[..., :3] - frame[..., :3]).max() < 0.006
    assert np.all(shown[..., 3] >= frame[..., 3] - 0.002)


def test_a_view_transform_sees_surfaces_unmultiplied_and_glow_as_it_is():
    def view(light):
        return light / (1 + light)

    edge = np.float32([[[3, 3, 3, 1], [0.9, 0.9, 0.9, 0.3]]])
    assert color.apply_view(edge, view)[0, 1] == pytest.approx([0.225] * 3 + [0.3], abs=1e-5)
    glow = np.float32([[[3, 1, 0.25, 0]]])
    assert color.apply_view(glow, view)[0, 0] == pytest.approx([0.75, 0.5, 0.2, 0], abs=1e-5)


@given(seeds, st.integers(1, 40), st.integers(1, 40))
def test_extension_keeps_known_values_and_invents_no_others(seed, width, height):
    values, known = noise(seed, height, width, 2) + 1, noise(seed + 1, height, width) > 0.9
    known[0, 0] = True
    filled = extend(values, known.astype(np.float32))
    assert np.array_equal(filled[known], values[known])
    assert filled.min() > 0.999 and filled.max() < 2.001


@given(st.floats(-6, 6), st.floats(-6, 6))
def test_flow_finds_a_known_shift(x, y):
    first, second = disc(32, 32, 14), disc(32 + x, 32 + y, 14)
    (flow_pair,) = flow.track([first, second], 64)
    assert flow_pair.leaving[first[..., 3] == 1].mean(axis=0) * 64 == pytest.approx((x, y), abs=0.3)
    assert flow_pair.arriving[second[..., 3] == 1].mean(axis=0) * 64 == pytest.approx(
        (x, y), abs=0.3
    )


@pytest.mark.parametrize("size", [(8, 8), (512, 8), (9, 300), (130, 17)])
def test_flow_takes_any_shape(size):
    (flow_pair,) = flow.track([noise(seed, size[1], size[0], 4) for seed in (1, 2)], 512)
    assert flow_pair.leaving.shape == (size[1], size[0], 2)
    assert np.isfinite(flow_pair.leaving).all()


def test_velocities_are_followed_along_a_curve():
    place = (np.dstack(np.meshgrid(np.arange(64), np.arange(64))) + 0.5) / 64 - 0.5

    def turned(angle):
        cos, sin = np.cos(angle), np.sin(angle)
        return place @ np.array([[cos, sin], [-sin, cos]]) - place

    spin = np.dstack([-turned(-0.1), turned(0.1), np.ones((64, 64))]).astype(np.float32)
    flow_pair = flow.from_velocities([spin] * 5, frames_apart=2)
    inner = np.hypot(*place.T) < 0.4
    assert np.abs(flow_pair.leaving - turned(0.8))[inner].max() < 0.01
    assert np.abs(flow_pair.arriving + turned(-0.8))[inner].max() < 0.01


def test_flow_takes_over_where_a_velocity_is_wrong():
    first, second = disc(16, 16) + disc(44, 44), disc(20, 16) + disc(44, 40)
    claimed = np.full((64, 64, 2), (4 / 64, 0), np.float32)
    (tracked,) = flow.track([first, second], 64)
    chosen = flow.most_faithful(first, second, [flow.FlowPair(claimed, claimed), tracked])
    assert np.array_equal(chosen.leaving[12:20, 12:20], claimed[12:20, 12:20])
    assert chosen.leaving[40:48, 40:48].mean(axis=(0, 1)) * 64 == pytest.approx((0, -4), abs=0.3)


@given(seeds, layouts, st.integers(1, 4), st.integers(2, 5), st.sampled_from([np.uint8, np.uint16]))
def test_vectors_survive_storage(seed, layout, columns, rows, kind):
    grid = Grid(columns, rows)
    fields = list(noise(seed, len(grid) * (1 + (layout == "dual")), 6, 5, 2) - 0.3)
    atlas, strength = motion.encode(motion.Motion(fields, layout == "dual"), grid, layout, kind)
    decoded = motion.decode(atlas, strength, grid, layout, len(grid)).fields
    allowed = strength / np.iinfo(kind).max + motion.STILL / 6
    assert np.abs(np.array(decoded) - fields).max() <= allowed * 1.01


@pytest.mark.parametrize("layout", ["single", "dual", "stagger"])
@pytest.mark.parametrize(("alpha", "loop"), [("straight", True), ("premultiplied", False)])
def test_the_player_agrees_with_an_independent_one(tmp_path, layout, alpha, loop):
    book, grid = noise_book(tmp_path, layout=layout, alpha=alpha, loop=loop), Grid(3, 3)
    light = texels.decode_color(read_texture(tmp_path / "noise_color.png"))
    images = [lambda index=index: grid.cell(light, index).copy() for index in range(8)]
    vectors = motion.decode(read_texture(tmp_path / "noise_motion.png"), 0.2, grid, layout, 8)
    cells = ColorCells(images, alpha == "straight", loop)
    for step in range(cells.steps):
        for share in (0, 0.25, 0.9999):
            played = cells.premultiplied(blend(cells.of_step(step), vectors.of_step(step), share))
            assert reference.likeness(played, book.cell(step + share)) > 50


@given(st.floats(-0.3, 0.2), st.floats(0.8, 1.4), st.integers(20, 150))
def test_a_cut_keeps_an_objects_place_and_area(start, end, side):
    frame = disc(30, 34, 9)
    alpha = window.cut(frame, Window(start, start, end, end), (side, side))[..., 3]
    pixel = 64 * (end - start) / side
    assert reference.centroid(alpha) * pixel + 64 * start == pytest.approx((30, 34), abs=0.1)
    assert alpha.sum() * pixel**2 == pytest.approx(frame[..., 3].sum(), rel=0.01)


def test_the_shelf_gives_back_what_overflowed_its_memory():
    images = [noise(seed, 8, 8, 4)[::2] for seed in range(6)]
    with Spool(budget=1200) as store:
        fetchers = [store(image) for image in images]
        assert all(np.array_equal(fetchers[i](), images[i]) for i in (5, 0, 3, 4, 1, 2))
        assert fetchers[0]() is images[0] and fetchers[5]() is not images[5]


def test_the_spool_uses_the_room_of_what_is_no_longer_held():
    image = noise(0, 128, 128, 4)
    with Spool(budget=image.nbytes) as store:
        kept = [store(image + n) for n in range(3)]
        for n in range(20):
            kept[n % 3] = store(image + n)
        assert all(np.array_equal(kept[n % 3](), image + n) for n in (17, 18, 19))
        assert store._file.seek(0, 2) <= 3 * image.nbytes


def test_a_one_channel_pass_can_be_cut_between_pixels():
    depth = window.cut(np.full((16, 16, 1), 7, np.float32), Window(0.11, 0.2, 0.83, 0.9), (8, 6))
    assert depth.reshape(6, 8) == pytest.approx(7)
