"""The official Windows build of Blender, the `bpy` wheel, on Linux under Wine."""

from __future__ import annotations

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import build_extension
import debian_root
import toolchain


class Release(NamedTuple):
    """A version of Blender, and of the Python and the OpenImageIO that it has."""

    blender: str
    python: str
    image_io: str


OLDEST, NEWEST = Release("4.5", "3.11", "3.0"), Release("5.3", "3.13", "3.1")
# Wine reaches Vulkan through its X11 driver, and Mesa's software device does the drawing.
GRAPHICS = ["mesa-vulkan-drivers", "libvulkan1", "libx11-6", "libxext6"]
# pip would hold bpy's version of Python against its own.
FOR_WINDOWS = "--platform=win_amd64", "--ignore-requires-python"
IS_EMULATED = platform.machine() != "x86_64"
EXTRACT = "--variant=extract"
WINDOWS_LIBRARIES = "usr/lib/x86_64-linux-gnu/wine/x86_64-windows"
# Wine would offer to download the first two. Blender's own Vulkan loader finds no driver here.
OVERRIDES = "mscoree,mshtml=;vulkan-1=b"
VARIABLES = {
    "WINEDEBUG": "-all",
    "BOX64_DYNAREC_STRONGMEM": "1",  # Threads count on x86's order of writes, which Arm lacks.
    "BOX64_DYNACACHE_COMPRESS": "0",
    "BOX64_LOG": "0",
    "BOX64_NOBANNER": "1",
    "LANG": "C.UTF-8",
    "PYTHONDONTWRITEBYTECODE": "",
    "XDG_RUNTIME_DIR": "/tmp",
}


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def _wine_root() -> Path:
    root = toolchain.TOOLS / "debian-wine"
    packages = ["wine64", "wine", "libc-bin", *([] if IS_EMULATED else GRAPHICS)]
    debian_root.make_root(root, "trixie", packages, EXTRACT, "--arch=amd64")
    # The package's own script would put this in place, and an extracted root runs none.
    if not (root / WINDOWS_LIBRARIES / "zlib1.dll").exists():
        shutil.copy(root / "usr/x86_64-w64-mingw32/lib/zlib1.dll", root / WINDOWS_LIBRARIES)
    server = root / "usr/lib/wine/wineserver"
    if not server.is_symlink():  # It is a shell script, and this root has no shell.
        server.unlink()
        server.symlink_to("wineserver64")
    return root


def _in_root() -> list[str]:
    """The start of a command that runs one of Wine's own x86-64 programs."""
    wine = _wine_root()
    command = ["bwrap", "--bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    # With the first process, all that Wine started ends, its server included.
    command += ["--unshare-pid", "--die-with-parent"]
    command += [word for name, value in VARIABLES.items() for word in ("--setenv", name, value)]
    command += ["--setenv", "PATH", "/usr/bin", "--unsetenv", "BLENDER"]
    if not IS_EMULATED:
        return [*command, "--ro-bind", f"{wine}/usr", "/usr"]
    emulator = toolchain.TOOLS / "debian-box64"
    debian_root.make_root(emulator, "sid", ["box64", "liblzma5", "libc-bin", *GRAPHICS], EXTRACT)
    command += ["--ro-bind", f"{emulator}/usr", "/usr"]
    for part in ("usr/lib/wine", "usr/lib/x86_64-linux-gnu", "usr/share/wine"):
        (emulator / part).mkdir(parents=True, exist_ok=True)
        command += ["--ro-bind", f"{wine}/{part}", f"/{part}"]
    return [*command, "box64"]


def _windows_python(release: Release) -> Path:
    # pip leaves out colorama, which pytest needs only on Windows.
    requirements = [f"bpy=={release.blender}.*", "pytest", "colorama"]
    folder = toolchain.folder_for("windows-python", *requirements)
    if not (folder / "ready").exists():
        print(f"Installing Python for Windows in {folder}.", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(folder)]
        create += ["--platform", "win-64", "--channel", "conda-forge", f"python={release.python}"]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL)
        toolchain.install_into(
            folder / "Lib/site-packages", release.python, requirements, *FOR_WINDOWS
        )
        (folder / "ready").touch()
    return folder / "python.exe"


def dependencies(release: Release) -> Path:
    """What pip gives the `flipbook` command on Windows. NumPy comes with bpy."""
    wanted = [*build_extension.WHEELS, build_extension.CFFI, f"OpenImageIO=={release.image_io}.*"]
    return toolchain.packages_for(release.python, wanted, *FOR_WINDOWS, "--no-deps")


@contextmanager
def _display() -> Iterator[str]:
    if lacking := debian_root.provide_programs({"Xvfb": "xvfb"}):
        sys.exit(f"Wine needs an X server. Install {lacking[0]}.")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def run(
    words: Sequence[str], variables: dict[str, str], folder: Path, release: Release = OLDEST
) -> int:
    """Run a Windows Python that has bpy and pytest, and return its exit code."""
    if not (debian_root.can_make_root() and shutil.which("micromamba")):
        sys.exit("Wine is set up with mmdebstrap, bubblewrap and micromamba. Install those first.")
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [*_in_root(), "/usr/lib/wine/wine64", str(_windows_python(release)), *words]
    with tempfile.TemporaryDirectory(prefix="flipbook-wine-") as prefix, _display() as display:
        system = Path(prefix, "drive_c/windows/system32")
        system.mkdir(parents=True)
        shutil.copy(_wine_root() / WINDOWS_LIBRARIES / "zlib1.dll", system)
        overrides = OVERRIDES + ";ucrtbase=n,b" * (release != OLDEST)  # NumPy 2 needs Microsoft's.
        own = {"WINEPREFIX": prefix, "DISPLAY": display, "WINEDLLOVERRIDES": overrides}
        return _relay(command, inherited | variables | own, folder)


def _relay(command: list[str], variables: dict[str, str], folder: Path) -> int:
    with subprocess.Popen(
        command,
        env=variables,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    ) as process:
        assert process.stdout
        for line in process.stdout:
            if "Error initializing native" not in line:  # Box64 then emulates that library.
                print(line, end="", flush=True)
    return process.returncode
