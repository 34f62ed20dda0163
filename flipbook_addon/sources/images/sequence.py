"""Find a numbered sequence's files, and check that they belong together."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from ...errors import FlipbookError
from ...files.images import SUFFIXES, Header, read_header
from ...spec.manifest import SUFFIX

MOST_FRAMES = 100_000
ANY_FRAME = ("frame", "img", "image", "untitled")  # These say less than a folder's name does.
NUMBER = re.compile(r"(?<![0-9])[0-9]+")


@dataclass(frozen=True)
class NumberedFiles:
    name: str
    paths: dict[int, Path]  # In rising order.

    @property
    def spacing(self) -> int:
        return math.gcd(*(b - a for a, b in pairwise(self.paths))) or 1


def _stem(path: Path) -> str:
    return unicodedata.normalize("NFC", path.stem)


def images_in(folder: Path) -> list[Path]:
    """The folder's images, less hidden files and the textures of flipbooks packed into it."""
    paths = sorted(folder.iterdir())
    packed = tuple(f"{p.name.removesuffix(SUFFIX)}_" for p in paths if p.name.endswith(SUFFIX))
    return [
        path
        for path in paths
        if path.suffix.lower() in SUFFIXES
        and not path.name.startswith(".")
        and not (path.name.startswith(packed) and not path.stem[-1].isdigit())
    ]


def sequences_in(folder: Path) -> list[NumberedFiles]:
    """Group a folder's numbered images. The frame number is the last number that varies."""
    families: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for path in images_in(folder):
        *texts, ending = NUMBER.split(_stem(path))
        if texts:
            # A minus sign is part of the number, so it must not set a file apart.
            texts = [text.removesuffix("-") for text in texts]
            families[(*texts, ending, path.suffix.lower())].append(path)
    return [sequence for family in families.values() for sequence in _split(family)]


def _split(family: list[Path]) -> list[NumberedFiles]:
    matches = {path: list(NUMBER.finditer(_stem(path))) for path in family}
    variety = [len({m[0] for m in column}) for column in zip(*matches.values(), strict=True)]
    place = max(range(len(variety)), key=lambda index: (variety[index], index))
    groups: dict[tuple[str, ...], list[tuple[str, int, Path]]] = defaultdict(list)
    for path, found in matches.items():
        others = tuple(match[0] for index, match in enumerate(found) if index != place)
        groups[others].append((_stem(path)[: found[place].start()], int(found[place][0]), path))
    return [_numbered(group) for group in groups.values()]


def _numbered(group: list[tuple[str, int, Path]]) -> NumberedFiles:
    prefix = min((before for before, _, _ in group), key=len)
    # "fire-001" has a separator; "fire_-001", and "-001" beside "001", have a minus sign.
    if re.search(r"(^|[_.-])-$", prefix):
        prefix = prefix[:-1]
    paths: dict[int, Path] = {}
    for before, number, path in group:
        frame = number if before == prefix else -number
        if paths.setdefault(frame, path) != path:
            raise FlipbookError(
                f"{paths[frame]} and {path.name} are both frame {frame}. Remove one of them."
            )
    name = prefix.rstrip("_-. (")
    if len(name) <= 1 or name.lower() in ANY_FRAME:
        name = group[0][2].resolve().parent.name or name
    return NumberedFiles(name, dict(sorted(paths.items())))


def only_sequence(folder: Path) -> NumberedFiles:
    found = [sequence for sequence in sequences_in(folder) if len(sequence.paths) > 1]
    if not found:
        raise FlipbookError(
            f"{folder} has no sequence of two or more numbered images"
            f" ({', '.join(SUFFIXES)}). Give a folder of frames, or a sheet's own file."
        )
    if len(found) > 1:
        examples = " and ".join(next(iter(each.paths.values())).name for each in found[:4])
        raise FlipbookError(
            f"{folder} holds {len(found)} sequences: {examples}."
            " Give one frame of the sequence that you want."
        )
    return found[0]


def checked_headers(sequence: NumberedFiles) -> dict[int, Header]:
    """Refuse gaps and mixed sizes, from names and headers alone."""
    paths = sequence.paths
    if len(paths) > MOST_FRAMES:
        raise FlipbookError(
            f"The sequence has {len(paths)} frames, over the limit of {MOST_FRAMES}."
            " Choose a part with --frames."
        )
    for before, after in pairwise(paths):
        if after - before != sequence.spacing:
            raise FlipbookError(
                f"Frame {before + sequence.spacing} is missing, between {paths[before]} and"
                f" {paths[after].name}. Render it again, or leave it out with --frames."
            )
    headers = {number: read_header(path) for number, path in paths.items()}
    usual = Counter(header.size for header in headers.values()).most_common(1)[0][0]
    for number, header in headers.items():
        if header.size != usual:
            raise FlipbookError(
                f"{paths[number]} is {header.size[0]} x {header.size[1]} px, but other frames are"
                f" {usual[0]} x {usual[1]}. Render them all at one size."
            )
    return headers
