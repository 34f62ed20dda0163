"""Tell when the artist has changed an image or a group of ours, and keep their version."""

import hashlib
from typing import Any

import bpy
from bpy.types import ID, Node

from .graph import KEY

SEAL = "flipbook_checksum"
UNTOLD = "flipbook_untold"  # Marks what was set aside, until the artist has been told.


def _values(node: Node) -> list[Any]:
    found = [getattr(node, name, None) for name in ("mute", "operation", "interpolation")]
    for socket in node.inputs:
        value: Any = None if socket.is_linked else getattr(socket, "default_value", None)
        found.append(tuple(value) if hasattr(value, "__len__") else value)
    return found


def _checksum(block: Any) -> str:
    """Moving nodes around is no edit."""
    if isinstance(block, bpy.types.Image):
        return hashlib.sha256(block.packed_file.data if block.packed_file else b"").hexdigest()
    nodes = sorted(ascii([node.name, node.bl_idname, _values(node)]) for node in block.nodes)
    links = sorted(
        (k.from_node.name, k.from_socket.identifier, k.to_node.name, k.to_socket.identifier)
        for k in block.links
    )
    return hashlib.sha256(ascii([nodes, links]).encode()).hexdigest()


def seal(block: ID) -> Any:
    block[SEAL] = _checksum(block)
    return block


def is_edited(block: Any) -> bool:
    return getattr(block, "is_dirty", False) or (SEAL in block and block[SEAL] != _checksum(block))


def set_aside(block: Any, name: str) -> None:
    """Make it the artist's own, and keep it in the file."""
    if getattr(block, "is_dirty", False):
        block.pack()
    del block[KEY]
    block.name, block.use_fake_user, block[UNTOLD] = f"{name.lstrip('.')} Edited", True, True


def take_notes() -> list[str]:
    """Say what has been set aside since the last call."""
    untold = [block for block in (*bpy.data.images, *bpy.data.node_groups) if UNTOLD in block]
    for block in untold:
        del block[UNTOLD]
    return [f"Your edits were replaced by the new bake, and kept as '{b.name}'." for b in untold]
