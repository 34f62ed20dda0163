"""What one option is: its default, its words, and how a typed or given value is checked."""

import csv
import io
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Final, Literal

from ..errors import UsageError

Pair = tuple[int, int]
Auto = Literal["auto"]
AUTO: Final = "auto"
DEFAULT: Final = "default"  # It stands for the same, where `auto` is one of the methods.

# For each form of a pair of whole numbers: its pattern, its placeholder, and an example.
PAIR_FORMS = {
    "grid": (r"(\d+)\s*[x×]\s*(\d+)", "COLUMNSxROWS", "8x8"),  # noqa: RUF001
    "size": (r"(\d+)(?:\s*[x×]\s*(\d+))?", "SIZE|WxH", "256 or 256x128"),  # noqa: RUF001
    "range": (r"(-?\d+)\s*-\s*(-?\d+)", "A-B", "1-48"),
}


def listed(text: str) -> list[str]:
    """The names in text that commas part, once each. A name with a comma stands in quotes."""
    words = (
        word.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for word in row
    )
    return list(dict.fromkeys(filter(None, words)))


def joined(names: Iterable[object]) -> str:
    """The inverse of `listed`."""
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(names)
    return text.getvalue()


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    label: str
    tooltip: str
    section: str = "Main"
    usual: Any = (
        None  # For one whose default is a word or None, the value that a panel starts from.
    )
    choices: dict[str, str] = field(default_factory=dict)  # Value to tooltip.
    labels: dict[str, str] = field(default_factory=dict)  # Of choices, where title case is wrong.
    limits: tuple[float, float] = (-math.inf, math.inf)
    form: str = ""  # For a pair of whole numbers, one of PAIR_FORMS.
    block: str = ""  # For a name, the type of data-block that it names.
    is_path: bool = False
    needs: str = ""  # The option that must be on for this one to matter.
    only: str = ""  # "bake", "pack" or "vdb", where the other sources have no use for it.

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def is_switch(self) -> bool:
        return isinstance(self.default, bool)

    @property
    def words(self) -> list[str]:
        """Return what it takes in place of a number."""
        is_word = self.usual is not None and self.default
        return list(dict.fromkeys([AUTO, self.default])) if is_word else []

    @property
    def example(self) -> Any:
        return self.default if self.usual is None else self.usual

    def choice_label(self, value: str) -> str:
        return self.labels.get(value, value.title())

    def parse(self, text: str) -> Any:
        if text.strip().lower() in self.words:
            return text.strip().lower()
        if self.form:
            pattern, _, example = PAIR_FORMS[self.form]
            if not (match := re.fullmatch(pattern, text.strip(), re.IGNORECASE)):
                raise UsageError(f"{self.flag} cannot be '{text}'. Write it like {example}.")
            if self.form == "size" and match[2] and not int(match[2]):
                raise UsageError(f"{self.flag} cannot have a height of 0. Write it like {example}.")
            return int(match[1]), int(match[2] or 0)
        try:
            return type(self.example)(text)
        except ValueError:
            kind = "a whole number" if isinstance(self.example, int) else "a number"
            raise UsageError(f"{self.flag} cannot be '{text}'. Give {kind}.") from None

    def accept(self, value: object) -> Any:
        """Return the checked value, from text as a flag takes it or from a Python value."""
        if self.is_switch != isinstance(value, bool):
            wanted = "True or False" if self.is_switch else "a value"
            raise UsageError(f"{self.flag} cannot be {value!r}. Give {wanted}.")
        if isinstance(value, tuple | list):
            if not self.form:
                value = joined(value) if self.name == "actions" else ",".join(map(str, value))
            elif len(value) == 2 and all(hasattr(each, "__index__") for each in value):
                value = int(value[0]), int(value[1])
            else:
                value = self.parse(("-" if self.form == "range" else "x").join(map(str, value)))
        elif not self.is_switch:
            value = self.parse(str(value))
        self.check(value)
        return value

    def text(self, value: Any) -> str:
        """The value as it is typed after the flag."""
        if isinstance(value, str):
            return value
        if self.form == "range":
            return f"{value[0]}-{value[1]}"
        if self.form:
            return f"{value[0]}x{value[1]}" if value[1] or self.form == "grid" else str(value[0])
        return f"{value:.7g}" if isinstance(value, float) else str(value)

    def as_flag(self, value: Any) -> str:
        if self.is_switch:
            return self.flag if value else f"--no-{self.flag[2:]}"
        return f"{self.flag}={self.text(value)}"

    def check(self, value: Any) -> None:
        if self.choices and value not in self.choices:
            raise UsageError(f"{self.flag} cannot be '{value}'. Choose {', '.join(self.choices)}.")
        if value is None or isinstance(value, str | bool):
            return
        numbers = list(value) if self.form else [value]
        if self.form == "size" and not numbers[1]:
            numbers.pop()
        low, high = self.limits
        if not all(low <= number <= high for number in numbers):
            span = f"from {low:.9g} to {high:.9g}{', or auto' * bool(self.words)}"
            raise UsageError(f"{self.flag} cannot be {self.text(value)}. Keep it {span}.")


def option(section: str, default: Any, label: str, tooltip: str, **more: Any) -> Any:
    """Declare a field of Settings."""
    described = {"label": label, "tooltip": tooltip, "section": section, **more}
    return field(default=default, metadata=described)
