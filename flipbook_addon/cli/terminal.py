"""Events, for a person at a terminal."""

import sys
from typing import TextIO

from ..progress import Advance, Event, time_left


class Terminal:
    """A bar on standard error, and results on `out`. A log gets a line for each stage."""

    BAR, WIDTH = 24, 68

    def __init__(self, out: TextIO) -> None:
        self.out, self.live = out, sys.stderr.isatty()
        self.logged: set[str] = set()

    def __call__(self, event: Event) -> None:
        if event["event"] == "progress":
            self._draw(event)
            return
        if self.live:
            print(f"\r{'':<{self.WIDTH}}\r", end="", file=sys.stderr, flush=True)
        if event["event"] in ("done", "summary"):
            print(event["message"], file=self.out, flush=True)
            self.logged.clear()
        elif event["event"] != "picture":
            print(f"{event['event']}: {event['message']}", file=sys.stderr, flush=True)

    def _draw(self, event: Advance) -> None:
        filled = round(event["fraction"] * self.BAR)
        line = f"{event['stage']:<22}[{'#' * filled:<{self.BAR}}] {event['fraction']:4.0%}"
        line = f"{line}  {time_left(event['seconds_left'])}".rstrip()
        if self.live:
            # Padded, since Windows' console prints the code that would clear a line.
            print(f"\r{line:<{self.WIDTH}}", end="", file=sys.stderr, flush=True)
        elif event["stage"] not in self.logged:
            self.logged.add(event["stage"])
            print(event["stage"], file=sys.stderr, flush=True)
