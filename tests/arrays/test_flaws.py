"""What costs few decibels and is plain to see: lost sparks, and veins."""

import cv2
import numpy as np
import pytest
from books import smooth_noise
from drawn import pack, write_sequence
from reference import composite

from flipbook_addon.atlas import fitting
from flipbook_addon.imaging import fit


def sparks(frame):
    """Six of them, 3 px across or a little more, that fly apart."""
    y, x = np.indices((256, 256)) + 0.5 - 128
    reach, turns = 50 + 2 * frame, np.arange(6) * 1.05 + 0.3
    away = np.min([np.hypot(x - reach * np.cos(t), y - reach * np.sin(t)) for t in turns], 0)
    return np.clip(2.2 - away, 0, 1)[..., None] * (1, 0.8, 0.5, 1)


@pytest.fixture(scope="module")
def spark_frames(tmp_path_factory):
    return write_sequence(tmp_path_factory.mktemp("in"), map(sparks, range(25)), first=0)


@pytest.mark.parametrize("alpha", ["straight", "premultiplied"])
@pytest.mark.parametrize("atlas", [128, 256])
def test_each_spark_keeps_its_light_and_its_coverage(spark_frames, tmp_path, atlas, alpha):
    book = pack(spark_frames, tmp_path, atlas=atlas, grid="3x3", alpha=alpha)

    def kept(time):
        halves = (np.hsplit(each, 2) for each in (book.frame(time, (256, 256)), sparks(time)))
        return [a.sum((0, 1)) / b.sum((0, 1)) for a, b in zip(*halves, strict=True)]

    # A spark of one straight texel is also dimmed by the color under its transparent neighbors.
    most = 0.08 if (atlas, alpha) == (128, "straight") else 0.05
    assert np.array([kept(time) for time in book.times]) == pytest.approx(1, abs=most)
    assert np.mean([kept(time + 1.5) for time in book.times[:-1]]) > 0.85


def dying_fire(frame):
    """Smooth, mottled fire in dark smoke, that is nearly out a third of the way through."""
    noise = cv2.GaussianBlur(smooth_noise(np.random.default_rng(4), (128, 128), 10), None, 2)
    alpha = np.clip(4 - np.hypot(*(np.indices((128, 128)) - 64)) / 14, 0, 1)
    fire = np.exp(-frame / 1.5) * noise[..., :1] ** 3 * (1, 0.2, 0.02)
    return np.dstack([(0.02 + fire) * alpha[..., None], alpha])


def test_fire_that_dies_is_not_squeezed_into_veins(tmp_path, monkeypatch):
    source = write_sequence(tmp_path / "in", map(dying_fire, range(9)), first=0)

    def sharpest_lines():
        book = pack(source, tmp_path, grid="2x1", crop="none")
        frames = book.frame(4), book.frame(4, moving=False)
        shown = [composite(frame, 0.03)[40:88, 40:88, 0] for frame in frames]
        return [np.quantile(np.abs(cv2.Laplacian(each, -1)), 0.99) for each in shown]

    played, faded = sharpest_lines()
    assert played < 1.5 * faded
    monkeypatch.setattr(fit._Step, "excuse_broad_errors", lambda *_: None)
    monkeypatch.setattr(fitting, "without_flaws", lambda cells, motion, samples: motion)
    assert sharpest_lines()[0] > 2 * faded, "the squared error alone must fail this measure"
