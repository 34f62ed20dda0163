"""Unity's and Unreal's other files, read by parsers that did not write them."""

import ast
import json
import re

import numpy as np
import pytest
import yaml
from books import noise_book
from cases import AWKWARD
from drawn import command, contents, disc, export, pack, refusal, write_sequence


def metas(folder):
    return {p.name[:-5]: yaml.safe_load(p.read_bytes()) for p in folder.glob("*.meta")}


def test_unitys_ids_survive_a_rebake_and_its_material_finds_its_textures(tmp_path):
    before = metas(export(noise_book(tmp_path, AWKWARD), "unity"))
    folder = export(noise_book(tmp_path, AWKWARD, grid=(4, 4), seed=2, sdf=True), "unity")
    after, other = metas(folder), metas(export(noise_book(tmp_path, "other"), "unity"))
    assert all(after[file]["guid"] == meta["guid"] for file, meta in before.items())
    assert len({m["guid"] for m in (*after.values(), *other.values())}) == len(after) + len(other)
    for kind in ("color", "motion", "sdf"):
        importer = after[f"{AWKWARD}_{kind}.png"]["TextureImporter"]
        assert importer["mipmaps"]["sRGBTexture"] == (kind == "color")
        assert bool(importer["platformSettings"][0]["textureCompression"]) == (kind == "color")
        vectors = {
            each["buildTarget"]: each["textureFormat"] for each in importer["platformSettings"]
        }
        wanted = {"color": (25, 48), "motion": (27, 48), "sdf": (None, None)}[kind]
        assert (vectors.get("Standalone"), vectors.get("Android")) == wanted
        assert importer["nPOTScale"] == importer["alphaIsTransparency"] == 0
    material = yaml.load((folder / f"{AWKWARD}.mat").read_bytes(), yaml.BaseLoader)["Material"]
    assert material["m_Name"] == AWKWARD
    assert material["m_Shader"]["guid"] == after[f"{AWKWARD}.shader"]["guid"]
    motion = material["m_SavedProperties"]["m_TexEnvs"][1]["_Motion"]["m_Texture"]
    assert motion["guid"] == after[f"{AWKWARD}_motion.png"]["guid"]
    parts = yaml.load_all(
        (folder / f"{AWKWARD}.prefab").read_text("utf-8").replace("!u!", "!"), yaml.BaseLoader
    )
    prefab = {kind: values for part in parts for kind, values in part.items()}
    assert prefab["MeshRenderer"]["m_Materials"][0]["guid"] == after[f"{AWKWARD}.mat"]["guid"]
    assert (
        prefab["MonoBehaviour"]["m_Script"]["guid"]
        == after[next(folder.glob("Flipbook_*.cs")).name]["guid"]
    )
    readme = (folder / "README.txt").read_text(encoding="utf-8")
    assert "Use the exported material" in readme
    readme = (tmp_path / "other_unity/README.txt").read_text()
    assert "Motion Vector Scale: 0.2\n" in readme and "Tex Index: 0 to 7," in readme


def test_unreals_script_holds_a_name_as_data(tmp_path):
    book = noise_book(tmp_path)
    book.path.write_text(json.dumps(book.data | {"name": "../x\"''');import os#\n" + AWKWARD}))
    folder = export(book, "unreal")
    assert folder.parent == tmp_path
    script = ast.parse((folder / "import_flipbook.py").read_bytes())
    (assigned,) = [
        n for n in script.body if isinstance(n, ast.Assign) and ast.unparse(n.targets[0]) == "BAKE"
    ]
    bake = json.loads(ast.literal_eval(assigned.value.args[0]))
    assert bake["identifier"].isidentifier() and (folder / bake["variants"][0]["code"]).exists()
    assert {kind: t["srgb"] for kind, t in bake["textures"].items()} == {"color": 1, "motion": 0}
    assert all((folder / texture["file"]).exists() for texture in bake["textures"].values())


@pytest.fixture
def frames(tmp_path):
    return write_sequence(tmp_path / "in", [disc(20 + n, 32) for n in range(6)])


def test_nothing_is_compressed_that_would_lose_by_it(frames, tmp_path):
    def unreal(**options):
        script = export(pack(frames, tmp_path, quality="draft", **options), "unreal")
        return re.findall(r"TC_\w+", (script / "import_flipbook.py").read_text())

    assert unreal() == ["TC_BC7", "TC_BC7"] and unreal(motion_bits=16)[1] == "TC_HDR"
    assert unreal(motion_layout="stagger")[1] == "TC_VECTOR_DISPLACEMENTMAP"
    found = metas(export(pack(frames, tmp_path, quality="draft", format="exr"), "unity"))
    assert not found["fx_color.exr"]["TextureImporter"]["platformSettings"][0]["textureCompression"]
    for grid, suffix in (("2x2", ".dds"), ("3x2", ".png")):
        folder = export(pack(frames, tmp_path, quality="draft", format="dds", grid=grid), "godot")
        assert (folder / f"textures/fx_color{suffix}").exists()
    book = pack(frames, tmp_path, quality="draft", atlas=130, grid="5x1", engine="godot")
    assert not np.any(np.mod([*book.color.shape[:2], *book.motion.shape[:2]], 4))


def test_a_bundler_can_find_each_texture(tmp_path):
    module = (export(noise_book(tmp_path), "web") / "noise.js").read_text()
    assert re.findall(r"new URL\((.*?),", module) == [
        f'"./noise_{kind}.{ending}"'
        for kind, desktop in (("color", "bc7"), ("motion", "bc5"))
        for ending in ("png", f"{desktop}.ktx2", "astc4x4.ktx2")
    ]


def test_unreals_limits_are_said_before_the_work(frames, tmp_path):
    _, events = command("pack", frames, out=tmp_path, engine="unreal", grid="3x2", format="dds")
    assert events[0]["event"] == "note" and "only square grids" in events[0]["message"]
    assert (tmp_path / "fx_unreal/fx_motion.png").exists()
    _, events = command("pack", frames, out=tmp_path, engine="unreal", grid="2x2")
    assert "note" not in {event["event"] for event in events}


@pytest.mark.parametrize("file", ["fx_review.html", "fx_godot/fx_3d.tres"])
def test_an_export_never_replaces_other_work(frames, tmp_path, file):
    path = tmp_path / "out" / file
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    options = {"out": tmp_path / "out", "engine": "godot", "review": True}
    assert "did not write it" in refusal("pack", frames, **options)
    assert list(contents(tmp_path / "out").values()) == [b"mine"]


def test_what_cannot_be_exported(frames, tmp_path):
    assert "cannot load EXR" in refusal("pack", frames, out=tmp_path, engine="web", format="exr")
    assert "--engine NAME" in refusal("export", pack(frames, tmp_path, quality="draft").path)


def test_an_edited_material_is_kept_and_still_follows_each_rebake(frames, tmp_path):
    material, options = tmp_path / "fx_godot/fx_3d.tres", {"engine": "godot", "quality": "draft"}
    pack(frames, tmp_path, **options)
    edited = material.read_text() + "shader_parameter/speed = 2.0\n"
    material.write_text(edited)
    for grid in ("3x1", "2x1"):
        book = pack(frames, tmp_path, grid=grid, **options)
        shader = (material.parent / "shaders/flipbook_material.gdshaderinc").read_text()
        assert material.read_text() == edited and f"{book.strength:.7g}" in shader
        assert f"Kept your edits to {material}" in book.report


@pytest.mark.parametrize("layout", ["single", "dual", "stagger"])
def test_bc5_is_advised_only_where_the_vectors_have_two_channels(tmp_path, layout):
    readme = (export(noise_book(tmp_path, layout=layout), "unity") / "README.txt").read_text()
    assert ("BC5" in readme) == (layout == "single")


@pytest.mark.parametrize("odd", ["\x7f", "\x85", "\u2028", "\uffff"])
def test_a_character_that_yaml_cannot_hold_is_refused_or_replaced(tmp_path, odd):
    frames = write_sequence(tmp_path / "in", [disc(30, 30)] * 2, pattern=f"a{odd}b_{{}}.png")
    assert "control characters" in refusal("pack", frames, out=tmp_path, name=f"a{odd}b")
    pack(frames, tmp_path, engine="unity", grid="2x1")
    material = yaml.load((tmp_path / "a_b_unity/a_b.mat").read_bytes(), yaml.BaseLoader)
    assert material["Material"]["m_Name"] == "a_b"
