from pathlib import Path

import numpy as np
import pytest
from drawn import crossing, disc, pack, write_sequence
from hypothesis import given
from hypothesis import strategies as st
from reference import likeness

from flipbook_addon.atlas.schedule import SCHEDULES
from flipbook_addon.imaging import fit, fit_color
from flipbook_addon.imaging.arrays import look_up, pixel_positions, resize
from flipbook_addon.imaging.motion import Motion
from flipbook_addon.imaging.playback import ColorCells, blend
from flipbook_addon.imaging.quality import Sample, without_harm

EXACT = {"grid": "3x2", "crop": "none"}
UNSEEN = np.arange(1.5, 31, 2)


def keep(image):
    return lambda: image


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return write_sequence(tmp_path_factory.mktemp("in"), [crossing(n / 30) for n in range(31)])


def score(book, **how):
    truth = [crossing((time - 1) / 30) for time in UNSEEN]
    return likeness([book.frame(time, (64, 64), **how) for time in UNSEEN], truth)


@pytest.mark.parametrize("alpha", ["straight", "premultiplied"])
def test_each_quality_beats_the_one_before_on_unseen_frames(frames, tmp_path, alpha):
    draft, standard, best = (
        pack(frames, tmp_path, quality=quality, alpha=alpha, **EXACT)
        for quality in ("draft", "standard", "best")
    )
    assert score(draft, moving=False) + 7 < score(draft) < score(standard) - 0.5 < score(best) - 0.7
    assert np.array_equal(draft.color, standard.color)


def test_layouts_and_16_bits(frames, tmp_path):
    single, stagger, dual = (
        pack(frames, tmp_path, motion_layout=layout, **EXACT)
        for layout in ("single", "stagger", "dual")
    )
    assert (single.motion.shape[0], stagger.motion.shape[0]) == (64, 32)
    assert np.allclose(stagger.cell(3.4), single.cell(3.4))
    assert score(dual) > score(single) + 0.5
    deep = pack(frames, tmp_path, motion_bits=16, **EXACT)
    assert len(np.unique(deep.motion)) > 256 and score(deep) > score(single) - 0.05


def test_the_reported_figures_are_true(frames, tmp_path):
    book = pack(frames, tmp_path, **EXACT)
    quality = book.data["quality"]
    shows = np.any([crossing(n / 30)[..., 3] > 0.002 for n in range(31)], axis=0)
    empty = -10 * np.log10(shows.any(axis=0).mean() * shows.any(axis=1).mean())
    assert quality["played"] == pytest.approx(score(book) - empty, abs=1)
    assert quality["cross_fade"] == pytest.approx(score(book, moving=False) - empty, abs=1.5)
    assert quality["worst_step"] == np.argmin([step["played"] for step in quality["steps"]])
    assert "that the fit did not use" in book.report and "Worst step: cell" in book.report


def test_the_report_says_when_no_frame_was_left_over(frames, tmp_path):
    assert "too few were left over" in pack(frames, tmp_path, grid="4x4").report
    assert "not measured" in pack(frames, tmp_path, grid="8x8").report


def test_unclamped_playback_is_as_good_with_the_default_crop(tmp_path):
    def swing(time):
        return disc(48 + 34 * np.sin(5 * time), 48 + 34 * np.cos(7 * time), 12, (96, 96))

    source = write_sequence(tmp_path / "in", [swing(n / 60) for n in range(61)], first=0)
    book, times = pack(source, tmp_path, grid="4x4"), np.arange(0.5, 60, 3)
    clamped, free = (
        likeness([book.frame(t, (96, 96), clamp=c) for t in times], [swing(t / 60) for t in times])
        for c in (True, False)
    )
    assert free > clamped - 0.1


@pytest.mark.parametrize("straight", [False, True])
def test_the_fit_reproduces_a_known_motion_from_a_poor_start(straight):
    def at(share):
        return disc(30 + 3 * share, 33 - 2 * share, 16)

    def stored(frame):
        alpha = frame[..., 3:]
        return np.dstack([frame[..., :3] / np.maximum(alpha, 1e-6), alpha]) if straight else frame

    def score_of(motion):
        return likeness(
            cells.premultiplied(blend(cells.of_step(0), motion.of_step(0), 0.44)), at(0.44)
        )

    cells = ColorCells([keep(stored(at(0))), keep(stored(at(1)))], straight, loop=False)
    samples = [[Sample(share, keep(at(share))) for share in np.arange(1, 8) / 8]]
    start = Motion([np.full((32, 32, 2), (0.01, 0), np.float32)] * 2, dual=False)
    found = fit.fit_motion(cells, start, samples, SCHEDULES["best"].levels, (64, 64), keep)
    assert score_of(found) > score_of(start) + 10


@given(st.integers(0, 2**31))
def test_gathering_is_the_transpose_of_enlarging(seed):
    chance = np.random.default_rng(seed)
    texels, pixels = (chance.normal(size=(n, n, 4)).astype(np.float32) for n in (8, 16))
    gathered = 4 * fit_color._gathered(pixels, (8, 8))
    enlarged = resize(texels, (16, 16))
    assert (gathered * texels).sum() == pytest.approx((enlarged * pixels).sum(), abs=1e-3)


@given(st.integers(0, 2**31))
def test_splatting_is_the_transpose_of_looking_up(seed):
    chance = np.random.default_rng(seed)
    texels, pixels = chance.random((2, 12, 16, 4), np.float32)
    offset = chance.normal(0, 0.2, (12, 16, 2)).astype(np.float32)
    spread = fit_color._splat(pixels, pixel_positions((16, 12)) + offset * (16, 12))
    assert (spread * texels).sum() == pytest.approx((look_up(texels, offset) * pixels).sum(), 0.003)


def test_harmful_vectors_are_taken_back_and_helpful_ones_kept():
    cells = ColorCells([keep(disc(x, 32)) for x in (20, 26, 32)], straight=False, loop=False)
    evidence = [[Sample(0.5, keep(disc(x, 32)))] for x in (23, 29)]
    right, wrong = (np.full((32, 32, 2), v, np.float32) for v in ((6 / 64, 0), (0, 0.4)))
    motion = Motion([right, right, wrong, wrong], dual=True)
    kept, errors = without_harm(cells, motion, evidence, lambda motion: motion)
    assert (
        np.array_equal(kept.fields[0], right) and np.abs(kept.fields[2][12:20, 11:18]).max() < 0.01
    )
    assert errors[0][0] < errors[0][1] / 10 and errors[1][0] < 1.02 * errors[1][1]


@pytest.mark.parametrize("quality", ["draft", "standard"])
def test_a_dissolve_between_unrelated_pictures_plays_no_worse_than_a_cross_fade(tmp_path, quality):
    keys = [disc(32, 32, 22, turn=turn) + disc(x, 4, 4) for turn, x in ((0, 20), (1, 28), (3, 20))]

    def at(time):
        step = min(int(time / 8), 1)
        return keys[step] + (keys[step + 1] - keys[step]) * (time / 8 - step)

    source = write_sequence(tmp_path / "in", map(at, range(17)), first=0)
    book = pack(source, tmp_path, grid="3x1", crop="none", alpha="premultiplied", quality=quality)
    assert min(likeness(book.frame(time), at(time)) for time in (2.5, 4, 13)) > 50


def test_tension_pulls_a_tear_together_and_leaves_a_slope_alone():
    ramp = np.tile(np.arange(8, dtype=np.float32)[:, None] * (2, 0), (4, 1, 1)).astype(np.float32)
    assert not fit._tension(ramp, texel=2).any()
    ramp[:, 4:, 0] += 10
    assert fit._tension(ramp, texel=2)[0, :, 0] == pytest.approx([0, 0, 0, -4, 4, 0, 0, 0])


def test_a_vector_that_looks_past_the_cells_edge_is_not_driven_further():
    """Smoke that piles up under its domain's roof has a sharp edge in the cell's first row."""
    roofed = [disc(32, y, 60) for y in (30, 24)]
    for cell in roofed:
        cell[0] = 0
    cells = ColorCells([keep(cell) for cell in roofed], straight=False, loop=False)
    step = fit._Step(cells, 0, [Sample(0.5, keep(disc(32, 27, 60)))], (64, 64), keep)
    upward = np.full((64, 64, 2), (0, -20), np.float32)
    slope = step.gradients((upward, upward), [0])[1][..., 1]
    assert not slope[:9].any() and slope[11:].any()


@pytest.mark.parametrize("seed", range(3))
def test_a_draft_beats_plain_optical_flow_on_small_fast_sparks(tmp_path, monkeypatch, seed):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    from benchmark_baselines import with_plain_flow

    chance = np.random.default_rng(seed)
    ends = chance.uniform(15, 56, 50) * np.exp(2j * np.pi * chance.random(50))

    def burst(frame):
        places = ends * (1.05 - np.exp(-(frame - 1) / (4 + 3 * seed)))
        sparks = (disc(64 + p.real, 64 + p.imag, 1.5, (128, 128), plain=True) for p in places)
        return np.minimum(sum(sparks), (0.9, 0.5, 0.2, 1))

    given = write_sequence(tmp_path / "in", map(burst, range(1, 34)))
    book = pack(given, tmp_path, grid="3x3", crop="none", quality="draft")
    times = np.arange(1.5, 33, 2)
    truth = [burst(time) for time in times]
    ours = likeness([book.frame(time) for time in times], truth)
    plain = with_plain_flow(book, given)
    assert ours > likeness([plain.frame(time) for time in times], truth) + 0.3


def test_a_drafts_short_fit_leaves_an_exact_start_alone(tmp_path):
    frames = [disc(14 + 3 * n, 32) for n in range(13)]
    options = {"grid": "2x2", "crop": "none", "quality": "draft"}
    book = pack(write_sequence(tmp_path / "in", frames), tmp_path, **options)
    assert likeness([book.frame(n + 1) for n in range(13)], frames) > 55
