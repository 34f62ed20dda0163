"""Operators that bring a flipbook into any file, and keep its material for others."""

from pathlib import Path
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Event

from ..blender.nodes import asset
from ..blender.nodes.graph import KEY, merge_shared_groups
from ..blender.nodes.material import flipbook_material, follow_sun, suns
from ..blender.nodes.player import player_of
from ..blender.nodes.scatter import add_crowd, can_scatter, scatter_on
from ..commands.requests import STRENGTH, Import
from ..errors import FlipbookError
from ..spec.manifest import read_complete
from ..spec.names import name_from
from . import job, paths
from .bake import BUSY
from .feedback import Operator
from .preview import variant_property

MOTION_WORDS = ("motion", "mv", "vector", "flow")


@bpy.app.handlers.persistent
def on_append(*_: Any) -> None:
    # Blender is still using what it has just appended, so the merge waits a moment.
    if not bpy.app.timers.is_registered(merge_shared_groups):
        bpy.app.timers.register(merge_shared_groups)


def _color_then_motion(files: list[Path]) -> list[Path]:
    def hints(path: Path) -> int:
        return sum(path.stem.lower().count(word) for word in MOTION_WORDS)

    if len(files) != 2:
        raise FlipbookError("Select a .flipbook.json file, or a color sheet and its motion sheet.")
    if hints(files[0]) == hints(files[1]):
        raise FlipbookError("Cannot tell which sheet holds the vectors. Put 'motion' in its name.")
    return sorted(files, key=hints)


class FLIPBOOK_OT_import(Operator):
    """Build a material from a manifest, or from another tool's color and motion sheets"""

    bl_idname = "flipbook.import_flipbook"
    bl_label = "Import Flipbook"
    bl_options = {"UNDO"}

    def invoke(self, context: Context, event: Event) -> Any:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> None:
        own: Any = self
        chosen = paths.absolute(own.filepath)
        if chosen.suffix.lower() == ".json":
            self._build(chosen, context)
            return
        if job.is_running():
            raise FlipbookError(BUSY)
        color, motion = _color_then_motion([chosen.parent / file.name for file in own.files])
        options = {"grid": tuple(own.grid)} if all(own.grid) else {}
        sheets: Any = {"color": color, "motion": motion, "strength": own.strength or None}
        job.start(
            lambda scratch: Import(**sheets, out=scratch, options=options),
            lambda manifest: self._build(manifest, context),
        )
        job.wait()

    def _build(self, path: Path, context: Any) -> None:
        own: Any = self
        material = flipbook_material(read_complete(path), path.parent, own.variant)
        material.use_fake_user = True
        if own.assign and getattr(context.object, "type", "") == "MESH":
            context.object.active_material = material
        self.report({"INFO"}, f"The material '{material.name}' is ready")


FLIPBOOK_OT_import.__annotations__ = {
    "filepath": props.StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"}),
    "files": props.CollectionProperty(
        type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"}
    ),
    "filter_glob": props.StringProperty(
        default="*.json;*.png;*.tga;*.tif;*.tiff;*.exr;*.jpg", options={"HIDDEN"}
    ),
    "variant": variant_property(),
    "assign": props.BoolProperty(
        name="Assign to Active", description="Replace the active object's material"
    ),
    "grid": props.IntVectorProperty(
        name="Sheet Grid",
        description="Set the columns and rows of sheets; 0 reads them from the file name",
        size=2,
        min=0,
    ),
    "strength": props.FloatProperty(
        name=STRENGTH.label,
        description=f"{STRENGTH.tooltip}; 0 measures it",
        min=0,
        max=STRENGTH.limits[1],
        precision=3,
    ),
}


class FLIPBOOK_OT_follow_sun(Operator):
    """Light the selected six-way cards by the selected sun alone, which renders faster"""

    bl_idname = "flipbook.follow_sun"
    bl_label = "Follow Sun"
    bl_options = {"UNDO"}

    @staticmethod
    def _chosen(context: Any) -> tuple[list[Any], list[Any]]:
        slots = [slot for item in context.selected_objects for slot in item.material_slots]
        used = [slot.material for slot in slots if slot.material and not slot.material.library]
        six_way = [material for material in used if material.get(KEY, "").startswith("six-way/")]
        return six_way, [sun for sun in suns(context.scene) if sun.select_get()]

    @classmethod
    def why_not(cls, context: Context) -> str:
        return (
            "" if all(cls._chosen(context)) else "Select a sun and a card with a six-way material"
        )

    def run(self, context: Context) -> None:
        materials, lamps = self._chosen(context)
        for material in materials:
            follow_sun(material, lamps[0])


def _scatterable(owner: Any = None, context: Any = None, text: str = "") -> list[str]:
    return [material.name for material in bpy.data.materials if can_scatter(material)]


class FLIPBOOK_OT_scatter(Operator):
    """Put a card that faces the camera on each of the active object's particles or points"""

    bl_idname = "flipbook.scatter"
    bl_label = "Scatter Cards"
    bl_options = {"REGISTER", "UNDO"}

    material: props.StringProperty(  # type: ignore[valid-type]
        name="Material", description="Show this flipbook on the cards", search=_scatterable
    )

    @classmethod
    def why_not(cls, context: Context) -> str:
        if not context.object:
            return "Select an object that has points or particles"
        return "" if _scatterable() else "Preview or import a flipbook first"

    def run(self, context: Context) -> None:
        self.material = self.material if self.material in _scatterable() else _scatterable()[0]
        scatter_on(context.object, bpy.data.materials[self.material])


class FLIPBOOK_OT_add_crowd(Operator):
    """Show the flipbook as many particles, as its export's ready systems do"""

    bl_idname = "flipbook.add_crowd"
    bl_label = "Add Particles"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def why_not(cls, context: Context) -> str:
        return "" if _scatterable() else "Preview or import a flipbook first"

    def run(self, context: Any) -> None:
        own: Any = self
        own.material = own.material if own.material in _scatterable() else _scatterable()[0]
        cards = add_crowd(context.collection, bpy.data.materials[own.material], own.kind.lower())
        cards.location = context.scene.cursor.location


FLIPBOOK_OT_add_crowd.__annotations__ = {
    "material": props.StringProperty(
        name="Material", description="Show this flipbook on the cards", search=_scatterable
    ),
    "kind": props.EnumProperty(
        name="System",
        items=[
            ("BURST", "Burst", "Show particles that are all born at once"),
            ("STREAM", "Stream", "Show particles that go on being born"),
        ],
    ),
}


def _holds_only(library: Path, name: str) -> bool:
    try:
        with bpy.data.libraries.load(str(library)) as (found, _):  # type: ignore[attr-defined]
            return list(found.materials) == [name] and not (found.scenes or found.objects)
    except OSError:
        return False


class FLIPBOOK_OT_save_asset(Operator):
    """Save the flipbook's material, with your edits and its textures, to an asset library"""

    bl_idname = "flipbook.save_asset"
    bl_label = "Save to Asset Library"
    bl_options = {"UNDO"}

    @classmethod
    def why_not(cls, context: Context) -> str:
        return "" if cls._active(context) else paths.why_no_result(context)

    @staticmethod
    def _active(context: Context) -> Any:
        material = context.object.active_material if context.object else None
        return material if material and "/" in material.get(KEY, "") else None

    def invoke(self, context: Context, event: Event) -> Any:
        own: Any = self
        own.directory = own.directory or _first_library(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> None:
        own: Any = self
        if not (folder := own.directory or _first_library(context)):
            raise FlipbookError("There is no asset library. Add one in Preferences > File Paths.")
        path = paths.result_of(context)
        material = self._active(context) or flipbook_material(read_complete(path), path.parent)
        library = paths.absolute(folder) / f"{name_from(material.name)}.blend"
        if library.exists() and not _holds_only(library, material.name):
            raise FlipbookError(
                f"{library} holds other work. Rename the material, or move the file."
            )
        library.parent.mkdir(parents=True, exist_ok=True)
        was_asset = bool(material.asset_data)
        asset.mark(material, player_of(material))
        blocks = {material, *([asset.mark_cards(material)] if can_scatter(material) else [])}
        try:
            bpy.data.libraries.write(str(library), blocks, path_remap="RELATIVE", compress=True)
        finally:
            for block in () if was_asset else blocks:
                block.asset_clear()
        self.report({"INFO"}, f"Saved {library}")


FLIPBOOK_OT_save_asset.__annotations__ = {"directory": props.StringProperty(subtype="DIR_PATH")}


def _first_library(context: Context) -> str:
    return next(
        (each.path for each in context.preferences.filepaths.asset_libraries if each.path), ""
    )


def import_menu_entry(menu: Any, context: Context) -> None:
    menu.layout.operator(FLIPBOOK_OT_import.bl_idname, text="Flipbook (.flipbook.json)")


CLASSES = (
    FLIPBOOK_OT_import,
    FLIPBOOK_OT_scatter,
    FLIPBOOK_OT_add_crowd,
    FLIPBOOK_OT_follow_sun,
    FLIPBOOK_OT_save_asset,
)
