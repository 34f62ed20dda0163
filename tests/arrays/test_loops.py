import numpy as np
import pytest
from drawn import disc, pack, write_sequence
from reference import centroid, likeness


def orbit(turns):
    angle = 2 * np.pi * turns
    return disc(32 + 16 * np.cos(angle), 32 + 16 * np.sin(angle))


@pytest.mark.parametrize("count", [32, 33], ids=["one period", "first frame again"])
@pytest.mark.parametrize("grid", ["4x4", "5x3", "8x8"])
def test_a_cycle_wraps_with_no_doubled_frame(tmp_path, count, grid):
    source = write_sequence(tmp_path / "in", [orbit(n / 32) for n in range(count)])
    book = pack(source, tmp_path, grid=grid, crop="none", loop=True)
    assert book.data["period"] == 32
    assert len(book.times) == min(book.columns * book.rows, 32)
    for time in (1, 17, 31.5, 32.5):
        assert likeness(book.frame(time), orbit((time - 1) / 32)) > 36


def test_an_animation_that_does_not_cycle_is_made_to(tmp_path):
    drift = [disc(26 + 0.25 * n, 32, 12 + 0.08 * n, turn=0.02 * n) for n in range(41)]
    book = pack(
        write_sequence(tmp_path / "in", drift), tmp_path, grid="4x4", crop="none", loop=True
    )
    assert book.data["period"] == 30
    alphas = [book.cell(index)[..., 3] for index in range(17)]
    moves = np.abs(np.diff([centroid(alpha)[0] for alpha in alphas]))
    assert moves[-1] == pytest.approx(0.25 * 30 / 16, abs=0.1)
    # A plain dissolve would leave two half-transparent crescents, some 300 pixels in all.
    assert max(((alpha > 0.15) & (alpha < 0.85)).sum() for alpha in alphas) < 170


def test_the_two_moments_that_match_are_found(tmp_path):
    def flickering(n):
        """It takes 10 frames to light, and then repeats every 28."""
        return disc(32 + 14 * np.sin(n * np.pi / 14), 32, min(2 + n, 12), turn=n * np.pi / 14)

    source = write_sequence(tmp_path / "in", [flickering(n) for n in range(52)], first=0)
    book = pack(source, tmp_path, grid="7x4", crop="none", loop=True)
    assert (book.data["period"], book.data["dissolve"]) == (28, 13) and book.times[0] >= 8
    assert min(likeness(book.cell(n), flickering(book.times[n] + 28)) for n in range(28)) > 45
    assert f"starts at frame {book.times[0]:g} and is 28 frames long" in book.report


@pytest.mark.parametrize("fade", ["fade_in", "fade_out"])
def test_a_loop_that_fades_at_one_end_has_no_jump_at_its_seam(tmp_path, fade):
    source = write_sequence(tmp_path / "in", [orbit(n / 32) for n in range(32)])
    book = pack(source, tmp_path, grid="4x4", loop=True, quality="draft", **{fade: 0.4})
    alphas = [book.cell(index)[..., 3].max() for index in range(17)]
    assert np.abs(np.diff(alphas)).max() < 0.25 and np.ptp(alphas) > 0.9
