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
from ..imaging.arrays import Image, blank, resize, size_of
from ..imaging.color import to_linear, to_srgb, with_alpha
from ..imaging.texels import decode_color, normalized
from ..playback.arrays import drawn, surface_at
from ..spec.kinds import COLORS
from ..spec.manifest import Manifest
from .engines.engine import Remedies, StoredTexture

SIDE, BLOCK = 32, 4  # A picture's side, and how many drawn pixels across each of its own is.
WHITE = 1000
MOST_STEPS_TRIED = 8
# Both are set by hand, and test_self_check.py holds them. Errors are mean squares of the light's
# square root. A slip is named when its error is under this share of the right picture's.
TOLERANCE, MARGIN = 0.0008, 0.4
LEAST_SLIP = 2e-5  # One that changes less than this cannot be told from compression.


def _multiplied_again(cell: Image) -> Image:
    return with_alpha(to_linear(to_srgb(cell[..., :3]) * cell[..., 3:]), cell[..., 3])


def _at_rest(texels: Image) -> Image:
    return np.full_like(texels, 0.5)


COLOR_SLIPS: dict[str, Callable[[Image], Image]] = {
    "The card is too pale, as if its color were not read as sRGB.": lambda cell: with_alpha(
        to_srgb(cell[..., :3]), cell[..., 3]
    ),
    "The card's thin parts are too dark, as if alpha were multiplied in again.": _multiplied_again,
    "The card has no alpha.": lambda cell: with_alpha(cell[..., :3], np.ones_like(cell[..., 3])),
}
MOTION_SLIPS: dict[str, Callable[[Image], Image]] = {
    "The card slides between cells, as if its vectors were read as sRGB.": lambda texels: (
        with_alpha(to_linear(texels[..., :3]), texels[..., 3])
    ),
    "The card moves the wrong way between cells, as if green were flipped.": lambda texels: np.abs(
        np.array([0, 1, 0, 0], np.float32) - texels
    ),
    "The card only fades between cells, as if it had no vectors.": _at_rest,
}


@dataclass(frozen=True)
class _Player:
    manifest: Manifest
    textures: Mapping[str, Image]  # Linear.

    def slipped(self, kind: str, slip: Callable[[Image], Image]) -> _Player:
        return replace(self, textures={**self.textures, kind: slip(self.textures[kind])})

    def phase(self, step: int, fraction: float) -> float:
        knots = self.manifest.knots
        return knots[step] + fraction * (knots[step + 1] - knots[step])

    def picture(self, step: int, fraction: float) -> Image:
        """Return (SIDE, SIDE, 4): the whole card, premultiplied and linear."""
        card = surface_at(replace(self.manifest, fade_out=0), self.phase(step, fraction))
        shown = drawn(card.color, self.textures, (SIDE * BLOCK,) * 2)
        return resize(np.clip(shown, 0, 1), (SIDE, SIDE))


def _difference(first: Image, second: Image) -> float:
    over_gray = (np.sqrt(each[..., :3] + 0.13 * (1 - each[..., 3:])) for each in (first, second))
    return float(np.mean(np.subtract(*over_gray) ** 2))


def _moment(
    player: _Player, step: int, share: float, wrong: Mapping[str, Image], otherwise: str
) -> dict[str, Any]:
    def values(picture: Image) -> list[int]:
        return np.rint(picture * WHITE).astype(int).ravel().tolist()

    right = player.picture(step, share)
    return {
        "phase": player.phase(step, share),
        "values": values(right),
        "otherwise": otherwise,
        "wrong": [
            {"fault": fault, "values": values(picture)}
            for fault, picture in wrong.items()
            if _difference(picture, right) > LEAST_SLIP
        ],
    }


def _linear(texels: Image, manifest: Manifest, kind: str) -> Image:
    """Return a texture's values, no finer than these small pictures need."""
    tiles = np.array(manifest.tiles(kind))
    values = (decode_color if kind in COLORS else normalized)(texels)
    return resize(values, tuple(np.minimum(size_of(values), tiles * SIDE * BLOCK * 2).tolist()))


def text(
    manifest: Manifest, folder: Path, stored: Mapping[str, StoredTexture], say: Remedies
) -> str:
    """Return the check's JSON, for the fullest cell and the step that the vectors change most."""
    textures = {
        kind: _linear(read_texture(folder / file), manifest, kind)
        for kind, file in manifest.played().items()
    }
    player, nothing = _Player(manifest, textures), blank((SIDE, SIDE))
    fading = player.slipped("motion", _at_rest)
    steps = range(0, manifest.steps, -(-manifest.steps // MOST_STEPS_TRIED))
    middles = {step: player.picture(step, 0.5) for step in steps}
    fullest = max(steps, key=lambda step: _difference(middles[step], nothing))
    busiest = max(steps, key=lambda step: _difference(middles[step], fading.picture(step, 0.5)))
    in_a_cell = {f"Nothing was drawn. {say.missing}": nothing} | {
        f"{fault} {say.color}": player.slipped("color", slip).picture(fullest, 0)
        for fault, slip in COLOR_SLIPS.items()
    }
    in_a_step = {
        f"{fault} {say.motion}": player.slipped("motion", slip).picture(busiest, 0.5)
        for fault, slip in MOTION_SLIPS.items()
    }
    data = {
        **{"side": SIDE, "block": BLOCK, "white": WHITE, "tolerance": TOLERANCE, "margin": MARGIN},
        "textures": [
            {"kind": kind, "file": entry.file, "srgb": manifest.is_srgb(kind)}
            | dict(zip(("width", "height"), stored[kind].size, strict=True))
            for kind, entry in manifest.entries().items()
        ],
        "moments": [
            _moment(player, fullest, 0, in_a_cell, f"A cell is not as it was baked. {say.color}"),
            _moment(player, busiest, 0.5, in_a_step, f"Only the cells are right. {say.motion}"),
        ],
    }
    return json.dumps(data, separators=(",", ":")) + "\n"
