import os
import tempfile

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_folders():
    """Keep renders and never-saved files' output out of the user's own folders."""
    with tempfile.TemporaryDirectory(prefix="flipbook-home-") as home:
        os.environ["FLIPBOOK_CACHE"] = home
        yield
