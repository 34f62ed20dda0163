"""Progress and results, as events: for a terminal, or as JSON lines for another program."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from typing import Any, TextIO

Event = dict[str, Any]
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


def json_lines(stream: TextIO, prefix: str = "") -> Listener:
    return lambda event: print(prefix + json.dumps(event), file=stream, flush=True)


class Terminal:
    """A bar on standard error, and results on `out`. A log gets a line every few seconds."""

    BAR, WIDTH, LOG_SECONDS = 24, 68, 5

    def __init__(self, out: TextIO) -> None:
        self.out, self.live = out, sys.stderr.isatty()
        self.stage, self.logged = "", 0.0

    def __call__(self, event: Event) -> None:
        if event["event"] == "progress":
            self._draw(event)
            return
        if self.live:
            print(f"\r{'':<{self.WIDTH}}\r", end="", file=sys.stderr, flush=True)
        if event["event"] in ("done", "summary"):
            print(event["message"], file=self.out, flush=True)
        else:
            print(f"{event['event']}: {event['message']}", file=sys.stderr, flush=True)

    def _draw(self, event: Event) -> None:
        filled = round(event["fraction"] * self.BAR)
        line = f"{event['stage']:<22}[{'#' * filled:<{self.BAR}}] {event['fraction']:4.0%}"
        line = f"{line}  {time_left(event['seconds_left'])}".rstrip()
        now = time.monotonic()
        if self.live:
            # Padded, since Windows' console prints the code that would clear a line.
            print(f"\r{line:<{self.WIDTH}}", end="", file=sys.stderr, flush=True)
        elif event["stage"] != self.stage or now - self.logged > self.LOG_SECONDS:
            print(line, file=sys.stderr, flush=True)
            # A stage's first line has no estimate yet, so the next one follows sooner.
            self.logged = now if event["fraction"] else now - self.LOG_SECONDS
        self.stage = event["stage"]
