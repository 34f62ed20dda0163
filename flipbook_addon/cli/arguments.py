"""The command line's grammar."""

from __future__ import annotations

import argparse
import re
from collections.abc import Collection, Sequence
from typing import Any, NoReturn

from ..commands.requests import (
    CACHE_ACTIONS,
    EXAMPLES,
    REQUESTS,
    SCHEDULERS,
    SCRIPT_CHOICES,
    STRENGTH,
    Request,
    make_request,
)
from ..errors import UsageError
from ..files.cache import FARM_FOLDER
from ..spec.kinds import VARIANTS
from ..spec.options import PAIR_FORMS, Option
from ..spec.settings import OPTIONS

VERSION = "0.1.0"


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
        return PAIR_FORMS[option.form][1] + ("|auto" if option.may_be_auto else "")
    return "TEXT" if isinstance(option.default, str) else "NUMBER"


def _add_settings(parser: argparse.ArgumentParser, names: Collection[str]) -> None:
    groups: dict[str, argparse._ArgumentGroup] = {}
    for option in (option for option in OPTIONS.values() if option.name in names):
        if option.section not in groups:
            groups[option.section] = parser.add_argument_group(option.section.lower())
        details: dict[str, Any] = {"metavar": placeholder(option)}
        if option.is_switch:
            details = {"action": argparse.BooleanOptionalAction}
        groups[option.section].add_argument(option.flag, help=describe(option), **details)


def parser() -> Parser:
    """Values stay text here. Their defaults and their checks are the requests' own."""
    top = Parser(prog="flipbook", description="Bake animations into motion-vector flipbooks.")
    top.add_argument("--version", action="version", version=f"Flipbook {VERSION}")
    commands = top.add_subparsers(dest="verb", required=True, metavar="COMMAND")

    def command(verb: str, summary: str) -> argparse.ArgumentParser:
        each = commands.add_parser(
            verb, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        each.add_argument("--json", action="store_true", help="Print events as JSON lines")
        each.add_argument("--verbose", action="store_true", help="Show Blender's own output")
        _add_settings(each, REQUESTS[verb].option_names)
        return each

    def scene_command(verb: str, summary: str, files: int | str = "*") -> argparse.ArgumentParser:
        each = command(verb, summary)
        each.add_argument(
            "files", nargs=files, metavar="SCENE.blend", help="Or a frame of a .vdb sequence"
        )
        saved = "Default: the one saved in the file"
        each.add_argument("--out", metavar="DIR", help=saved, required=verb == "farm")
        each.add_argument("--scene", metavar="NAME", help="Default: the one that the file opens on")
        each.add_argument("--flipbook", metavar="NAME", help="Take this one of its flipbooks")
        each.add_argument("--all", action="store_true", help="Take all of the scene's flipbooks")
        each.add_argument(
            "--scripts",
            choices=SCRIPT_CHOICES,
            help="Run the file's own Python, or go on without it. Default: as Blender is set",
        )
        usual = "the user's own" if verb == "bake" else f"{FARM_FOLDER} in the output folder"
        each.add_argument("--cache", metavar="DIR", help=f"Keep renders here. Default: {usual}")
        return each

    scene_command("bake", "render scenes into flipbooks")

    pack = command("pack", "make a flipbook from a numbered sequence or a sheet")
    pack.add_argument("source", metavar="SOURCE", help="A folder, a frame or a sheet")
    pack.add_argument("--out", metavar="DIR")

    material = command("material", "add a flipbook's material to a .blend")
    material.add_argument("manifest", metavar="MANIFEST")
    material.add_argument("--out", required=True, metavar="LIBRARY.blend")
    material.add_argument("--variant", choices=VARIANTS)

    export = command("export", "write a finished flipbook's engine folder or review page")
    export.add_argument("manifest", metavar="MANIFEST", help="Or a set's NAME.set.json")
    export.add_argument("--out", metavar="DIR", help="Default: beside the manifest")

    sheets = command("import", "measure another tool's color and motion sheets, and add a manifest")
    sheets.add_argument("color", metavar="COLOR")
    sheets.add_argument("motion", metavar="MOTION")
    sheets.add_argument(STRENGTH.flag, metavar="NUMBER", help=STRENGTH.tooltip)
    sheets.add_argument("--out", metavar="DIR")

    demo = command("demo", "build an example scene and bake it")
    demo.add_argument("example", nargs="?", choices=EXAMPLES)
    demo.add_argument("--out", metavar="DIR")

    kept = command("cache", "show how much the kept renders take, or clear them")
    kept.add_argument("action", nargs="?", choices=CACHE_ACTIONS)
    kept.add_argument("--cache", metavar="DIR", help="Default: the user's own")

    farm = scene_command("farm", "write a bake as a job for a render farm", 1)
    farm.add_argument("--scheduler", choices=SCHEDULERS)
    farm.add_argument("--chunks", metavar="N", help="Default: 16")
    farm.add_argument("--program", metavar="PATH", help="The command on the farm's machines")
    scene_command("prepare", "farm step 1: bake the simulations and frame the effect")
    render = scene_command("render", "farm step 2: render one chunk")
    render.add_argument("--chunk", metavar="K/N", help="Such as 3/16")
    assemble = scene_command("assemble", "farm step 3: make the flipbook from all chunks")
    assemble.add_argument("--chunks", metavar="N", help="Default: as the last chunk said")
    return top


def parse(arguments: Sequence[str]) -> Request:
    joined: list[str] = []
    for argument in arguments:
        # argparse would take the range -5-10 for a flag.
        if joined and joined[-1] == "--frames" and re.match(r"-\d", argument):
            argument = f"{joined.pop()}={argument}"
        joined.append(argument)
    known, unknown = parser().parse_known_args(joined)
    values = vars(known)
    verb, _ = values.pop("verb"), values.pop("json")
    if unknown:
        raise UsageError(f"'{verb}' does not take {unknown[0]}. See 'flipbook {verb} --help'.")
    return make_request(verb, (), values)
