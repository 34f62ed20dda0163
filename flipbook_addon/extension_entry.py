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
    # Preferences are saved on quitting, so they may not know of the extension or its repository.
    extension = json.loads(request.read_bytes())["extension"]
    repositories, name = bpy.context.preferences.extensions.repos, extension.split(".")[1]
    if all(each.module != name for each in repositories):
        repositories.new(name=name, module=name, custom_directory=str(Path(__file__).parents[1]))
    if not addon_utils.check(extension)[1]:
        addon_utils.enable(extension)
    importlib.import_module(f"{extension}.commands.dispatch").serve(request)


if __name__ == "__main__":
    main(Path(sys.argv[-1]))
