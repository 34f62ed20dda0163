"""Temporary folders."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A file that a virus scanner still holds is left behind, which is no reason to fail."""
    with tempfile.TemporaryDirectory(prefix="flipbook-", ignore_cleanup_errors=True) as name:
        yield Path(name)
