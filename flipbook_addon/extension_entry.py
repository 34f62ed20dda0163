"""What a child Blender starts with under the installed extension."""

import importlib
import json
import sys
from pathlib import Path

import bpy


def main(request: Path) -> None:
    import addon_utils  # The bpy module puts it on the path.

    if not bpy.app.binary_path:
        bpy.utils.expose_bundled_modules()
    given = json.loads(request.read_bytes())
    extension, repositories = given["extension"], bpy.context.preferences.extensions.repos
    if all(each.module != extension.split(".")[1] for each in repositories):
        print(given["if_unknown"], flush=True)
        return
    # Preferences are saved on quitting, so they may not have it enabled. This does not change them.
    if not addon_utils.check(extension)[1]:
        addon_utils.enable(extension)
    importlib.import_module(f"{extension}.commands.dispatch").serve(request)


if __name__ == "__main__":
    main(Path(sys.argv[-1]))
