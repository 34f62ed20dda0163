"""Keep a copy of the scene with its simulations baked, since a second run may not be the same."""

import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ....files.atomic import write_atomically
from ....files.locks import locked
from ..contents.outside_files import sampled_hash

PREFIX, RECEIPT = "simulated-to-", "receipt.json"


def _contents(folder: Path) -> bytes:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and path.name != RECEIPT)
    return json.dumps({p.relative_to(folder).as_posix(): sampled_hash(p) for p in files}).encode()


def kept_copy(entry: Path, last: int, simulate: Callable[[Path], None]) -> Path:
    """Return a .blend in a cache's `entry` that reaches frame `last`.

    If there is none, or it is damaged, `simulate` writes it.
    """
    entry.mkdir(parents=True, exist_ok=True)
    with locked(entry / "simulated.lock"):
        for receipt in sorted(entry.glob(f"{PREFIX}*/{RECEIPT}")):
            reaches = int(receipt.parent.name.removeprefix(PREFIX)) >= last
            if reaches and receipt.read_bytes() == _contents(receipt.parent):
                return receipt.with_name("scene.blend")
        folder = entry / f"{PREFIX}{last}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        simulate(folder / "scene.blend")
        write_atomically(folder / RECEIPT, _contents(folder))
    return folder / "scene.blend"


def twin_of(folder: Path, cache: Path, motion: str) -> Path | None:
    """Mark a new copy's `folder` with its motion, and return an earlier one that has it too."""
    (folder / (mark := f"motion-{motion}")).touch()
    # A set's members have their copies one folder further in.
    marks = (each for depth in ("*", "*/*") for each in cache.glob(f"{depth}/{folder.name}/{mark}"))
    for other in (each.parent for each in marks):
        with suppress(OSError):  # It is unfinished, or is being removed.
            if (other / RECEIPT).read_bytes() == _contents(other):
                return other
    return None
