"""These tests run inside Blender, on the extension as installed from its zip."""

import importlib
import os
import sys

import pytest

EXTENSION = "bl_ext.user_default.flipbook"


def pytest_configure():
    import bpy  # The pytest outside Blender reads this file too, before it hands over.

    assert os.environ["BLENDER_USER_RESOURCES"], "the user's own Blender must be left alone"
    if not bpy.app.binary_path:
        bpy.utils.expose_bundled_modules()
    bpy.ops.extensions.package_install_files(
        filepath=os.environ["FLIPBOOK_TEST_ZIP"], repo="user_default", enable_on_install=True
    )
    assert EXTENSION in bpy.context.preferences.addons
    sys.meta_path.insert(0, InstalledCopy())


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_sessionfinish(session):
    yield
    if "bpy" in sys.modules and not sys.modules["bpy"].app.binary_path:
        importlib.import_module("outside").end_at_once(session.exitstatus)


class InstalledCopy:
    """Make `import flipbook_addon` give the installed extension's modules."""

    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] == "flipbook_addon":
            return importlib.machinery.ModuleSpec(name, self)
        return None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        installed = module.__name__.replace("flipbook_addon", EXTENSION, 1)
        sys.modules[module.__name__] = importlib.import_module(installed)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_screen(monkeypatch):
    """Measure playback at 64 px. At 512, that is most of a tiny bake's time."""
    monkeypatch.setattr(importlib.import_module("flipbook_addon.atlas.plan"), "VIEWING_SIDE", 64)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "eevee" in item.name:
            item.add_marker("eevee")
