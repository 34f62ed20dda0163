"""How each option is shown in the panel."""

from typing import Any

import bpy

from ..blender import properties
from ..errors import FlipbookError
from ..spec.kinds import AOV, LETTERS, PASSES, listed_passes
from ..spec.options import listed
from ..spec.settings import OFF, OPTIONS, SECTIONS
from .setup import channel_words

PAIR_LABELS = {"grid": ("Columns", "Rows"), "range": ("Start", "End"), "size": ("Width", "Height")}


def _toggles(column: Any, operator: str, labels: dict[str, str], chosen: list[str]) -> None:
    grid = column.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
    for name, text in labels.items():
        grid.operator(operator, text=text, depress=name in chosen, translate=False).name = name


def _passes(column: Any, book: Any) -> None:
    chosen = listed_passes(book.passes)
    aovs = [AOV + aov.name for layer in book.id_data.view_layers for aov in layer.aovs]
    names = [*PASSES, *aovs, *chosen]
    labels = {name: name.title() if name in PASSES else name.removeprefix(AOV) for name in names}
    _toggles(column, "flipbook.toggle_pass", labels, chosen)


def _actions(column: Any, book: Any) -> None:
    chosen = listed(book.actions)
    names = [*(action.name for action in bpy.data.actions if action.users), *chosen]
    column.label(text="Actions" if names else "The file has no actions.")
    _toggles(column, "flipbook.toggle_action", {name: name for name in names}, chosen)


def _channels(column: Any, book: Any) -> None:
    column.label(text="Packed Texture")
    try:
        words = channel_words(book)
    except FlipbookError:  # It names a texture that is no longer made.
        column.prop(book, "channels")
        return
    for place, word in enumerate([*words, "None"][: len(LETTERS)]):
        row = column.split(factor=0.4)
        row.label(text=("Red", "Green", "Blue", "Alpha")[place])
        text = word.removeprefix(AOV).replace("_", " ").replace(".", " ").title()
        row.operator_menu_enum("flipbook.set_channel", "source", text=text).place = place


def _pair(column: Any, book: Any, name: str) -> None:
    for index, label in enumerate(PAIR_LABELS[OPTIONS[name].form]):
        column.prop(book, name, index=index, text=label)


def _memory(column: Any, book: Any) -> None:
    column.prop(book, "memory_choice")
    if book.memory_choice == properties.CUSTOM:
        column.prop(book, "memory", text="Size", placeholder="384KB")


def _grid(column: Any, book: Any) -> None:
    column.prop(book, "grid_choice")
    if book.grid_choice == properties.CUSTOM:
        _pair(column, book, "grid")


def _cell(column: Any, book: Any) -> None:
    column.active = not (book.use_auto_grid or book.use_atlas or book.memory)
    column.column(heading="Cell").prop(book, "auto_cell")
    if not book.auto_cell:
        column.prop(book, "cell", index=0, text="Width" if book.use_cell_height else "Size")
        if book.use_cell_height:
            column.prop(book, "cell", index=1, text="Height")
        column.prop(book, "use_cell_height")


def _shutter(column: Any, book: Any) -> None:
    unit = "Frame" if book.output == "sequence" else "Cell"
    column.prop(book, "shutter", text=f"Degrees of a {unit}")


DRAWERS = {
    **{"passes": _passes, "actions": _actions, "channels": _channels, "shutter": _shutter},
    **{"memory": _memory, "grid": _grid, "cell": _cell},
}


def draw_option(layout: Any, book: Any, name: str) -> None:
    option, column = OPTIONS[name], layout.column(align=True)
    if option.needs:
        column.active = getattr(book, option.needs) not in OFF
    if name in DRAWERS:
        DRAWERS[name](column, book)
    elif option.words:
        column.column(heading=option.label).prop(book, f"auto_{name}")
        if not getattr(book, f"auto_{name}"):
            column.prop(book, name, text=" ")
    elif option.form:
        column.prop(book, f"use_{name}")
        if getattr(book, f"use_{name}"):
            _pair(column, book, name)
    elif name == "view_layer":
        column.prop_search(book, name, book.id_data, "view_layers")
    else:
        column.prop(book, name)


def draw_section(layout: Any, book: Any, section: str) -> None:
    layout.use_property_split, layout.use_property_decorate = True, False
    for option in SECTIONS[section]:
        if option.name != "name" and properties.takes(book.source_kind, option):
            draw_option(layout, book, option.name)
