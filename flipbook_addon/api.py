"""Flipbook from Python. Each call does what its command does. See docs/pipelines.md."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from .commands import dispatch
from .commands.requests import make_request
from .errors import FlipbookError, Interrupted, UsageError, attempt
from .progress import Event, Listener

__all__ = ["FlipbookError", "Result", "UsageError", "bake", "export", "pack", "run"]

File = str | PathLike[str]


@dataclass(frozen=True)
class Result:
    events: list[Event]  # All but progress, as --json prints them.

    @property
    def manifests(self) -> list[Path]:
        done = (event for event in self.events if event["event"] == "done")
        made = (event for event in done if "manifest" in event)
        return [
            Path(path) for event in made for path in event.get("manifests", [event["manifest"]])
        ]

    @property
    def manifest(self) -> Path:
        return self.manifests[-1]


def run(command: str, *files: File, on_event: Listener | None = None, **options: object) -> Result:
    """Run any command. Options are its flags, with underscores. A failure raises FlipbookError."""
    events: list[Event] = []

    def listen(event: Event) -> None:
        if event["event"] != "progress":
            events.append(event)
        if on_event:
            on_event(event)

    options.pop("json", None)  # Events are always given as they would be printed.
    failure = attempt(
        lambda: dispatch.run(make_request(command, files, options), listen),
        listen,
        verbose=bool(options.get("verbose")),
    )
    if isinstance(failure, Interrupted):
        raise KeyboardInterrupt
    if failure:
        raise failure
    return Result(events)


def bake(*scenes: File, on_event: Listener | None = None, **options: object) -> Result:
    """Bake in a Blender of its own. Called inside Blender, it leaves that session alone."""
    return run("bake", *scenes, on_event=on_event, **options)


def pack(source: File, *, on_event: Listener | None = None, **options: object) -> Result:
    return run("pack", source, on_event=on_event, **options)


def export(manifest: File, *, on_event: Listener | None = None, **options: object) -> Result:
    return run("export", manifest, on_event=on_event, **options)
