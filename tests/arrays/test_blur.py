import numpy as np
import pytest
from drawn import command, contents, disc, pack, write_sequence
from hypothesis import given
from hypothesis import strategies as st
from reference import likeness, load_frame

from flipbook_addon.imaging import layering
from flipbook_addon.imaging.shutter import OPENS_AT, Shutter, jitter_offsets
from flipbook_addon.imaging.window import Window

EXACT = {"crop": "none", "quality": "draft", "alpha": "premultiplied"}
EYE = np.array([0, -100, 5, 0])


@given(
    st.sampled_from(list(OPENS_AT)),
    st.sampled_from(["box", "triangle", "fading"]),
    st.integers(1, 70),
)
def test_exposures_add_up_to_one_and_their_center_does_not_depend_on_the_count(
    position, shape, count
):
    shutter = Shutter(10, 3, position, shape)
    times, weights = np.array(shutter.exposures(count)).T
    assert weights.sum() == pytest.approx(1)
    assert shutter.span[0] < times.min() <= times.max() < shutter.span[1]
    assert times @ weights == pytest.approx(
        np.prod(shutter.exposures(200), axis=1).sum(), abs=0.005
    )


@given(st.sampled_from(["toggle", "disc"]), st.integers(1, 40))
def test_jitter_is_centered(pattern, pairs):
    offsets = jitter_offsets(pattern, 2 * pairs)
    assert np.abs(offsets.mean(axis=0)).max() < 1e-9
    assert np.hypot(*offsets.T).max() <= 1 + 1e-9


def body(name, subframes, low, high):
    """A box seen from EYE, down the Y axis."""
    area = Window(low[0], -high[2], high[0], -low[2])
    bounds = (np.array([*corner, corner[1] + 100.0]) for corner in (low, high))
    return layering.Body(frozenset([name]), subframes, area, *bounds)


def test_a_ball_on_a_floor_is_in_front_of_it_though_their_depths_overlap():
    floor, ball = (
        body("floor", 1, (-9, -9, -1), (9, 9, 0)),
        body("ball", 16, (0, 0, -1e-4), (1, 1, 1)),
    )
    assert [set(layer.names) for layer in layering.layers([ball, floor], EYE)] == [
        {"floor"},
        {"ball"},
    ]


@given(st.integers(0, 2**31), st.integers(2, 300))
def test_layers_keep_every_bodys_order_and_subframes_at_little_extra_cost(seed, count):
    chance = np.random.default_rng(seed)
    corners, speeds = chance.uniform(-6, 6, (count, 3)), 2 ** chance.integers(0, 6, count)
    bodies = [body(str(n), int(speeds[n]), corners[n], corners[n] + 1) for n in range(count)]
    stack = layering.layers(bodies, np.array([0, -1e9, 0, 0]))
    place = np.array([next(i for i, s in enumerate(stack) if b.names <= s.names) for b in bodies])
    assert sum(len(layer.names) for layer in stack) == count
    assert all(stack[i].subframes >= speed for i, speed in zip(place, speeds, strict=True))
    assert sum(layer.subframes for layer in stack) <= 1.5 * speeds.max()
    apart = corners[:, None] - corners[None]
    hides = (np.abs(apart[..., ::2]) < 0.99).all(axis=2) & (apart[..., 1] < 0)
    assert not (hides & (place[:, None] < place[None])).any()


@pytest.fixture
def sliding(tmp_path):
    return write_sequence(tmp_path / "in", [disc(12 + 5 * n, 32, 8) for n in range(9)])


@pytest.mark.parametrize(("grid", "cell", "length"), [("3x3", 4, 5), ("3x1", 1, 20)])
def test_whole_frames_blur_along_their_motion(sliding, tmp_path, grid, cell, length):
    book = pack(sliding, tmp_path, grid=grid, blur="scene", shutter=360, **EXACT)
    truth = np.mean([disc(32 + length * s, 32, 8) for s in np.linspace(-0.49, 0.49, 50)], axis=0)
    assert likeness(book.cell(cell), truth) > 43
    areas = [book.cell(index)[..., 3].sum() for index in range(len(book.times))]
    assert areas == pytest.approx([disc(32, 32, 8)[..., 3].sum()] * len(areas), rel=0.02)


def test_a_sharp_image_over_a_trail(sliding, tmp_path):
    options = {"shutter": 360, "shutter_position": "trailing", "peak_opacity": 1}
    alpha = pack(sliding, tmp_path, grid="3x1", blur="scene", **options, **EXACT).cell(1)[32, :, 3]
    assert alpha[[14, 37, 43]] == pytest.approx([0.52, 1, 0], abs=0.04)


@pytest.mark.parametrize(("echo", "own"), [("blend", 0.75), ("add", 1)])
def test_an_echo_of_the_previous_cell(sliding, tmp_path, echo, own):
    book = pack(sliding, tmp_path, grid="3x1", echo=echo, echo_strength=0.25, **EXACT)
    assert likeness(book.cell(1), own * disc(32, 32, 8) + 0.25 * disc(12, 32, 8)) > 50


def test_a_plain_sequence_replaces_only_the_frames_that_it_writes(sliding, tmp_path):
    options = {"out": tmp_path / "out", "output": "sequence"}
    assert command("pack", sliding, frames="1-4", **options)[0] == 0
    assert command("pack", sliding, frames="2-3", format="tga", **options)[0] == 0
    names = sorted(path.name for path in contents(tmp_path / "out/fx_frames"))
    assert names == ["fx_0001.png", "fx_0002.tga", "fx_0003.tga", "fx_0004.png"]
    assert likeness(load_frame(tmp_path / "out/fx_frames/fx_0003.tga"), disc(22, 32, 8)) > 50
