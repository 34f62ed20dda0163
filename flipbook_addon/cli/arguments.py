"""The command line's grammar."""

import argparse
import re
from collections.abc import Sequence
from dataclasses import MISSING, fields
from typing import Any, NoReturn

from .. import VERSION
from ..commands.requests import REQUESTS, Request, make_request
from ..errors import UsageError
from ..spec.options import PAIR_FORMS, Option
from ..spec.settings import SECTIONS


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
    kind = "TEXT" if isinstance(option.example, str) else "NUMBER"
    return "|".join([PAIR_FORMS[option.form][1] if option.form else kind, *option.words])


def _add_arguments(parser: argparse.ArgumentParser, kind: type[Request]) -> None:
    """Values stay text here. Their defaults and their checks are the requests' own."""
    parser.add_argument("--json", action="store_true", help="Print events as JSON lines")
    for each in (each for each in fields(kind) if each.metadata.get("help")):
        details = {key: each.metadata[key] for key in ("help", "metavar")}
        if each.name in kind.positional:
            count = "*" if each.name == "files" else None if each.default is MISSING else "?"
            parser.add_argument(each.name, nargs=count, **details)
        elif each.default is False:
            parser.add_argument(f"--{each.name}", action="store_true", help=details["help"])
        else:
            parser.add_argument(f"--{each.name}", required=each.default is MISSING, **details)
    for section, options in SECTIONS.items():
        group = parser.add_argument_group("common" if section == "Main" else section.lower())
        for option in (option for option in options if option.name in kind.option_names):
            details = {"metavar": placeholder(option)}
            if option.is_switch:
                details = {"action": argparse.BooleanOptionalAction}
            group.add_argument(option.flag, help=describe(option), **details)


def parser() -> Parser:
    top = Parser(prog="flipbook", description="Bake animations into motion-vector flipbooks.")
    top.add_argument("--version", action="version", version=f"Flipbook {VERSION}")
    commands = top.add_subparsers(dest="verb", required=True, metavar="COMMAND")
    for verb, kind in REQUESTS.items():
        named = (each.metadata["metavar"] for each in fields(kind) if each.name in kind.positional)
        usage = f"flipbook {verb} {' '.join(named)} [OPTIONS]"
        each = commands.add_parser(verb, help=kind.__doc__, description=kind.__doc__, usage=usage)
        _add_arguments(each, kind)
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
