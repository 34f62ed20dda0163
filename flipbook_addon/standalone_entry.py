"""What a child Blender starts with under the `flipbook` command, with no extension installed.

The extension's zip leaves this out, since an extension may not change how modules are found.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import sys
from pathlib import Path

import bpy


class OwnCffi:
    """wgpu needs cffi, which pip built for the command's Python, and not for this Blender's."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    def find_spec(self, name: str, *_: object) -> None:
        if name == "cffi":
            sys.path.insert(0, sys.modules["flipbook_addon.child"].own_cffi(self.scratch))


def main(request: Path) -> None:
    if not bpy.app.binary_path:
        bpy.utils.expose_bundled_modules()
    # Last, so that Blender's own NumPy and OpenImageIO come first.
    sys.path += (asked := json.loads(request.read_bytes()))["path"]
    if asked["python"] != list(sys.version_info[:2]):
        sys.meta_path.insert(0, OwnCffi(request.parent))
    spec = importlib.util.spec_from_file_location(
        "flipbook_addon", Path(__file__).with_name("__init__.py")
    )
    assert spec and spec.loader
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    importlib.import_module("flipbook_addon.commands.dispatch").serve(request)


if __name__ == "__main__":
    main(Path(sys.argv[-1]))
