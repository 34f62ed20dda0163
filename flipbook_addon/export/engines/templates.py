"""The templates of exported files, and a flipbook's own numbers to fill them with."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...playback.source import number
from ...spec.kinds import GLOW, SIX_WAY
from ...spec.manifest import Manifest
from ...spec.sets import SetList

Files = dict[str, str]  # Text, by file name.
LIT_BY = {"normal": ("normal", "albedo", "emission"), "six-way": (*SIX_WAY, GLOW)}
# Of the card's longer side: how far from a surface, and from the camera, it starts to fade.
SOFT_FRACTION, NEAR_FRACTION = 0.1, 0.4  # Set by eye.
# It holds the whole cell, and has two corners in each quarter for a shader to move.
OCTAGON = (
    (0, -0.01),
    (-0.01, 0),
    (-0.01, 1),
    (0, 1.01),
    (1, 1.01),
    (1.01, 1),
    (1.01, 0),
    (1, -0.01),
)


class Templates:
    """The templates beside a module, with @key@ for a value and lines of @if, @else and @end."""

    def __init__(self, module: str) -> None:
        self.folder = Path(module).parent

    def __call__(self, name: str, values: Mapping[str, Any] = {}) -> str:
        lines, conditions = [], list[bool]()
        for line in (self.folder / name).read_text(encoding="utf-8").splitlines(keepends=True):
            match line.split():
                case ["@if", key]:
                    conditions.append(bool(values[key]))
                case ["@else"]:
                    conditions[-1] = not conditions[-1]
                case ["@end"]:
                    conditions.pop()
                case _:
                    lines += [line] * all(conditions)

        def put(match: re.Match[str]) -> str:
            indent, value = match[1] or "", values[match[2]]
            text = number(value) if isinstance(value, float) else value
            text = text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
            return indent + re.sub(r"\n(?=.)", "\n" + indent, text.rstrip("\n"))

        # One pass, so that no value is ever read as a template.
        return re.sub(r"(^ +)?@(\w+)@", put, "".join(lines), flags=re.MULTILINE)


def stable_hash(*parts: str) -> str:
    """32 hexadecimal digits that a re-bake gives again."""
    return hashlib.sha256(ascii(("flipbook", *parts)).encode()).hexdigest()[:32]


def identifier(name: str) -> str:
    """A name as a word of code. Where that changes it, a hash keeps two names apart."""
    word = "_".join(re.findall("[A-Za-z0-9]+", name))
    return word if word == name else f"{word}_{stable_hash(name)[:6]}".lstrip("_")


def drawn(manifest: Manifest, *, lit: bool) -> dict[str, str]:
    """The file of each texture that a shader reads."""
    wanted = ("heat", *(LIT_BY.get(manifest.lighting, ()) if lit else ()))
    return manifest.played() | {k: manifest.passes[k].file for k in wanted if k in manifest.passes}


def curves_name(manifest: Manifest) -> str:
    return f"{manifest.name}_curves.csv"


def mesh_name(manifest: Manifest) -> str:
    return f"{manifest.name}_cutout.obj"


def mesh_corners(manifest: Manifest) -> list[list[float]]:
    """Each corner's x and y in meters from the pivot, then its u and v. Both count upward."""
    corners = (
        (*manifest.card.point(x, y), x, 1 - y)
        for x, y in (OCTAGON if manifest.cutouts else manifest.corners)
    )
    return [[float(f"{value:.6g}") for value in corner] for corner in corners]


def obj_face(
    points: Iterable[Sequence[float]], uvs: Iterable[Sequence[float]], normal: Sequence[float]
) -> str:
    """An OBJ file of one counterclockwise face."""
    corners = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in points]
    face = " ".join(f"{n}/{n}/1" for n in range(1, len(corners) + 1))
    lines = [*corners, *(f"vt {u:.6f} {v:.6f}" for u, v in uvs), "vn {} {} {}".format(*normal)]
    return "\n".join([*lines, f"f {face}"]) + "\n"


def constants(manifest: Manifest) -> dict[str, Any]:
    """Return what every engine's templates may ask of a flipbook."""
    card = manifest.card
    return {
        **{
            key: getattr(manifest, key)
            for key in (
                "variants",
                "windows",
                "shrinks",
                "starts_lit",
                "stands",
                "has_fire",
                "is_for_phones",
            )
        },
        **{f"card_{name}": float(value) for name, value in card._asdict().items()},
        "card_reach": max(math.hypot(*card.point(x, y)) for x in (0, 1) for y in (0, 1)),
        "off_on_phones": "//" * manifest.is_for_phones,
        "soft_distance": 0.0 if manifest.is_for_phones else SOFT_FRACTION * card.longer_side,
        "near_distance": NEAR_FRACTION * card.longer_side,
        "seconds": manifest.seconds,
        "take_seconds": ", ".join(map(number, manifest.take_seconds)),
        "firelight": bool(manifest.firelight),
        "aspect": float(manifest.aspect or 1),
        "loops": bool(manifest.period),
        "identifier": identifier(manifest.name),
        "and_member": ", member" * bool(manifest.variants),
    }


def set_values(record: SetList) -> dict[str, str]:
    """Literals that GDScript, JavaScript and C# all read alike."""
    return {
        "actions": json.dumps(record.actions, ensure_ascii=False),
        "action_list": json.dumps(record.actions)[1:-1],
        "seeds": str(record.seeds),
        "views": str(record.views),
        "identifier": identifier(record.name),
    }
