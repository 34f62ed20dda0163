"""The manifest: what a flipbook's textures hold, and how to play them. See docs/format.md."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from ..errors import FlipbookError
from ..settings import MOST_CELLS, OPTIONS

FORMAT = 1
SUFFIX = ".flipbook.json"


@dataclass(frozen=True)
class ColorEntry:
    file: str
    alpha: str


@dataclass(frozen=True)
class MotionEntry:
    file: str
    layout: str
    strength: float


@dataclass(frozen=True)
class Manifest:
    name: str
    columns: int
    rows: int
    times: list[float]
    color: ColorEntry
    motion: MotionEntry
    fps: float = 24.0
    period: float | None = None
    window: list[float] = field(default_factory=lambda: [0.0, 0.0, 1.0, 1.0])
    aspect: float | None = None
    ladder: bool = False
    quality: dict[str, Any] | None = None
    files: dict[str, str] = field(default_factory=dict)  # What we wrote: name to SHA-256.

    @property
    def steps(self) -> int:
        return len(self.times) - (not self.period)

    @property
    def frames_per_step(self) -> float:
        return (self.period or self.times[-1] - self.times[0]) / self.steps

    def textures(self) -> list[str]:
        return [self.color.file, self.motion.file]

    def under(self, folder: str) -> Manifest:
        """The same flipbook, with its textures in a subfolder."""

        def moved(entry: Any) -> Any:
            return replace(entry, file=f"{folder}/{entry.file}")

        return replace(self, color=moved(self.color), motion=moved(self.motion))

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2, allow_nan=False) + "\n"


def read_manifest(path: Path) -> Manifest:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise FlipbookError(
                f"{path} is format {data['format']}, from a newer Flipbook; this one reads"
                f" format {FORMAT}. Update Flipbook."
            )
        entries = {
            "name": path.name.removesuffix(".json").removesuffix(".flipbook"),
            **data,
            "color": _known(ColorEntry, data["color"]),
            "motion": _known(MotionEntry, data["motion"]),
        }
        manifest = _known(Manifest, entries)
        _validate(manifest)
    except OSError as error:
        raise FlipbookError(
            f"Cannot read {path}: {error.strerror}. Give the {SUFFIX} file of a bake."
        ) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise FlipbookError(
            f"{path} is not a valid flipbook manifest: {cause}. Restore it, or bake again."
        ) from error
    return manifest


def read_complete(path: Path) -> Manifest:
    """Read a manifest whose textures are all there."""
    manifest = read_manifest(path)
    for name in manifest.textures():
        if not (path.parent / name).is_file():
            raise FlipbookError(
                f"{path.parent / name} is missing. Keep a flipbook's textures beside its manifest."
            )
    return manifest


def _known(kind: Any, data: dict[str, Any]) -> Any:
    names = {each.name for each in fields(kind)}
    try:
        return kind(**{key: value for key, value in data.items() if key in names})
    except TypeError as error:
        raise KeyError(str(error).split("'")[1]) from error


def _validate(manifest: Manifest) -> None:
    m = manifest
    numbers = [m.fps, m.motion.strength, m.period or 0, m.aspect or 0, *m.times, *m.window]
    rules = {
        "a number is not finite": all(map(math.isfinite, numbers)),
        "a name is not text": all(isinstance(text, str) for text in (m.name, *m.textures())),
        "the grid is not two whole numbers in range": all(
            type(count) is int and 1 <= count <= MOST_CELLS for count in (m.columns, m.rows)
        ),
        "'times' does not fit the grid": 2 <= len(m.times) <= m.columns * m.rows,
        "'times' does not rise": len(m.times) < 2 or m.times[-1] > m.times[0],
        "'fps', 'period' or 'aspect' is not positive": min(m.fps, m.period or 1, m.aspect or 1) > 0,
        "'window' is not four numbers": len(m.window) == 4,
        "'files' is not a table": isinstance(m.files, dict),
        "the alpha mode is unknown": m.color.alpha in OPTIONS["alpha"].choices,
        "the motion layout is unknown": m.motion.layout in OPTIONS["motion_layout"].choices,
    }
    for problem, holds in rules.items():
        if not holds:
            raise ValueError(problem)
