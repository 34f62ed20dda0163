"""The script that a child Blender starts with. It needs no extension installed."""

from __future__ import annotations

import importlib
import importlib.util
import os
import shutil
import sys
import threading
from pathlib import Path


def end_with_parent() -> None:
    os.read(0, 1)  # The parent never writes, so this returns when it is gone.
    shutil.rmtree(os.environ["FLIPBOOK_SCRATCH"], ignore_errors=True)
    os._exit(1)


def main() -> None:
    threading.Thread(target=end_with_parent, daemon=True).start()
    import bpy

    if not bpy.app.binary_path:
        bpy.utils.expose_bundled_modules()
    # Last, so that Blender's own NumPy and OpenImageIO come first.
    sys.path += filter(None, os.environ["FLIPBOOK_PACKAGES"].split(os.pathsep))
    spec = importlib.util.spec_from_file_location(
        "flipbook_addon", Path(__file__).with_name("__init__.py")
    )
    assert spec and spec.loader
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    cli = importlib.import_module("flipbook_addon.cli")
    code = cli.main_as_child(sys.argv[sys.argv.index("--") + 1 :])
    if not bpy.app.binary_path:
        os._exit(code)  # After a render, the bpy module can hang while it shuts down.
    sys.exit(code)


if __name__ == "__main__":
    main()
