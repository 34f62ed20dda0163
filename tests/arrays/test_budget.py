"""A fixed amount of texture, spent by measured error. Scores are at the source's own size."""

import csv
from itertools import combinations

import cv2
import numpy as np
import pytest
from drawn import crossing, disc, export, pack, refusal, write_sequence
from reference import Book, likeness

SIZE = (128, 128)
UNSEEN = np.arange(1.5, 33, 1)


def burst(time):
    """It grows from a point, quickly at first, and rises."""
    grown = 1 - np.exp(-(time - 1) / 5)
    return disc(34 + 1.8 * time, 104 - 2.2 * time, 5 + 20 * grown, SIZE, turn=3 * grown)


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return write_sequence(tmp_path_factory.mktemp("burst"), map(burst, range(1, 34)))


@pytest.fixture(scope="module")
def everything(frames, tmp_path_factory):
    options = {"atlas": 128, "grid": "3x3", "timing": "auto", "crop": "follow"}
    return pack(frames, tmp_path_factory.mktemp("everything"), **options)


def score(book, truth=burst):
    return likeness([book.frame(time, SIZE) for time in UNSEEN], [truth(t) for t in UNSEEN])


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"atlas": 128, "grid": "4x2"}, (32, 64)),
        ({"atlas": "128x64", "grid": "3x2"}, (40, 32)),
        ({"atlas": 128, "grid": "3x2", "format": "dds"}, (40, 64)),
    ],
)
def test_the_cell_follows_the_atlas_and_the_card_the_effect(frames, tmp_path, options, size):
    book = pack(frames, tmp_path, quality="draft", **options)
    assert book.size == size and book.data["format"] == 1
    assert 0.8 < book.data["aspect"] < 1.2


@pytest.mark.parametrize("alpha", ["straight", "premultiplied"])
def test_fitted_texels_are_sharper_enlarged_and_have_no_halo(tmp_path, alpha):
    still = disc(64, 64, 40, SIZE, color=(0.5, 0.5, 0.5), plain=True)
    source = write_sequence(tmp_path / "in", [still] * 3)
    options = {"grid": "2x1", "cell": 32, "alpha": alpha}
    averaged = pack(source, tmp_path, texels="averaged", **options).frame(1, SIZE)
    fitted = pack(source, tmp_path, **options).frame(1, SIZE)
    assert likeness(fitted, still) > likeness(averaged, still) + 0.5
    assert fitted[..., :3].max() < still[..., :3].max() + 0.01


def test_cells_gather_where_the_picture_changes(tmp_path):
    def swing(time):
        return disc(64, 64, 40, SIZE, turn=5 * (1 - np.exp(-(time - 1) / 5)))

    source = write_sequence(tmp_path / "in", map(swing, range(1, 34)))
    even, paced = (
        pack(source, tmp_path, atlas=192, grid="3x3", timing=timing) for timing in ("even", "auto")
    )
    assert score(paced, swing) > score(even, swing) + 0.5
    gaps = np.diff(paced.times)
    assert gaps[0] < gaps[-1] / 2 and all(gap == round(gap) > 0 for gap in gaps)
    assert (even.data["format"], paced.data["format"]) == (1, 2)


def test_windows_follow_a_growing_effect(frames, everything, tmp_path):
    assert score(everything) > score(pack(frames, tmp_path, atlas=128, grid="3x3")) + 1
    widths = [right - left for left, _, right, _ in everything.data["windows"]]
    assert widths[0] < widths[-1] and everything.data["format"] == 2


def test_a_steady_effect_stays_format_1(tmp_path):
    source = write_sequence(tmp_path / "in", [disc(32, 32, 20, turn=n / 20) for n in range(17)])
    book = pack(source, tmp_path, atlas=64, grid="3x3", crop="follow")
    assert book.data["format"] == 1 and "windows" not in book.data


def test_the_automatic_grid_is_near_the_best_by_trial(frames, tmp_path):
    tried = [score(pack(frames, tmp_path, atlas=128, grid=f"{n}x{n}")) for n in (2, 3, 4, 5)]
    book = pack(frames, tmp_path, atlas=128, grid="auto")
    assert score(book) > max(tried) - 1 > min(tried)
    assert f"{book.columns}x{book.rows} cells" in book.report


def test_with_no_atlas_a_harder_effect_gets_a_larger_one(frames, tmp_path):
    chance = np.random.default_rng(1)
    noise = [np.dstack([chance.random((*SIZE, 3)), np.ones(SIZE)])] * 9
    noisy = write_sequence(tmp_path / "in", [np.roll(f, n * n, 0) for n, f in enumerate(noise)])
    soft = write_sequence(tmp_path / "soft", [cv2.blur(burst(20), (25, 25))] * 9)
    hard, easy = (pack(each, tmp_path, grid="auto", quality="draft") for each in (noisy, soft))
    assert max(easy.color.shape) <= 256 < max(hard.color.shape)


@pytest.mark.parametrize("options", [{"loop": True}, {"sdf": True}, {"blur": "scene"}])
def test_it_all_works_with_loops_fields_and_blur(frames, tmp_path, options):
    options = options | {"atlas": 192, "quality": "draft"}
    plain = pack(frames, tmp_path, grid="3x3", **options)
    book = pack(frames, tmp_path, grid="auto", timing="auto", crop="follow", **options)
    assert likeness(book.frame(16, SIZE), plain.frame(16, SIZE)) > 25
    assert ("windows" in book.data) <= ("blur" in options)


def test_the_cutout_holds_every_pixel_that_is_drawn(everything, frames, tmp_path):
    for book in (everything, pack(frames, tmp_path, grid="2x2", cell=64)):
        corners = np.array(book.data["cutout"], np.float32)
        assert len(corners) <= 8 and cv2.contourArea(corners) < 0.95
        for position in np.linspace(0, book.steps, 41):
            rows, columns = np.nonzero(book.cell(position, (200, 200)).any(axis=2))
            hull = cv2.convexHull((np.c_[columns, rows] + 0.5).astype(np.float32) / 200)
            assert all(cv2.pointPolygonTest(corners, p, False) >= 0 for p in hull[:, 0].tolist())


def test_an_export_has_the_mesh_and_the_curves_for_stock_players(everything):
    folder = export(everything, "unity")
    keys = list(csv.DictReader((folder / "fx_curves.csv").read_text().splitlines()))
    left, top, right, bottom = everything.data["window"]
    for key, time, window in zip(keys, everything.times, everything.data["windows"], strict=True):
        assert float(key["age"]) == pytest.approx((time - 1) / 32, abs=1e-5)
        assert float(key["width"]) * (right - left) == pytest.approx(window[2] - window[0], 1e-4)
        up = (top + bottom - window[1] - window[3]) / 2 / (bottom - top)
        assert float(key["offset_y"]) == pytest.approx(up, abs=1e-5)
    assert "fx_curves.csv" in (folder / "README.txt").read_text()
    lines = [line.split() for line in (folder / "fx_cutout.obj").read_text().splitlines()]
    uvs = np.array([line[1:] for line in lines if line[0] == "vt"], np.float32)
    assert uvs * (1, -1) + (0, 1) == pytest.approx(np.array(everything.data["cutout"]), abs=1e-5)
    assert cv2.contourArea(uvs, oriented=True) > 0  # It faces the viewer.


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"atlas": 32, "grid": "8x8"}, "needs at least 8"),
        ({"grid": "auto", "output": "ladder"}, "Set --grid"),
        ({"atlas": 512, "output": "sequence"}, "has no atlas"),
        ({"grid": "20x20", "timing": "auto"}, "at most 256 cells"),
        ({"grid": "0x0"}, "or auto"),
    ],
)
def test_what_cannot_be_laid_out(frames, tmp_path, options, said):
    assert said in refusal("pack", frames, out=tmp_path, **options)


def test_the_reported_figure_ranks_layouts_as_unseen_frames_do(frames, tmp_path):
    layouts = [("2x2", 96), ("3x3", 16), ("3x3", 32), ("3x3", 64), ("5x5", 24), ("5x5", 48)]
    books = [
        pack(frames, tmp_path / f"{grid}_{cell}", grid=grid, cell=cell) for grid, cell in layouts
    ]
    scores = [(score(book), book.data["quality"]["played"]) for book in books]
    for (true, told), (other_true, other_told) in combinations(scores, 2):
        assert abs(true - other_true) < 0.5 or (true > other_true) == (told > other_told)


@pytest.mark.parametrize("softness", [1, 15])
def test_a_cross_fade_with_the_stated_cells_is_no_better_and_twice_as_many_are(tmp_path, softness):
    def soft(time):
        return cv2.blur(burst(1 + (time - 1) / 3), (softness, softness))

    source = write_sequence(tmp_path / "in", map(soft, range(1, 98)))
    book = pack(source, tmp_path, grid="3x3", cell=128, crop="none", alpha="premultiplied")
    cells, times = book.data["quality"]["like_cells"], np.linspace(1.3, 96.6, 47)
    truth = [soft(time) for time in times]

    def cross_fade(count):
        step = 96 / (count - 1)
        parts = (divmod((time - 1) / step, 1) for time in times)
        faded = [soft(1 + n * step) * (1 - t) + soft(1 + (n + 1) * step) * t for n, t in parts]
        return likeness(faded, truth)

    played = likeness([book.frame(time, SIZE) for time in times], truth)
    assert cross_fade(cells) - 1 < played < cross_fade(2 * cells)
    assert f"9 cells play as well as a cross-fade with {cells} cells" in book.report


def test_averaged_texels_are_not_fitted_to_larger_frames_at_best(tmp_path):
    source = write_sequence(tmp_path / "in", [disc(64, 64, 40, SIZE)] * 3)
    options = {"grid": "2x1", "cell": 32, "texels": "averaged", "alpha": "premultiplied"}
    best, usual = (pack(source, tmp_path / q, quality=q, **options) for q in ("best", "standard"))
    assert np.abs(best.color - usual.color).max() < 0.01


@pytest.mark.parametrize("engine", ["godot", "unity", "unreal", "web"])
def test_an_automatic_grid_is_exported(frames, tmp_path, engine):
    book = pack(frames, tmp_path, atlas=128, grid="auto", engine=engine, quality="draft")
    copy = Book(tmp_path / f"fx_{engine}/fx.flipbook.json")
    assert (copy.columns, copy.rows) == (book.columns, book.rows) and score(copy) > 28


def test_round_sparks_get_cells_near_their_own_shape(tmp_path):
    """5x2 has a cell for each of these ten frames, and would make dashes of them."""

    def ring(time):
        places = (20 + 82 * time) * np.exp(1j * (np.arange(12) * np.pi / 6 + 1.5 * time))
        sparks = (disc(128 + p.real, 128 + p.imag, 5, (256, 256), plain=True) for p in places)
        return np.minimum(sum(sparks), 1)

    frames = write_sequence(tmp_path / "in", map(ring, np.linspace(0, 1, 10)))
    width, height = pack(frames, tmp_path, atlas=256, grid="auto", quality="draft").size
    assert 0.7 < width / height < 1.4


def test_the_fit_is_the_same_however_the_layout_was_asked_for(tmp_path):
    frames = write_sequence(tmp_path / "in", [crossing(n / 12) for n in range(13)])
    options = {"grid": "2x2", "crop": "none"}
    by_atlas = pack(frames, tmp_path / "atlas", atlas=64, **options)
    by_cell = pack(frames, tmp_path / "cell", cell=32, **options)
    assert (by_atlas.color == by_cell.color).all() and (by_atlas.motion == by_cell.motion).all()
