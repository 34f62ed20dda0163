"""Operators that start and stop the child Blender."""

import os
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, Event, Scene

from ..blender import checks, properties, snapshot
from ..commands.requests import Bake, Export, Pack, Request
from ..commands.shells import SHELLS
from ..errors import FlipbookError
from ..files import cache
from ..locations import FLATPAK, renders_folder, store_launcher
from ..spec.job import Render
from ..spec.names import is_vdb
from ..spec.settings import OPTIONS, as_flags
from . import changes, glimpse, job, paths, preview
from .feedback import Operator

BUSY = "Wait for the running bake, or cancel it"


def why_not_bake(scene: Scene, book: Any) -> str:
    """The problems that are quick to see. The child checks the rest before it renders."""
    try:
        render = paths.job_of(scene, book).members[0].render
        checks.check_scene(scene, render.camera)
    except FlipbookError as error:
        return str(error).rstrip(".")
    return ""


def why_not_voxels(scene: Scene, render: Render) -> str:
    """Say why a bake that asks for the voxel renderer goes to the scene's engine, if it does."""
    if render.renderer != "voxel":
        return ""
    from ..sources.voxels import refusals  # Only now, so that enabling stays quick.

    return refusals.handover_note(scene, refusals.problems(scene, render))


def bake_request(scene: Scene, scratch: Path, *, every: bool = False) -> Request:
    """Save the session in `scratch`, and ask for a bake of that."""
    scripts = "on" if snapshot.scripts_are_allowed() else "off"
    copy = snapshot.save(scratch)
    return Bake(
        files=(copy,), scene=scene.name, all=every, scripts=scripts, snapshot=True, for_panel=True
    )


class ChildOperator(Operator):
    """From a button it returns at once and watches for Esc. From a script it waits."""

    def request(self, context: Context, scratch: Path) -> Request:
        raise NotImplementedError

    def start(self, context: Context) -> None:
        job.start(partial(self.request, context), preview.refresh)

    def run(self, context: Context) -> None:
        self.start(context)
        job.wait()

    def invoke(self, context: Context, event: Event) -> Any:
        if bpy.app.background:
            return self.execute(context)
        if "CANCELLED" in self.attempt(self.start, context):
            return {"CANCELLED"}
        # A watcher of its own, so that this operator ends and stays out of the undo history.
        bpy.ops.flipbook.watch("INVOKE_DEFAULT")  # type: ignore[attr-defined]
        return {"FINISHED"}


class SceneOperator(ChildOperator):
    """Its result is out of date once the scene is edited, even if that was during the bake."""

    def start(self, context: Context) -> None:
        def finished(manifest: Path) -> None:
            if changes.last_edit(scene) > started:
                changes.mark_edited(scene)
            preview.refresh(manifest)

        context.evaluated_depsgraph_get()  # A script's edits are noticed only now.
        job.start(partial(self.request, context), finished)
        changes.watch(scene := paths.scene_of(context))
        glimpse.expect(scene)
        started = time.time()


class FLIPBOOK_OT_bake(SceneOperator):
    """Render the scene into a flipbook, while you keep working"""

    bl_idname = "flipbook.bake"
    bl_label = "Bake"

    @classmethod
    def why_not(cls, context: Context) -> str:
        return (
            BUSY
            if job.is_running()
            else why_not_bake(paths.scene_of(context), paths.book_of(context))
        )

    def request(self, context: Context, scratch: Path) -> Request:
        return bake_request(paths.scene_of(context), scratch)


class FLIPBOOK_OT_bake_all(SceneOperator):
    """Bake every flipbook of this scene"""

    bl_idname = "flipbook.bake_all"
    bl_label = "Bake All"

    @classmethod
    def why_not(cls, context: Context) -> str:
        scene = paths.scene_of(context)
        reasons = (why_not_bake(scene, book) for book in properties.books(scene))
        return BUSY if job.is_running() else next(filter(None, reasons), "")

    def request(self, context: Context, scratch: Path) -> Request:
        return bake_request(paths.scene_of(context), scratch, every=True)


class FileOperator(ChildOperator):
    """It works on files, and so its result may be named after them."""

    def start(self, context: Context) -> None:
        ChildOperator.start(self, context)
        job.status.packed_for = paths.name_of(paths.book_of(context))


class FLIPBOOK_OT_pack(FileOperator):
    """Make a flipbook from the video, sequence or sheet, with the settings above"""

    bl_idname = "flipbook.pack"
    bl_label = "Pack"

    @classmethod
    def why_not(cls, context: Context) -> str:
        if job.is_running():
            return BUSY
        return "" if paths.book_of(context).source else "Choose a video, a sheet or a frame"

    def request(self, context: Context, scratch: Path) -> Request:
        book = paths.book_of(context)
        source, out = paths.absolute(book.source), paths.absolute(book.out)
        return Pack(source=source, out=out, options=properties.chosen(book, "pack"), for_panel=True)


class FLIPBOOK_OT_bake_vdb(FileOperator):
    """Make a flipbook from the .vdb files alone, with the settings above"""

    bl_idname = "flipbook.bake_vdb"
    bl_label = "Bake VDB"

    @classmethod
    def why_not(cls, context: Context) -> str:
        if job.is_running():
            return BUSY
        return "" if is_vdb(Path(paths.book_of(context).vdb)) else "Choose a .vdb file"

    def request(self, context: Context, scratch: Path) -> Request:
        book = paths.book_of(context)
        files, out = (paths.absolute(book.vdb),), paths.absolute(book.out)
        return Bake(files=files, out=out, options=properties.chosen(book, "vdb"), for_panel=True)


class FLIPBOOK_OT_export(ChildOperator):
    """Write an engine's folder or the review page for the finished flipbook, with no new bake"""

    bl_idname = "flipbook.export"
    bl_label = "Export"

    target: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="For",
        items=[
            *((k, k.title(), text) for k, text in OPTIONS["engine"].choices.items() if k != "none"),
            ("review", "Review Page", "Write one HTML file that plays it, to send to others"),
        ],
    )

    @classmethod
    def why_not(cls, context: Context) -> str:
        return BUSY if job.is_running() else paths.why_no_result(context)

    def request(self, context: Context, scratch: Path) -> Request:
        path = paths.set_path(context) if paths.set_of(context) else paths.result_of(context)
        options = {"review": True} if self.target == "review" else {"engine": self.target}
        return Export(manifest=path, options=options)

    def start(self, context: Context) -> None:
        earlier = job.status
        ChildOperator.start(self, context)
        job.status.packed_for, job.status.packed = earlier.packed_for, earlier.packed


class FLIPBOOK_OT_watch(bpy.types.Operator):
    """Cancel the bake when Esc is pressed"""

    bl_idname = "flipbook.watch"
    bl_label = "Watch Bake"
    bl_options = {"INTERNAL"}

    def invoke(self, context: Context, event: Event) -> Any:
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> Any:
        if not job.is_running():
            return {"FINISHED", "PASS_THROUGH"}
        # Esc during playback means "stop playing".
        if (
            event.type == "ESC"
            and event.value == "PRESS"
            and not context.screen.is_animation_playing
        ):
            job.cancel()
            return {"FINISHED"}
        return {"PASS_THROUGH"}


class FLIPBOOK_OT_cancel(Operator):
    """Stop the bake, and keep the earlier output"""

    bl_idname = "flipbook.cancel"
    bl_label = "Cancel"

    @classmethod
    def why_not(cls, context: Context) -> str:
        return "" if job.is_running() else "Nothing is baking"

    def run(self, context: Context) -> None:
        job.cancel()


class FLIPBOOK_OT_clear_cache(Operator):
    """Delete the kept renders of every scene. Finished flipbooks stay"""

    bl_idname = "flipbook.clear_cache"
    bl_label = "Clear Render Cache"

    @classmethod
    def why_not(cls, context: Context) -> str:
        return BUSY if job.is_running() else ""

    def invoke(self, context: Context, event: Event) -> Any:
        return context.window_manager.invoke_confirm(self, event)

    def run(self, context: Context) -> None:
        cache.clear(renders_folder())
        paths.cache_size.cache_clear()


def _program() -> list[str]:
    """How a terminal starts this Blender, which a store or a Flatpak hides behind a launcher."""
    program = Path(bpy.app.binary_path or "blender")
    if "WindowsApps" in program.parts:
        return [str(store_launcher() or program)]
    return (
        ["flatpak", "run", FLATPAK] if os.environ.get("FLATPAK_ID") == FLATPAK else [str(program)]
    )


def command_arguments(scene: Any, book: Any) -> list[str]:
    arguments = [*_program(), "-b", bpy.data.filepath, "-c", "flipbook", "bake"]
    if len(bpy.data.scenes) > 1:
        arguments.append(f"--scene={scene.name}")
    if scene.flipbook.entries:
        arguments.append(f"--flipbook={paths.name_of(book)}")
    arguments += [
        "--out",
        str(paths.absolute(book.out)),
        *as_flags(properties.chosen(book, "bake")),
    ]
    if snapshot.scripts_are_allowed():
        arguments += ["--scripts", "on"]
    return arguments


class FLIPBOOK_OT_copy_command(Operator):
    """Copy the command that bakes this flipbook without a window"""

    bl_idname = "flipbook.copy_command"
    bl_label = "Copy Command Line"

    shell: bpy.props.EnumProperty(  # type: ignore[valid-type]
        name="Shell",
        description="Quote the command for this shell",
        items=[(name, name.replace("_", " ").title(), "") for name in SHELLS],
        default="POWERSHELL" if sys.platform == "win32" else "POSIX",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def why_not(cls, context: Context) -> str:
        return "" if bpy.data.filepath else "Save the file first"

    def run(self, context: Context) -> None:
        line = SHELLS[self.shell](
            command_arguments(paths.scene_of(context), paths.book_of(context))
        )
        context.window_manager.clipboard = line
        self.report({"INFO"}, line)
        if bpy.data.is_dirty and not bpy.app.background:
            self.report({"WARNING"}, "Copied. Save the file, since the command bakes it as saved")


CLASSES = (
    FLIPBOOK_OT_bake,
    FLIPBOOK_OT_bake_all,
    FLIPBOOK_OT_pack,
    FLIPBOOK_OT_bake_vdb,
    FLIPBOOK_OT_export,
    FLIPBOOK_OT_watch,
    FLIPBOOK_OT_cancel,
    FLIPBOOK_OT_clear_cache,
    FLIPBOOK_OT_copy_command,
)
