import bpy
import pytest
import scenes
from drawn import contents
from scenes import bake, glide, refusal, save, shape, stage


@pytest.fixture
def scene():
    made = stage()
    glide(shape("disc", 20))
    return made


def refused_before_rendering(path, **options):
    message, stages = refusal("bake", path, **{"out": path.parent / "out"} | options)
    assert not stages
    assert not (path.parent / "out").exists()
    return message


def test_a_missing_or_unreadable_file(tmp_path, scene):
    assert "does not exist" in refused_before_rendering(tmp_path / "gone.blend")
    (tmp_path / "junk.blend").write_text("not a scene")
    assert "cannot read" in refused_before_rendering(tmp_path / "junk.blend")


def test_no_camera(tmp_path, scene):
    bpy.data.objects.remove(scene.camera)
    assert "no camera" in refused_before_rendering(save(tmp_path))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"frames": "9-3"}, "range 9-3 is empty"),
        ({"grid": "64x2", "cell": 512}, "32768 x 1024"),
        ({"grid": "8by8"}, "like 8x8"),
        ({"name": "../escape"}, "cannot name files"),
    ],
)
def test_impossible_settings(tmp_path, scene, options, cause):
    assert cause in refused_before_rendering(save(tmp_path), **options)


def test_the_output_folder_is_made_or_refused(tmp_path, scene):
    assert bake(tmp_path, out=tmp_path / "new/deep").path.parent == tmp_path / "new/deep"
    (tmp_path / "file").touch()
    assert "Cannot write" in refused_before_rendering(save(tmp_path), out=tmp_path / "file/out")


@pytest.mark.parametrize("crop", ["auto", "none"])
def test_an_empty_bake_fails_and_keeps_the_earlier_one(tmp_path, scene, crop):
    bake(tmp_path)
    earlier = contents(tmp_path / "out")
    bpy.data.objects["disc"].hide_render = True
    message, _ = refusal(
        "bake", save(tmp_path), out=tmp_path / "out", grid="2x2", cell=16, crop=crop
    )
    assert "Every cell is empty" in message and "camera" in message
    assert contents(tmp_path / "out") == earlier


def test_a_files_python_runs_only_when_asked(tmp_path):
    stage()
    driver = shape("disc", 16).driver_add("location", 0).driver
    driver.expression = f"open({str(tmp_path / 'ran')!r}, 'w').close() or 10"
    path = save(tmp_path)
    (tmp_path / "ran").unlink(missing_ok=True)
    assert "--scripts on" in refused_before_rendering(path)
    assert scenes.bake_file(path, scripts="off").cell(0)[32, 47, 3] == 0
    assert not (tmp_path / "ran").exists()
    try:
        assert scenes.bake_file(path, scripts="on").cell(0)[32, 47, 3] == 1
    finally:
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
