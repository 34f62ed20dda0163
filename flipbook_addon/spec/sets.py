"""A set: flipbooks of one scene that differ by action, seed or view, and their list."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ..errors import FlipbookError
from . import manifest
from .job import SetShape
from .manifest import Manifest, checksum, reading
from .names import name_from

FORMAT = 1
SUFFIX = ".set.json"


class MemberIndex(NamedTuple):
    """Which member of a set this is."""

    label: str  # Such as Walk_view2. It is empty outside a set.
    action: str
    seed: int
    view: int


def every_member(actions: Sequence[str], seeds: int, views: int) -> list[MemberIndex]:
    """In the order that every player counts them: views change fastest, and actions slowest."""

    def label(action: str, seed: int, view: int) -> str:
        parts = [
            action and name_from(action),
            f"seed{seed}" * (seeds > 1),
            f"view{view}" * (views > 1),
        ]
        return "_".join(filter(None, parts))

    every = product(actions or [""], range(seeds), range(views))
    return [MemberIndex(label(*each), *each) for each in every]


@dataclass(frozen=True)
class SetList:
    """NAME.set.json. Its files are named relative to it."""

    name: str
    actions: list[str]
    seeds: int
    views: int
    members: list[str]  # Each one's manifest, in the order of `members`.
    shared: str | None = None  # The manifest of the atlas that holds them all.
    colors: list[str] = field(default_factory=list)  # The SHA-256 of each manifest's color atlas.
    files: dict[str, str] = field(default_factory=dict)  # In an engine's folder: name to SHA-256.
    is_edited: bool = False

    @property
    def labels(self) -> list[str]:
        return [place.label for place in every_member(self.actions, self.seeds, self.views)]

    @property
    def manifests(self) -> list[str]:
        return [*self.members, *filter(None, [self.shared])]

    def textures(self) -> list[str]:
        return []

    def with_files(self, file_for: Callable[[str, str], str]) -> SetList:
        return self

    def to_json(self) -> str:
        data = {"format": FORMAT, **asdict(self)}
        del data["is_edited"]
        return json.dumps(data | {"checksum": checksum(data)}, indent=2) + "\n"


def listing(name: str, shape: SetShape, manifests: list[str], colors: list[str]) -> SetList:
    """A shared atlas's manifest comes last."""
    members, shared = (manifests[:-1], manifests[-1]) if shape.shared_name else (manifests, None)
    return SetList(name, list(shape.actions), shape.seeds, shape.views, members, shared, colors)


def read_set(path: Path) -> SetList:
    with reading(path, "list of a set", "Bake the set."):
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise FlipbookError(f"{path} is from a newer Flipbook. Update Flipbook.")
        found = SetList(
            **{key: data[key] for key in ("name", "actions", "seeds", "views", "members")},
            shared=data.get("shared"),
            colors=list(data.get("colors", [])),
            files=dict(data.get("files", {})),
            is_edited=data.get("checksum", checksum(data)) != checksum(data),
        )
        if not all(isinstance(t, str) for t in (found.name, *found.actions, *found.manifests)):
            raise ValueError("a name is not text")
        counts = len(found.actions) or 1, found.seeds, found.views
        if not all(type(count) is int and count > 0 for count in counts):
            raise ValueError("'seeds' or 'views' is not a count")
        if len(found.members) != counts[0] * counts[1] * counts[2]:
            raise ValueError("'members' is not one for each action, seed and view")
    return found


def check_members(record: SetList, books: Sequence[Manifest]) -> None:
    """Refuse members that are not all from the bake that wrote their list."""
    colors, first = dict(enumerate(record.colors)), books[0]
    for index, book in enumerate(books):
        is_listed = colors.get(index) in (None, book.files.get(book.color.file))
        if not is_listed or (book.recipe, book.columns) != (first.recipe, first.columns):
            raise FlipbookError(
                f"{book.name} is not from the same bake as the rest of {record.name}. Bake the"
                " set again."
            )


def left_behind(path: Path, record: SetList) -> list[str]:
    """What to say of the members that the list at `path` has, and `record` has not."""
    earlier = read_set(path).manifests if path.exists() else []
    names = [name.removesuffix(manifest.SUFFIX) for name in earlier if name not in record.manifests]
    return [f"No longer in the set, and left as they were: {', '.join(names)}."] if names else []
