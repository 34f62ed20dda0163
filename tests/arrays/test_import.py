import numpy as np
import pytest
from books import smooth_noise, write_png
from drawn import command, disc, foreign_pair, refusal
from reference import Book, bilinear, composite, likeness, psnr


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


def swelling(folder, seed, strength=0.25, stagger=False):
    """A lumpy puff that pops in, swirls as it swells, and fades, with its exact vectors."""
    place = (np.indices((64, 64))[::-1] + 0.5) / 64 - 0.5
    place, lumps = place[0] + 1j * place[1], smooth_noise(np.random.default_rng(seed), (64, 64), 6)
    color, motion = [], []
    for index in range(16):
        age = index + np.array([-0.5, 0, 0.5])
        before, now, after = (0.45 - 0.3 * np.exp(-age / 6)) * np.exp(0.05j * seed * age)
        own = place / now
        shade = bilinear(lumps, 32 + 30 * own.real, 32 + 30 * own.imag)[..., 0]
        shown = min(1, (15.5 - index) / 8) * (1 if index else 0.02)
        alpha = np.clip(6 * (0.6 + 0.4 * shade - np.abs(own)), 0, 1) * shown
        color.append(np.dstack([0.2 + 0.7 * shade] * 3 + [alpha]))
        way = own * (after - before) / strength
        motion.append(0.5 + np.dstack([way.real, -way.imag]).clip(-1, 1) / 2)
    pairs = zip(motion[::2], motion[1::2], strict=True)
    motion = map(np.dstack, pairs if stagger else ((each, 0 * each[..., 0]) for each in motion))
    paths = folder / f"puff{seed}_4x4.png", folder / f"motion{seed}.png"
    for path, tiles in zip(paths, (color, list(motion)), strict=True):
        write_png(path, np.vstack([np.hstack(tiles[n : n + 4]) for n in range(0, len(tiles), 4)]))
    return paths


@pytest.mark.parametrize("stagger", [False, True])
def test_steps_that_pop_in_or_fade_do_not_count_against_right_vectors(tmp_path, stagger):
    code, events = command("import", *swelling(tmp_path, 1, stagger=stagger), out=tmp_path / "out")
    assert code == 0 and "loosely" not in events[-1]["message"]
    book = Book(events[-1]["manifest"])
    assert book.strength == pytest.approx(0.25, rel=0.1) and (book.layout == "stagger") == stagger


def test_another_effects_vectors_are_refused_unless_a_strength_is_given(tmp_path):
    color, motion = swelling(tmp_path, 0)[0], swelling(tmp_path, 2)[1]
    assert "--strength" in refusal("import", color, motion, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert command("import", color, motion, out=tmp_path / "out", strength=0.2)[0] == 0


def test_a_strength_can_be_given(tmp_path):
    color, motion, _ = foreign_pair(tmp_path, (1, 1), 0.1)
    _, events = command("import", color, motion, out=tmp_path / "out", strength=0.08)
    assert Book(events[-1]["manifest"]).strength == 0.08 and events[-1]["green"] == "down"
    color, motion, _ = foreign_pair(tmp_path, (0, 0), 1)
    assert "--strength" in refusal("import", color, motion, out=tmp_path / "out")
    assert command("import", color, motion, out=tmp_path / "out", strength=0.1)[0] == 0
    assert "Keep it from" in refusal("import", color, motion, strength=0)
