"""Imports run one way, so that each part works without the ones after it."""

import ast
import sys
import tomllib
from pathlib import Path

import pytest

from flipbook_addon.cli.arguments import VERSION

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "flipbook_addon"
BASICS = {"errors", "settings"}
ARRAYS = {"numpy", "cv2"}
LIGHT_FILES = {"files.manifest", "files.names", "files.cache", "files.whole"}
ALLOWED = {
    "settings": {"errors"},
    "files.manifest": BASICS,
    "files.names": BASICS,
    "imaging": ARRAYS,
    "files": {
        *BASICS,
        *ARRAYS,
        "OpenImageIO",
        "ispc_texcomp",
        "filelock",
        "imaging",
        "footage",
        "textures",
        "locations",
    },
    "farms": {*BASICS, *LIGHT_FILES, "progress"},
    "engines": {*BASICS, *LIGHT_FILES},
    "capture": {*BASICS, *ARRAYS, "bpy", "mathutils", "addon_utils", "compat"}
    | {"imaging", "files", "footage", "progress", "snapshot"},
    "nodes": {*BASICS, *LIGHT_FILES, "bpy", "mathutils", "compat"},
    "ui": {*BASICS, *LIGHT_FILES, "bpy", "mathutils", "compat", "nodes", "properties"}
    | {
        "arguments",
        "child",
        "locations",
        "shells",
        "progress",
        "report",
        "estimate",
        "textures",
        "engines",
        "snapshot",
        "bl_operators",
        "bl_ui",
        "bpy_extras",
    },
}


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


@pytest.mark.parametrize("part", ALLOWED)
def test_each_part_imports_only_what_it_may(part):
    place = PACKAGE / part.replace(".", "/")
    paths = list(place.glob("*.py")) or [place.with_suffix(".py")]
    found = {name for path in paths for name in imports_of(path)}
    assert not {name for name in found if not is_within(name, {part, *ALLOWED[part]})}


def test_only_the_extension_itself_imports_the_interface():
    outside = [path for path in PACKAGE.rglob("*.py") if path.parent.name != "ui"]
    users = {path.name for path in outside if any(is_within(n, {"ui"}) for n in imports_of(path))}
    assert users == {"__init__.py"}


def test_the_package_and_the_extension_have_one_version():
    project, extension = (
        tomllib.loads((ROOT / name).read_text(encoding="utf-8"))
        for name in ("pyproject.toml", "blender_manifest.toml")
    )
    assert project["project"]["version"] == extension["version"] == VERSION
