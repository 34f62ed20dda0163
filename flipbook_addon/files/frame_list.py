"""The record of a plain image sequence, so that a later run knows which files are ours."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..errors import FlipbookError

SUFFIX = ".frames.json"


@dataclass(frozen=True)
class FrameList:
    fps: float
    files: dict[str, str] = field(default_factory=dict)  # Name to SHA-256.

    def textures(self) -> list[str]:
        return []

    def with_files(self, file_for: Callable[[str, str], str]) -> FrameList:
        return self

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"


def read_frame_list(path: Path) -> FrameList:
    try:
        data = json.loads(path.read_bytes())
        return FrameList(data["fps"], dict(data["files"]))
    except (ValueError, KeyError, TypeError) as error:
        raise FlipbookError(f"{path} is not a list of frames.") from error
