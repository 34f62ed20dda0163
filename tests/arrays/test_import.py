import numpy as np
import pytest
from books import smooth_noise, write_png
from drawn import command, disc, foreign_pair, refusal
from reference import Book, composite, likeness, psnr


@pytest.mark.parametrize(("signs", "strength"), [((1, 1), 0.075), ((1, -1), 0.3), ((-1, 1), 0.12)])
def test_the_directions_and_strength_are_measured(tmp_path, signs, strength):
    color, motion, truth = foreign_pair(tmp_path, signs, strength)
    code, events = command("import", color, motion, out=tmp_path / "out")
    book = Book(events[-1]["manifest"])
    assert code == 0 and events[-1]["green"] == ("down" if signs[1] > 0 else "up")
    assert book.strength == pytest.approx(strength, rel=0.03)
    assert likeness(book.cell(3.5), truth(3.5)) > 40


def test_vectors_that_do_not_belong_are_refused(tmp_path):
    color, motion, _ = foreign_pair(tmp_path, (0, 0), 1)
    assert "do not follow" in refusal("import", color, motion, out=tmp_path / "out")


def test_noise_is_refused(tmp_path):
    color, motion, _ = foreign_pair(tmp_path, (1, 1), 1)
    for seed in range(4):
        write_png(motion, smooth_noise(np.random.default_rng(seed), (128, 256), 6)[..., :3])
        assert "do not follow" in refusal("import", color, motion, out=tmp_path / "out")


def test_an_additive_loop_with_staggered_vectors(tmp_path):
    color, motion, truth = foreign_pair(tmp_path, (1, 1), 1)
    there = np.array([4, 3]) / 64 / 0.125 / 2
    cells = [truth(n) for n in range(8)]
    write_png(color, composite(np.vstack([np.hstack(cells[:4]), np.hstack(cells[4:])]), 0))
    masks = [disc(18 + 4 * n, 42 - 3 * n, 20)[..., 3:] for n in range(8)]
    tiles = [0.5 + np.dstack([masks[n] * there, masks[n + 1] * there]) for n in range(0, 8, 2)]
    write_png(motion, np.hstack(tiles))
    code, events = command("import", color, motion, out=tmp_path / "out", loop=True)
    book = Book(events[-1]["manifest"])
    assert (code, book.layout, book.data["period"]) == (0, "stagger", 8)
    assert book.strength == pytest.approx(0.125, rel=0.05) and book.cell(0)[0, 0, 3] == 0
    played, faded = (composite(book.cell(2.5, moving=moving), 0) for moving in (True, False))
    assert psnr(played, composite(truth(2.5), 0)) > psnr(faded, composite(truth(2.5), 0)) + 5
