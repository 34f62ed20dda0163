"""Put a flipbook's files in the output folder whole, or not at all."""

from __future__ import annotations

import glob
import hashlib
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ..errors import FlipbookError
from .frame_list import FrameList, read_frame_list
from .manifest import SUFFIX, Manifest, read_manifest
from .names import checked_name
from .whole import in_the_way, write_whole

Record = Manifest | FrameList


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock that the system frees if we are killed, and leave no file behind."""
    while True:
        with path.open("ab") as file:
            if sys.platform == "win32":
                import msvcrt

                try:
                    msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
                except OSError:  # It gives up after ten seconds.
                    continue
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX)
            if not os.fstat(file.fileno()).st_nlink:
                continue  # Its last holder removed it while we waited.
            try:
                yield
            finally:
                with suppress(OSError):
                    path.unlink()
            return


def _copy_durably(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    with target.open("rb+") as file:
        os.fsync(file.fileno())


class Destination:
    """Where one flipbook goes. `sources` are files that must never be replaced or removed."""

    def __init__(
        self, folder: Path, name: str, sources: Collection[Path] = (), suffix: str = SUFFIX
    ) -> None:
        self.folder, self.name = folder.absolute(), checked_name(name)
        self.manifest = self.folder / f"{name}{suffix}"
        self._read = read_manifest if suffix == SUFFIX else read_frame_list
        self.sources = {source.resolve() for source in sources}

    def check(self, names: Collection[str]) -> dict[str, str]:
        """Refuse now if writing `names` would fail or do harm. Return what we wrote before."""
        try:
            nearest = next(p for p in (self.folder, *self.folder.parents) if p.exists())
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise FlipbookError(
                f"Cannot write to {self.folder}: {error.strerror}. Choose another output folder."
            ) from error
        ours: dict[str, str] = {}
        if self.manifest.exists():
            try:
                ours = self._read(self.manifest).files
            except FlipbookError as error:
                raise FlipbookError(
                    f"{self.manifest} is in the way, and this Flipbook cannot read it."
                    " Move it, or choose another name or folder."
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
        return ours

    def edited(self, suffixes: tuple[str, ...]) -> list[str]:
        """Our files with these suffixes that are no longer as we wrote them."""
        return [
            name
            for name, written in self.check([]).items()
            if name.endswith(suffixes)
            and (self.folder / name).is_file()
            and digest(self.folder / name) != written
        ]

    def publish(self, manifest: Record, finished: Path, editable: tuple[str, ...] = ()) -> Path:
        """Move in everything under the folder `finished`, and return the manifest's path.

        A file with an `editable` suffix stays as it is, if someone has changed it.

        Several files cannot be renamed at once. So the manifest points at a complete spare copy
        while they are, and describes one whole flipbook whenever the process dies.
        """
        files = {
            path.relative_to(finished).as_posix(): digest(path)
            for path in sorted(finished.rglob("*"))
            if path.is_file()
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        with locked(self.folder / f".{self.name}.lock"):
            earlier = self.check(files)
            kept = {name: earlier[name] for name in self.edited(editable) if name in files}
            files |= kept
            staging = self.folder / f".{self.name}.{uuid.uuid4().hex[:12]}.staging"
            interim = replace(manifest.under(f"{staging.name}/spare"), files=earlier | files)
            try:
                self._stage(staging, finished, replace(manifest, files=files), interim)
            except BaseException:
                shutil.rmtree(staging, ignore_errors=True)
                raise
            (staging / "interim.json").replace(self.manifest)
            for name in files.keys() - kept.keys():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / "new" / name).replace(self.folder / name)
            self._remove({name: earlier[name] for name in earlier.keys() - files.keys()})
            (staging / "final.json").replace(self.manifest)
            for leftover in self.folder.glob(f".{glob.escape(self.name)}.{'?' * 12}.staging"):
                shutil.rmtree(leftover, ignore_errors=True)
        return self.manifest

    def _stage(self, staging: Path, finished: Path, final: Record, interim: Record) -> None:
        for name in final.files:
            _copy_durably(finished / name, staging / "new" / name)
        for name in final.textures():
            _copy_durably(finished / name, staging / "spare" / name)
        for name, manifest in (("final.json", final), ("interim.json", interim)):
            write_whole(staging / name, manifest.to_json().encode())

    def _remove(self, stale: dict[str, str]) -> None:
        """Delete an earlier bake's files that this one has no use for, if nobody changed them."""
        root = self.folder.resolve()
        for name, written in stale.items():
            path = (self.folder / name).resolve()
            ours = path.is_relative_to(root) and path not in self.sources
            if ours and path.is_file() and digest(path) == written:
                path.unlink()
                if path.parent != root and not any(path.parent.iterdir()):
                    path.parent.rmdir()
