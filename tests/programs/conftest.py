import os
import subprocess

import pytest
from browser import chromium
from outside import blender_script


@pytest.fixture(scope="session")
def with_extension(tmp_path_factory):
    """Environment variables for a Blender that has the built zip installed and enabled."""
    variables = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path_factory.mktemp("blender"))}
    del variables["PYTHONPATH"]
    words = ["-c", "extension", "install-file", "-r", "user_default", "-e"]
    subprocess.run([os.environ["BLENDER"], *words, os.environ["FLIPBOOK_TEST_ZIP"]], env=variables)
    return variables


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="session")
def dice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dice")
    blender_script(f"scenes.dice(); scenes.save(Path({str(folder)!r}), 'dice')")
    return folder / "dice.blend"
