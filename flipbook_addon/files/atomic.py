"""Write a file that stands alone, without harm to what is there."""

from __future__ import annotations

import hashlib
import os
import re
import uuid
from itertools import count
from pathlib import Path

from ..errors import FlipbookError
from .locks import move

SIGNED_WITHIN = 100  # Bytes.
UNSEALED, SEAL = "sha256:" + "0" * 16, re.compile(b"sha256:[0-9a-f]{16}")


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


def aside(path: Path) -> Path:
    """A free name for an edited file, with a suffix that keeps a game engine from importing it."""
    names = (path.with_name(f"{path.name}.edited{n if n > 1 else ''}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def kept_aside(path: Path, copy: Path) -> str:
    return f"You had changed {path.name}, and it needed replacing. Yours is now {copy}."


def _sealed(data: bytes) -> bytes:
    """Fill in the first checksum that `data` has a place for."""
    blank = SEAL.sub(UNSEALED.encode(), data, count=1)
    return SEAL.sub(b"sha256:" + hashlib.sha256(blank).hexdigest()[:16].encode(), blank, count=1)


def write_sealed(path: Path, data: bytes) -> list[str]:
    """Write a file that holds its own checksum. Say where an edited earlier one went."""
    notes = []
    if path.is_file() and (not SEAL.search(old := path.read_bytes()) or _sealed(old) != old):
        write_atomically(copy := aside(path), old)
        notes.append(kept_aside(path, copy))
    write_atomically(path, _sealed(data))
    return notes


def write_atomically(path: Path, data: bytes) -> None:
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
