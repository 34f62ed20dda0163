"""Where a request runs: in this process, or in a Blender of its own."""

import importlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from .. import child
from ..errors import FlipbookError, attempt
from ..locations import OLDEST_BLENDER
from ..progress import Listener, Progress
from .batch import bake_each
from .requests import Bake, Cache, Farm, Request, make_request


@contextmanager
def _in_this_blender() -> Iterator[None]:
    import bpy

    if bpy.app.version < OLDEST_BLENDER:
        raise FlipbookError(
            f"This is Blender {bpy.app.version_string}, and Flipbook needs 4.5 or later."
            " Set the BLENDER environment variable to a newer one."
        )
    from ..blender import compat, properties
    from ..sources.scene.simulation import mantaflow

    if not hasattr(bpy.types.Scene, "flipbook"):
        properties.register()
    compat.cycles_preferences()  # Cycles renders the velocity, whatever renders the color.
    with mantaflow.watched():
        yield


def _run_here(request: Request, listener: Listener) -> None:
    """Modules are loaded only now, since OpenCV takes a moment and `bpy` may not be there."""
    with ExitStack() as stack:
        if request.needs_blender:
            stack.enter_context(_in_this_blender())
        if not isinstance(request, Cache | Farm):
            from ..files.images import own_size_limit
            from ..imaging.parallel import own_threads

            stack.enter_context(own_threads())
            stack.enter_context(own_size_limit())
        module, _, function = request.handler.partition(":")
        handler = getattr(importlib.import_module(f".{module}", __package__), function)
        handler(request, Progress(listener))


def run(request: Request, listener: Listener, *, own_blender: bool = False) -> None:
    """Carry out `request`. With `own_blender`, this process is a Blender that it may use up."""
    if isinstance(request, Bake) and len(request.files) > 1:
        bake_each(request, listener)
    elif request.needs_blender and not own_blender:
        child.run_child(request.as_data(), listener)
    else:
        _run_here(request, listener)


def serve(path: Path) -> None:
    """What a child Blender does with the request in the file at `path`."""

    def carry_out(data: dict[str, Any], listener: Listener) -> FlipbookError | None:
        def work() -> None:
            _run_here(make_request(data["verb"], (), data["values"]), listener)

        return attempt(work, listener, data["verbose"])

    child.serve(path, carry_out)
