"""The command line's grammar."""

from __future__ import annotations

import argparse
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NoReturn

from .errors import UsageError
from .settings import OPTIONS, PAIR_FORMS, VARIANTS, Option, Settings

DEFAULT_OUT = "flipbooks"


class Parser(argparse.ArgumentParser):
    def __init__(self, **details: Any) -> None:
        super().__init__(allow_abbrev=False, **details)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See '{self.prog} --help'.")


def describe(option: Option) -> str:
    shown = option.default not in (None, "") and not isinstance(option.default, bool)
    return option.tooltip + (f" (default: {option.text(option.default)})" if shown else "")


def placeholder(option: Option) -> str:
    if option.choices:
        return "|".join(option.choices)
    if option.form:
        return PAIR_FORMS[option.form][1]
    return "TEXT" if isinstance(option.default, str) else "NUMBER"


def _add_settings(
    parser: argparse.ArgumentParser, kind: str, names: Collection[str] = OPTIONS
) -> None:
    groups: dict[str, Any] = {}
    for option in OPTIONS.values():
        if option.only not in ("", kind) or option.name not in names:
            continue
        if option.section not in groups:
            groups[option.section] = parser.add_argument_group(option.section.lower())
        details: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction}
            if isinstance(option.default, bool)
            else {"type": option.parse, "metavar": placeholder(option)}
        )
        groups[option.section].add_argument(
            option.flag, default=argparse.SUPPRESS, help=describe(option), **details
        )


def parser() -> Parser:
    top = Parser(prog="flipbook", description="Bake animations into motion-vector flipbooks.")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        each = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        each.add_argument("--json", action="store_true", help="Print events as JSON lines")
        each.add_argument("--verbose", action="store_true", help="Show Blender's own output")
        return each

    bake = command("bake", "render a scene into a flipbook")
    bake.add_argument("file", type=Path, nargs="?", metavar="SCENE.blend")
    bake.add_argument("--out", type=Path, metavar="DIR", help="Default: the one saved in the file")
    bake.add_argument("--scene", metavar="NAME", help="Default: the one that the file opens on")
    which = bake.add_mutually_exclusive_group()
    which.add_argument("--flipbook", metavar="NAME", help="Bake this one of the scene's flipbooks")
    which.add_argument("--all", action="store_true", help="Bake all of the scene's flipbooks")
    bake.add_argument("--snapshot", action="store_true", help=argparse.SUPPRESS)
    bake.add_argument(
        "--scripts",
        choices=("on", "off"),
        help="Run the file's own Python, or go on without it. Default: as Blender is set",
    )
    _add_settings(bake, "bake")

    pack = command("pack", "make a flipbook from a numbered sequence or a sheet")
    pack.add_argument("source", type=Path, metavar="SOURCE", help="A folder, a frame or a sheet")
    pack.add_argument("--out", type=Path, default=Path(DEFAULT_OUT), metavar="DIR")
    _add_settings(pack, "pack")

    material = command("material", "add a flipbook's material to a .blend")
    material.add_argument("manifest", type=Path, metavar="MANIFEST")
    material.add_argument("--out", type=Path, required=True, metavar="LIBRARY.blend")
    material.add_argument("--variant", choices=VARIANTS, default="blended")

    export = command("export", "write a finished flipbook's engine folder or review page")
    export.add_argument("manifest", type=Path, metavar="MANIFEST")
    export.add_argument("--out", type=Path, metavar="DIR", help="Default: beside the manifest")
    _add_settings(export, "pack", ("engine", "review"))

    adopt = command("import", "measure another tool's color and motion sheets, and add a manifest")
    adopt.add_argument("color", type=Path, metavar="COLOR")
    adopt.add_argument("motion", type=Path, metavar="MOTION")
    adopt.add_argument("--out", type=Path, default=Path(DEFAULT_OUT), metavar="DIR")
    _add_settings(adopt, "pack", ("name", "grid", "alpha", "fps"))

    demo = command("demo", "build an example scene and bake it")
    demo.add_argument("example", nargs="?", choices=("explosion", "splash"), default="explosion")
    demo.add_argument("--out", type=Path, default=Path("flipbook-demo"), metavar="DIR")
    _add_settings(demo, "bake")
    return top


def parse(words: Sequence[str]) -> argparse.Namespace:
    """Return the arguments; `chosen` holds the settings that were given, checked."""
    joined: list[str] = []
    for word in words:
        # argparse would take the range -5-10 for a flag.
        if joined and joined[-1] == "--frames" and re.match(r"-\d", word):
            word = f"{joined.pop()}={word}"
        joined.append(word)
    arguments = parser().parse_args(joined)
    arguments.chosen = {name: value for name, value in vars(arguments).items() if name in OPTIONS}
    Settings().changed(**arguments.chosen)
    return arguments
