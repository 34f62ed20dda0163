"""The gains over optical flow that the benchmarks report, held on effects that need no render."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from drawn import crossing, pack, write_sequence
from gpu_reader import shipped
from reference import likeness

SIDE, FRAMES = 128, 33
# Each way to pack: its options, and the decibels that it gains on the discs and on the smoke.
GAINS = {
    "draft": ({"grid": "3x3", "cell": SIDE, "crop": "none", "quality": "draft"}, 3.1, 2.8),
    "standard": ({"grid": "3x3", "cell": SIDE, "crop": "none"}, 4.1, 3.4),
    "fitted texels": ({"grid": "3x3", "atlas": 144}, 5.3, 5.0),
    "best": ({"grid": "3x3", "atlas": 144, "quality": "best", "motion_layout": "dual"}, 6.9, 5.7),
    "compressed": ({"grid": "3x3", "memory": "40KB", "timing": "auto", "crop": "follow"}, 5.1, 4.9),
}


@pytest.fixture(scope="module", params=[0, 1], ids=["discs", "smoke"])
def effect(request, tmp_path_factory):
    """Its place in GAINS, its folder of frames, the true frames between, and the baseline."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "scripts")
        from benchmark_baselines import with_plain_flow
        from benchmark_smoke import drawn_frame

    def frame(number):
        time = (number - 1) / (FRAMES - 1)
        if request.param:
            return drawn_frame(2 * time, SIDE)
        return cv2.resize(crossing(time), (SIDE, SIDE))

    folder = tmp_path_factory.mktemp("effect")
    given = write_sequence(folder / "in", map(frame, range(1, FRAMES + 1)))
    truth = {time: frame(time) for time in np.arange(1.5, FRAMES, 2)}
    return request.param, given, truth, with_plain_flow


def score(book, truth):
    return likeness([book.frame(time, (SIDE, SIDE)) for time in truth], list(truth.values()))


@pytest.mark.parametrize("name", GAINS)
def test_a_gain_over_optical_flow_is_held(effect, tmp_path, name):
    (place, given, truth, with_plain_flow), (options, *gains) = effect, GAINS[name]
    size = {"cell": SIDE, "crop": "none"} if "cell" in options else {"atlas": 144}
    plain = pack(given, tmp_path / "flow", grid="3x3", texels="averaged", quality="draft", **size)
    book = pack(given, tmp_path / "ours", **options)
    ours = score(shipped(book) if "memory" in options else book, truth)
    gain = ours - score(with_plain_flow(plain, given), truth)
    # The upper bound makes a better fit raise the figure that it is held to.
    assert gains[place] - 0.3 < gain < gains[place] + 0.6
