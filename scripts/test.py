"""Run every check and test, after getting all that they need.

    python scripts/test.py [SUITE ...] [-- PYTEST ARGUMENTS]

quick     checks and arrays: all that needs no Blender
checks    ruff and mypy
arrays    the array and file code, if it can on Python 3.11 with NumPy 1.26, as in Blender 4.5
blender   the installed extension, inside Blender
pairs     every pair of options, for images, a scene and .vdb files, inside Blender
programs  whole programs from outside: the command line, the window, Godot and Chromium

Off Linux, it leaves out the tests marked `linux`.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import build_extension
import debian_root
import toolchain

OLDEST = [
    "numpy==1.26.4",
    *build_extension.MACOS_WHEELS,
    "OpenImageIO==3.0.*",
    "pytest",
    "hypothesis",
    "texture2ddecoder",
]
NEWEST = [*toolchain.RUNTIME, *toolchain.GROUPS["test"], *toolchain.GROUPS["check"]]
PROGRAMS = {
    **{name: name for name in ("git", "xdotool", "chromium", "npm", "spirv-cross")},
    **{
        "Xvfb": "xvfb",
        "import": "imagemagick",
        "glslangValidator": "glslang-tools",
        "bwrap": "bubblewrap",
        "mcs": "mono-mcs",
    },
}

FITTING = "(test_budget or test_memory or test_gains)"
ARRAYS_PARTS = FITTING, f"not {FITTING}"
PAIRS_PARTS = "scene", "vdb", "not scene and not vdb"

# A command, and the environment variables that it runs under.
Step = tuple[Sequence[str | Path], dict[str, str]]


@cache
def _blender() -> Path | None:
    return toolchain.blender()


@cache
def _with_extension(scratch: Path) -> dict[str, str]:
    archive = build_extension.build(build_extension.this_platform(), scratch)
    return toolchain.variables(_blender()) | {"FLIPBOOK_TEST_ZIP": str(archive)}


def _pytest(python: Path, folder: str, extra: list[str], *options: str | Path) -> list[str | Path]:
    chosen = [] if any(word.startswith("tests/") for word in extra) else [f"tests/{folder}"]
    return [python, "-m", "pytest", "-q", *options, *chosen, *extra]


def _parts(keywords: Sequence[str], extra: list[str]) -> list[list[str]]:
    """Split a suite, unless some tests are chosen, so that no core waits long for another."""
    return [extra] if extra else [["-k", each] for each in keywords]


def checks(scratch: Path, extra: list[str]) -> list[Step]:
    python = toolchain.environment(NEWEST)
    tools = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"])
    return [([python, "-m", *words], toolchain.variables(None)) for words in tools]


def arrays(scratch: Path, extra: list[str]) -> list[Step]:
    if not (oldest := toolchain.python_3_11(OLDEST)):
        print("There is no Python 3.11, so the array tests run on this one.", file=sys.stderr)
    python, packages = oldest or (toolchain.environment(NEWEST), [])
    options, variables = ("-p", "no:pytest-blender"), toolchain.variables(None, *packages)
    return [
        (_pytest(python, "arrays", words, *options), variables)
        for words in _parts(ARRAYS_PARTS, extra)
    ]


def blender(scratch: Path, extra: list[str]) -> list[Step]:
    return _in_blender(scratch, "blender", ["--ignore=tests/blender/pairs", *extra])


def pairs(scratch: Path, extra: list[str]) -> list[Step]:
    return [
        step
        for n, words in enumerate(_parts(PAIRS_PARTS, extra))
        for step in _in_blender(scratch, "blender/pairs", words, n)
    ]


def _in_blender(scratch: Path, folder: str, extra: list[str], part: int = 0) -> list[Step]:
    resources = scratch / f"{Path(folder).name}{part}"
    variables = _with_extension(scratch) | {"BLENDER_USER_RESOURCES": str(resources)}
    if not (program := _blender()):
        python, marks = toolchain.wheel_environment(["pytest"]), "not mantaflow and not windows"
        return [(_pytest(python, folder, extra, "-m", marks), variables)]
    ask = "import sys; print('python=%d.%d' % sys.version_info[:2])"
    answer = subprocess.check_output([program, "-b", "--factory-startup", "--python-expr", ask])
    version = answer.split(b"python=")[1].split()[0].decode()
    variables["PYTHONPATH"] = str(toolchain.packages_for(version, ["pytest"]))
    command = _pytest(toolchain.environment(NEWEST), folder, extra, "--blender-executable", program)
    return [([*command, "--", "--python-use-system-env", "--python-exit-code", "1"], variables)]


def programs(scratch: Path, extra: list[str]) -> list[Step]:
    options = ["-p", "no:pytest-blender"]
    if sys.platform != "linux":
        print("The tests that drive a window, Godot or a disk need Linux.", file=sys.stderr)
        options += ["-m", "not linux"]
    elif lacking := debian_root.provide_programs(PROGRAMS):
        print(f"Some tests will fail until you install {', '.join(lacking)}.", file=sys.stderr)
    command = _pytest(toolchain.environment(NEWEST), "programs", extra, *options)
    found = {"GODOT": toolchain.godot(), "THREE": str(toolchain.three_js())}
    found["UNREAL_STUBS"] = os.pathsep.join(map(str, toolchain.unreal_stubs()))
    return [(command, _with_extension(scratch) | found)]


AT_ONCE = 3  # Each often waits for a program to start, so two would leave two cores a third idle.
# The longest come first.
SUITES: dict[str, Callable[[Path, list[str]], list[Step]]] = {
    each.__name__: each for each in (programs, blender, pairs, arrays, checks)
}


def main(words: list[str]) -> int:
    split = words.index("--") if "--" in words else len(words)
    names, extra = words[:split] or list(SUITES), words[split + 1 :]
    names = ["arrays", "checks"] if names == ["quick"] else names
    if not set(names) <= set(SUITES):
        print(__doc__, file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory(prefix="flipbook-tests-") as scratch:
        steps = [(name, step) for name in names for step in SUITES[name](Path(scratch), extra)]

        def passes(named: tuple[str, Step]) -> bool:
            name, (command, variables) = named
            result = subprocess.run(
                command,
                env=variables,
                cwd=toolchain.REPOSITORY,
                stdout=subprocess.PIPE if len(names) > 1 else None,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
            if result.stdout:
                print(f"---- {name}\n{result.stdout}", flush=True)
            return not result.returncode

        with ThreadPoolExecutor(AT_ONCE if len(names) > 1 else 1) as pool:
            results = list(pool.map(passes, steps))
    failed = {name for (name, _), passed in zip(steps, results, strict=True) if not passed}
    print(f"Failed: {', '.join(sorted(failed))}" if failed else "All passed.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
