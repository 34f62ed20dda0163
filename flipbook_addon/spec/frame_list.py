"""The record of a plain image sequence: which files are ours, and how to read them."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..errors import FlipbookError
from .kinds import ALPHA_MODES
from .manifest import PassEntry

SUFFIX = ".frames.json"
FOLDER_ENDING = "_frames"


@dataclass(frozen=True)
class FrameList:
    fps: float
    alpha: str | None = None
    passes: dict[str, PassEntry] = field(default_factory=dict)  # Each one's `file` is its folder.
    files: dict[str, str] = field(default_factory=dict)  # Name to SHA-256.
    is_edited = False

    def textures(self) -> list[str]:
        return []

    def with_files(self, file_for: Callable[[str, str], str]) -> FrameList:
        return self

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"


def read_frame_list(path: Path) -> FrameList:
    try:
        data = json.loads(path.read_bytes())
        passes = {kind: PassEntry(**entry) for kind, entry in data.get("passes", {}).items()}
        if not data["fps"] > 0 or data.get("alpha") not in (None, *ALPHA_MODES):
            raise ValueError("its frame rate or alpha is impossible")
        return FrameList(data["fps"], data.get("alpha"), passes, dict(data["files"]))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise FlipbookError(f"{path} is not a list of frames: {error}.") from error


def record_of(frame: Path) -> FrameList | None:
    """The record that lists this frame, if Flipbook wrote it."""
    folder = frame.absolute().parent
    with suppress(OSError, ValueError, FlipbookError):
        record = read_frame_list(folder.with_name(folder.name.removesuffix(FOLDER_ENDING) + SUFFIX))
        return record if f"{folder.name}/{frame.name}" in record.files else None
    return None
