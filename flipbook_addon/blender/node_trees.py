"""Which nodes of a tree have any effect."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import ID, NodeTree

RESULTS = {"GROUP_OUTPUT", "COMPOSITE", "OUTPUT_MATERIAL", "OUTPUT_WORLD", "OUTPUT_LIGHT"}
RESULTS |= {"OUTPUT_AOV", "OUTPUT_LINESTYLE", "OUTPUT"}


def tree_of(block: ID) -> Any:
    return block if isinstance(block, bpy.types.NodeTree) else getattr(block, "node_tree", None)


def live_links(tree: Any) -> list[Any]:
    """The links that lead to a result."""
    incoming = defaultdict(list)
    for link in tree.links:
        if not link.is_muted and link.to_socket.enabled:
            incoming[link.to_node].append(link)
    links, seen = [], set()
    waiting = [node for node in tree.nodes if node.type in RESULTS]
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            passed_on = {link.from_socket for link in node.internal_links}
            found = [k for k in incoming[node] if not node.mute or k.to_socket in passed_on]
            links += found
            waiting += [link.from_node for link in found]
    return links


def live_nodes(tree: NodeTree) -> list[Any]:
    """The results, and the nodes that feed them, less those that are muted."""
    if not tree:
        return []
    feeding = {link.from_node for link in live_links(tree)}
    return [n for n in tree.nodes if (n in feeding or n.type in RESULTS) and not n.mute]


def with_groups(tree: NodeTree, *, live: bool = True) -> list[Any]:
    """List `tree` and every group within it, or only the groups that have an effect."""
    found = [tree] if tree else []
    for each in found:
        groups = (getattr(n, "node_tree", None) for n in (live_nodes(each) if live else each.nodes))
        found += dict.fromkeys(group for group in groups if group and group not in found)
    return found


def all_live_nodes(tree: Any) -> Iterator[Any]:
    for each in with_groups(tree):
        yield from live_nodes(each)
