import json
import os
import shutil
import sys
import zipfile

import numpy as np
import pytest
from books import noise_book
from outside import ROOT, SMALL, blender, blender_script, flipbook, install_extension, run
from reference import Book, likeness, load_frame


def test_the_zip_validates_and_bundles_opencv_but_not_numpy():
    archive = os.environ["FLIPBOOK_TEST_ZIP"]
    assert blender("-c", "extension", "validate", archive).returncode == 0
    wheels = " ".join(name for name in zipfile.ZipFile(archive).namelist() if ".whl" in name)
    assert "opencv" in wheels and "numpy" not in wheels


def test_both_ways_to_bake_agree_and_leave_the_file_alone(dice, with_extension, tmp_path):
    before = dice.read_bytes()
    plain = flipbook("bake", dice, "--out", "a", *SMALL, cwd=tmp_path)
    words = ["-b", dice, "-c", "flipbook", "bake", "--out", "b", *SMALL]
    inside = blender(*words, env=with_extension, cwd=tmp_path)
    assert (plain.returncode, inside.returncode) == (0, 0), plain.stderr + inside.stderr
    assert plain.stdout.startswith("Wrote ") and "Playback" in inside.stdout
    assert plain.stderr.splitlines().count("Rendering") == 1 and "%" not in plain.stderr
    first, second = (Book(tmp_path / name / "dice.flipbook.json") for name in "ab")
    assert np.abs(first.cell(1) - second.cell(1)).max() < 0.02
    assert dice.read_bytes() == before
    assert len(list((tmp_path / "a").iterdir())) == 3


def test_neither_way_writes_into_an_unbaked_fluids_cache(with_extension, tmp_path):
    blender_script(
        "scenes.fire(last=2, engine='cycles', resolution=12); scenes.shape('disc', 1)\n"
        f"scenes.save(Path({str(tmp_path)!r}))"
    )
    shutil.rmtree(tmp_path / "fluid_cache", ignore_errors=True)
    inside = ["-b", tmp_path / "scene.blend", "-c", "flipbook", "bake", *SMALL]
    assert flipbook("bake", tmp_path / "scene.blend", *SMALL).returncode == 0
    assert blender(*inside, "--cache", tmp_path / "other", env=with_extension).returncode == 0
    assert not (tmp_path / "fluid_cache").exists()


def test_blender_takes_a_farm_steps_file_after_the_command(dice, with_extension, tmp_path):
    words = ["-b", "-c", "flipbook", "prepare", dice, "--out", tmp_path, *SMALL]
    assert "renders of dice" in blender(*words, env=with_extension).stdout


def test_blender_does_not_bake_its_default_cube_for_a_missing_file(with_extension, tmp_path):
    result = blender("-b", "gone.blend", "-c", "flipbook", "bake", env=with_extension, cwd=tmp_path)
    assert result.returncode == 1
    assert "gone.blend does not exist" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "code"),
    [(["bake", "gone.blend"], 1), (["bake", "--grid", "0x4"], 2), (["dance"], 2), ([], 2)],
)
def test_a_failure_is_one_line_and_an_exit_code(words, code, tmp_path):
    result = flipbook(*words, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (code, "")
    assert result.stderr.startswith("error: ") and result.stderr.count("\n") == 1


def test_a_wrong_blender_variable_is_named(dice):
    result = flipbook("bake", dice, env=os.environ | {"BLENDER": "/no/such/blender"})
    assert result.returncode == 1 and "BLENDER is set to /no/such/blender" in result.stderr


def test_json_is_all_that_standard_output_holds(dice, tmp_path):
    result = flipbook("bake", dice, "--out", tmp_path, "--json", *SMALL)
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert {event["event"] for event in events} == {"progress", "done"}
    assert events[-1]["manifest"] == str(tmp_path / "dice.flipbook.json")


def test_the_demo_says_where_to_look(tmp_path):
    result = run(sys.executable, "-m", "flipbook_addon", "demo", "--cell", "32", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "explosion_preview.blend" in result.stdout
    assert (tmp_path / "flipbook-demo/explosion_preview.blend").exists()
    quality = Book(tmp_path / "flipbook-demo/explosion.flipbook.json").data["quality"]
    assert quality["played"] > quality["cross_fade"]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_pip_installs_a_command_that_bakes_from_any_folder(origin, dice, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "flipbook_addon", source / "flipbook_addon")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if origin == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", source, cwd=tmp_path, check=True)
        (target,) = tmp_path.glob("*.whl")
    else:
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for words in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
            run("git", *words, cwd=source, check=True)
        target = f"git+{source.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env", check=True)
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env"]
    run(*pip, "install", "--no-compile", target, env=clean, check=True)
    shutil.rmtree(source)
    words = ["bake", dice, "--out", "out", *SMALL]
    result = run(next(tmp_path.glob("env/*/flipbook*")), *words, env=clean, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert Book(tmp_path / "out/dice.flipbook.json").cell(0)[..., 3].max() == 1
    shutil.rmtree(tmp_path / "env")


def test_a_material_works_after_a_move_in_a_blender_without_the_add_on(tmp_path):
    book = noise_book(tmp_path / "first")
    assert (
        flipbook("material", book.path, "--out", tmp_path / "first/library.blend").returncode == 0
    )
    library = (tmp_path / "first").rename(tmp_path / "second") / "library.blend"
    code = f"""
import bpy
assert not hasattr(bpy.context.scene, "flipbook")
with bpy.data.libraries.load({str(library)!r}) as (_, wanted):
    wanted.materials = ["noise"]
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.mesh.primitive_plane_add()
bpy.context.object.data.materials.append(wanted.materials[0])
s = bpy.context.scene
s.camera.location, s.camera.rotation_euler = (0, 0, 5), (0, 0, 0)
s.camera.data.type, s.camera.data.ortho_scale = "ORTHO", 2
s.render.engine, s.render.film_transparent, s.view_settings.view_transform = "CYCLES", True, "Standard"
s.cycles.samples, s.cycles.use_denoising, s.render.dither_intensity = 1, False, 0
s.render.resolution_x = s.render.resolution_y = 64
"""  # noqa: E501
    words = ["--python-exit-code", "1", "--python-expr", code, "-o", tmp_path / "f", "-f", "13"]
    assert blender("-b", "--factory-startup", *words).returncode == 0
    assert likeness(load_frame(tmp_path / "f0013.png"), book.frame(13, (64, 64))) > 45


@pytest.mark.parametrize("repo", ["user_default", "new"])
def test_the_panel_bakes_before_the_preferences_know_of_the_extension(dice, tmp_path, repo):
    """A Blender that starts with other extensions enabled removes the wheels of all the rest."""
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        manifest = (ROOT / "blender_manifest.toml").read_text().replace('"flipbook"', '"other"')
        other.writestr("blender_manifest.toml", manifest)
        other.writestr("__init__.py", "def register(): pass\ndef unregister(): pass")
    variables = install_extension(tmp_path / "blender", tmp_path / "other.zip")
    code = f"""
import bpy
bpy.context.preferences.extensions.repos.new(name="New", module="new")
archive = {os.environ["FLIPBOOK_TEST_ZIP"]!r}
bpy.ops.extensions.package_install_files(filepath=archive, repo={repo!r}, enable_on_install=True)
book = bpy.context.scene.flipbook.active
book.grid, book.cell, book.quality, book.out = (2, 1), (16, 16), "draft", {str(tmp_path)!r}
bpy.ops.flipbook.bake()
import addon_utils
assert not addon_utils._extensions_warnings_get(), "Blender's own check of the guidelines"
"""
    saved = (preferences := tmp_path / "blender/config/userpref.blend").read_bytes()
    result = blender("-b", dice, "--python-exit-code", "1", "--python-expr", code, env=variables)
    said = result.stdout + result.stderr
    assert preferences.read_bytes() == saved
    if repo == "new":
        assert result.returncode and "Choose Save Preferences" in said
    else:
        assert result.returncode == 0, said
        assert Book(tmp_path / "dice.flipbook.json").cell(0).any()


def test_redirected_output_is_utf_8_in_any_locale(tmp_path):
    book = noise_book(tmp_path / "é火")
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = flipbook("export", book.path, "--review", env=variables)
    assert result.returncode == 0 and "é火" in result.stdout
