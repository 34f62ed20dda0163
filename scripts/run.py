"""Run `flipbook` from this checkout, after getting all that it needs.

python scripts/run.py demo
"""

from __future__ import annotations

import subprocess
import sys

import toolchain

WITHOUT_BLENDER = {"pack", "import", "export", "cache", "farm", "-h", "--help", "--version"}


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0] in WITHOUT_BLENDER:
        blender, python = None, toolchain.environment(toolchain.RUNTIME)
    elif blender := toolchain.blender():
        python = toolchain.environment(toolchain.RUNTIME)
    else:
        python = toolchain.wheel_environment(toolchain.RUNTIME)
    command = [str(python), "-m", "flipbook_addon", *arguments]
    return subprocess.run(command, env=toolchain.variables(blender)).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
