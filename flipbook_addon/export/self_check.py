"""The small pictures that an engine's self-check holds its own drawing to.

A slip in the vectors can show less than compression does, so no one bound would do. Each moment
comes with the pictures that the usual slips would give, and the check says which is nearest.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..files.images import read_texture
from ..imaging import motion as motions
from ..imaging.arrays import Image, blank, presence, resize
from ..imaging.color import premultiply, to_linear, to_srgb, with_alpha
from ..imaging.grid import Grid
from ..imaging.playback import Cells, play
from ..imaging.texels import decode_color, normalized
from ..imaging.window import Window
from ..spec.manifest import Manifest
from .engines.engine import Remedies, Stored
from .engines.templates import is_srgb

SIDE, BLOCK = 32, 4  # A picture's side, and how many drawn pixels across each of its own is.
WHITE = 1000
MOST_STEPS_TRIED = 8
# Both are set by hand, and test_self_check.py holds them. Errors are mean squares of the light's
# square root. A slip is named when its error is under this share of the right picture's.
TOLERANCE, MARGIN = 0.0008, 0.4
LEAST_SLIP = 2e-5  # One that changes less than this cannot be told from compression.


def _multiplied_again(cell: Image) -> Image:
    return with_alpha(to_linear(to_srgb(cell[..., :3]) * cell[..., 3:]), cell[..., 3])


COLOR_SLIPS: dict[str, Callable[[Image], Image]] = {
    "The card is too pale, as if its color were not read as sRGB.": lambda cell: with_alpha(
        to_srgb(cell[..., :3]), cell[..., 3]
    ),
    "The card's thin parts are too dark, as if alpha were multiplied in again.": _multiplied_again,
    "The card has no alpha.": lambda cell: with_alpha(cell[..., :3], np.ones_like(cell[..., 3])),
}
# From a cell's vectors to wrong ones. Both are (height, width, 2), from -1 to 1 as they are stored.
MOTION_SLIPS: dict[str, Callable[[Image], Image]] = {
    "The card slides between cells, as if its vectors were read as sRGB.": lambda field: (
        2 * to_linear((field + 1) / 2) - 1
    ),
    "The card moves the wrong way between cells, as if green were flipped.": lambda field: (
        field * np.array([1, -1], np.float32)
    ),
    "The card only fades between cells, as if it had no vectors.": np.zeros_like,
}


@dataclass(frozen=True)
class _Player:
    manifest: Manifest
    textures: Mapping[str, Image]
    color_slip: Callable[[Image], Image] = np.asarray
    motion_slip: Callable[[Image], Image] = np.asarray

    def _played(
        self, kind: str, read: Callable[[Image], Image], step: int, share: float
    ) -> tuple[Image, Window]:
        m = self.manifest
        share *= not m.held
        grid, ends = Grid(m.columns, m.rows), (step, (step + 1) % len(m.times))
        pair = [read(np.ascontiguousarray(grid.cell(self.textures[kind], n))) for n in ends]
        first, second = (
            self.motion_slip(
                motions.stored_field(self.textures["motion"], grid, m.motion.layout, n)
            )
            * (motions.GREEN_UP * np.float32(m.motion.strength))
            for n in ((2 * step, 2 * step + 1) if m.motion.layout == "dual" else ends)
        )
        left, top, width, height = np.average(m.places[step : step + 2], 0, (1 - share, share))
        place = Window(left, top, left + width, top + height)
        cells = Cells([lambda: pair[0], lambda: pair[1]], straight=False, loop=False)
        return play(cells, 0, (first, second), share, place, (SIDE * BLOCK,) * 2), place

    def picture(self, step: int, share: float) -> Image:
        """(SIDE, SIDE, 4): the whole card, premultiplied and linear."""
        m, is_straight = self.manifest, self.manifest.color.alpha == "straight"
        color, place = self._played(
            "color", lambda c: self.color_slip(decode_color(c)), step, share
        )
        if not m.sdf:
            shown = premultiply(color) if is_straight else color
        else:
            field, _ = self._played("sdf", normalized, step, share)
            paint = color[..., :3] / (
                1 if is_straight else np.clip(presence(color), 1e-6, 1)[..., None]
            )
            steepness = m.sdf.spread * SIDE * BLOCK * place.width
            alpha = np.clip(0.5 + (2 * field[..., 0] - 1) * steepness, 0, 1, dtype=np.float32)
            shown = premultiply(with_alpha(paint, alpha * (field[..., 1] if m.sdf.fades else 1)))
        return resize(np.clip(shown, 0, 1), (SIDE, SIDE))


def _difference(first: Image, second: Image) -> float:
    over_gray = (np.sqrt(each[..., :3] + 0.13 * (1 - each[..., 3:])) for each in (first, second))
    return float(np.mean(np.subtract(*over_gray) ** 2))


def _moment(
    player: _Player, step: int, share: float, wrong: Mapping[str, Image], otherwise: str
) -> dict[str, Any]:
    def values(picture: Image) -> list[int]:
        return np.rint(picture * WHITE).astype(int).ravel().tolist()

    right, knots = player.picture(step, share), player.manifest.knots
    return {
        "phase": knots[step] + share * (knots[step + 1] - knots[step]),
        "values": values(right),
        "otherwise": otherwise,
        "wrong": [
            {"fault": fault, "values": values(picture)}
            for fault, picture in wrong.items()
            if _difference(picture, right) > LEAST_SLIP
        ],
    }


def text(manifest: Manifest, folder: Path, stored: Mapping[str, Stored], say: Remedies) -> str:
    """Its two moments are the fullest cell, and the step that the vectors change most."""
    textures = {kind: read_texture(folder / file) for kind, file in manifest.played().items()}
    player, nothing = _Player(manifest, textures), blank((SIDE, SIDE))
    fading = replace(player, motion_slip=np.zeros_like)
    steps = range(0, manifest.steps, -(-manifest.steps // MOST_STEPS_TRIED))
    middles = {step: player.picture(step, 0.5) for step in steps}
    fullest = max(steps, key=lambda step: _difference(middles[step], nothing))
    busiest = max(steps, key=lambda step: _difference(middles[step], fading.picture(step, 0.5)))
    in_a_cell = {f"Nothing was drawn. {say.missing}": nothing} | {
        f"{fault} {say.color}": replace(player, color_slip=slip).picture(fullest, 0)
        for fault, slip in COLOR_SLIPS.items()
    }
    in_a_step = {
        f"{fault} {say.motion}": replace(player, motion_slip=slip).picture(busiest, 0.5)
        for fault, slip in MOTION_SLIPS.items()
    }
    data = {
        **{"side": SIDE, "block": BLOCK, "white": WHITE, "tolerance": TOLERANCE, "margin": MARGIN},
        "textures": [
            {"kind": kind, "file": entry.file, "srgb": is_srgb(manifest, kind)}
            | dict(zip(("width", "height"), stored[kind].size, strict=True))
            for kind, entry in manifest.entries().items()
        ],
        "moments": [
            _moment(player, fullest, 0, in_a_cell, f"A cell is not as it was baked. {say.color}"),
            _moment(player, busiest, 0.5, in_a_step, f"Only the cells are right. {say.motion}"),
        ],
    }
    return json.dumps(data, separators=(",", ":")) + "\n"
