"""Progress and results, as events: for a terminal, a panel or another program."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, TextIO, TypedDict


class _Event(TypedDict, total=False):
    """Events are dictionaries, just as --json prints them. See docs/pipelines.md."""

    file: str  # In a batch.


class Advance(_Event):
    event: Literal["progress"]
    stage: str
    fraction: float
    seconds_left: float | None
    overall: float
    overall_seconds_left: float | None


class Note(_Event):
    event: Literal["note"]
    message: str


class Failure(_Event):
    event: Literal["error"]
    message: str


class _Results(_Event, total=False):
    manifest: str
    manifests: list[str]
    set: str
    quality: dict[str, Any] | None
    memory: int
    disk: int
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


class Glimpse(_Event):
    """Only the panel is sent these."""

    event: Literal["picture"]
    path: str
    size: list[int]


Event = Advance | Note | Failure | Done | Summary | Glimpse
Listener = Callable[[Event], None]


PLANNING_SHARE = 0.1  # Of the bar, for the steps that come before the work is known.


@dataclass
class _Work:
    """One kind of work, in its own unit."""

    guess: float | None  # Seconds for each unit, until some have been timed.
    left: float = 0
    done: float = 0
    seconds: float = 0

    @property
    def pace(self) -> float | None:
        return self.seconds / self.done if self.done else self.guess


class TimeEstimate:
    """How far along one flipbook or set is, over all of its stages."""

    def __init__(self) -> None:
        self.started = self._updated = time.monotonic()
        self.work: dict[str, _Work] = {}
        self.present: tuple[_Work, float, float] | None = None  # With its amount and its start.
        self.fraction = 0.0

    def _seconds_left(self, now: float, in_stage: float | None) -> float | None:
        if not self.present:
            return None
        present, amount, started = self.present
        if present.pace is None and in_stage is None:
            return None
        here = max(amount * (present.pace or 0) - (now - started), in_stage or 0)
        pace = present.pace or (now - started + here) / amount
        paces = ((w.left, pace if w is present else w.pace or 0) for w in self.work.values())
        return here + sum(left * each for left, each in paces)

    def update(self, stage_share: float, in_stage: float | None) -> float | None:
        """Move on by a share of a stage that has `in_stage` seconds left. Return all that are."""
        now = time.monotonic()
        if (left := self._seconds_left(now, in_stage)) is not None:
            # The rest of the bar is spread over the rest of the time, so it never goes back.
            passed = now - self._updated
            self.fraction += (1 - self.fraction) * passed / max(passed + left, 1e-9)
        elif self.fraction < PLANNING_SHARE:
            self.fraction += (PLANNING_SHARE - self.fraction) * stage_share / 3
        self._updated = now
        return left


class Progress:
    def __init__(self, listener: Listener = lambda event: None) -> None:
        self.send = listener
        self.begin(0, 1)

    def begin(self, index: int, count: int) -> None:
        """Start on one of several flipbooks, which are taken to be alike."""
        self._index, self._count, self._forecast = index, count, TimeEstimate()
        self._noted: set[str] = set()

    def expect(self, kind: str, amount: float, seconds_each: float | None = None) -> None:
        """Count work that is to come into the time left. `seconds_each` is a first guess."""
        self._forecast.work.setdefault(kind, _Work(seconds_each)).left += amount

    @contextmanager
    def working(self, kind: str, amount: float) -> Iterator[None]:
        """Do some of the work that was expected."""
        forecast, started = self._forecast, time.monotonic()
        if not (amount and (work := forecast.work.get(kind))):
            yield
            return
        work.left, forecast.present = max(work.left - amount, 0), (work, amount, started)
        yield
        forecast.present = work, 0, time.monotonic()
        work.done, work.seconds = work.done + amount, work.seconds + time.monotonic() - started

    def _overall(self, stage_share: float, in_stage: float | None) -> tuple[float, float | None]:
        forecast = self._forecast
        if (left := forecast.update(stage_share, in_stage)) is not None:
            each = time.monotonic() - forecast.started + left
            left = round(left + each * (self._count - self._index - 1), 1)
        return round((self._index + forecast.fraction) / self._count, 4), left

    def note(self, message: str) -> None:
        """Say it, unless another member of this set has."""
        if message not in self._noted:
            self._noted.add(message)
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
            overall, overall_left = self._overall(amount / total, left)
            self.send(
                {
                    "event": "progress",
                    "stage": label,
                    "fraction": round(fraction, 4),
                    "seconds_left": left,
                    "overall": overall,
                    "overall_seconds_left": overall_left,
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
