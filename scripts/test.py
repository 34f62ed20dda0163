"""Run every check and test, after getting all that they need.

    python scripts/test.py [SUITE ...] [--windows] [-- PYTEST ARGUMENTS]

quick     checks and arrays: all that needs no Blender
checks    ruff and mypy
arrays    the array and file code, if it can on Python 3.11 with NumPy 1.26, as in Blender 4.5
blender   the installed extension, inside Blender
pairs     every pair of options, for images, a scene and .vdb files, inside Blender
programs  whole programs from outside: the command line, the window, Godot and Chromium

--windows adds test_windows.py, which needs micromamba.
Off Linux, it leaves out the tests marked `linux`.
"""

from __future__ import annotations

import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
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
    **{name: name for name in ("git", "xdotool", "chromium-headless-shell", "npm", "spirv-cross")},
    **{
        "Xvfb": "xvfb",
        "import": "imagemagick",
        "glslangValidator": "glslang-tools",
        "bwrap": "bubblewrap",
        "mcs": "mono-mcs",
    },
}
RECENT_PROGRAMS = {"GODOT": "godot", "TINT": "tint"}

# A suite runs in parts, so that no core waits long for another. Each of these chooses one part's
# tests by their files or names. One more part has the rest, and starts first.
PARTS = {
    "programs": [
        "test_in_game.py test_hlsl.py test_self_check.py test_unity_shaders.py test_godot.py",
        "test_three.py test_web.py test_sets_in_game.py",
    ],
    "blender": [
        "test_passes.py test_lighting.py test_fitted_light.py test_presets.py test_blur.py"
        " test_cache.py test_sets.py"
    ],
    "pairs": ["scene-1 scene-2 vdb"],
    "arrays": ["test_memory.py", "test_budget.py", "test_fit.py test_keying.py", "test_gains.py"],
}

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


def _parts(suite: str, extra: list[str]) -> list[list[str]]:
    """Return pytest's arguments for each part. Tests that were chosen by hand are one part."""
    chosen = [" or ".join(part.split()) for part in PARTS[suite]]
    rest = f"not ({' or '.join(chosen)})"
    return [extra] if extra else [["-k", each] for each in (rest, *chosen)]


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
        (_pytest(python, "arrays", words, *options), variables) for words in _parts("arrays", extra)
    ]


def blender(scratch: Path, extra: list[str]) -> list[Step]:
    parts = (["--ignore=tests/blender/pairs", *words] for words in _parts("blender", extra))
    return [_in_blender(scratch, "blender", words) for words in parts]


def pairs(scratch: Path, extra: list[str]) -> list[Step]:
    return [_in_blender(scratch, "blender/pairs", words) for words in _parts("pairs", extra)]


def _in_blender(scratch: Path, folder: str, extra: list[str]) -> Step:
    resources = tempfile.mkdtemp(dir=scratch)
    variables = _with_extension(scratch) | {"BLENDER_USER_RESOURCES": resources}
    if not (program := _blender()):
        python = toolchain.wheel_environment(["pytest"])
        marks = "not mantaflow and not windows and not newest"
        return _pytest(python, folder, extra, "-m", marks), variables
    ask = "import sys; print('python=%d.%d' % sys.version_info[:2])"
    answer = subprocess.check_output([program, "-b", "--factory-startup", "--python-expr", ask])
    version = answer.split(b"python=")[1].split()[0].decode()
    variables["PYTHONPATH"] = str(toolchain.packages_for(version, ["pytest"]))
    command = _pytest(toolchain.environment(NEWEST), folder, extra, "--blender-executable", program)
    return [*command, "--", "--python-use-system-env", "--python-exit-code", "1"], variables


def programs(scratch: Path, extra: list[str]) -> list[Step]:
    options = ["-p", "no:pytest-blender"]
    if sys.platform != "linux":
        print("The tests that drive a window, Godot or a disk need Linux.", file=sys.stderr)
        options += ["-m", "not linux"]
    elif lacking := debian_root.provide_programs(PROGRAMS):
        print(f"Some tests will fail until you install {', '.join(lacking)}.", file=sys.stderr)
    python = toolchain.environment(NEWEST)
    found = {variable: toolchain.program(name) for variable, name in RECENT_PROGRAMS.items()}
    found["THREE"] = str(toolchain.three_js())
    found["UNREAL_STUBS"] = os.pathsep.join(map(str, toolchain.unreal_stubs()))
    commands = (_pytest(python, "programs", words, *options) for words in _parts("programs", extra))
    return [(command, _with_extension(scratch) | found) for command in commands]


def windows(scratch: Path, extra: list[str]) -> list[Step]:
    # It installs the rest by itself. Two installers at once would collide over these.
    debian_root.provide_programs(PROGRAMS | debian_root.ROOT_PROGRAMS)
    toolchain.environment(toolchain.RUNTIME)
    return [([sys.executable, toolchain.REPOSITORY / "scripts/test_windows.py"], dict(os.environ))]


def _run(named: tuple[str, Step], is_alone: bool) -> tuple[str, int]:
    """Return the step's suite and its exit code."""
    suite, (command, variables) = named
    result = subprocess.run(
        command,
        env=variables,
        cwd=toolchain.REPOSITORY,
        stdout=None if is_alone else subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if result.stdout:
        print(f"---- {suite}\n{result.stdout}", flush=True)
    return suite, result.returncode


def _lanes() -> ThreadPoolExecutor:
    """Run two steps on each core, since each often waits for a program to start.

    A step that may use every core spends a sixth more, on threads that wait for each other.
    """
    if sys.platform != "linux":
        return ThreadPoolExecutor(os.cpu_count())
    turns = itertools.cycle(cores := os.sched_getaffinity(0))
    return ThreadPoolExecutor(
        2 * len(cores), initializer=lambda: os.sched_setaffinity(0, [next(turns)])
    )


# The longest come first.
SUITES: dict[str, Callable[[Path, list[str]], list[Step]]] = {
    each.__name__: each for each in (programs, blender, pairs, arrays, checks)
}


def main(words: list[str]) -> int:
    split = words.index("--") if "--" in words else len(words)
    names = [word for word in words[:split] if word != "--windows"] or list(SUITES)
    extra = words[split + 1 :]
    names = ["arrays", "checks"] if names == ["quick"] else names
    if not set(names) <= set(SUITES):
        print(__doc__, file=sys.stderr)
        return 2
    suites = [windows] * ("--windows" in words[:split]) + [SUITES[name] for name in names]
    is_alone = bool(extra) and len(suites) == 1
    with (
        tempfile.TemporaryDirectory(prefix="flipbook-tests-") as scratch,
        ThreadPoolExecutor(1) if is_alone else _lanes() as pool,
    ):
        # Each suite's needs are installed while those before it run.
        steps = ((each.__name__, step) for each in suites for step in each(Path(scratch), extra))
        failed = {name for name, code in pool.map(partial(_run, is_alone=is_alone), steps) if code}
    print(f"Failed: {', '.join(sorted(failed))}" if failed else "All passed.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
