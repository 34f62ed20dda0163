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

if __name__ == "__main__":
    scripts, tests = (toolchain.REPOSITORY / name for name in ("scripts", "tests"))
    variables = toolchain.variables(toolchain.blender(), tests)
    with tempfile.TemporaryDirectory() as scratch:
        archive = build_extension.build(build_extension.this_platform(), Path(scratch))
        variables |= {"FLIPBOOK_TEST_ZIP": str(archive), "FLIPBOOK_CACHE": f"{scratch}/cache"}
        command = [toolchain.environment(toolchain.RUNTIME), scripts / "benchmark_cases.py"]
        sys.exit(subprocess.run([*command, *sys.argv[1:]], env=variables, cwd=scratch).returncode)
