"""Time the product beside a baseline, on data that is made here.

python scripts/benchmark.py [CASE ...]
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import build_extension
import toolchain
import wine


def run_in_scratch(words: list[str]) -> int:
    """Run a Python that has Blender, the extension's zip, the scripts and the tests' helpers."""
    scripts, tests = (toolchain.REPOSITORY / name for name in ("scripts", "tests"))
    variables = toolchain.variables(toolchain.blender(), tests, tests / "programs", scripts)
    variables["GODOT"] = toolchain.godot()
    with tempfile.TemporaryDirectory() as scratch:
        archive = build_extension.build(build_extension.this_platform(), Path(scratch))
        variables |= {"FLIPBOOK_TEST_ZIP": str(archive), "FLIPBOOK_CACHE": f"{scratch}/cache"}
        command = [str(toolchain.environment(toolchain.RUNTIME)), *words]
        return subprocess.run(command, env=variables, cwd=scratch).returncode


def denoiser() -> int:
    """Blender here bakes the smoke, since Mantaflow does not work in the bpy module."""
    folders = [toolchain.REPOSITORY, toolchain.REPOSITORY / "tests", wine.dependencies()]
    with tempfile.TemporaryDirectory() as scratch:
        code = f"import outside; outside.blender_script({f'scenes.quick_smoke({scratch!r})'!r})"
        run_in_scratch(["-c", code])
        script = wine.windows_path(toolchain.REPOSITORY / "scripts/benchmark_denoiser.py")
        search = ";".join(map(wine.windows_path, folders))
        return wine.run([script], {"PYTHONPATH": search}, Path(scratch))


if __name__ == "__main__":
    if sys.argv[1:] == ["denoiser"]:
        sys.exit(denoiser())
    sys.exit(run_in_scratch(["-m", "benchmark_cases", *sys.argv[1:]]))
