"""A recipe stands for a job, however that job was asked for."""

import pytest
from drawn import contents, disc, pack, write_sequence

from flipbook_addon.spec.settings import overridden

SMALL = {"grid": "2x1", "cell": 32, "quality": "draft"}


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return write_sequence(tmp_path_factory.mktemp("in"), [disc(24 + 4 * n, 32) for n in range(5)])


@pytest.mark.parametrize(
    "spelled_out",
    [
        {"crop": "auto", "timing": "even", "platform": "desktop", "motion_layout": "single"},
        {"motion_scale": 0.5, "fire_opacity": 1, "texels": "fitted"},
        {"fps": "auto", "alpha_gain": "auto", "crop": "default"},
        {"shutter": 90, "loop_overlap": 0.4, "echo_strength": 0.9},
    ],
    ids=str,
)
def test_requests_that_settle_to_one_job_give_the_same_files(frames, tmp_path, spelled_out):
    for name, options in (("plain", {}), ("spelled", spelled_out)):
        pack(frames, tmp_path / name, **SMALL | options)
    assert contents(tmp_path / "plain") == contents(tmp_path / "spelled")


def test_requests_that_give_other_files_have_other_recipes(frames, tmp_path):
    others = [{}, {"engine": "unity"}, {"engine": "godot"}, {"fps": 30}, {"pivot_height": 0}]
    others += [{"source_alpha": "premultiplied"}, {"alpha": "premultiplied"}, {"frames": "1-4"}]
    recipes = {pack(frames, tmp_path, **SMALL | each).data["recipe"] for each in others}
    assert len(recipes) == len(others)


def test_a_flag_replaces_the_saved_options_that_it_leaves_no_room_for():
    saved = {"lit": True, "atlas": (512, 0), "engine": "godot", "loop": True}
    assert overridden(saved, {"loop": False}) == saved | {"loop": False}
    assert overridden(saved, {"passes": "", "cell": (8, 0)}).keys() == {
        "passes",
        "cell",
        "engine",
        "loop",
    }
    assert overridden(saved, {"passes": "heat", "lit": True})["lit"]
    assert overridden(saved, {"output": "sequence"}).keys() == {"output", "lit", "loop"}
