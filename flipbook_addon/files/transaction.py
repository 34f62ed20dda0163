"""Publish all that a job made, or none of it."""

import ctypes
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ..errors import FlipbookError
from .locks import locked, move

LOCK = ".flipbook.lock"  # One for the whole output folder.
AT_FDCWD, EXCHANGE = -100, 2  # The flag is the same in Linux's renameat2 and macOS's renamex_np.

Step = Callable[[], object]


@dataclass
class Transaction:
    """Files are staged beside their places first, so that a full disk changes nothing."""

    swaps: list[Step] = field(default_factory=list)  # They put the staged files in place.
    undo: list[Step] = field(default_factory=list)  # They take back each step so far.
    afterward: list[Step] = field(default_factory=list)  # They clear the old files away.
    notes: list[str] = field(default_factory=list)  # What there is to say of edited files.

    def draft_of(self, folder: Path) -> Path:
        """Return a hidden copy of `folder` to change, which then takes its place as a whole."""
        folder = folder.resolve()
        draft = folder.with_name(f".{short_tag(folder.name)}")
        if (parked := draft.with_suffix(".old")).exists() and not folder.exists():
            move(parked, folder)  # A process died in the middle of `_exchange`.
        for leftover in (draft, parked):
            shutil.rmtree(leftover, ignore_errors=True)
        for steps in (self.undo, self.afterward):
            steps.append(partial(shutil.rmtree, draft, ignore_errors=True))
        if existed := folder.exists():
            shutil.copytree(folder, draft, symlinks=True)

        def swap() -> None:
            if existed:
                _exchange(draft, folder)
                self.undo.append(partial(_exchange, draft, folder))
            else:
                move(draft, folder)
                self.undo.append(partial(move, folder, draft))

        self.swaps.append(swap)
        return draft


def short_tag(name: str) -> str:
    """Staged names are short, so that they fit wherever the real ones do."""
    return hashlib.sha256(os.fsencode(name.lower())).hexdigest()[:8]


def _exchange(draft: Path, folder: Path) -> None:
    """Swap two folders: in one step where the system and the disk can, and else in three."""
    if sys.platform != "win32":
        system, (first, second) = ctypes.CDLL(None), map(os.fsencode, (draft, folder))
        if sys.platform == "darwin":
            failed = system.renamex_np(first, second, EXCHANGE)
        else:
            failed = system.renameat2(AT_FDCWD, first, AT_FDCWD, second, EXCHANGE)
        if not failed:
            return
    move(folder, parked := draft.with_suffix(".old"), folder)
    try:
        move(draft, folder)
    except BaseException:
        move(parked, folder)
        raise
    move(parked, draft)


@contextmanager
def transaction(folder: Path) -> Iterator[Transaction]:
    """What is staged inside the block is swapped in as it ends, or else all taken back."""
    changes = Transaction()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder / LOCK):
            try:
                yield changes
                for swap in changes.swaps:
                    swap()
            except BaseException:
                # If this fails too, the spare copies stay, and the manifests point at them.
                for step in reversed(changes.undo):
                    step()
                raise
            for step in changes.afterward:
                step()
    except OSError as error:
        raise FlipbookError(
            f"Cannot write to {folder}: {error.strerror or error}. Free some space there, or"
            " choose another output folder. Earlier output is unchanged."
        ) from error
