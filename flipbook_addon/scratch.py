"""Temporary folders: one for each piece of work, and none left behind by a command that died."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import FlipbookError

PREFIX = "flipbook-"
LOCK = ".in-use.lock"
MARKER = ".flipbook-scratch"  # Written once the lock is held. It tells our folders from others.
ALMOST_NOTHING = 1 << 20  # Bytes.


def is_held(lock: Path) -> bool:
    """Whether a process that is still running holds this lock."""
    from filelock import FileLock, Timeout  # It takes longer to load than the whole add-on.

    with suppress(Timeout), FileLock(lock, timeout=0):
        return False
    return True


def _remove_abandoned() -> None:
    for marker in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{MARKER}"):
        with suppress(OSError):  # Another user's, or one that has just been removed.
            if not (marker.parent.is_symlink() or is_held(marker.with_name(LOCK))):
                shutil.rmtree(marker.parent)


def _lack_of_room(what: str) -> FlipbookError:
    folder = Path(tempfile.gettempdir())
    # A child Blender's temporary folder is inside the user's own.
    folder = next((p.parent for p in folder.parents if (p / MARKER).exists()), folder)
    return FlipbookError(
        f"The temporary folder, {folder}, {what}. Free some space on its disk, or set the TMPDIR"
        " environment variable to a folder on another."
    )


def check_room(needed: float) -> None:
    """Refuse work that needs more bytes than the temporary folder has."""
    if (free := shutil.disk_usage(tempfile.gettempdir()).free) < needed:
        raise _lack_of_room(
            f"has {free / 2**20:.0f} MiB free, and this needs at least {needed / 2**20:.0f} MiB"
        )


@contextmanager
def explained_if_full() -> Iterator[None]:
    """A failed write seldom says where it was, so the temporary folder's room is looked at."""
    try:
        yield
    except OSError as error:
        if shutil.disk_usage(tempfile.gettempdir()).free > ALMOST_NOTHING:
            raise
        raise _lack_of_room("is full") from error


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A file that a virus scanner still holds is left behind, which is no reason to fail."""
    from filelock import FileLock

    _remove_abandoned()
    with (
        explained_if_full(),
        tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as name,
        FileLock(Path(name, LOCK)),
    ):
        Path(name, MARKER).touch()
        (folder := Path(name, "work")).mkdir()
        with explained_if_full():  # Before its files are removed, which makes room again.
            yield folder
