import pytest
from browser import chromium
from outside import blender_script, install_extension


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
