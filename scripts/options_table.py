"""Write docs/options.md from the settings. A test checks that it is up to date.

python scripts/options_table.py
"""

from __future__ import annotations

import toolchain

from flipbook_addon.cli.arguments import placeholder
from flipbook_addon.spec.options import Changes, Option
from flipbook_addon.spec.settings import OPTIONS

PAGE = toolchain.REPOSITORY / "docs/options.md"
OPENING = """# Options

Flags override the settings saved in a .blend, which override these defaults. A switch such as
`--loop` has an opposite, `--no-loop`. A change to an option marked "repack" reuses every kept
render, and one marked "layout" reuses [those that fit](pipelines.md#the-render-cache).
`flipbook COMMAND --help` also lists that command's own flags, such as `--out`.
"""


def row(option: Option) -> str:
    low, high = option.limits
    is_plain = option.is_switch or option.choices
    value = "" if is_plain else f" {placeholder(option)}".replace("|", "\\|")
    default = "" if option.default is None else option.text(option.default)
    remarks = {
        f"{low:.9g} to {high:.9g}": high < 1e6,
        f"{option.only} only": option.only,
        "layout": option.changes == Changes.PLAN,
        "repack": option.changes == Changes.ATLASES,
    }
    notes = ", ".join(remark for remark, applies in remarks.items() if applies)
    meaning = f"{option.tooltip} ({notes})." if notes else f"{option.tooltip}."
    default = ("on" if option.default else "off") if option.is_switch else default
    choices = [f"`{choice}`: {text}." for choice, text in option.choices.items()]
    return f"| `{option.flag}{value}` | {default} | {'<br>'.join([meaning, *choices])} |"


def page() -> str:
    lines = [OPENING]
    for section in dict.fromkeys(option.section for option in OPTIONS.values()):
        lines += [f"## {section}\n", "| Flag | Default | Meaning |", "|---|---|---|"]
        lines += [*(row(option) for option in OPTIONS.values() if option.section == section), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
