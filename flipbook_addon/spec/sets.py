"""A set: flipbooks of one scene that differ by action, seed or view, and their list."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ..errors import FlipbookError, UsageError
from . import textures
from .manifest import checksum, reading
from .names import checked_name, name_from, repeated
from .options import joined, listed
from .settings import Settings

FORMAT = 1
SUFFIX = ".set.json"
MOST_MEMBERS = 1024


class Member(NamedTuple):
    """With the defaults, it is the scene as it was saved."""

    action: str = ""
    seed: int = 0
    view: int = 0


def members(settings: Settings) -> list[Member]:
    """In the order that every player counts them: views change fastest, and actions slowest."""
    actions = listed(settings.actions) or [""]
    every = product(actions, range(settings.seeds), range(settings.views))
    return [Member(*each) for each in every]


def label(settings: Settings, member: Member) -> str:
    """What tells a member from the others, such as Walk_view2. It is empty outside a set."""
    parts = [
        member.action and name_from(member.action),
        f"seed{member.seed}" if settings.seeds > 1 else "",
        f"view{member.view}" if settings.views > 1 else "",
    ]
    return "_".join(filter(None, parts))


def member_name(settings: Settings, member: Member) -> str:
    return "_".join(filter(None, [settings.name, label(settings, member)]))


def of_each_member(settings: Settings) -> Settings:
    """Members share one window. In a shared atlas they share their times and its height too."""
    if not settings.is_set:
        return settings
    settings = replace(settings, crop=settings.crop.replace("follow", "auto"))
    if not settings.shared_atlas:
        return settings
    if atlas := settings.atlas:
        atlas = atlas[0], max((atlas[1] or atlas[0]) // settings.member_count, 1)
    return replace(settings, timing="even", atlas=atlas)


def of_shared_atlas(each: Settings) -> Settings:
    """The settings of all members in one flipbook, from those of one with its grid settled."""
    grid = each.grid[0], each.grid[1] * each.member_count
    atlas = each.atlas and (each.atlas[0], each.atlas[1] * each.member_count)
    return replace(each, name=f"{each.name}_shared", grid=grid, atlas=atlas, review=False)


def check_together(settings: Settings, frame_aspect: float) -> None:
    """Refuse settings that do not work together, in a set or in one flipbook."""
    each = of_each_member(settings)
    textures.check(each, frame_aspect)
    if not settings.is_set:
        return
    if settings.output != "flipbook":
        raise UsageError(f"A {settings.output} has no views, actions or seeds. Turn those off.")
    if settings.member_count > MOST_MEMBERS:
        raise UsageError(
            f"The set would have {settings.member_count} flipbooks, and may have {MOST_MEMBERS}."
            " Use fewer views, actions or seeds."
        )
    if settings.actions and settings.frames:
        raise UsageError(
            "Each action plays over its own range. Leave out --frames (Custom Range), and give an"
            " action a Manual Frame Range to change its own."
        )
    names = [checked_name(member_name(settings, member)) for member in members(settings)]
    if name := repeated(names):
        raise UsageError(f"Two actions would be written as '{name}'. Rename one.")
    if settings.shared_atlas and (name := repeated([*names, of_shared_atlas(each).name])):
        raise UsageError(
            f"An action and the shared atlas would both be written as '{name}'. Rename the action."
        )
    if settings.shared_atlas and not settings.has_auto_grid:
        textures.check(of_shared_atlas(each), frame_aspect, each.cell_size(frame_aspect))


@dataclass(frozen=True)
class SetList:
    """NAME.set.json. Its files are named relative to it."""

    name: str
    actions: list[str]
    seeds: int
    views: int
    members: list[str]  # Each one's manifest, in the order of `members`.
    shared: str | None = None  # The manifest of the atlas that holds them all.
    files: dict[str, str] = field(default_factory=dict)  # In an engine's folder: name to SHA-256.
    is_edited: bool = False

    @property
    def labels(self) -> list[str]:
        settings = Settings(actions=joined(self.actions), seeds=self.seeds, views=self.views)
        return [label(settings, member) for member in members(settings)]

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


def read_set(path: Path) -> SetList:
    with reading(path, "list of a set", "Bake the set."):
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise FlipbookError(f"{path} is from a newer Flipbook. Update Flipbook.")
        found = SetList(
            **{key: data[key] for key in ("name", "actions", "seeds", "views", "members")},
            shared=data.get("shared"),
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
