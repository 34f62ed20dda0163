"""Run `flipbook` from this checkout, after getting all that it needs.

python scripts/run.py demo
"""

from __future__ import annotations

import subprocess
import sys

import toolchain

from flipbook_addon.commands.requests import REQUESTS


def main(arguments: list[str]) -> int:
    request = REQUESTS.get(arguments[0]) if arguments else None
    if not (request and request.needs_blender):
        blender, python = None, toolchain.environment(toolchain.RUNTIME)
    elif blender := toolchain.blender():
        python = toolchain.environment(toolchain.RUNTIME)
    else:
        python = toolchain.wheel_environment(toolchain.RUNTIME)
    command = [str(python), "-m", "flipbook_addon", *arguments]
    return subprocess.run(command, env=toolchain.variables(blender)).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
