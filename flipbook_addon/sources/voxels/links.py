"""Follow a material's links, through groups and muted nodes, to the terms that they carry."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...volume.shader import ZERO, Number, Place, Term, formula

# Gives the term at one of a node's outputs.
Translate = Callable[["NodeInputs", Any], Term]


def constant(value: Any) -> Number:
    x, y, z = value[:3] if hasattr(value, "__len__") else [float(value)] * 3
    return Number((x, y, z))


@dataclass(frozen=True)
class Reader:
    """Reads the terms of one tree. In a group, `outside` has the group's node and its reader."""

    nodes: Mapping[str, Translate]  # By their type.
    owner: Any  # The matrix of the object that has the material.
    animated: str  # The paths of all that is animated. They name the nodes.
    problems: list[str] = field(default_factory=list)  # What cannot be drawn, and its remedy.
    outside: tuple[Any, Reader] | None = None
    # Each output's term, each group's reader, and the tree's links by their input.
    _known: dict[Any, Any] = field(default_factory=dict)

    def source(self, socket: Any) -> tuple[Any, Reader]:
        """The output that feeds an input, or else the unlinked input whose value it gets."""
        if (tree := socket.id_data) not in self._known:  # `socket.links` searches the whole tree.
            self._known[tree] = {
                k.to_socket: k for k in tree.links if k.is_valid and not k.is_muted
            }
        if not (socket.enabled and (link := self._known[tree].get(socket))):
            return socket, self
        node, output = link.from_node, link.from_socket
        if node.mute or node.type == "REROUTE":
            passed = (k.from_socket for k in node.internal_links if k.to_socket == output)
            earlier = node.inputs[0] if node.type == "REROUTE" else next(passed, None)
            return self.source(earlier) if earlier and earlier.is_linked else (socket, self)
        if node.type == "GROUP" and node.node_tree:
            ends = (n for n in node.node_tree.nodes if getattr(n, "is_active_output", False))
            if not (end := next((n for n in ends if n.type == "GROUP_OUTPUT"), None)):
                return socket, self
            within = Reader(self.nodes, self.owner, self.animated, self.problems, (node, self))
            inner, inputs = self._known.setdefault(node, within), end.inputs
        elif node.type == "GROUP_INPUT" and self.outside:
            inner, inputs = self.outside[1], self.outside[0].inputs
        else:
            return output, self
        return inner.source(next(each for each in inputs if each.identifier == output.identifier))

    def term(self, socket: Any) -> Term:
        """Return an input's term, converted to its type."""
        found, reader = self.source(socket)
        term = reader.at_output(found) if found.is_output else constant(found.default_value)
        if isinstance(term, Number) and f'"{found.node.name}"' in self.animated:
            term = Number(term.value, may_change=True)
        if socket.type in ("RGBA", "VECTOR", "SHADER") or term.is_gray:
            return term
        return formula("luminance" if found.type == "RGBA" else "mean", term)

    def at_output(self, output: Any) -> Term:
        if output not in self._known:
            inputs = NodeInputs(output.node, self)
            translate = self.nodes.get(output.node.type)
            self._known[output] = translate(inputs, output) if translate else inputs.refuse()
        return self._known[output]


@dataclass(frozen=True)
class NodeInputs:
    """One node's terms, by a socket's identifier."""

    node: Any
    reader: Reader

    def socket(self, identifier: str) -> Any:
        return next(each for each in self.node.inputs if each.identifier == identifier)

    def __getitem__(self, identifier: str) -> Term:
        return self.reader.term(self.socket(identifier))

    def each(self, *identifiers: str) -> list[Term]:
        return [self[identifier] for identifier in identifiers]

    @property
    def shown(self) -> list[Term]:
        """Return the terms of the inputs that the node's settings use, in order."""
        return [self.reader.term(socket) for socket in self.node.inputs if socket.enabled]

    @property
    def place(self) -> Term:
        """A texture's vector."""
        found, _ = self.reader.source(socket := self.socket("Vector"))
        return Place("generated") if found == socket else self["Vector"]

    def refuse(self, what: str = "", remedy: str = "mute it, or replace it") -> Term:
        self.reader.problems.append(f"has the node '{self.node.name}'{what}: {remedy}")
        return ZERO

    def choice(self, name: str, known: Any) -> str:
        """A setting in lower case, or else the first of those that are `known`."""
        if (chosen := getattr(self.node, name).lower()) in known:
            return chosen
        self.refuse(f" set to {chosen.replace('_', ' ').title()}", "choose another")
        return next(iter(known))

    def place_of(self, name: str, known: str) -> int:
        """A setting, as its place among the words of `known`."""
        return known.split().index(self.choice(name, known.split()))
