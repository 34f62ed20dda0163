"""Write a file that stands alone, without harm to what is there."""

from __future__ import annotations

import os
import uuid
from pathlib import Path

from ..errors import FlipbookError
from .locks import move

SIGNED_WITHIN = 100  # Bytes.


def in_the_way(path: Path) -> FlipbookError:
    return FlipbookError(
        f"{path} is in the way, and Flipbook did not write it."
        " Move it, or choose another name or folder."
    )


def check_ours(path: Path, signature: str) -> None:
    """Refuse a file that does not carry our `signature` at its start."""
    if path.is_file():
        with path.open("rb") as file:
            if signature.encode() in file.read(SIGNED_WITHIN):
                return
    if os.path.lexists(path):
        raise in_the_way(path)


def write_whole(path: Path, data: bytes) -> None:
    """Write one file, so that it is either as it was or complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)
