"""Imports run one way, so that each part works without the ones after it."""

import ast
import re
import sys
import tomllib
from pathlib import Path

import pytest

from flipbook_addon import VERSION
from flipbook_addon.export.engines import ENGINES
from flipbook_addon.spec.formats import FORMATS
from flipbook_addon.spec.settings import OPTIONS

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "flipbook_addon"
BLENDER = {"bpy", "bmesh", "mathutils", "addon_utils", "_cycles"}
IMAGES = {"numpy", "cv2"}
# Each row may import the rows before it, and the outside packages named beside it.
ROWS = {
    "progress": set(),
    "errors": set(),
    "locations": set(),
    "scratch": {"filelock"},
    "child": set(),
    "spec": set(),
    "imaging": IMAGES,
    "playback": IMAGES,
    "volume": {*IMAGES, "wgpu"},
    "files": {*IMAGES, "OpenImageIO", "ispc_texcomp", "astc_encoder", "av", "filelock"},
    "blender": {*BLENDER, "PyOpenColorIO", "numpy"},
    "effects": BLENDER,
    "sources": {*IMAGES, *BLENDER, "OpenImageIO", "openvdb"},
    "atlas": IMAGES,
    "export": IMAGES,
    "commands": {*IMAGES, *BLENDER},
    "api": set(),
    "cli": {"bpy"},
    "ui": {*BLENDER, "bl_operators", "bl_ui", "bpy_extras"},
    "__init__": {"bpy"},
    "__main__": set(),
    "extension_entry": BLENDER,
    "standalone_entry": BLENDER,
}
MODULES = [path for path in PACKAGE.rglob("*.py") if "presets" not in path.parts]


def row_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports_of(path):
    package = path.relative_to(PACKAGE).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = [*package[: len(package) + 1 - node.level]] if node.level else []
            names = [".".join(filter(None, [*base, node.module, a.name])) for a in node.names]
        else:
            continue
        yield from (n for n in names if n.partition(".")[0] not in sys.stdlib_module_names)


def is_within(name, parts):
    return any(f"{name}.".startswith(f"{part}.") for part in parts)


def test_every_module_has_a_row_and_few_lie_at_the_top():
    assert {row_of(path) for path in MODULES} == set(ROWS)
    assert len(list(PACKAGE.glob("*.py"))) <= 10


@pytest.mark.parametrize("row", ROWS)
def test_each_row_imports_only_from_those_before_it(row):
    allowed = {"VERSION", *list(ROWS)[: list(ROWS).index(row) + 1], *ROWS[row]}
    found = {name for path in MODULES if row_of(path) == row for name in imports_of(path)}
    assert not {name for name in found if not is_within(name, allowed)}


@pytest.mark.parametrize("row", ["atlas", "export"])
def test_what_follows_the_sources_knows_only_their_protocol(row):
    found = {name for path in MODULES if row_of(path) == row for name in imports_of(path)}
    assert not {
        name
        for name in found
        if is_within(name, {"sources.scene", "sources.images", "sources.voxels"})
    }


def test_the_package_the_extension_and_the_changelog_have_one_version():
    extension = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    newest = re.findall("^## (.*)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.M)[0]
    assert extension["version"] == newest == VERSION


@pytest.mark.parametrize("peer", ["engine", "voxels"])
def test_no_renderer_is_known_to_the_scene_or_to_the_other(peer):
    others = [p for p in MODULES if row_of(p) == "sources" and peer != p.parent.name]
    assert not {n for p in others for n in imports_of(p) if is_within(n, {f"sources.{peer}"})}


def test_every_engine_and_format_that_can_be_chosen_has_its_record():
    assert set(OPTIONS["engine"].choices) == {"none", *ENGINES}
    assert set(OPTIONS["format"].choices) == set(FORMATS)


def test_few_modules_see_the_whole_request():
    behind = [path for path in MODULES if row_of(path) not in ("spec", "ui", "cli", "blender")]
    naming = [path for path in behind if re.search(r"\bSettings\b", path.read_text("utf-8"))]
    assert 0 < len(naming) <= 10


def test_the_panel_lists_the_voxel_renderers_refusals_without_opencv():
    reached = [PACKAGE / "sources/voxels/refusals.py"]
    for module in reached:
        names = [name.split(".") for name in imports_of(module)]
        paths = (PACKAGE.joinpath(*n[:end]).with_suffix(".py") for n in names for end in (9, -1))
        reached += set(filter(Path.is_file, paths)) - set(reached)
    assert len(reached) > 10 and not {
        n for m in reached for n in imports_of(m) if is_within(n, {"cv2", "wgpu"})
    }


def test_no_two_classes_have_one_name():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in MODULES)
    names = [node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)]
    assert not {name for name in names if names.count(name) > 1}
