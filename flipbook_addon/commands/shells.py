"""Write a command for a shell, so that every word reaches the program as it is."""

import re
import shlex
from collections.abc import Callable, Sequence

PLAIN = re.compile(r"[A-Za-z0-9_-]+")
# PowerShell takes curly quotes for straight ones.
SINGLE_QUOTES = re.compile("['\u2018\u2019\u201a\u201b]")


def _powershell(words: Sequence[str]) -> str:
    def quoted(word: str) -> str:
        return word if PLAIN.fullmatch(word) else "'" + SINGLE_QUOTES.sub(r"\g<0>\g<0>", word) + "'"

    # Without the call operator, a quoted program is only a string.
    return " ".join(["&", *map(quoted, words)])


def _command_prompt(words: Sequence[str]) -> str:
    def quoted(word: str) -> str:
        if PLAIN.fullmatch(word):
            return word
        # Backslashes count only before a quote, and a percent sign is safe only outside quotes.
        parts = [re.sub(r'(\\*)("|$)', r"\1\1\2\2", part) for part in word.split("%")]
        return "^%".join(f'"{part}"' if part else "" for part in parts) or '""'

    return " ".join(map(quoted, words))


SHELLS: dict[str, Callable[[Sequence[str]], str]] = {
    "POSIX": shlex.join,
    "POWERSHELL": _powershell,
    "COMMAND_PROMPT": _command_prompt,
}
