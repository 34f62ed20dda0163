"""Progress and results, as events: for a terminal, a panel or another program."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from typing import Any, Literal, TextIO, TypedDict


class _Event(TypedDict, total=False):
    """Events are dictionaries, just as --json prints them. See docs/pipelines.md."""

    file: str  # In a batch.


class Advance(_Event):
    event: Literal["progress"]
    stage: str
    fraction: float
    seconds_left: float | None


class Note(_Event):
    event: Literal["note"]
    message: str


class Failure(_Event):
    event: Literal["error"]
    message: str


class _Results(_Event, total=False):
    manifest: str
    quality: dict[str, Any] | None
    rendered: int
    engine_folder: str
    review: str
    frames: str
    notes: list[str]
    out: str
    name: str
    library: str
    job: str
    green: str
    bytes: int
    folder: str


class Done(_Results):
    event: Literal["done"]
    message: str


class Summary(_Event):
    event: Literal["summary"]
    message: str
    baked: list[str]
    failed: dict[str, list[str]]


Event = Advance | Note | Failure | Done | Summary
Listener = Callable[[Event], None]


class Progress:
    def __init__(self, listener: Listener = lambda event: None) -> None:
        self.send = listener

    def note(self, message: str) -> None:
        self.send({"event": "note", "message": message})

    def stage(self, label: str, total: float) -> Callable[..., None]:
        """Start a stage, and return the function that advances it by an amount, 1 by default."""
        started, done, reported = time.monotonic(), 0.0, 0.0

        def advance(amount: float = 1) -> None:
            nonlocal done, reported
            done += amount
            now, fraction = time.monotonic(), min(done / total, 1.0) if total else 1.0
            if amount and fraction < 0.9999 and now - reported < 0.1:
                return
            reported = now
            left = round((now - started) * (1 - fraction) / fraction, 1) if fraction else None
            self.send(
                {
                    "event": "progress",
                    "stage": label,
                    "fraction": round(fraction, 4),
                    "seconds_left": left,
                }
            )

        if total:
            advance(0)
        return advance


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}:{minutes % 60:02}:{rest:02} left"
    return f"{minutes}:{rest:02} left"


def json_lines(stream: TextIO) -> Listener:
    return lambda event: print(json.dumps(event), file=stream, flush=True)
