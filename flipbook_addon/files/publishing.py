"""Put a record and the files that it lists in the output folder, and keep the artist's edits."""

import ctypes
import hashlib
import math
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import FlipbookError
from ..spec import frame_list, sets
from ..spec.formats import TEXTURE_SUFFIXES
from ..spec.frame_list import FrameList
from ..spec.manifest import SUFFIX, Manifest, read_manifest
from ..spec.names import checked_name
from .atomic import aside, in_the_way, kept_aside, write_atomically
from .locks import locked, move
from .transaction import LOCK, Step, Transaction, short_tag

Record = Manifest | FrameList | sets.SetList
READERS: dict[str, Callable[[Path], Record]] = {
    SUFFIX: read_manifest,
    frame_list.SUFFIX: frame_list.read_frame_list,
    sets.SUFFIX: sets.read_set,
}
IMPORT_SETTINGS = (".import", ".meta")  # Engines rewrite these themselves.
LONGEST_WINDOWS_PATH = 259
LONGEST_STAGED_NAME = len(".123456789012/s99.dds")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digests(folder: Path) -> dict[str, str]:
    """Of every file under it, by name."""
    paths = filter(Path.is_file, sorted(folder.rglob("*")))
    return {path.relative_to(folder).as_posix(): digest(path) for path in paths}


def protected(sources: Iterable[Path]) -> frozenset[Path]:
    return frozenset(source.resolve() for source in sources)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _copy_durably(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    _flush(target)


def _path_limit() -> float:
    if sys.platform != "win32":
        return math.inf
    are_long = getattr(ctypes.windll.ntdll, "RtlAreLongPathsEnabled", lambda: 0)
    return math.inf if are_long() & 0xFF else LONGEST_WINDOWS_PATH


class _Update(NamedTuple):
    """What publishing does to one folder. Files are named relative to it."""

    record: Record
    earlier: dict[str, str]  # The digest of each file that we wrote before.
    written: list[str]
    asides: dict[str, Path]  # Where each edited file goes that must make way.
    stale: set[str]


class Destination:
    """Where one record and its files go: the output folder `root`, or `within` it."""

    def __init__(
        self,
        root: Path,
        name: str,
        suffix: str = SUFFIX,
        within: str = "",
        sources: frozenset[Path] = frozenset(),
    ) -> None:
        """`sources` are files that must never be replaced or removed, as `protected` gives them."""
        self.root, self.name, self.sources = root.absolute(), checked_name(name), sources
        self.folder = self.root / within
        self.manifest, self._read = self.folder / f"{name}{suffix}", READERS[suffix]

    def check(self, names: Collection[str]) -> None:
        """Refuse now if writing `names` would fail or do harm."""
        self._check_folder(names)
        if self.folder.is_dir():
            with locked(self.root / LOCK):
                self._replaceable(names)

    def _check_folder(self, names: Collection[str]) -> None:
        longest = max(LONGEST_STAGED_NAME, *map(len, [self.manifest.name, *names]))
        if (length := len(str(self.folder)) + 1 + longest) > _path_limit():
            raise FlipbookError(
                f"A path in {self.folder} would be {length} characters long, and Windows stops at"
                f" {LONGEST_WINDOWS_PATH}. Choose a shorter name or folder."
            )
        try:
            nearest = next(p for p in (self.folder, *self.folder.parents) if p.exists())
            # Not TemporaryFile, which on Windows tries billions of names where it may not write.
            trial = nearest / f".{uuid.uuid4().hex[:12]}"
            trial.touch(exist_ok=False)
        except (OSError, StopIteration) as error:
            cause = getattr(error, "strerror", "its drive is not there")
            raise FlipbookError(
                f"Cannot write to {self.folder}: {cause}. Choose another output folder."
            ) from error
        with suppress(OSError):
            trial.unlink()

    def _replaceable(self, names: Collection[str]) -> dict[str, str]:
        """Check that `names` are free, or ours and not held open. Return what we wrote before."""
        ours: dict[str, str] = {}
        if self.manifest.exists():
            try:
                ours = self._read(self.manifest).files
            except FlipbookError as error:
                raise FlipbookError(
                    f"{self.manifest.name} is in the way, and cannot be replaced. {error}"
                    " Or else move it, or choose another name or folder."
                ) from error
        for name in names:
            path = self.folder / name
            if path.resolve() in self.sources:
                raise FlipbookError(
                    f"The output would overwrite its own source, {path}."
                    " Choose another name or folder."
                )
            if path.is_dir() or (os.path.lexists(path) and name not in ours):
                raise in_the_way(path)
        if sys.platform == "win32":  # Only there can an open file not be replaced.
            for path in (self.manifest, *(self.folder / name for name in names)):
                if path.exists():
                    move(path, path)
        return ours

    def _planned(
        self,
        record: Record,
        files: dict[str, str],
        notes: list[str],
        *,
        settled: tuple[str, ...] = (),
        stays: Callable[[str], bool] = lambda name: False,
    ) -> _Update:
        """Decide what becomes of each file. `files` are the new ones' digests.

        A file that someone has changed is theirs. It stays in place if we have nothing new for it,
        or if its suffix is one of the `settled`; otherwise it is renamed. An earlier file that is
        not written again is removed, unless it was changed or `stays` says so.
        """
        self._check_folder(files)
        earlier = self._replaceable(files)
        present = {name for name in earlier if (self.folder / name).is_file()}
        others = {name for name in present if name not in files and stays(name)}
        ours = set(earlier.values())
        edited = {name for name in present - others if digest(self.folder / name) not in ours}
        kept = {
            name
            for name in edited
            if name not in files
            or name.endswith(settled)
            or (files[name] == earlier[name] and Path(name).suffix not in TEXTURE_SUFFIXES)
        }
        if self.manifest.exists() and self._read(self.manifest).is_edited:
            edited.add(self.manifest.name)
        asides = {name: aside(self.folder / name) for name in sorted(edited - kept)}
        notes += [kept_aside(self.folder / name, path) for name, path in asides.items()]
        notes += [
            f"Kept your edits to {self.folder / name}."
            + (" Delete it to get a new one." if name in files else " It is no longer used.")
            for name in sorted(kept)
            if not name.endswith(IMPORT_SETTINGS)
        ]
        listed = files | {name: earlier[name] for name in sorted(kept | others)}
        written = [name for name in files if name not in kept]
        return _Update(
            replace(record, files=listed), earlier, written, asides, present - set(listed)
        )

    def write_draft(
        self,
        changes: Transaction,
        draft: Path,
        record: Record,
        finished: Path,
        settled: tuple[str, ...],
    ) -> None:
        """Put the record, and all under `finished`, in `draft`: a copy of this folder."""
        update = self._planned(record, digests(finished), changes.notes, settled=settled)
        for name, path in update.asides.items():
            move(draft / name, draft / path.relative_to(self.folder))
        for name in update.written:
            (draft / name).unlink(missing_ok=True)  # It may be a link to a file elsewhere.
            _copy_durably(finished / name, draft / name)
        self._remove(draft, update.stale)
        write_atomically(draft / self.manifest.name, update.record.to_json().encode())

    def stage(
        self,
        changes: Transaction,
        record: Record,
        finished: Path,
        files: dict[str, str] | None = None,
        stays: Callable[[str], bool] = lambda name: False,
    ) -> None:
        """Stage the record, and all under `finished`, in a folder that others share.

        Several files cannot be renamed at once. So the manifest points at a complete spare copy
        while they are, and describes one whole flipbook whenever the process dies.
        """
        update = self._planned(record, files or digests(finished), changes.notes, stays=stays)
        if copy := update.asides.get(self.manifest.name):
            _copy_durably(self.manifest, copy)
            changes.undo.append(copy.unlink)
        tag = short_tag(self.manifest.name)
        staging = self.folder / f".{tag}{uuid.uuid4().hex[:4]}"
        changes.undo.append(partial(shutil.rmtree, staging, ignore_errors=True))
        self._stage(staging, finished, update.written, update.record, update.earlier)
        changes.swaps.append(partial(self._swap, staging, update, changes.undo))

        def clear_away() -> None:
            self._remove(self.folder, update.stale)
            for leftover in self.folder.glob(f".{tag}????"):
                shutil.rmtree(leftover, ignore_errors=True)

        changes.afterward.append(clear_away)

    def _stage(
        self,
        staging: Path,
        finished: Path,
        names: list[str],
        final: Record,
        earlier: dict[str, str],
    ) -> None:
        staging.mkdir(parents=True)
        for index, name in enumerate(names):
            _copy_durably(finished / name, staging / f"n{index}")
        spares = {
            name: f"{staging.name}/s{index}{Path(name).suffix}"
            for index, name in enumerate(final.textures())
        }
        for name, spare in spares.items():
            _copy_durably(finished / name, self.folder / spare)
        # After a crash, a file may be the old one or the new one, and both are ours.
        old = {f"{staging.name}/o{i}": earlier[n] for i, n in enumerate(names) if n in earlier}
        interim = replace(final, files=earlier | old | final.files)
        interim = interim.with_files(lambda kind, file: spares[file])
        for name, record in (("final", final), ("interim", interim)):
            (staging / name).write_bytes(record.to_json().encode())
            _flush(staging / name)
        if self.manifest.exists():
            _copy_durably(self.manifest, staging / "earlier")

    def _swap(self, staging: Path, update: _Update, undo: list[Step]) -> None:
        """Rename the staged files into place, and tell `undo` how to take each step back."""
        move(staging / "interim", self.manifest)
        if (staging / "earlier").exists():
            undo.append(partial(move, staging / "earlier", self.manifest))
        else:
            undo.append(self.manifest.unlink)
        for index, name in enumerate(update.written):
            path, old = self.folder / name, update.asides.get(name, staging / f"o{index}")
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                move(path, old, path)
                undo.append(partial(move, old, path))
            move(staging / f"n{index}", path)
            undo.append(partial(move, path, staging / f"n{index}", path))
        move(staging / "final", self.manifest)

    def _remove(self, folder: Path, stale: Iterable[str]) -> None:
        root = folder.resolve()
        for name in stale:
            path = (folder / name).resolve()
            if path.is_relative_to(root) and (self.folder / name).resolve() not in self.sources:
                with suppress(OSError):  # It is held open, and does no harm.
                    path.unlink()
                    if path.parent != root and not any(path.parent.iterdir()):
                        path.parent.rmdir()
