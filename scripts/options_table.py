"""Write docs/options.md from the settings. A test checks that it is up to date.

python scripts/options_table.py
"""

from __future__ import annotations

from dataclasses import fields

import toolchain

from flipbook_addon.cli.arguments import placeholder
from flipbook_addon.spec import job
from flipbook_addon.spec.options import Option
from flipbook_addon.spec.settings import SECTIONS

PAGE = toolchain.REPOSITORY / "docs/options.md"
OPENING = """# Options

Flags override the settings saved in a .blend, which override these defaults. A switch such as
`--loop` has an opposite, `--no-loop`. A change to an option marked "repack" reuses every kept
render, and one marked "layout" reuses [those that fit](pipelines.md#the-render-cache).
`flipbook COMMAND --help` also lists that command's own flags, such as `--out`.
"""
# The options that do not keep their own names in a job, or that two stages read.
SETTLED_INTO = dict.fromkeys(("grid", "cell", "frames", "shared_atlas"), "layout")
SETTLED_INTO |= {"sdf": "", "sdf_threshold": "repack", "engine": "layout", "platform": "layout"}


def stage_of(option: Option) -> str:
    """The earliest part of a job that holds it. It is empty for what must be rendered again."""
    stages = {
        "": (job.Reading, job.Render, job.Blur, job.Jitter),
        "layout": (job.Layout, job.SetShape),
        "repack": (job.Finish, job.Encoding, job.Outputs, job.Job),
    }
    for stage, parts in stages.items():
        if any(field.name == option.name for part in parts for field in fields(part)):
            return SETTLED_INTO.get(option.name, stage)
    return SETTLED_INTO.get(option.name, "")


def row(option: Option) -> str:
    low, high = option.limits
    is_plain = option.is_switch or option.choices
    value = "" if is_plain else f" {placeholder(option)}".replace("|", "\\|")
    default = "" if option.default is None else option.text(option.default)
    remarks = {
        f"{low:.9g} to {high:.9g}": high < 1e6,
        f"{option.only} only": option.only,
        stage_of(option): stage_of(option),
    }
    notes = ", ".join(remark for remark, applies in remarks.items() if applies)
    meaning = f"{option.tooltip} ({notes})." if notes else f"{option.tooltip}."
    default = ("on" if option.default else "off") if option.is_switch else default
    choices = [f"`{choice}`: {text}." for choice, text in option.choices.items()]
    return f"| `{option.flag}{value}` | {default} | {'<br>'.join([meaning, *choices])} |"


def page() -> str:
    lines = [OPENING]
    for section, options in SECTIONS.items():
        lines += [f"## {section}\n", "| Flag | Default | Meaning |", "|---|---|---|"]
        lines += [*map(row, options), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
