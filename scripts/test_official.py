"""Run the Blender tests on the official 4.5 build, the `bpy` wheel.

    python scripts/test_official.py [PYTEST ARGUMENTS]

There is no wheel for Linux on arm64, so there the x86-64 one runs under qemu-user, slowly.
"""

from __future__ import annotations

import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import build_extension
import debian_root
import toolchain

REQUIREMENTS = ["bpy==4.5.*", "pytest", "hypothesis"]


def emulated_python() -> Path:
    if lacking := debian_root.provide_programs(
        {"qemu-x86_64": "qemu-user", "mmdebstrap": "mmdebstrap"}
    ):
        sys.exit(f"Install {', '.join(lacking)} first.")
    root = toolchain.TOOLS / "debian-amd64"
    debian_root.make_root(
        root, "bookworm", toolchain.BOOKWORM_PACKAGES, "--variant=extract", "--arch=amd64"
    )
    loader = root / "lib64/ld-linux-x86-64.so.2"
    loader.unlink()
    loader.symlink_to("../lib/x86_64-linux-gnu/ld-linux-x86-64.so.2")
    platforms = [f"--platform=manylinux{tag}_x86_64" for tag in ("_2_28", "_2_17", "2014")]
    packages = toolchain.packages_for("3.11", REQUIREMENTS, *platforms)
    launcher = toolchain.TOOLS / "bin/python-amd64"
    # Child processes must come back through the launcher, since the kernel cannot run them.
    variables = [f"PYTHONHOME={root}/usr", f"PYTHONPATH={packages}", f"PYTHONEXECUTABLE={launcher}"]
    # Debian 12's qemu crashes on the texture compressor's AVX2 code, so the processor has none.
    emulator = ["qemu-x86_64", "-cpu", "Nehalem", "-L", str(root), f"{root}/usr/bin/python3.11"]
    return debian_root.write_launcher(launcher, ["env", *variables, *emulator])


def main(arguments: list[str]) -> int:
    if sys.platform == "linux" and platform.machine() == "aarch64":
        python, target = emulated_python(), "linux-x64"
        packages: list[Path] = []
    else:
        if not (found := toolchain.python_3_11(REQUIREMENTS)):
            sys.exit("Run this with Python 3.11, which is the version that Blender 4.5 uses.")
        python, packages = found
        target = build_extension.this_platform()
    marks = "not mantaflow and not windows and not newest"
    with tempfile.TemporaryDirectory() as scratch:
        variables = toolchain.variables(None, *packages)
        variables.pop("BLENDER", None)
        variables["BLENDER_USER_RESOURCES"] = f"{scratch}/blender"
        variables["FLIPBOOK_TEST_ZIP"] = str(build_extension.build(target, Path(scratch)))
        command = [str(python), "-m", "pytest", "-m", marks, *(arguments or ["tests/blender"])]
        return subprocess.run(command, env=variables, cwd=toolchain.REPOSITORY).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
