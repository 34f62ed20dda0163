"""All that Flipbook knows of one game engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...spec.gpu import is_compressed
from ...spec.manifest import Manifest
from ...spec.options import Pair
from ...spec.sets import SetList
from .templates import Files

CHECK_FILE = "flipbook_check.json"  # The pictures that an engine's self-check compares with.


class Remedies(NamedTuple):
    """Where the self-check tells the user to look."""

    missing: str  # If nothing is drawn.
    color: str  # If a cell is wrong.
    motion: str  # If only what is between the cells is.


class StoredTexture(NamedTuple):
    """What import settings need to know of a texture."""

    size: Pair
    texel_type: str  # NumPy's name for what a channel holds.
    formats: dict[str, str]  # What it is to be on the GPU, for "desktop" and for "mobile".
    platform: str  # The one of those that it was baked for.

    @property
    def gpu(self) -> str:
        return self.formats[self.platform]

    @property
    def is_compressed(self) -> bool:
        return is_compressed(self.gpu)


class SetMember(NamedTuple):
    """One member of a set, in the engine's folder for that set."""

    label: str
    folder: str  # Its own, within that.
    manifest: Manifest
    stored: Mapping[str, StoredTexture]

    def path(self, file: str) -> str:
        return f"{self.folder}/{file}" if self.folder else file


@dataclass(frozen=True)
class StockPlayer:
    """The engine's own way to play a flipbook."""

    title: str
    name: str  # In a sentence.
    values: Callable[[Manifest, int], dict[str, str]]  # To type in, given the last cell's index.
    needs_square_grid: bool = False
    reads_vectors: bool = True

    def limit(self, grid: Pair | None, layout: str, sdf: bool) -> str:
        """Why it would not play such a flipbook, or nothing."""
        if not self.reads_vectors:
            return ""
        problems = {
            "square grids": self.needs_square_grid and grid and grid[0] != grid[1],
            "the single motion layout": layout != "single",
            "plain alpha, not distance fields": sdf,
        }
        only = " and ".join(problem for problem, applies in problems.items() if applies)
        return only and f"{self.name} plays only {only}. Use the exported material."


@dataclass(frozen=True)
class GameEngine:
    files: Callable[[Manifest, Mapping[str, StoredTexture]], Files]  # Given each texture, by kind.
    steps: Callable[[Manifest], list[str]]  # For its README.
    set_files: Callable[[SetList, Sequence[SetMember]], Files]  # What picks among the members.
    set_steps: Callable[[SetList], list[str]]
    suffixes: tuple[str, ...]  # The textures that it imports as they are. Others become PNG.
    stock: StockPlayer | None = None
    remedies: Remedies | None = None  # For one that has a self-check.
    check_file: str = CHECK_FILE
    texture_folder: str = ""  # With its slash.
    decodes_deep_srgb: bool = True  # One that takes 16 bits for linear is given 8.
    spelled: Callable[[str], str] = str  # Makes a file's name one that it can import.
    # For one that compresses nothing itself: by name, the format of each KTX2 file for a texture.
    precompressed: Callable[[str, StoredTexture], dict[str, str]] = lambda file, stored: {}
