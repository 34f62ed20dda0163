import cv2
import numpy as np
import OpenImageIO as oiio
import pytest
from books import png
from drawn import command, contents, disc, pack, refusal, write_sequence
from reference import centroid, likeness, save_frame

from flipbook_addon import api

DRAFT = {"crop": "none", "quality": "draft"}


def sliding(count, pixels=4.0):
    return [disc(14 + pixels * n, 32) for n in range(count)]


def places(book):
    return [centroid(book.cell(index)[..., 3])[0] for index in range(len(book.times))]


def test_six_frames_are_six_cells_in_order(tmp_path):
    book = pack(write_sequence(tmp_path / "in", sliding(6)), tmp_path, **DRAFT)
    assert book.times == [1, 2, 3, 4, 5, 6]
    assert (book.columns, book.rows, book.size) == (3, 2, (64, 64))
    assert places(book) == pytest.approx([14, 18, 22, 26, 30, 34], abs=0.05)


def test_the_default_grid_fits_the_frames_and_the_cell_fits_the_effect(tmp_path):
    frames = [disc(160, 90, 20 + 2 * n, (320, 180)) for n in range(20)]
    source = write_sequence(tmp_path / "blast", frames, pattern="f_{:04}.png")
    book = pack(source, tmp_path)
    assert book.path.name == "blast.flipbook.json" and book.data["format"] == 1
    assert (book.columns, book.rows, len(book.times)) == (5, 5, 20)
    assert book.size[0] == pytest.approx(book.size[1], rel=0.1)
    assert np.ptp(np.flatnonzero(book.cell(19)[..., 3].any(axis=0))) > 0.85 * book.size[0]
    assert pack(source, tmp_path / "game", engine="godot").data["gpu"]["color"] == "bc7"


def test_held_drawings_each_get_one_cell_and_play_exactly(tmp_path):
    drawings = [disc(32 + 14 * np.sin(n), 32 + 14 * np.cos(2 * n), turn=n) for n in range(9)]
    source = write_sequence(tmp_path / "in", [each for each in drawings for _ in range(2)])
    book = pack(source, tmp_path, grid="3x3", crop="none")
    assert book.data["held"] and book.data["format"] == 5
    played = [book.frame(1 + half / 2, (64, 64)) for half in range(34)]
    assert likeness(played, [drawings[half // 4] for half in range(34)]) > 50


def test_frames_past_the_limit_are_refused_from_their_headers(tmp_path):
    for number in range(2):
        png(tmp_path / f"big{number}.png", np.zeros((1, 1), np.uint8), 0, size=(16384, 16384))
    assert "over the limit of 8192" in refusal("pack", tmp_path, out=tmp_path / "out")


def test_cells_between_frames_are_interpolated_along_the_motion(tmp_path):
    source = write_sequence(tmp_path / "in", sliding(6, 6), first=10, step=2)
    book = pack(source, tmp_path, grid="3x1", **DRAFT)
    assert book.times == [10, 15, 20]
    assert likeness(book.cell(1), disc(29, 32)) > 42


def test_a_range_of_frames_and_one_frame_as_the_source(tmp_path):
    source = write_sequence(tmp_path / "in", sliding(8))
    write_sequence(source, sliding(3), pattern="other_{}.png")
    book = pack(source / "fx_0002.png", tmp_path, frames="3-5", **DRAFT)
    assert book.path.name == "fx.flipbook.json" and book.times == [3, 4, 5]
    assert "runs from 1 to 8" in refusal("pack", source / "fx_0002.png", frames="3-50")


def test_auto_crop_never_enlarges_frames_unless_asked(tmp_path):
    source = write_sequence(tmp_path / "in", [disc(60 + n, 40, 12, (128, 96)) for n in range(4)])
    for cell, area in (({}, 452), ({"cell": "32x32"}, 452)):
        book = pack(source, tmp_path, grid="2x2", quality="draft", **cell)
        assert book.cell(0)[..., 3].sum() == pytest.approx(area, rel=0.01)
        assert likeness(book.frame(2, (128, 96)), disc(61, 40, 12, (128, 96))) > 50
    assert pack(source, tmp_path, grid="2x2", cell=256).cell(0)[..., 3].sum() > 3.9 * 452


def sheet(path, columns, rows, cell, used):
    """Cell n has a disc n pixels further right, drawn on the sheet's own fractional grid."""
    size = round(columns * cell), round(rows * cell)
    centers = [
        (n % columns * cell + 12 + n * 0.5, (n // columns + 0.5) * cell) for n in range(used)
    ]
    save_frame(path, sum(disc(x, y, 8, size) for x, y in centers))
    return path


def test_a_sheet_with_fractional_cells_does_not_drift(tmp_path):
    book = pack(sheet(tmp_path / "boom_5x5.png", 5, 5, 41.6, 25), tmp_path / "out", **DRAFT)
    assert (book.columns, book.rows, book.size) == (5, 5, (41, 41))
    assert np.array(places(book)) * 41.6 / 41 == pytest.approx(12 + np.arange(25) / 2, abs=0.03)
    heights = [centroid(book.cell(index)[..., 3])[1] for index in range(25)]
    assert heights == pytest.approx([20.5] * 25, abs=0.03)


def test_a_sheets_empty_last_cells_are_not_frames(tmp_path):
    path = sheet(tmp_path / "plain.png", 4, 3, 40, 10)
    assert "--sheet-grid" in refusal("pack", path)
    book = pack(path, tmp_path, grid="4x3", crop="none")
    assert book.times == list(range(10))
    assert "not measured" in book.report


def test_a_sheet_can_be_thinned_to_a_smaller_grid(tmp_path):
    book = pack(sheet(tmp_path / "fx_4x4_160x160.png", 4, 4, 40, 16), tmp_path, grid="2x2", **DRAFT)
    assert book.times == [0, 5, 10, 15]
    assert places(book) == pytest.approx([12, 14.5, 17, 19.5], abs=0.05)
    assert book.vectors(1)[20, 14] * 40 == pytest.approx((2.5, 0), abs=0.4)


def test_packing_into_the_frames_own_folder_twice(tmp_path):
    source = write_sequence(tmp_path / "in", sliding(4))
    pack(source, source, name="take2", **DRAFT)
    once = contents(source)
    pack(source, source, name="take2", **DRAFT)
    assert contents(source) == once


def test_empty_frames_are_refused(tmp_path):
    source = write_sequence(tmp_path / "in", [np.zeros((16, 16, 4))] * 3)
    assert "Every cell is empty" in refusal("pack", source, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_flag_that_does_nothing_is_pointed_out(tmp_path):
    source = write_sequence(tmp_path / "in", sliding(3))
    _, events = command("pack", source, out=tmp_path, shutter=270, **DRAFT)
    assert events[0]["message"] == "--shutter has no effect without --blur."
    assert "'flipbook pack --help'" in refusal("pack", source, passes="normal")


def test_the_api_takes_python_values_and_leaves_its_hosts_libraries_alone(tmp_path):
    frames, limit = write_sequence(tmp_path / "in", sliding(6)), "limits:imagesize_MB"
    earlier = cv2.getNumThreads(), oiio.get_int_attribute(limit)
    cv2.setNumThreads(3)
    oiio.attribute(limit, 77)
    try:
        values = {"grid": (2, 2), "cell": 32, "frames": (2, 5), "loop": False, "motion_bits": 16}
        api.pack(frames, out=tmp_path / "values", **values)
        assert (cv2.getNumThreads(), oiio.get_int_attribute(limit)) == (3, 77)
    finally:
        cv2.setNumThreads(earlier[0])
        oiio.attribute(limit, earlier[1])
    pack(frames, tmp_path / "text", grid="2x2", cell="32", frames="2-5", motion_bits="16")
    assert contents(tmp_path / "values") == contents(tmp_path / "text")
    with pytest.raises(api.UsageError, match="does not take --gird"):
        api.pack(frames, gird=(2, 2))
