import cv2
import numpy as np
import pytest
from drawn import disc, pack, write_sequence
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from reference import load

from flipbook_addon.imaging.distance import signed_distance, to_other_side

SDF = {"sdf": True, "crop": "none", "cell": 32}


def white(alpha):
    return np.dstack([alpha] * 4).astype(np.float32)


@given(arrays(bool, st.tuples(st.integers(2, 20), st.integers(2, 20))).filter(lambda m: m.std()))
def test_the_transform_agrees_with_brute_force(mask):
    places, flat = np.argwhere(np.ones_like(mask)), mask.ravel()
    apart = np.linalg.norm(places[:, None] - places[None], axis=2)
    nearest = np.where(flat[:, None] != flat[None], apart, np.inf).min(axis=1).reshape(mask.shape)
    assert to_other_side(mask) == pytest.approx(nearest, abs=1e-4)
    to_edge = np.where(mask, 1, -1) * (nearest - 0.5)
    assert signed_distance(mask.astype(np.float32), 0.5) == pytest.approx(to_edge, abs=0.15)


@given(st.floats(0, 1), st.floats(8, 20))
def test_an_antialiased_edge_is_found_below_a_pixel(shift, radius):
    rows, columns = np.indices((64, 64)) + 0.5
    truth = radius - np.hypot(columns - 32 - shift, rows - 32)
    error = np.abs(signed_distance(disc(32 + shift, 32, radius)[..., 3], 0.5) - truth)
    assert error[np.abs(truth) < 0.5].mean() < 0.06 and error.mean() < 0.15


def edge_error(inside, truth):
    """The mean gap between two outlines, in pixels: the area between them over the length."""
    outlines, _ = cv2.findContours(truth.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return (inside != truth).sum() / sum(cv2.arcLength(each, True) for each in outlines)


def star():
    angles, alpha = np.arange(10) * np.pi / 5, np.zeros((1024, 1024), np.uint8)
    points = np.resize([470, 190], 10) * np.array([np.sin(angles), -np.cos(angles)]) + 512
    return cv2.fillPoly(alpha, [points.T.round().astype(np.int32)], 255, cv2.LINE_AA) / 255


def enlarged_errors(folder, alpha):
    book = pack(write_sequence(folder / "in", [white(alpha)] * 2), folder, grid="2x1", **SDF)
    by_field, by_alpha = book.field(0, (1024, 1024)) > 0, book.cell(0, (1024, 1024))[..., 3] > 0.5
    return edge_error(by_field, alpha > 0.5), edge_error(by_alpha, alpha > 0.5)


def test_a_small_field_keeps_a_large_discs_edge(tmp_path):
    by_field, _ = enlarged_errors(tmp_path, disc(512, 512, 400, (1024, 1024))[..., 3])
    assert by_field < 0.5


def test_a_star_is_twice_as_true_as_from_a_small_alpha(tmp_path):
    by_field, by_alpha = enlarged_errors(tmp_path, star())
    assert by_field < by_alpha / 2


@pytest.mark.parametrize("frames", [2, 9])
def test_a_growing_disc_has_one_sharp_edge_halfway(tmp_path, frames):
    discs = [disc(128, 128, r, (256, 256), plain=True) for r in np.linspace(50, 90, frames)]
    book = pack(write_sequence(tmp_path / "in", discs), tmp_path, grid="2x1", **SDF)
    alpha, truth = book.cut_out(0.5, (256, 256))[..., 3], disc(128, 128, 70, (256, 256))[..., 3]
    assert [cv2.connectedComponents(np.uint8(side))[0] for side in (alpha > 0.5, alpha < 0.5)] == [
        2,
        2,
    ]
    assert (np.abs(alpha - 0.5) < 0.45).sum() < 1.5 * 2 * np.pi * 70
    assert edge_error(alpha > 0.5, truth > 0.5) < 1.5


def test_empty_full_and_spare_cells_and_no_reach_into_a_neighbor(tmp_path):
    half = np.tile(np.arange(64) >= 32, (64, 1))
    frames = [white(half), white(np.zeros((64, 64))), white(np.ones((64, 64)))]
    book = pack(write_sequence(tmp_path / "in", frames), tmp_path, grid="4x1", **SDF)
    cells = np.hsplit(load(tmp_path / book.data["sdf"]["file"])[..., 0], 4)
    ramp = np.clip(0.5 + (np.arange(32) - 15.5) / 8, 0, 1)
    assert cells[0] == pytest.approx(np.tile(ramp, (32, 1)), abs=0.003)
    assert [(cell.min(), cell.max()) for cell in cells[1:]] == [(0, 0), (1, 1), (0, 0)]


def test_the_threshold_and_the_spread(tmp_path):
    source = write_sequence(tmp_path / "in", [white(np.tile(np.linspace(0, 1, 256), (256, 1)))] * 2)
    book = pack(source, tmp_path, grid="2x1", sdf_threshold=0.25, sdf_spread=0.5, **SDF)
    truth = np.minimum((np.arange(32) + 0.5) / 32 - 0.25, 0.5)
    assert book.field(0)[16] == pytest.approx(truth, abs=0.006)


def test_an_automatic_crop_leaves_the_field_room_to_end(tmp_path):
    source = write_sequence(tmp_path / "in", [disc(60 + n, 64, 40, (128, 128)) for n in range(3)])
    field = pack(source, tmp_path, sdf=True, cell=32).field(0)
    assert max(field[[0, -1]].max(), field[:, [0, -1]].max()) < -0.105
