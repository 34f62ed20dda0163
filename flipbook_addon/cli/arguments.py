"""The command line's grammar."""

from __future__ import annotations

import argparse
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NoReturn

from ..errors import UsageError
from ..files.cache import FARM_FOLDER
from ..spec.settings import OPTIONS, PAIR_FORMS, VARIANTS, Option, Settings

VERSION = "0.1.0"
DEFAULT_OUT = "flipbooks"
MOST_CHUNKS = 1024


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


def _chunk_count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MOST_CHUNKS):
        raise UsageError(f"There cannot be '{text}' chunks. Use 1 to {MOST_CHUNKS}.")
    return int(text)


def _chunk(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= _chunk_count(match[2]):
        raise UsageError(f"--chunk cannot be '{text}'. Write it like 3/16, counting from 1.")
    return int(match[1]), int(match[2])


def parser() -> Parser:
    top = Parser(prog="flipbook", description="Bake animations into motion-vector flipbooks.")
    top.add_argument("--version", action="version", version=f"Flipbook {VERSION}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        each = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        each.add_argument("--json", action="store_true", help="Print events as JSON lines")
        each.add_argument("--verbose", action="store_true", help="Show Blender's own output")
        return each

    def scene_command(name: str, summary: str, files: int | str = "?") -> argparse.ArgumentParser:
        each = command(name, summary)
        each.add_argument("files", type=Path, nargs=files, metavar="SCENE.blend")
        saved = "Default: the one saved in the file"
        each.add_argument("--out", type=Path, metavar="DIR", help=saved, required=name == "farm")
        each.add_argument("--scene", metavar="NAME", help="Default: the one that the file opens on")
        which = each.add_mutually_exclusive_group()
        which.add_argument("--flipbook", metavar="NAME", help="Take this one of its flipbooks")
        which.add_argument("--all", action="store_true", help="Take all of the scene's flipbooks")
        each.add_argument(
            "--scripts",
            choices=("on", "off"),
            help="Run the file's own Python, or go on without it. Default: as Blender is set",
        )
        usual = "the user's own" if name == "bake" else f"{FARM_FOLDER} in the output folder"
        each.add_argument(
            "--cache", type=Path, metavar="DIR", help=f"Keep renders here. Default: {usual}"
        )
        # These three are for the panel and for batches.
        each.add_argument("--snapshot", action="store_true", help=argparse.SUPPRESS)
        each.add_argument("--file-index", type=int, help=argparse.SUPPRESS)
        each.add_argument("--taken", type=Path, action="append", default=[], help=argparse.SUPPRESS)
        _add_settings(each, "bake")
        return each

    scene_command("bake", "render scenes into flipbooks", "*")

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
    _add_settings(
        adopt, "pack", ("name", "grid", "loop", "alpha", "fps", "source_alpha", "color_space")
    )

    demo = command("demo", "build an example scene and bake it")
    demo.add_argument("example", nargs="?", choices=("explosion", "splash"), default="explosion")
    demo.add_argument("--out", type=Path, default=Path("flipbook-demo"), metavar="DIR")
    _add_settings(demo, "bake")

    kept = command("cache", "show how much the kept renders take, or clear them")
    kept.add_argument("action", nargs="?", choices=("size", "clear"), default="size")
    kept.add_argument("--cache", type=Path, metavar="DIR", help="Default: the user's own")

    farm = scene_command("farm", "write a bake as a job for a render farm", 1)
    farm.add_argument("--scheduler", choices=("openjd", "flamenco"), default="openjd")
    farm.add_argument("--chunks", type=_chunk_count, default=16, metavar="N", help="Default: 16")
    farm.add_argument(
        "--program", default="flipbook", metavar="PATH", help="The command on the farm's machines"
    )
    scene_command("prepare", "farm step 1: bake the simulations and frame the effect")
    render = scene_command("render", "farm step 2: render one chunk")
    render.add_argument("--chunk", type=_chunk, default=(1, 1), metavar="K/N", help="Such as 3/16")
    assemble = scene_command("assemble", "farm step 3: make the flipbook from all chunks")
    assemble.add_argument(
        "--chunks", type=_chunk_count, metavar="N", help="Default: as the last chunk said"
    )
    return top


def parse(words: Sequence[str]) -> argparse.Namespace:
    """Return the arguments; `chosen` holds the settings that were given, checked."""
    joined: list[str] = []
    for word in words:
        # argparse would take the range -5-10 for a flag.
        if joined and joined[-1] == "--frames" and re.match(r"-\d", word):
            word = f"{joined.pop()}={word}"
        joined.append(word)
    arguments, unknown = parser().parse_known_args(joined)
    if unknown:
        name = arguments.command
        raise UsageError(f"'{name}' does not take {unknown[0]}. See 'flipbook {name} --help'.")
    if isinstance(getattr(arguments, "files", None), Path):
        arguments.files = [arguments.files]
    arguments.chosen = {name: value for name, value in vars(arguments).items() if name in OPTIONS}
    Settings().changed(**arguments.chosen)
    return arguments
