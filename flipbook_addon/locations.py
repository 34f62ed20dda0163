"""Where Blender and our own folders are on this machine."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from .errors import FlipbookError

OLDEST_BLENDER = (4, 5)
# This package's name, if Blender installed it and not pip.
EXTENSION = __package__ if __package__.startswith("bl_ext.") else ""
FLATPAK = "org.blender.Blender"
# These two lists are tried under Program Files, the home folder and the root.
INSTALL_PATTERNS = (
    "Applications/Blender*.app/Contents/MacOS/Blender",
    "Blender Foundation/Blender*/blender.exe",
    "opt/blender*/blender",
    "blender*/blender",
    "snap/bin/blender",
    "var/lib/snapd/snap/bin/blender",
    f"var/lib/flatpak/exports/bin/{FLATPAK}",
    f".local/share/flatpak/exports/bin/{FLATPAK}",
)
STEAM_FOLDERS = (
    "Steam",
    "Library/Application Support/Steam",
    ".local/share/Steam",
    ".steam/steam",
    ".var/app/com.valvesoftware.Steam/.local/share/Steam",
    "snap/steam/common/.local/share/Steam",
)
STEAM_PROGRAMS = ("blender.exe", "blender", "Blender.app/Contents/MacOS/Blender")


def user_folder() -> Path:
    if sys.platform == "win32":
        base = Path(os.environ["LOCALAPPDATA"])
    elif sys.platform == "darwin":
        base = Path.home() / "Library/Caches"
    else:
        base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return base / "flipbook"


def renders_folder() -> Path:
    """The render cache. An extension's goes where Blender removes it with the extension."""
    if chosen := os.environ.get("FLIPBOOK_CACHE"):
        return Path(chosen).absolute()
    if EXTENSION:
        return Path(sys.modules["bpy"].utils.extension_path_user(EXTENSION, path="renders"))
    return user_folder() / "renders"


def first_python() -> str:
    """The Python of the process that started this bake. It can load all of our packages."""
    return os.environ.get("FLIPBOOK_PYTHON", sys.executable)


def folders_of(packages: Sequence[str]) -> list[str]:
    """Return the folders that these packages are installed in, in the same order."""
    specs = map(importlib.util.find_spec, packages)
    found = (str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin)
    return list(dict.fromkeys(found))


def tools_folder() -> Path:
    """Where the repository's scripts keep their private Blender and packages."""
    return user_folder() / "tools"


def store_launcher() -> Path | None:
    """The only way to start the Microsoft Store's Blender from outside it."""
    path = Path(os.environ.get("LOCALAPPDATA", ""), "Microsoft/WindowsApps/blender-launcher.exe")
    return path if path.is_absolute() and os.path.lexists(path) else None  # It cannot be followed.


def find_blender() -> Path | None:
    """Return the program that $BLENDER names, or else an installed one that is new enough."""
    if named := os.environ.get("BLENDER"):
        if found := shutil.which(named):
            return Path(found).absolute()
        raise FlipbookError(f"BLENDER is set to {named}, which is not a program. Fix or unset it.")
    usable = (path for path in _installed() if _version(path) >= OLDEST_BLENDER)
    # The launcher prints no version, so it comes last, and the child checks its own.
    return next(usable, None) or store_launcher()


def launch_command(program: Path, folders: Sequence[Path | str]) -> list[str]:
    """The start of a command that runs `program` with `folders` in its sight."""
    if program.name != FLATPAK:
        return [str(program)]
    # A Flatpak has a /tmp of its own.
    return ["flatpak", "run", *(f"--filesystem={folder}" for folder in folders), FLATPAK]


def _installed() -> Iterator[Path]:
    if on_path := shutil.which("blender"):
        yield Path(on_path)
    windows = [os.environ.get(name) for name in ("PROGRAMFILES", "PROGRAMFILES(X86)")]
    bases = [*map(Path, filter(None, windows)), Path.home(), Path("/")]
    for base in bases:
        for pattern in INSTALL_PATTERNS:
            yield from sorted(base.glob(pattern), reverse=True)
    for library in _steam_libraries(bases):
        programs = (library / "steamapps/common/Blender" / name for name in STEAM_PROGRAMS)
        yield from filter(os.path.isfile, programs)
    yield from tools_folder().glob("bin/blender")


def _steam_libraries(bases: Sequence[Path]) -> Iterator[Path]:
    folders = [base / name for base in bases for name in STEAM_FOLDERS]
    if sys.platform == "win32":
        import winreg

        with (
            suppress(OSError),
            winreg.OpenKey(winreg.HKEY_CURRENT_USER, r"Software\Valve\Steam") as key,
        ):
            folders.append(Path(winreg.QueryValueEx(key, "SteamPath")[0]))
    for folder in folders:
        yield folder
        with suppress(OSError):
            listed = (folder / "steamapps/libraryfolders.vdf").read_text("utf-8", "replace")
            for path in re.findall(r'"path"\s+"(.*)"', listed):
                yield Path(path.replace("\\\\", "\\"))


def _version(program: Path) -> tuple[int, ...]:
    try:
        banner = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True
        ).stdout
    except OSError:
        return ()
    match = re.search(rb"Blender (\d+)\.(\d+)", banner)
    return tuple(map(int, match.groups())) if match else ()
