import os
import shutil
from pathlib import Path

import pytest
from browser import chromium
from cases import FIRES
from filelock import FileLock
from outside import blender_script, install_extension
from reference import Book


@pytest.fixture(scope="session")
def with_extension(tmp_path_factory):
    return install_extension(tmp_path_factory.mktemp("blender"))


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="session")
def dice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dice")
    blender_script(f"scenes.dice(); scenes.save(Path({str(folder)!r}), 'dice')")
    return folder / "dice.blend"


@pytest.fixture(scope="session")
def game_bakes(tmp_path_factory):
    """The parts of one run bake these once, beside the zip, and each takes a copy to change."""
    shared = Path(os.environ["FLIPBOOK_TEST_ZIP"]).with_name("game_bakes")
    search = f"import sys; sys.path.append({str(Path(__file__).parent)!r})"
    with FileLock(shared.with_suffix(".lock")):
        if not (shared / "ball.npy").exists():
            shared.mkdir(exist_ok=True)
            blender_script(f"{search}; import game_scenes as g; g.bake_all(Path({str(shared)!r}))")
    folder = shutil.copytree(shared, tmp_path_factory.mktemp("bakes"), dirs_exist_ok=True)
    return {
        name: Book(folder / f"{name}.flipbook.json") for name in ("smoke", "ball", "post", *FIRES)
    }
