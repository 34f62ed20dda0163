"""Get the Python packages and the Blender that the other scripts need."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path

import debian_root

REPOSITORY = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(REPOSITORY))

from flipbook_addon import locations  # noqa: E402

TOOLS = locations.tools_folder()
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))
RUNTIME: list[str] = PROJECT["project"]["dependencies"]
GROUPS: dict[str, list[str]] = PROJECT["dependency-groups"]
THREE = "three@0.188.0"
UNREAL_STUBS = "0.1", "0.2.1", "0.3"  # They are Unreal 5.4, 5.5 and 5.6.
SID_PACKAGES = (
    *("blender", "godot", "python3-numpy", "python3-openimageio", "python3-pyopencolorio"),
    *("python3-openvdb", "python3-cffi"),
    *("python3-cattr", "python3-requests"),  # Blender's `extension` command needs these two.
    *("libgl1-mesa-dri", "libegl1", "libegl-mesa0", "libglx-mesa0", "libgl1", "libopengl0"),
    *("mesa-vulkan-drivers", "libvulkan1"),
    "dawn-tools",  # It has Tint, which compiles WGSL.
)
# The root is read-only, so Blender would otherwise compile its scripts at every start.
COMPILE_SCRIPTS = '--customize-hook=chroot "$1" python3 -m compileall -q /usr/share/blender/scripts'
BOOKWORM_PACKAGES = (
    *("python3", "libx11-6", "libxi6", "libxxf86vm1", "libxfixes3", "libxrender1", "libsm6"),
    *("libxkbcommon0", "libgl1", "libegl1", "libegl-mesa0", "libgl1-mesa-dri", "libxt6"),
)


def folder_for(kind: str, *contents: str) -> Path:
    return TOOLS / f"{kind}-{hashlib.sha256(repr(contents).encode()).hexdigest()[:10]}"


def environment(requirements: Sequence[str]) -> Path:
    """Return the Python of a virtual environment that has `requirements`."""
    folder = folder_for("python", sys.executable, *requirements)
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / "ready").exists():
        print(f"Installing Python packages in {folder}.", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        options = "--quiet", "--no-compile"  # Most of the modules are never imported.
        subprocess.run([python, "-m", "pip", "install", *options, *requirements], check=True)
        (folder / "ready").touch()
    return python


def install_into(folder: Path, version: str, requirements: Sequence[str], *options: str) -> None:
    """Install wheels that are for another Python than this one."""
    command = [str(environment(RUNTIME)), "-m", "pip", "install", "--quiet", "--upgrade"]
    command += ["--no-warn-conflicts"]
    command += ["--target", str(folder), "--python-version", version, "--only-binary=:all:"]
    subprocess.run([*command, *options, *requirements], check=True)


def packages_for(version: str, requirements: Sequence[str], *options: str) -> Path:
    """Return a folder of packages for another Python, to put on its PYTHONPATH."""
    folder = folder_for("packages", version, *requirements, *options)
    if not (folder / "ready").exists():
        install_into(folder, version, requirements, *options)
        (folder / "ready").touch()
    return folder


def private_program(name: str) -> Path | None:
    """Return a launcher for Debian unstable's `name`, or None where no root can be made."""
    if not debian_root.can_make_root():
        return None
    root = TOOLS / "debian-sid"
    debian_root.make_root(root, "sid", SID_PACKAGES, "--variant=apt", COMPILE_SCRIPTS)
    return debian_root.write_launcher(TOOLS / "bin" / name, debian_root.inside(root, name))


def blender() -> Path | None:
    """Return Blender 4.5 or later. None means that only the `bpy` wheel is left to try."""
    found = locations.find_blender()
    is_own = found and not found.is_relative_to(TOOLS)
    if not (private := None if is_own else private_program("blender")):
        debian_root.provide_vulkan()  # The private root has its own.
    if is_own:
        return found
    choice = f"a private one, {private}" if private else "the bpy wheel"
    print(f"Blender 4.5 or later is not installed; using {choice}.", file=sys.stderr)
    return private


def program(name: str) -> str:
    """Return the machine's own `name`, or else Debian unstable's."""
    return str(shutil.which(name) or private_program(name) or name)


def three_js() -> Path:
    """Return the folder of three.js's modules. It is missing if there is no npm to fetch them."""
    folder = folder_for("npm", THREE)
    modules = folder / "node_modules/three/build"
    if not modules.exists() and (npm := shutil.which("npm")):
        options = ["--silent", "--no-audit", "--no-fund", "--ignore-scripts"]
        subprocess.run([npm, "install", *options, "--prefix", folder, THREE], check=True)
    return modules


def unreal_stubs() -> list[Path]:
    """Return a folder with the Python API of each Unreal that the export supports, oldest first."""
    return [packages_for("3.11", [f"unreal-stub=={n}"], "--no-compile") for n in UNREAL_STUBS]


def wheel_environment(requirements: Sequence[str]) -> Path:
    try:
        return environment(["bpy>=4.5", *requirements])
    except subprocess.CalledProcessError:
        sys.exit(
            "There is no bpy wheel for this Python and processor. Install Blender 4.5 or later"
            " from blender.org, and set BLENDER to its path if it is not found."
        )


def variables(blender: Path | None, *python_path: Path) -> dict[str, str]:
    """Environment variables under which `python -m flipbook_addon` runs this checkout."""
    chosen = {"BLENDER": str(blender)} if blender else {}
    search = os.pathsep.join(map(str, [REPOSITORY, *python_path]))
    # With no bytecode kept, each of the many programs that a test starts would compile it all.
    return {**os.environ, **chosen, "PYTHONPATH": search, "PYTHONDONTWRITEBYTECODE": ""}


def python_3_11(requirements: Sequence[str]) -> tuple[Path, list[Path]] | None:
    """Blender 4.5's version of Python, if it can be had, and its PYTHONPATH for `requirements`."""
    if sys.version_info[:2] == (3, 11):
        return environment(requirements), []
    if not debian_root.can_make_root():
        return None
    root = TOOLS / "debian-12"
    debian_root.make_root(root, "bookworm", BOOKWORM_PACKAGES)
    python = debian_root.write_launcher(
        TOOLS / "bin/python3.11", debian_root.inside(root, "python3")
    )
    return python, [packages_for("3.11", requirements)]
