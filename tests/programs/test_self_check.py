"""Each engine's self-check passes a right import, and names a wrong one."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from books import banded, noise_book, write_png
from cases import AWKWARD
from drawn import command, crossing, export, pack, write_sequence
from godot_project import RENDERERS, godot, in_a_window, make_project
from outside import run
from reference import Book, decode_srgb, encode_srgb, load
from unreal_editor import VERSIONS, Editor

pytestmark = pytest.mark.linux

RIGHT = "plays as it was baked"
UNITY_API = Path(__file__).with_name("unity") / "api.cs"


def soft_discs(folder, name="fx", **options):
    frames = [0.7 * cv2.GaussianBlur(crossing(n / 24), None, 1) for n in range(25)]
    return pack(
        write_sequence(folder / "in", frames),
        folder,
        name=name,
        quality="draft",
        **{"grid": "3x2"} | options,
    )


def changed(path, change):
    write_png(path, change(load(path)))


def with_setting(folder, kind, key, value):
    (path,) = folder.glob(f"textures/*_{kind}.png.import")
    kept = [line for line in path.read_text().splitlines() if not line.startswith(key)]
    path.write_text("\n".join([*kept, f"{key}={value}\n"]))


# What is done to the folder, and the words that must then be said.
GODOT_SLIPS = {
    "premultiplied": (
        ("color", "process/premult_alpha", "true"),
        ["turn off Premult Alpha", "multiplied in again"],
    ),
    "flipped": (
        ("motion", "process/normal_map_invert_y", "true"),
        ["turn off Normal Map Invert Y", "green were flipped"],
    ),
    "small": (
        ("color", "process/size_limit", 32),
        ["set Size Limit to 0", "A cell is not as it was baked"],
    ),
    "remapped": (("motion", "process/channel_remap/red", 9), ["Look at the motion texture"]),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory, game_bakes):
    folder = tmp_path_factory.mktemp("check")
    books = {case: soft_discs(folder / case, case) for case in GODOT_SLIPS}
    right = {
        "awkward": soft_discs(folder / "awkward", AWKWARD, loop=True, motion_layout="dual"),
        "tight": soft_discs(folder / "tight", "tight", grid="auto", memory="12KB", engine="godot"),
        "following": soft_discs(folder / "following", "following", crop="follow", timing="auto"),
        "field": soft_discs(
            folder / "field", "field", sdf=True, fade_out=0.5, motion_layout="stagger"
        ),
        "exr": soft_discs(folder / "exr", "exr", format="exr"),
        "shared": banded(folder / "shared", views=3),
        **{name: Book(game_bakes[name].path) for name in ("smoke", "flame")},
    }
    make_project(folder, books | right)
    for case, (setting, _) in GODOT_SLIPS.items():
        with_setting(folder / "project/some/where" / case, *setting)
    godot(folder, "--headless", "--import")
    shutil.copy(Path(__file__).with_name("godot_checks.gd"), folder / "project")
    return folder, books, right


@pytest.mark.parametrize("renderer", ["gl_compatibility", "forward_plus"])
def test_godot_passes_a_right_import_and_names_each_wrong_one(project, renderer):
    folder, wrong, right = project
    scenes = [book.check for book in (wrong | right).values()]
    log = in_a_window(folder, renderer, "-s", "godot_checks.gd", "--", *scenes)
    said = dict(zip(wrong | right, log.split("CHECKED")[1:], strict=True))
    assert not {case: said[case] for case in right if RIGHT not in said[case]}
    for case, (_, words) in GODOT_SLIPS.items():
        assert all(each in said[case] for each in words) and RIGHT not in said[case], said[case]


def test_godots_check_has_an_exit_code(project):
    folder, wrong, right = project
    renderer = next(iter(RENDERERS))
    assert RIGHT in in_a_window(folder, renderer, right["tight"].check, "--", "--quit")
    with pytest.raises(AssertionError, match="Premult Alpha"):
        in_a_window(folder, renderer, wrong["premultiplied"].check, "--", "--quit")


# What an engine would draw with a wrong setting is drawn from a texture that is wrong in that way.
SLIPS = {
    RIGHT: ("color", lambda texels: texels),
    "Nothing was drawn": ("color", np.zeros_like),
    "too pale": ("color", lambda t: np.dstack([encode_srgb(t[..., :3]), t[..., 3]])),
    "vectors were read as sRGB": (
        "motion",
        lambda t: np.dstack([decode_srgb(t[..., :3]), t[..., 3]]),
    ),
    "green were flipped": ("motion", lambda t: np.abs((0, 1, 0, 0) - t)),
    "no vectors": ("motion", lambda t: np.full_like(t, 0.5)),
    "A cell is not as it was baked": ("color", lambda t: t[..., [2, 1, 0, 3]]),
}


def drawing_with(slip, folder, scratch):
    """From a phase to the linear light over Unreal's gray, by the reference player."""
    copy = shutil.copytree(folder, scratch)
    changed(copy / f"fx_{SLIPS[slip][0]}.png", SLIPS[slip][1])
    book = Book(copy / "fx.flipbook.json")

    def draw(phase):
        card = book.card(phase * (len(book.times) - 1), (128, 128))
        return card[..., :3] + 0.13 * (1 - card[..., 3:])

    return draw


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    return soft_discs(tmp_path_factory.mktemp("discs"))


@pytest.mark.parametrize(("slip", "version"), list(zip(SLIPS, VERSIONS * 3, strict=False)))
def test_unreals_check_names_what_it_sees(discs, tmp_path, slip, version):
    folder = export(discs, "unreal")
    editor = Editor(version, drawing_with(slip, folder, tmp_path / "copy"))
    with pytest.raises(RuntimeError, match=r"Run import_flipbook\.py first"):
        editor.run(folder / "check_flipbook.py")
    editor.run(folder / "import_flipbook.py")
    editor.history.clear()
    editor.run(folder / "check_flipbook.py")
    (said,) = editor.said("log", "log_error")
    assert slip in said and not editor.said("set_editor_property", "save_loaded_asset")

    editor.assets["/Game/Flipbooks/fx/T_fx_motion"].own.update(srgb=True, lod_bias=1)
    editor.run(folder / "check_flipbook.py")
    said = " ".join(editor.said("log_error"))
    assert all(words in said for words in ("motion: turn off sRGB", "was resized", "LOD Bias"))


@pytest.mark.parametrize("target", ["UNITY_EDITOR", "UNITY_STANDALONE"])
def test_unitys_scripts_compile_together(tmp_path, target):
    books = (
        noise_book(tmp_path, AWKWARD, varies=True),
        noise_book(tmp_path, "3 loops", loop=True),
        banded(tmp_path),
    )
    books[0].path.write_text(
        json.dumps(books[0].data | {"firelight": [[1e-5, 0.1, 0, 0.5, 1]] * 2})
    )
    listed = {
        "format": 1,
        "name": "class",
        "actions": ['Say "é"'],
        "seeds": 1,
        "views": 1,
        "members": [books[1].path.name],
    }
    (tmp_path / "class.set.json").write_text(json.dumps(listed))
    code, events = command("export", tmp_path / "class.set.json", engine="unity")
    assert code == 0, events[-1]
    folders = [Path(events[-1]["engine_folder"]), *(export(book, "unity") for book in books[::2])]
    scripts = [path for folder in folders for path in folder.rglob("*.cs")]
    words = ["-target:library", "-warnaserror", f"-define:{target}", f"-out:{tmp_path / 'all.dll'}"]
    result = run("mcs", *words, UNITY_API, *scripts)
    assert len(scripts) == 7 and result.returncode == 0, result.stdout + result.stderr


def test_unitys_check_names_what_it_sees(discs, tmp_path):
    """Only its comparison can run here. The baked values go in as C#, in place of JsonUtility."""
    folder = export(discs, "unity")
    baked = json.loads((folder / "flipbook_check.json").read_bytes())

    def spelled(value, kind):
        if isinstance(value, dict):
            fields = (f"{k} = {spelled(v, k)}" for k, v in value.items() if k != "textures")
            return f"new FlipbookCheck_fx.{kind} {{ {', '.join(fields)} }}"
        if isinstance(value, list):
            return f"new[] {{ {', '.join(spelled(each, kind.title().rstrip('s')) for each in value)} }}"
        return json.dumps(value) + "f" * isinstance(value, float)

    (tmp_path / "main.cs").write_text(f"""
        using System; using System.Linq; using UnityEngine;
        class Program {{ static void Main() {{
            var baked = {spelled(baked, "Baked")};
            var backdrop = Enumerable.Repeat(new Color(0.13f, 0.13f, 0.13f), 1024).ToArray();
            for (int n = 0; n < {2 * len(SLIPS)}; n++) {{
                var parts = Console.ReadLine().Split(' ').Select(each => int.Parse(each) / 1e4f).ToArray();
                var seen = backdrop.Select((_, i) => new Color(parts[3 * i], parts[3 * i + 1], parts[3 * i + 2]));
                Console.WriteLine(FlipbookCheck_fx.Verdict(baked, baked.moments[n % 2], seen.ToArray(), backdrop));
            }}
        }} }}""")
    built = run(
        "mcs", "-define:UNITY_EDITOR", "main.cs", UNITY_API, *folder.glob("*.cs"), cwd=tmp_path
    )
    assert built.returncode == 0, built.stdout + built.stderr
    drawings = [drawing_with(slip, folder, tmp_path / str(n)) for n, slip in enumerate(SLIPS)]
    seen = (draw(moment["phase"]) for draw in drawings for moment in baked["moments"])
    means = (np.rint(1e4 * each.reshape(32, 4, 32, 4, 3).mean((1, 3))).astype(int) for each in seen)
    lines = "".join(" ".join(map(str, each.ravel())) + "\n" for each in means)
    said = run("mono", tmp_path / "main.exe", input=lines).stdout.splitlines()
    for slip, in_a_cell, in_a_step in zip(SLIPS, said[::2], said[1::2], strict=True):
        assert slip in (in_a_cell or in_a_step or RIGHT)
