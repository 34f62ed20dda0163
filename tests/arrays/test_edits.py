"""Whatever no longer matches what we wrote is the artist's, and a wrong file names its cause."""

import json

import pytest
from drawn import command, contents, crossing, pack, refusal, write_sequence

DRAFT = {"grid": "2x2", "quality": "draft"}


@pytest.fixture
def frames(tmp_path):
    return write_sequence(tmp_path / "in", [crossing(n / 6) for n in range(7)])


def touch_up(path):
    path.write_bytes(mine := path.read_bytes() + b"\n// Mine\n")
    return mine


@pytest.mark.parametrize(
    "name", ["fx_color.png", "fx_review.html", "fx_web/fx.js", "fx.flipbook.json"]
)
def test_an_edited_file_that_must_be_replaced_is_kept_beside_it(frames, tmp_path, name):
    out, options = tmp_path / "out", {"engine": "web", "review": True, "quality": "draft"}
    for copy, grid in ((".edited", "3x2"), (".edited2", "2x2")):
        assert ".edited" not in pack(frames, out, grid="2x1", **options).report
        path = out / name
        if name.endswith(".json"):
            path.write_bytes(mine := path.read_bytes().replace(b'"fps": 24.0', b'"fps": 12'))
        else:
            mine = touch_up(path)
        assert f"{path}{copy}" in pack(frames, out, grid=grid, **options).report
        assert (out / f"{name}{copy}").read_bytes() == mine != path.read_bytes()


def test_an_edit_stays_in_place_while_we_have_nothing_new_for_it(frames, tmp_path):
    pack(frames, tmp_path, engine="godot", **DRAFT)
    material, scene = tmp_path / "fx_godot/fx_3d.tres", tmp_path / "fx_godot/fx_particles.tscn"
    mine = touch_up(material), touch_up(scene)
    report = pack(frames, tmp_path, engine="godot", grid="3x2", quality="draft").report
    assert (material.read_bytes(), scene.read_bytes()) == mine and str(material) in report

    # In another format, the edited material would point at textures that are gone.
    assert (
        f"{material}.edited" in pack(frames, tmp_path, engine="godot", format="tga", **DRAFT).report
    )
    assert "fx_color.tga" in material.read_text() and scene.read_bytes() == mine[1]
    assert material.with_name("fx_3d.tres.edited").read_bytes() == mine[0]


def test_an_edited_file_that_is_no_longer_needed_stays(frames, tmp_path):
    pack(frames, tmp_path, sdf=True, **DRAFT)
    mine = touch_up(tmp_path / "fx_sdf.png")
    assert "fx_sdf.png. It is no longer used" in pack(frames, tmp_path, **DRAFT).report
    pack(frames, tmp_path, sdf=True, **DRAFT)
    assert (tmp_path / "fx_sdf.png.edited").read_bytes() == mine


def test_an_edited_farm_job_is_kept(tmp_path):
    (tmp_path / "a.blend").touch()
    words = ["farm", tmp_path / "a.blend", "--out", tmp_path, "--scheduler", "flamenco"]
    assert not command(*words)[1][-1]["notes"] and not command(*words)[1][-1]["notes"]
    mine = touch_up(tmp_path / "flipbook.js")
    assert command(*words)[1][-1]["notes"]
    assert (tmp_path / "flipbook.js.edited").read_bytes() == mine


def test_a_truncated_texture_is_not_exported(frames, tmp_path):
    book = pack(frames, tmp_path / "out", engine="godot", **DRAFT)
    earlier, texture = contents(tmp_path / "out/fx_godot"), tmp_path / "out/fx_color.png"
    texture.write_bytes(texture.read_bytes()[:-300])
    assert f"Cannot read {texture}" in refusal("export", book.path, engine="godot")
    assert contents(tmp_path / "out/fx_godot") == earlier


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"fps": "30"}, "'fps' is \"30\", which is not a number"),
        ({"format": "1"}, "'format' is \"1\""),
        ({"times": [1, 2, 6, 7]}, "not evenly spaced"),
        ({"format": 2, "windows": [[0, 0, 1, 1]]}, "one window for each cell"),
        ({"times": 4}, "'times' is not a list"),
        ({"columns": 1}, "does not fit the grid"),
        (
            {"motion": {"file": "fx_motion.png", "layout": "single", "strength": None}},
            "motion.strength",
        ),
        ({"color": "fx_color.png"}, "color is not a table"),
        ({"quality": {"played": 30}}, "'quality' is incomplete"),
    ],
)
def test_a_manifest_that_was_edited_by_hand_names_its_fault(frames, tmp_path, change, cause):
    book = pack(frames, tmp_path, **DRAFT)
    book.path.write_text(json.dumps(book.data | change))
    assert cause in refusal("export", book.path, review=True)
    assert cause in refusal("pack", frames, out=tmp_path, **DRAFT)
