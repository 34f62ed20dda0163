import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep renders out of the user's own folders."""
    os.environ["FLIPBOOK_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FLIPBOOK_CACHE", str(tmp_path_factory.mktemp("cache")))
