"""Rendered shots on disk, so that they are read as needed and never all held."""

from __future__ import annotations

import uuid
import zipfile
import zlib
from pathlib import Path

import numpy as np

from ..errors import FlipbookError
from ..files.locks import move
from ..imaging.arrays import Picture
from .protocol import Purpose, Shot


class RenderFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, shot: Shot) -> Path:
        return self.folder / f"{shot.purpose}_{shot.time:.5f}.npz"

    def __contains__(self, shot: Shot) -> bool:
        """Whether the shot is there and whole, by its checksums."""
        try:
            with zipfile.ZipFile(self.path(shot)) as archive:
                return archive.testzip() is None
        except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
            return False

    def write(self, shot: Shot, picture: Picture) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f"{uuid.uuid4().hex}.part"
        try:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for name, layer in picture.items():
                    # Half floats hold light well, but not depths or slow motion.
                    exact = shot.purpose == Purpose.VELOCITY or name == "depth"
                    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                        np.save(file, layer.astype(np.float32 if exact else np.float16))
            move(draft, self.path(shot))
        except OSError as error:
            raise FlipbookError(
                f"Cannot keep a render in {self.folder}: {error.strerror}. Free some space, as"
                " with 'flipbook cache clear', or choose another folder with --cache."
            ) from error
        finally:
            draft.unlink(missing_ok=True)

    def read(self, shot: Shot) -> Picture:
        with zipfile.ZipFile(self.path(shot)) as archive:
            return {
                name.removesuffix(".npy"): np.load(archive.open(name)).astype(np.float32)
                for name in archive.namelist()
            }
