"""One atlas, as a file of the chosen format."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from ..imaging.arrays import Image
from ..spec.job import Encoding
from ..spec.kinds import COLORS
from . import dds
from .images import write_texture


class Texture:
    """`texels` is (height, width, channels), as stored before any compression."""

    def __init__(self, texels: Image, kind: str, encoding: Encoding) -> None:
        self.texels, is_compressed = texels, encoding.file_format.is_compressed
        self._encoding = dds.encoding_of(kind, encoding.motion_layout) if is_compressed else None
        self._straight = encoding.straight if kind == "color" else kind in COLORS

    @cached_property
    def _blocks(self) -> bytes:
        assert self._encoding
        return dds.compress(self.texels, self._encoding)

    def as_played(self) -> Image:
        """The stored values that a GPU will read."""
        if not self._encoding:
            return self.texels
        return dds.decompress(self._blocks, self.texels, self._encoding)

    def write(self, path: Path) -> None:
        if self._encoding:
            dds.write(path, self._blocks, self.texels, self._encoding, straight=self._straight)
        else:
            write_texture(path, self.texels)
