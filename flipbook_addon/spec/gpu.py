"""The formats that textures have on a GPU: which each engine can use, and what they take."""

import math
import re
from typing import NamedTuple

from ..errors import UsageError
from .kinds import COLORS, is_compressible
from .options import Pair

BLOCK = 4  # No engine compresses a texture unless its sides divide by this.
ASTC = ("astc4x4", "astc5x5", "astc6x6", "astc8x8")
# Each one's block: the texels along its side, and its bytes.
BLOCKS = {"rgba8": (1, 4), "rgba16f": (1, 8), "bc5": (4, 16), "bc7": (4, 16)}
BLOCKS |= {name: (int(name[-1]), 16) for name in ASTC}
# What an engine's import settings can ask for on a phone, where that is not all of them.
MOBILE = {
    "godot": ("astc4x4",),
    "unreal": ("astc4x4", "astc6x6", "astc8x8"),
    "web": ("astc4x4", "astc6x6"),  # Those that three.js's own loader reads too.
}
UNITS = {"KB": 2**10, "MB": 2**20, "GB": 2**30}


def is_compressed(name: str) -> bool:
    return BLOCKS[name][0] > 1


def title_of(name: str) -> str:
    return name.replace("astc", "ASTC ") if name in ASTC else name.upper()


def bytes_of(name: str, size: Pair) -> int:
    """Of a texture with all its mips."""
    (side, each), (width, height) = BLOCKS[name], size
    levels = range(max(size).bit_length())
    return each * sum(
        -(-max(width >> n, 1) // side) * -(-max(height >> n, 1) // side) for n in levels
    )


def size_text(size: float) -> str:
    """It is rounded up, so that it serves as a budget."""
    unit = next((name for name in ("GB", "MB") if size >= UNITS[name]), "KB")
    digits = 1 if unit == "KB" else 100
    return f"{math.ceil(size / UNITS[unit] * digits) / digits:g} {unit}"


def parse_size(text: str) -> int:
    if not (found := re.fullmatch(r"(\d{1,9}(?:\.\d*)?) *([KMG])I?B?", text.strip().upper())):
        raise UsageError(f"--memory cannot be '{text}'. Write it like 256KB or 2MB.")
    return int(float(found[1]) * UNITS[f"{found[2]}B"])


def cell_step(count: int, multiple: int = BLOCK) -> int:
    """What a cell's side must divide by, for `count` of them to fill whole blocks."""
    return multiple // math.gcd(multiple, count)


class Target(NamedTuple):
    """Where a flipbook is going. The first of its `colors` is the one to use without a budget."""

    engine: str
    platform: str

    @property
    def colors(self) -> tuple[str, ...]:
        return MOBILE.get(self.engine, ASTC) if self.platform == "mobile" else ("bc7",)

    def vectors(self, layout: str) -> str:
        # For the same bytes, more texels in larger blocks play worse.
        if self.platform == "mobile":
            return "astc4x4"
        # Unreal's BC5 is for normals, and would renormalize them.
        return "bc5" if layout == "single" and self.engine != "unreal" else "bc7"

    @property
    def needs_powers_of_two(self) -> bool:
        """Unity compresses no other texture that has mips."""
        return self.engine == "unity"

    def compresses(self, size: Pair) -> bool:
        is_odd = self.needs_powers_of_two and any(side.bit_count() > 1 for side in size)
        return not (is_odd or any(side % BLOCK for side in size))

    def multiple_for(self, name: str) -> int:
        """What an atlas's sides must divide by in that format. WebGPU takes only whole blocks."""
        return math.lcm(BLOCK, BLOCKS[name][0]) if name and self.engine == "web" else BLOCK

    def side_within(self, most: float, count: int, name: str = "") -> int:
        """The longest side of a cell, up to `most`, at which `count` of them compress."""
        if self.needs_powers_of_two and count.bit_count() == 1:
            most = 1 << max(int(most), 1).bit_length() - 1
        step = cell_step(count, self.multiple_for(name))
        return int(most) // step * step

    def side_near(self, wanted: float, count: int) -> int:
        """The same for the side that is nearest to `wanted`."""
        if self.needs_powers_of_two and count.bit_count() == 1:
            return self.side_within(wanted * math.sqrt(2), count)
        return self.side_within(wanted + cell_step(count) / 2, count)

    def format_for(
        self, kind: str, size: Pair, texel_type: str, layout: str, wanted: str = ""
    ) -> str:
        """`wanted`, or else the usual one, unless compression would not keep it as it is meant."""
        is_exact = texel_type == "float16" or (texel_type != "uint8" and kind not in COLORS)
        if is_exact or not (self.compresses(size) and is_compressible(kind, layout)):
            return plain_format(kind, texel_type)
        if kind == "motion":
            return self.vectors(layout)
        fits = wanted in self.colors and not any(n % self.multiple_for(wanted) for n in size)
        return wanted if fits else self.colors[0]


def plain_format(kind: str, texel_type: str) -> str:
    """A GPU decodes sRGB only from 8 bits, so deeper colors lose the rest."""
    is_bytes = texel_type == "uint8" or (texel_type == "uint16" and kind in COLORS)
    return "rgba8" if is_bytes else "rgba16f"
