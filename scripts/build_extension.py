"""Build the extension zips, each with its platform's wheels, into dist/.

python scripts/build_extension.py [PLATFORM ...]
"""

from __future__ import annotations

import argparse
import json
import platform
import subprocess
import sys
import zipfile
from pathlib import Path

import toolchain

from flipbook_addon import VERSION

# Each OpenCV takes NumPy 1 and 2. NumPy itself is Blender's, and is never bundled.
OTHER_WHEELS = ["ispc-texcomp==1.0.1", "filelock==4.7.0", "wgpu==0.33.0", "pycparser==3.12"]
OTHER_WHEELS += ["astc-encoder-py==0.1.12", "archspec==0.2.7", "av==18.1.1"]
WHEELS = ["opencv-python-headless==4.12.0.88", *OTHER_WHEELS]
MACOS_WHEELS = ["opencv-python-headless==4.10.0.84", *OTHER_WHEELS]  # Later ones need macOS 13.
MACOS_WHEELS += ["rubicon-objc==0.5.7"]  # wgpu imports it there.
# It has a build for each Python, and Blender installs the one for its own.
CFFI, PYTHONS = "cffi==2.1.1", ("3.11", "3.12", "3.13", "3.14")
LARGEST_ZIP = 200_000_000
LEFT_OUT = ("__pycache__", "standalone_entry.py")
WHEEL_TAGS = {
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_11_0_arm64", "macosx_14_0_arm64"],  # Only PyAV needs 14.
    "macos-x64": ["macosx_12_0_x86_64"],
    "linux-x64": ["manylinux_2_28_x86_64", "manylinux2014_x86_64"],
    "linux-arm64": ["manylinux_2_28_aarch64", "manylinux2014_aarch64"],
}


def this_platform() -> str:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
    return f"{system}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"


def wheels_for(target: str) -> list[Path]:
    wanted = MACOS_WHEELS if target.startswith("macos") else WHEELS
    folder = toolchain.folder_for("wheels", target, *wanted, CFFI, *PYTHONS)
    if not (folder / "ready").exists():
        command = [str(toolchain.environment(toolchain.RUNTIME)), "-m", "pip", "download", "-q"]
        command += ["--no-deps", "--only-binary=:all:", f"--dest={folder}"]
        command += [f"--platform={tag}" for tag in WHEEL_TAGS[target]]
        for version in PYTHONS:
            each = [CFFI, *(wanted if version == PYTHONS[0] else ())]
            subprocess.run([*command, f"--python-version={version}", *each], check=True)
        (folder / "ready").touch()
    return sorted(folder.glob("*.whl"))


def build(target: str, out: Path) -> Path:
    """Write the zip for one platform: the package's contents, the manifest and the wheels."""
    repository, wheels = toolchain.REPOSITORY, wheels_for(target)
    listed = json.dumps([f"./wheels/{wheel.name}" for wheel in wheels])
    manifest = (repository / "blender_manifest.toml").read_text(encoding="utf-8")
    manifest = manifest.replace(
        "[permissions]", f'platforms = ["{target}"]\nwheels = {listed}\n\n[permissions]'
    )
    out.mkdir(parents=True, exist_ok=True)
    path = out / f"flipbook-{VERSION}-{target}.zip"
    package = repository / "flipbook_addon"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("blender_manifest.toml", manifest)
        archive.write(repository / "LICENSE", "LICENSE")
        for file in sorted(package.rglob("*")):
            if file.is_file() and set(file.parts).isdisjoint(LEFT_OUT):
                archive.write(file, file.relative_to(package))
        for wheel in wheels:
            archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    if path.stat().st_size > LARGEST_ZIP:
        sys.exit(f"{path} is over the extensions platform's limit of {LARGEST_ZIP} bytes.")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the extension zips into dist/.")
    parser.add_argument("platforms", nargs="*", help=f"any of {', '.join(WHEEL_TAGS)}")
    targets = parser.parse_args().platforms or list(WHEEL_TAGS)
    if unknown := set(targets) - set(WHEEL_TAGS):
        parser.error(f"unknown platform {unknown.pop()}; choose from {', '.join(WHEEL_TAGS)}")
    blender = toolchain.blender()
    for target in targets:
        path = build(target, toolchain.REPOSITORY / "dist")
        if blender:
            subprocess.run([blender, "-c", "extension", "validate", path], check=True)
        print(path)


if __name__ == "__main__":
    main()
