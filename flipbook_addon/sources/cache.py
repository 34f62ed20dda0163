"""Keep a source's renders on disk, apart from any layout.

    CACHE / version / look / window and size / purpose, time and shutter .npz

Another grid, cell or crop uses a kept render wherever that covers it and is at least as fine.
"""

from __future__ import annotations

import hashlib
import json
import time
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cache, reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import FlipbookError
from ..files.atomic import write_atomically
from ..files.locks import locked, move
from ..imaging.arrays import Image, Picture, Size, scaled_size, size_of
from ..imaging.window import Window, resampled
from ..progress import Progress
from .protocol import Clip, Framing, Placement, Purpose, Renderable, Shot

# Raise it when the files change, or how a scene is simulated. Renders also go by the version.
CACHE_FORMAT = 1
PROBES = "probes"
RENDERING = "rendering"  # A kind of work, in cells.
# Seconds to render. Deflating halves a picture whose empty pixels are left out, but it would take
# a large share of a quicker render's time.
WORTH_DEFLATING = 1


def short_hash(*parts: object, digits: int = 12) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:digits]


class Coverage(NamedTuple):
    """The part of a framing that a folder of renders shares."""

    size: Size
    window: Window
    holds_all: bool

    @property
    def name(self) -> str:
        edges = (f"{edge:.6f}" for edge in self.window)
        return "_".join(map(str, [*self.size, *edges, int(self.holds_all)]))

    @classmethod
    def of(cls, framing: Framing) -> Coverage:
        return cls(framing.size, framing.window, framing.holds_all)

    @classmethod
    def named(cls, name: str) -> Coverage:
        width, height, *edges, holds_all = name.split("_")
        return cls((int(width), int(height)), Window(*map(float, edges)), holds_all == "1")

    @property
    def density(self) -> Any:
        """Return (2,): pixels across and down a whole frame."""
        return np.array(self.size) / (self.window.width, self.window.height)

    def serves(self, wanted: Coverage) -> bool:
        inside = Window(*np.clip(wanted.window, 0, 1))
        covers = np.allclose(self.window.joined(inside), self.window, atol=1e-5)
        return bool((covers or self.holds_all) and (self.density >= 0.999 * wanted.density).all())


def _is_whole(path: Path) -> bool:
    """By its checksums."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return False


def _read(path: Path) -> Picture:
    picture = {}
    with zipfile.ZipFile(path) as archive:
        for entry in (each for each in archive.namelist() if each.endswith(".where")):
            name = entry.removesuffix(".where")
            where, values = (
                np.load(archive.open(f"{name}.{part}")) for part in ("where", "values")
            )
            picture[name] = np.zeros((*where.shape, *values.shape[1:]), np.float32)
            picture[name][where] = values
    return picture


def _write(path: Path, picture: Picture, purpose: Purpose, *, deflates: bool) -> None:
    kind = zipfile.ZIP_DEFLATED if deflates else zipfile.ZIP_STORED
    draft = path.with_name(f"{uuid.uuid4().hex[:12]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(draft, "w", kind, compresslevel=1) as archive:
            for name, layer in picture.items():
                # Half floats hold light well, but not depths or slow motion.
                exact = purpose == Purpose.VELOCITY or name == "depth"
                where = reduce(np.logical_or, np.moveaxis(np.atleast_3d(layer) != 0, 2, 0))
                values = layer[where].astype(np.float32 if exact else np.float16)
                for part, array in (("where", where), ("values", values)):
                    with archive.open(f"{name}.{part}", "w", force_zip64=True) as file:
                        np.save(file, array)
        move(draft, path)
    except OSError as error:
        raise FlipbookError(
            f"Cannot keep a render in {path.parent}: {error.strerror}. Free some space, as"
            " with 'flipbook cache clear', or choose another folder with --cache."
        ) from error
    finally:
        draft.unlink(missing_ok=True)


class RenderCache:
    """A FrameSource that renders only what it has not kept."""

    def __init__(self, source: Renderable, root: Path, progress: Progress) -> None:
        """Its entry of the cache, `root / source.version`, must be in use."""
        self.source, self.footage, self.progress = source, source.footage, progress
        self.folder, self.rendered = root / source.version / source.look, 0
        # Given how many cells are to be rendered, it gives what takes each one's color.
        self.watcher: Callable[[int], Callable[[Image], None]] | None = None

    def load(self, shots: Sequence[Shot], framing: Framing | None = None) -> Clip:
        self.render(shots, framing)
        places = dict(zip(shots, self._find(shots, framing, Path.exists), strict=True))

        def clip(shot: Shot) -> Picture:
            path = places[next(each for each in shot.or_better if each in places)]
            assert path
            if not framing or path.parent == self._path(shot, framing).parent:
                return _read(path)
            return _reframed(_read(path), Coverage.named(path.parent.name), framing.of(shot))

        return clip

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        return self.source.search(times, content, cell)

    def place(self) -> Placement:
        return self.source.place()

    def missing(self, shots: Sequence[Shot], framing: Framing | None) -> list[Shot]:
        found = self._find(shots, framing, _is_whole)
        return [shot for shot, path in zip(shots, found, strict=True) if not path]

    def render(self, shots: Sequence[Shot], framing: Framing | None) -> None:
        """Render and keep those of `shots` that no kept render serves."""
        missing = self.missing(shots, framing)
        if any(shot.purpose == Purpose.CELL for shot in set(shots) - set(missing)):
            self.progress.note(f"Reusing {len(shots) - len(missing)} of {len(shots)} renders.")
        with self.progress.working(RENDERING, sum(map(self.footage.cost, missing))):
            started, cells = time.monotonic(), sum(each.purpose == Purpose.CELL for each in missing)
            show = self.watcher(cells) if self.watcher and cells else None
            for shot, picture in self.source.render(missing, framing) if missing else ():
                is_slow = time.monotonic() - started > WORTH_DEFLATING
                _write(self._path(shot, framing), picture, shot.purpose, deflates=is_slow)
                if show and shot.purpose == Purpose.CELL:
                    show(picture["color"])
                self.rendered, started = self.rendered + 1, time.monotonic()

    def expect(self, shots: Sequence[Shot], framing: Framing) -> None:
        """Count those of `shots` that are not kept into the time that is left."""
        found = zip(shots, self._find(shots, framing, Path.exists), strict=True)
        self.progress.expect(RENDERING, sum(self.footage.cost(s) for s, path in found if not path))

    def recall(self, name: str) -> Any:
        """The value that `keep` stored, or None if it is absent or damaged."""
        with suppress(OSError, ValueError):
            text, _, checksum = (self.folder / f"{name}.json").read_bytes().rpartition(b"\n")
            if checksum == b"%d" % zlib.crc32(text):
                return json.loads(text)
        return None

    def keep(self, name: str, value: object) -> None:
        text = json.dumps(value).encode()
        write_atomically(self.folder / f"{name}.json", b"%s\n%d" % (text, zlib.crc32(text)))

    def turn_for(self, name: str) -> AbstractContextManager[None]:
        """Hold this while a value is worked out, so that a farm's machines agree on it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return locked(self.folder / f"{name}.lock")

    def _path(self, shot: Shot, framing: Framing | None) -> Path:
        if shot.purpose == Purpose.PROBE or not framing:
            return self.folder / PROBES / f"{shot.purpose}_{shot.time:.5f}.npz"
        folder = self.folder / Coverage.of(framing.of(shot)).name
        stem = f"{shot.purpose}_{shot.time:.5f}"
        if shot.dissolve:
            stem += f"_{short_hash(list(map(float, shot.dissolve)), digits=8)}"
        if not (shutter := shot.shutter).length:
            return folder / f"{stem}.npz"
        # Where it reaches past the range, a source may hold the shutter inside or wrap it around.
        ends = self.footage.first, self.footage.last
        is_inside = ends[0] <= shutter.span[0] and shutter.span[1] <= ends[1]
        exposure = f"{shutter.length:.5f}", shutter.position, shutter.shape
        tag = short_hash(exposure, is_inside or (ends, framing.period), digits=8)
        return folder / f"{stem}_{tag}.npz"

    def _folders_that_serve(self, framing: Framing | None) -> list[Path]:
        """From the finest down, since the finer is resampled with less loss."""
        views = []
        for folder in self.folder.glob("*_*") if framing else ():
            with suppress(ValueError):
                views.append(Coverage.named(folder.name))
        wanted = framing and Coverage.of(framing)
        usable = (view for view in views if wanted and view.serves(wanted))
        return [self.folder / view.name for view in sorted(usable, key=_coarseness)]

    def _find(
        self, shots: Iterable[Shot], framing: Framing | None, is_usable: Callable[[Path], bool]
    ) -> Iterable[Path | None]:
        serving = cache(self._folders_that_serve)
        for shot in shots:
            others = serving(framing and framing.of(shot))
            own = [self._path(each, framing) for each in shot.or_better]
            # A velocity is measured in its own window, and a probe has only one.
            is_picture = shot.purpose not in (Purpose.VELOCITY, Purpose.PROBE)
            elsewhere = [folder / path.name for folder in others for path in own if is_picture]
            yield next(filter(is_usable, [*own, *elsewhere]), None)


def _coarseness(view: Coverage) -> tuple[float, str]:
    return -float(view.density.min()), view.name


def _reframed(picture: Picture, kept: Coverage, framing: Framing) -> Picture:
    window = framing.window.seen_from(kept.window)
    return {
        # A mask is larger than its cell, and stays so.
        name: resampled(layer, window, scaled_size(framing.size, size_of(layer)[0] / kept.size[0]))
        for name, layer in picture.items()
    }
