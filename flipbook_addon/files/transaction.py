"""Publish all that a job made, or none of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import FlipbookError
from .locks import locked

LOCK = ".flipbook.lock"  # One for the whole output folder.
Undo = list[Callable[[], object]]  # What takes back each step so far.
# It pauses three times: with its files staged beside their places, with them swapped in, and with
# the old ones cleared away. Each time it gives what there is to say of edited files.
Parcel = Callable[[Undo], Iterator[list[str]]]


def publish(folder: Path, parcels: Iterable[Parcel]) -> list[str]:
    """Every parcel is staged before any is swapped in, so that a full disk changes nothing."""
    undo: Undo = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder / LOCK):
            under_way = [parcel(undo) for parcel in parcels]
            try:
                for each in under_way * 2:
                    next(each)
            except BaseException:
                # If this fails too, the spare copies stay, and the manifests point at them.
                for step in reversed(undo):
                    step()
                raise
            return [note for each in under_way for note in next(each)]
    except OSError as error:
        raise FlipbookError(
            f"Cannot write to {folder}: {error.strerror}. Free some space there, or"
            " choose another output folder. Earlier output is unchanged."
        ) from error
