"""Finding Blender, and quoting for shells."""

import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flipbook_addon import locations
from flipbook_addon.commands.shells import SHELLS

needs_sh = pytest.mark.skipif(sys.platform == "win32", reason="its stand-in programs are scripts")


def install(path, version="4.5.3"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho Blender {version}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in ("HOME", "PATH", "LOCALAPPDATA", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("BLENDER", raising=False)
    version = locations._version
    monkeypatch.setattr(
        locations, "_version", lambda path: version(path) if tmp_path in path.parents else ()
    )
    return tmp_path


@needs_sh
@pytest.mark.parametrize(
    "place",
    [
        "Library/Application Support/Steam/steamapps/common/Blender/Blender.app/Contents/MacOS/Blender",  # noqa: E501
        "snap/steam/common/.local/share/Steam/steamapps/common/Blender/blender",
        "var/lib/snapd/snap/bin/blender",
        ".local/share/flatpak/exports/bin/org.blender.Blender",
        "Microsoft/WindowsApps/blender-launcher.exe",
    ],
)
def test_where_blender_is_found(home, place):
    install(home / "blender-3.6/blender", "3.6.0")
    assert locations.find_blender() is None
    program = install(home / place)
    assert locations.find_blender() == program


@needs_sh
def test_a_second_steam_library(home):
    program = install(home / "jeux é/steamapps/common/Blender/blender.exe")
    listing = home / ".local/share/Steam/steamapps/libraryfolders.vdf"
    listing.parent.mkdir(parents=True)
    entry = f'\t"1"\r\n\t{{\r\n\t\t"path"\t\t"{home}/jeux é"\r\n\t\t"label"\t\t""\r\n\t}}'
    listing.write_bytes(f'"libraryfolders"\r\n{{\r\n{entry}\r\n}}'.encode())
    assert locations.find_blender() == program


def test_a_flatpak_is_shown_the_scratch_folder(tmp_path):
    words = locations.launch_command(tmp_path / "org.blender.Blender", [tmp_path])
    assert words == ["flatpak", "run", f"--filesystem={tmp_path}", "org.blender.Blender"]


QUOTE = "['\u2018-\u201b]"


@given(st.lists(st.text("ab -.$`;&@'\u2019\\é", max_size=8), min_size=1, max_size=4))
def test_powershell_gets_each_word_as_a_literal(words):
    """By its manual: in single quotes only a quote is special, and two stand for one."""
    call, _, line = SHELLS["POWERSHELL"](words).partition(" ")
    tokens = re.findall(f"'(?:(?!{QUOTE}).|{QUOTE}{QUOTE})*'|[a-z-]+", line)
    read = [re.sub(f"{QUOTE}({QUOTE})", r"\1", t[1:-1]) if t[0] == "'" else t for t in tokens]
    assert (call, " ".join(tokens), read) == ("&", line, words)
