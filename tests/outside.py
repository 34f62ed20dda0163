"""Run whole programs, as a user or a pipeline would."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parent.parent
FLIPBOOK = [sys.executable, "-m", "flipbook_addon"]
SMALL = ["--grid", "2x2", "--cell", "32", "--quality", "draft"]


def end_at_once(code):
    """After a render, the bpy module can hang or crash as it shuts down."""
    sys.stdout.flush()
    if sys.platform == "win32":  # There, even os._exit unloads every library.
        import _winapi

        _winapi.TerminateProcess(_winapi.GetCurrentProcess(), int(code))
    os._exit(code)


def run(*words, **details):
    command = [str(word) for word in words]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **details)


def flipbook(*words, **details):
    return run(*FLIPBOOK, *words, **details)


def blender(*words, **details):
    return run(os.environ["BLENDER"], *words, **details)


def blender_script(code):
    """Run `code` in a background Blender that can import the checkout and `scenes`."""
    paths = [str(ROOT), str(ROOT / "tests"), sysconfig.get_path("platlib")]
    opening = f"import sys; sys.path += {paths!r}\nimport bpy, scenes\nfrom pathlib import Path\n"
    words = ["-b", "--factory-startup", "--python-exit-code", "1", "--python-expr", opening + code]
    result = blender(*words)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install_extension(folder, archive=None):
    """Return environment variables for a Blender that has the built zip installed and enabled."""
    variables = os.environ | {"BLENDER_USER_RESOURCES": str(folder.absolute())}
    del variables["PYTHONPATH"]
    words = ["-c", "extension", "install-file", "-r", "user_default", "-e"]
    blender(*words, archive or os.environ["FLIPBOOK_TEST_ZIP"], env=variables, check=True)
    return variables
