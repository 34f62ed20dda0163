"""The manifest: what a flipbook's textures hold, and how to play them. See docs/format.md."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import FlipbookError
from .formats import format_of
from .gpu import ASTC
from .kinds import (
    ALPHA_MODES,
    GLOW,
    LIGHT,
    PLAYED,
    RAMP_STOPS,
    SIX_WAY,
    Rectangle,
    light_terms,
    motion_grid,
)
from .options import Pair
from .settings import MOST_CELLS, MOST_VARYING_CELLS, OPTIONS

FORMAT = 5
SIDES = ("left", "top", "right", "bottom")  # In the order of a window's edges.
WEAKEST_STRENGTH = 1e-4  # That of vectors which are all at rest.
EVEN = 0.05  # A cell that is less than this share of a step out of place is evenly timed.
OPTIONAL_KEYS = (
    "sdf",
    "light",
    "passes",
    "packed",
    "windows",
    "packing",
    "cutout",
    "cutouts",
    "frame_size",
    "pivot",
    "variants",
    "recipe",
    "source",
    "dissolve",
    "held",
    "fade_out",
    "cut_sides",
    "smoke_color",
    "firelight",
    "view",
    "gpu",
    "memory",
    "fallbacks",
)
SUFFIX = ".flipbook.json"
NUMBER_KEYS = ("format", "columns", "rows", "fps", "period", "aspect", "mips", "strength", "spread")
LIST_KEYS = ("times", "window")


@dataclass(frozen=True)
class ColorEntry:
    file: str
    alpha: str
    fire_opacity: float | None = None  # The look that its alpha has, if it was baked with one.
    may_premultiply: bool = False  # In an engine's copy.


@dataclass(frozen=True)
class MotionEntry:
    file: str
    layout: str
    strength: float


@dataclass(frozen=True)
class SdfEntry:
    file: str
    spread: float
    fades: bool = False  # Its green is an opacity. The edge alone would stay solid to the end.


@dataclass(frozen=True)
class PassEntry:
    file: str
    range: list[float] = field(default_factory=lambda: [0.0, 1.0])  # What 0 and 1 stand for.
    srgb: bool = False
    green: str = "up"  # Of a normal.
    color: list[float] = field(default_factory=lambda: [1.0, 1.0, 1.0])  # Of six-way's grays.
    ramp: list[list[float]] | None = None  # Evenly spaced sRGB colors, which its alpha picks among.


@dataclass(frozen=True)
class LightEntry:
    """Fitted light. A light has a weight for each of the texture's channels, and then a bias."""

    file: str
    suns: list[list[float]]  # For each of `light_terms`.
    sky: list[float]
    baked: list[float]  # The scene's own light, which the unlit card shows.
    baked_color: list[float]
    color: list[float]  # What the color texture is multiplied by.
    ramp: list[list[float]] | None = None  # With one, the color's red is a mask of the fire.


@dataclass(frozen=True)
class PackedEntry:
    file: str
    channels: list[str]


@dataclass(frozen=True)
class Packing:
    """Where each cell is in every texture but the vectors', which keeps the grid."""

    columns: int  # Of tiles.
    rows: int
    rectangles: list[Rectangle]

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Packing:
        rectangles = [Rectangle(*each) for each in data["rectangles"]]
        return cls(data["columns"], data["rows"], rectangles)


@dataclass(frozen=True)
class Variants:
    """A set in one atlas: each member has an equal band of rows, and views count fastest."""

    count: int
    views: int = 1
    lengths: list[float] | None = None  # Each member's, as `times` counts. None if they are alike.


@dataclass(frozen=True)
class ViewTransform:
    """Blender's color management, as a bake had it."""

    display: str
    transform: str
    look: str
    exposure: float
    gamma: float


def card_shape(aspect: float) -> tuple[float, float]:
    """A card's width and height, where the longer is 1."""
    return min(aspect, 1), min(1 / aspect, 1)


class Card(NamedTuple):
    """In meters from the pivot, with x right and y up."""

    left: float
    bottom: float
    width: float
    height: float

    @property
    def longer_side(self) -> float:
        return max(self.width, self.height)

    def point(self, x: float, y: float) -> tuple[float, float]:
        """Where a point of the card is, given from its top left in shares of its sides."""
        return self.left + x * self.width, self.bottom + (1 - y) * self.height


ENTRIES = {"color": ColorEntry, "motion": MotionEntry, "sdf": SdfEntry, "packed": PackedEntry}
ENTRIES[LIGHT] = LightEntry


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
    dissolve: float | None = None  # For how long, from its start, a loop is blended with its end.
    held: float | None = None  # If each cell is held until the next, for how long the last is.
    fade_out: float = 0  # The fraction of its length over which a ready card erodes, at its end.
    cut_sides: list[str] = field(default_factory=list)  # Of the frame. A card fades toward them.
    smoke_color: list[float] | None = None  # Of its brighter parts: linear, with no alpha in it.
    firelight: list[list[float]] | None = None  # At even times, the fire's mean color and center.
    view: ViewTransform | None = None  # The view transform that its colors have been through.
    window: list[float] = field(default_factory=lambda: [0.0, 0.0, 1.0, 1.0])
    windows: list[list[float]] | None = None  # Each cell's own.
    packing: Packing | None = None
    cutout: list[list[float]] | None = None  # Corners in the cell, from its top left.
    cutouts: list[list[float]] | None = None  # Each step's box, and the cuts of its corners.
    frame_size: list[float] | None = None  # The whole source frame's, in meters.
    pivot: list[float] | None = None  # In the terms of `window`.
    aspect: float | None = None
    mips: int = 0  # The last mip level at which color cells are wholly apart.
    ladder: bool = False
    sdf: SdfEntry | None = None
    light: LightEntry | None = None
    passes: dict[str, PassEntry] = field(default_factory=dict)
    packed: PackedEntry | None = None
    variants: Variants | None = None
    gpu: dict[str, str] = field(default_factory=dict)  # By kind, the format that it is meant for.
    memory: int = 0  # Of all its textures in those formats, with mips, in bytes.
    fallbacks: dict[str, str] = field(default_factory=dict)  # By kind, the PNG beside a KTX2.
    quality: dict[str, Any] | None = None
    recipe: str = ""  # Of the job that made it.
    source: dict[str, Any] | None = None  # What that job knew of its source, to settle it again.
    files: dict[str, str] = field(default_factory=dict)  # What we wrote: name to SHA-256.
    is_edited: bool = False  # Since we wrote it, by its checksum.

    @property
    def steps(self) -> int:
        return len(self.times) if self.period or self.held else len(self.times) - 1

    @property
    def variant_count(self) -> int:
        return self.variants.count if self.variants else 1

    @property
    def variant_cells(self) -> int:
        """From one variant's first cell to the next one's."""
        return self.columns * self.rows // self.variant_count

    @property
    def frames_per_step(self) -> float:
        return self.length / self.steps

    @property
    def length(self) -> float:
        """From the first cell to the last, or once around a loop, as `times` counts."""
        return self.period or self.times[-1] - self.times[0] + (self.held or 0)

    @property
    def lengths(self) -> list[float]:
        """The same for each variant."""
        own = self.variants.lengths if self.variants else None
        return own or [self.length] * self.variant_count

    @property
    def seconds(self) -> float:
        return self.length / self.fps

    @property
    def take_seconds(self) -> list[float]:
        """Return how long each action and seed of a shared atlas lasts. Its views are alike."""
        views = self.variants.views if self.variants else 1
        return [length / self.fps for length in self.lengths[::views]]

    def is_srgb(self, kind: str) -> bool:
        if kind == "color":
            return not format_of(self.color.file).keeps_scene_light
        return kind in self.passes and self.passes[kind].srgb

    def tiles(self, kind: str) -> Pair:
        """Return how many equal parts a texture has, across and down. Unpacked, each is a cell."""
        if kind == "motion":
            return motion_grid((self.columns, self.rows), self.motion.layout)
        return (self.packing or self).columns, (self.packing or self).rows

    @property
    def knots(self) -> list[float]:
        """When each cell shows, and then a loop's first again, from 0 to 1."""
        knots = [(time - self.times[0]) / self.length for time in self.times]
        return [*knots, 1.0] if self.period or self.held else knots

    @property
    def is_even(self) -> bool:
        return all(abs(knot * self.steps - n) < EVEN for n, knot in enumerate(self.knots))

    @property
    def places(self) -> list[tuple[float, ...]]:
        """For each knot, its cell's left, top, width and height, as shares of the card."""
        x, y, right, bottom = self.window
        width, height = right - x, bottom - y
        windows = self.windows or [self.window] * len(self.times)
        return [
            (
                (left - x) / width,
                (top - y) / height,
                (right - left) / width,
                (bottom - top) / height,
            )
            for left, top, right, bottom in [*windows, windows[0]][: self.steps + 1]
        ]

    @property
    def card(self) -> Card:
        left, top, right, bottom = self.window
        width, height = card_shape(self.aspect or 1)
        if self.frame_size:
            width, height = self.frame_size[0] * (right - left), self.frame_size[1] * (bottom - top)
        x, y = self.pivot or ((left + right) / 2, (top + bottom) / 2)
        return Card(
            (left - x) / (right - left) * width,
            (y - bottom) / (bottom - top) * height,
            width,
            height,
        )

    @property
    def stands(self) -> bool:
        """Whether its pivot is near its foot, so that it should stay upright."""
        return self.card.bottom > -0.3 * self.card.height

    @property
    def corners(self) -> list[list[float]]:
        """Of the mesh to draw it on: counterclockwise, from the cell's top left."""
        return self.cutout or [[0, 0], [0, 1], [1, 1], [1, 0]]

    @property
    def shrinks(self) -> bool:
        """Whether its ready card moves its corners to what it shows."""
        return bool(self.windows or self.cutouts)

    @property
    def lighting(self) -> str:
        """The pass that a game's lights can shade it by: "fitted", "six-way", "normal", or none."""
        if self.light:
            return "fitted"
        if set(SIX_WAY) <= set(self.passes):
            return "six-way"
        return "normal" if "normal" in self.passes else ""

    @property
    def has_baked_light(self) -> bool:
        """Whether it stores how it takes a light from each side, and needs no normal for that."""
        return self.lighting in ("six-way", "fitted")

    @property
    def starts_lit(self) -> bool:
        """Whether its ready card is the lit one. With no albedo, that would be lit twice."""
        return "albedo" in self.passes if self.lighting == "normal" else bool(self.lighting)

    @property
    def has_vectors(self) -> bool:
        return self.motion.strength > WEAKEST_STRENGTH

    @property
    def is_compressed(self) -> bool:
        return not self.gpu.get("color", "rgba").startswith("rgba")

    @property
    def fire_opacity(self) -> float:
        """That which the color's alpha has. Straight alpha always has all of it."""
        baked = self.color.fire_opacity
        return float(self.color.alpha == "straight") if baked is None else baked

    @property
    def lit_fire_hides(self) -> bool:
        """Whether a lit card's fire has that opacity too. With none baked, it only adds light."""
        return self.color.fire_opacity is not None

    @property
    def fire_ramp(self) -> list[list[float]] | None:
        if self.light:
            return self.light.ramp
        return self.passes[SIX_WAY[1]].ramp if self.lighting == "six-way" else None

    @property
    def has_fire(self) -> bool:
        return bool(self.firelight or self.fire_ramp or {GLOW, "heat"} & set(self.passes))

    @property
    def is_for_phones(self) -> bool:
        return bool(set(self.gpu.values()) & set(ASTC))

    @property
    def varies(self) -> bool:
        """Whether its cells have their own times or windows."""
        return bool(self.windows) or not self.is_even

    @property
    def format(self) -> int:
        """The earliest format whose readers play this rightly."""
        if self.held or self.light or self.packing:
            return 5
        if self.fire_ramp:
            return 4
        if (self.sdf and self.sdf.fades) or (self.variants and self.variants.lengths):
            return 3
        return 2 if self.varies else 1

    def entries(self) -> dict[str, Any]:
        """Each texture's entry, by its kind."""
        return {kind: getattr(self, kind) for kind in ENTRIES if getattr(self, kind)} | self.passes

    def played(self) -> dict[str, str]:
        """The file of each texture that a player reads."""
        wanted = (*PLAYED, LIGHT, GLOW) if self.light else PLAYED
        return {kind: entry.file for kind, entry in self.entries().items() if kind in wanted}

    def textures(self) -> list[str]:
        return [*(entry.file for entry in self.entries().values()), *self.fallbacks.values()]

    def with_fallbacks(self) -> Manifest:
        """The same flipbook, in files that Blender and every engine's importer can read."""
        return replace(self, fallbacks={}).with_files(lambda k, file: self.fallbacks.get(k, file))

    def with_files(self, file_for: Callable[[str, str], str]) -> Manifest:
        """The same flipbook with other texture files. `file_for` is given a kind and its file."""
        new = {k: replace(e, file=file_for(k, e.file)) for k, e in self.entries().items()}
        passes = {kind: new.pop(kind) for kind in self.passes}
        fallbacks = {kind: file_for(kind, file) for kind, file in self.fallbacks.items()}
        return replace(self, passes=passes, fallbacks=fallbacks, **new)

    def to_json(self) -> str:
        data = {k: v for k, v in asdict(self).items() if v or k not in OPTIONAL_KEYS}
        del data["is_edited"]
        data = {"format": self.format, **data}
        return json.dumps(data | {"checksum": checksum(data)}, indent=2, allow_nan=False) + "\n"


def checksum(data: dict[str, Any]) -> str:
    """Of the values, so that another encoding or indent is no edit."""
    values = {key: value for key, value in data.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


@contextmanager
def reading(path: Path, kind: str, remedy: str) -> Iterator[None]:
    """Explain a JSON record that is not a valid `kind`. `remedy` is for one that is not there."""
    try:
        yield
    except OSError as error:
        raise FlipbookError(f"Cannot read {path}: {error.strerror}. {remedy}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise FlipbookError(
            f"{path} is not a valid {kind}: {cause}. Restore it, or bake again."
        ) from error


def read_manifest(path: Path) -> Manifest:
    with reading(path, "flipbook manifest", f"Give the {SUFFIX} file of a bake."):
        data = json.loads(path.read_bytes())
        _check_types(data)
        if data["format"] > FORMAT:
            raise FlipbookError(
                f"{path} is format {data['format']}, from a newer Flipbook; this one reads"
                f" up to format {FORMAT}. Update Flipbook."
            )
        entries = {
            "name": path.name.removesuffix(".json").removesuffix(".flipbook"),
            **data,
            "is_edited": data.get("checksum", checksum(data)) != checksum(data),
            **{key: _known(kind, data[key]) for key, kind in ENTRIES.items() if data.get(key)},
            "variants": data.get("variants") and _known(Variants, data["variants"]),
            "packing": data.get("packing") and Packing.from_dict(data["packing"]),
            "view": data.get("view") and _known(ViewTransform, data["view"]),
            "passes": {k: _known(PassEntry, v) for k, v in data.get("passes", {}).items()},
        }
        if data["format"] == 1:  # Its readers ignore the keys that they do not know.
            entries["windows"] = None
        manifest = _known(Manifest, entries)
        _validate(manifest)
        if data["format"] == 1:
            manifest = _evenly_timed(manifest)
        elif manifest.varies and len(manifest.times) > MOST_VARYING_CELLS:
            raise ValueError(f"at most {MOST_VARYING_CELLS} cells can have own times or windows")
    return manifest


def read_complete(path: Path) -> Manifest:
    """Read a manifest whose textures are all there, with those in it that anything can read."""
    manifest = read_manifest(path)
    for name in manifest.textures():
        if not (path.parent / name).is_file():
            raise FlipbookError(
                f"{path.parent / name} is missing. Keep a flipbook's textures beside its manifest."
            )
    return manifest.with_fallbacks()


def _check_types(data: Any, within: str = "") -> None:
    if not isinstance(data, dict):
        raise ValueError(f"{within.rstrip('.') or 'it'} is not a table of keys and values")
    for key, value in data.items():
        listed = value if isinstance(value, list) else [None]
        if key in NUMBER_KEYS and not (value is None and key in ("period", "aspect")):
            if type(value) not in (int, float):
                raise ValueError(f"'{within}{key}' is {json.dumps(value)}, which is not a number")
        elif key in LIST_KEYS and not all(type(each) in (int, float) for each in listed):
            raise ValueError(f"'{within}{key}' is not a list of numbers")
        elif not within and key in ENTRIES and value is not None:
            _check_types(value, f"{key}.")


def _is_whole_report(quality: Any, steps: int) -> bool:
    def has_figures(entry: Any) -> bool:
        return all(type(entry.get(key)) in (int, float) for key in ("played", "cross_fade"))

    with suppress(KeyError, TypeError, AttributeError, IndexError):
        worst = quality["worst_step"]
        return (
            {"held_out", "frames"} <= set(quality)
            and 0 <= worst < steps
            and all(map(has_figures, [quality, quality["steps"][worst]]))
        )
    return False


def _known(kind: Any, data: dict[str, Any]) -> Any:
    names = {each.name for each in fields(kind)}
    try:
        return kind(**{key: value for key, value in data.items() if key in names})
    except TypeError as error:
        raise KeyError(str(error).split("'")[1]) from error


def _is_window(edges: list[float]) -> bool:
    is_whole = len(edges) == 4 and all(map(math.isfinite, edges))
    return is_whole and edges[0] < edges[2] and edges[1] < edges[3]


def _holds_variants(manifest: Manifest, variants: Variants) -> bool:
    count, views = variants.count, variants.views
    if not all(type(number) is int and number > 0 for number in (count, views)):
        return False
    if len(manifest.lengths) != count or not all(0 < n < math.inf for n in manifest.lengths):
        return False
    is_whole = not (manifest.rows % count or count % views)
    return is_whole and len(manifest.times) <= manifest.variant_cells


def _is_whole_light(light: LightEntry) -> bool:
    rows = [*light.suns, light.sky, light.baked, light.baked_color, light.color]
    is_shaped = list(map(len, rows)) == [5] * (len(light_terms(0, 0, 0)) + 2) + [3, 3]
    return is_shaped and all(math.isfinite(number) for row in rows for number in row)


def _holds_cells(packing: Packing, count: int) -> bool:
    numbers = [packing.columns, packing.rows, *(n for each in packing.rectangles for n in each)]
    is_whole = all(type(number) is int for number in numbers)
    return (is_whole and len(packing.rectangles) == count <= MOST_VARYING_CELLS) and all(
        0 <= left < left + width <= packing.columns and 0 <= top < top + height <= packing.rows
        for left, top, width, height in packing.rectangles
    )


def _evenly_timed(manifest: Manifest) -> Manifest:
    """Format 1 plays its cells evenly, however its times were rounded."""
    if manifest.is_even:
        return manifest
    gaps = [later - earlier for earlier, later in pairwise(manifest.times)]
    if max(gaps) > 1.05 * min(gaps):
        raise ValueError("'times' is not evenly spaced, which only format 2 allows")
    first, step = manifest.times[0], manifest.frames_per_step
    even = [first + index * step for index in range(len(manifest.times))]
    return replace(manifest, times=even)


def _validate(manifest: Manifest) -> None:
    m = manifest
    numbers = [m.fps, m.motion.strength, m.period or 0, m.aspect or 0, *m.times, *m.window]
    numbers += [n for entry in m.passes.values() for n in (*entry.range, *entry.color)]
    gaps = [later - earlier for earlier, later in pairwise(m.times)]
    rules = {
        "a number is not finite": all(map(math.isfinite, numbers)),
        "a name is not text": all(isinstance(text, str) for text in (m.name, *m.textures())),
        "the grid is not two whole numbers in range": all(
            type(count) is int and 1 <= count <= MOST_CELLS for count in (m.columns, m.rows)
        ),
        "'times' does not fit the grid": 2 <= len(m.times) <= m.columns * m.rows,
        "'variants' does not fit the grid": not m.variants or _holds_variants(m, m.variants),
        "'times' does not rise": all(gap > 0 for gap in gaps),
        "'period' ends before the last cell": not (m.period and gaps) or m.period > sum(gaps),
        "'windows' is not one window for each cell": m.windows is None
        or (len(m.windows) == len(m.times) and all(map(_is_window, m.windows))),
        "'packing' is not one rectangle for each cell": not m.packing
        or (_holds_cells(m.packing, len(m.times)) and not m.variants),
        "'cutout' is not a list of corners": all(
            len(corner) == 2 and all(map(math.isfinite, corner)) for corner in m.cutout or ()
        ),
        "'cutouts' is not eight numbers for each step": not m.cutouts
        or [sum(map(math.isfinite, each)) for each in m.cutouts]
        == [8] * m.steps
        == list(map(len, m.cutouts)),
        "'frame_size' or 'pivot' is not two numbers": all(
            len(pair) == 2 and all(map(math.isfinite, pair))
            for pair in filter(None, (m.frame_size, m.pivot))
        ),
        "'frame_size' is not positive": min(m.frame_size or [1]) > 0,
        "'quality' is incomplete; set it to null": not m.quality
        or _is_whole_report(m.quality, len(m.times)),
        "'fps', 'period' or 'aspect' is not positive": min(m.fps, m.period or 1, m.aspect or 1) > 0,
        "'window' is not four numbers that enclose something": _is_window(m.window),
        "the distance field's spread is not from 0 to 1": not m.sdf or 0 < m.sdf.spread <= 1,
        "a pass has a wrong name, range or color": all(
            kind not in ENTRIES and (len(e.range), len(e.color)) == (2, 3)
            for kind, e in m.passes.items()
        ),
        "'gpu' or 'memory' is not as a bake writes it": type(m.memory) is int
        and all(isinstance(name, str) for name in m.gpu.values()),
        "'light' is not as a bake writes it": not m.light or _is_whole_light(m.light),
        "'files' is not a table": isinstance(m.files, dict),
        "the alpha mode is unknown": m.color.alpha in ALPHA_MODES,
        "'fire_opacity' is not from 0 to 1": 0 <= m.fire_opacity <= 1,
        f"a ramp is not {RAMP_STOPS} colors from 0 to 1": not m.fire_ramp
        or [sum(0 <= n <= 1 for n in stop) for stop in m.fire_ramp]
        == [3] * RAMP_STOPS
        == list(map(len, m.fire_ramp)),
        "'dissolve' is not a part of a loop": 0 <= (m.dissolve or 0) <= (m.period or 0),
        "'held' or 'fade_out' is out of range": 0 <= (m.held or 0) < math.inf
        and 0 <= m.fade_out <= 1,
        "'smoke_color' or 'firelight' is not as a bake writes it": all(
            len(row) == count and all(map(math.isfinite, row))
            for row, count in [(m.smoke_color or [1] * 3, 3), *((k, 5) for k in m.firelight or ())]
        )
        and min(m.smoke_color or [1]) > 0,
        "'cut_sides' names no side": set(m.cut_sides) <= set(SIDES),
        "'view' is not as a bake writes it": not m.view
        or (abs(m.view.exposure) <= 32 and m.view.gamma >= 0),
        "the motion layout is unknown": m.motion.layout in OPTIONS["motion_layout"].choices,
    }
    for problem, holds in rules.items():
        if not holds:
            raise ValueError(problem)
