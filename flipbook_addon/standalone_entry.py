"""What a child Blender starts with under the `flipbook` command, with no extension installed.

The extension's zip leaves this out, since an extension may not change how modules are found.
"""

import importlib
import importlib.util
import json
import sys
from pathlib import Path

import bpy


def main(request: Path) -> None:
    if not bpy.app.binary_path:
        bpy.utils.expose_bundled_modules()
    # Last, so that Blender's own NumPy and OpenImageIO come first.
    sys.path += json.loads(request.read_bytes())["path"]
    spec = importlib.util.spec_from_file_location(
        "flipbook_addon", Path(__file__).with_name("__init__.py")
    )
    assert spec and spec.loader
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    importlib.import_module("flipbook_addon.commands.dispatch").serve(request)


if __name__ == "__main__":
    main(Path(sys.argv[-1]))
