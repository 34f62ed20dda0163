"""What a flipbook may be called, since its name goes into file names."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path, PurePath

from ..errors import UsageError

DEFAULT_OUT = "flipbooks"
# What Windows forbids, and the characters that YAML cannot hold or takes for a line break.
FORBIDDEN_IN_NAMES = r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]'
LONGEST_NAME = 150  # Bytes, so that our suffixes still fit in a file name.


def checked_name(name: str) -> str:
    if re.search(FORBIDDEN_IN_NAMES, name) or not name.strip() or name.startswith("."):
        raise UsageError(
            f'{name!r} cannot name files. Use a name with none of < > : " / \\ | ? *'
            " and no control characters, that does not start with a dot."
        )
    if len(name.encode(errors="replace")) > LONGEST_NAME:
        raise UsageError(f"The name is over {LONGEST_NAME} bytes long. Use a shorter one.")
    return name


def checked_path(path: str | PurePath) -> Path:
    """Python keeps a byte that is not UTF-8 as a surrogate, which no image library takes."""
    if re.search("[\ud800-\udfff]", str(path)):
        shown = os.fsencode(path).decode(errors="backslashreplace")
        raise UsageError(f"The name of {shown} is not valid UTF-8. Rename it.")
    return Path(path)


def name_from(text: str) -> str:
    """A usable name that is as close as can be to a source's own."""
    name = re.sub(FORBIDDEN_IN_NAMES, "_", text).lstrip(". ")
    return name.encode(errors="replace")[:LONGEST_NAME].decode(errors="ignore") or "flipbook"


def texture_name(name: str, kind: str, suffix: str) -> str:
    return f"{name}_{name_from(kind)[:64]}{suffix}"


def as_disks_compare(name: str) -> str:
    """Windows and macOS ignore case, and macOS also how an accent is spelled."""
    return unicodedata.normalize("NFD", name).casefold()


def repeated(names: Iterable[str]) -> str:
    """The first name that some disk would take for an earlier one, or nothing."""
    seen = set()
    for name in names:
        if (key := as_disks_compare(name)) in seen:
            return name
        seen.add(key)
    return ""


def is_vdb(path: PurePath) -> bool:
    return path.suffix.lower() == ".vdb"


def numbered_name(path: PurePath) -> tuple[str, int | None]:
    """A file's stem up to the frame number that ends it, and that number."""
    prefix = path.stem.rstrip("0123456789")
    return prefix, int(path.stem[len(prefix) :]) if prefix != path.stem else None
