"""The files that geometry nodes import. Blender neither lists nor remaps most of those paths."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Node, NodeTree, Object

from ....blender import compat, node_trees


@dataclass(frozen=True)
class Text:
    """A string that is typed into a node or a modifier."""

    value: str
    owner: Any  # The data-block that holds it.
    set: Callable[[str], None]


def _is_import(node: Node) -> bool:
    return node.bl_idname.startswith("GeometryNodeImport")


def _of_node(holder: Any, name: str) -> Text:
    return Text(getattr(holder, name), holder.id_data, partial(setattr, holder, name))


def _of_modifier(modifier: Any) -> dict[str, Text]:
    """Return a modifier's string inputs, by their sockets' identifiers."""
    sockets = (
        item
        for item in modifier.node_group.interface.items_tree
        if getattr(item, "socket_type", "") == "NodeSocketString" and item.in_out == "INPUT"
    )
    inputs = {item.identifier: compat.modifier_input(modifier, item.identifier) for item in sockets}
    return {key: Text(value, modifier.id_data, set_) for key, (value, set_) in inputs.items()}


def _importers(item: Any) -> list[Any]:
    modifiers = (m for m in item.modifiers if m.type == "NODES" and m.show_render)
    return [m for m in modifiers if any(map(_is_import, node_trees.all_live_nodes(m.node_group)))]


def possible_paths(item: Object) -> Iterator[Text]:
    """Every string in an object's modifiers that import. Any of them may be part of a path."""
    for modifier in _importers(item):
        yield from _of_modifier(modifier).values()
        for node in node_trees.all_live_nodes(modifier.node_group):
            if node.bl_idname == "FunctionNodeInputString":
                yield _of_node(node, "string")
            typed = (s for s in node.inputs if s.type == "STRING" and not s.is_linked)
            yield from (_of_node(socket, "default_value") for socket in typed)


def certain_paths(item: Object) -> Iterator[Text]:
    """The strings that reach an import node as they were typed."""
    for modifier in _importers(item):
        yield from _imported_by(modifier.node_group, _of_modifier(modifier))


def _imported_by(tree: NodeTree, inputs: dict[str, Text]) -> Iterator[Text]:
    sources = {link.to_socket: link.from_socket for link in node_trees.live_links(tree)}

    def traced(socket: Any) -> Text | None:
        if not (source := sources.get(socket)):
            return _of_node(socket, "default_value")
        if source.node.type == "REROUTE":
            return traced(source.node.inputs[0])
        if source.node.bl_idname == "FunctionNodeInputString":
            return _of_node(source.node, "string")
        return inputs.get(source.identifier) if source.node.type == "GROUP_INPUT" else None

    for node in node_trees.live_nodes(tree):
        texts = {s.identifier: traced(s) for s in node.inputs if s.type == "STRING"}
        known = {key: text for key, text in texts.items() if text and text.value}
        if _is_import(node):
            yield from known.values()
        elif group := getattr(node, "node_tree", None):
            yield from _imported_by(group, known)


def rebase(earlier: Path) -> None:
    """Mend the relative paths that Blender left alone when `earlier` was saved elsewhere."""
    data: Any = bpy.data
    remapped = data.file_path_map(subset=list(data.node_groups))
    for text in [text for item in data.objects for text in possible_paths(item)]:
        is_left = not text.owner.library and text.value not in remapped.get(text.owner, ())
        if is_left and text.value.startswith("//"):
            same_drive = earlier.drive == Path(data.filepath).drive
            way = os.path.relpath(earlier.parent, Path(data.filepath).parent) if same_drive else ""
            text.set(f"{f'//{way}' if same_drive else earlier.parent}/{text.value[2:]}")
            text.owner.update_tag()
