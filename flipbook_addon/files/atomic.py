"""Write a file that stands alone, without harm to what is there."""

import hashlib
import os
import re
import uuid
from functools import partial
from itertools import count
from pathlib import Path

from ..errors import FlipbookError
from .locks import move
from .transaction import Transaction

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


def stage_sealed(changes: Transaction, path: Path, data: bytes) -> None:
    """Stage a file that holds its own checksum, and keep an edited earlier one beside it."""
    draft, old = _draft(path), path.read_bytes() if path.is_file() else None
    is_edited = old is not None and (not SEAL.search(old) or _sealed(old) != old)
    copy = aside(path) if is_edited else _draft(path)
    changes.undo += (partial(each.unlink, missing_ok=True) for each in (draft, copy))
    _write_durably(draft, _sealed(data))
    if old is not None:
        _write_durably(copy, old)

    def swap() -> None:
        move(draft, path)
        changes.undo.append(path.unlink if old is None else partial(move, copy, path))

    changes.swaps.append(swap)
    if is_edited:
        changes.notes.append(kept_aside(path, copy))
    else:
        changes.afterward.append(partial(copy.unlink, missing_ok=True))


def _draft(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex[:12]}.part")


def _write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def write_atomically(path: Path, data: bytes) -> None:
    """Write one file, so that it is either as it was or complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft(path)
    try:
        _write_durably(draft, data)
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)
