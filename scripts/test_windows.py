"""Test the Windows zip in the official Windows build, the `bpy` wheel, under Wine.

    python scripts/test_windows.py [--all] [--newest] [PYTEST ARGUMENTS]

It runs the tests of what only Windows or the official build can show. With --all, it runs every
other Blender test too, but for those that need Mantaflow or EEVEE. It takes the oldest Blender that
Flipbook supports, or with --newest the newest that it has been tried on.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import build_extension
import toolchain
import wine


def main(arguments: list[str]) -> int:
    marks = "not mantaflow and not eevee" if "--all" in arguments else "windows or official"
    release = wine.NEWEST if "--newest" in arguments else wine.OLDEST
    marks = marks if release == wine.NEWEST else f"({marks}) and not newest"
    extra = [word for word in arguments if word not in ("--all", "--newest")]
    chosen = [] if any(word.startswith("tests/") for word in extra) else ["tests/blender"]
    with tempfile.TemporaryDirectory(prefix="flipbook-tests-") as name:
        scratch = Path(name)
        paths = {
            "BLENDER_USER_RESOURCES": scratch / "blender",
            "FLIPBOOK_TEST_ZIP": build_extension.build("windows-x64", scratch),
            "FLIPBOOK_TEST_PACKAGES": wine.dependencies(release),
        }
        words = [
            "-m",
            "pytest",
            "-q",
            "-m",
            marks,
            f"--basetemp={wine.windows_path(scratch / 't')}",
        ]
        variables = {key: wine.windows_path(path) for key, path in paths.items()}
        return wine.run([*words, *chosen, *extra], variables, toolchain.REPOSITORY, release)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
