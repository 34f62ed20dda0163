"""Time the product beside a baseline, on data that is made here.

python scripts/benchmark.py [CASE ...]
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import build_extension
import debian_root
import toolchain
import wine

MITSUBA = "mitsuba==3.9.1"
# The cases for the official build, and what simulates their smoke.
DECODER = "texture2ddecoder"
OFFICIAL = {"denoiser": "scenes.quick_smoke", "cycles": "voxel_scenes.simulate_both"}


def run_in_scratch(words: list[str], more_packages: Sequence[str] = ()) -> int:
    """Run a Python that has Blender, the extension's zip, the scripts and the tests' helpers."""
    scripts, tests = (toolchain.REPOSITORY / name for name in ("scripts", "tests"))
    variables = toolchain.variables(toolchain.blender(), tests, tests / "programs", scripts)
    variables["GODOT"] = toolchain.program("godot")
    with tempfile.TemporaryDirectory() as scratch:
        archive = build_extension.build(build_extension.this_platform(), Path(scratch))
        variables |= {"FLIPBOOK_TEST_ZIP": str(archive), "FLIPBOOK_CACHE": f"{scratch}/cache"}
        command = [str(toolchain.environment([*toolchain.RUNTIME, *more_packages])), *words]
        return subprocess.run(command, env=variables, cwd=scratch).returncode


def official(case: str) -> int:
    """Blender here bakes the smoke, since Mantaflow does not work in the bpy module."""
    folders = [toolchain.REPOSITORY, toolchain.REPOSITORY / "tests", wine.dependencies(wine.OLDEST)]
    with tempfile.TemporaryDirectory() as scratch:
        bake = f"import voxel_scenes; {OFFICIAL[case]}({scratch!r})"
        run_in_scratch(["-c", f"import outside; outside.blender_script({bake!r})"])
        script = wine.windows_path(toolchain.REPOSITORY / f"scripts/benchmark_{case}.py")
        search = ";".join(map(wine.windows_path, folders))
        return wine.run([script], {"PYTHONPATH": search}, Path(scratch))


if __name__ == "__main__":
    if len(sys.argv) == 2 and sys.argv[1] in OFFICIAL:
        sys.exit(official(sys.argv[1]))
    if sys.argv[1:2] == ["voxels"]:
        debian_root.provide_vulkan()
        sys.exit(run_in_scratch(["-m", "benchmark_voxels", *sys.argv[2:]], [MITSUBA, DECODER]))
    sys.exit(run_in_scratch(["-m", "benchmark_cases", *sys.argv[1:]], [DECODER]))
