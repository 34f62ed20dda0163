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


def run_in_scratch(script: str, arguments: list[str]) -> int:
    """Run a script that has Blender, the extension's zip and the tests' helpers to hand."""
    scripts, tests = (toolchain.REPOSITORY / name for name in ("scripts", "tests"))
    variables = toolchain.variables(toolchain.blender(), tests)
    with tempfile.TemporaryDirectory() as scratch:
        archive = build_extension.build(build_extension.this_platform(), Path(scratch))
        variables |= {"FLIPBOOK_TEST_ZIP": str(archive), "FLIPBOOK_CACHE": f"{scratch}/cache"}
        command = [str(toolchain.environment(toolchain.RUNTIME)), str(scripts / script)]
        return subprocess.run([*command, *arguments], env=variables, cwd=scratch).returncode


if __name__ == "__main__":
    sys.exit(run_in_scratch("benchmark_cases.py", sys.argv[1:]))
