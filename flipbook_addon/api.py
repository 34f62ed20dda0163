"""Flipbook from Python. Each call does what its command does. See docs/pipelines.md."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from . import cli
from .errors import INTERRUPTED, FlipbookError, UsageError
from .progress import Event, Listener
from .spec.settings import OPTIONS

__all__ = ["FlipbookError", "Result", "UsageError", "bake", "export", "pack", "run"]

File = str | PathLike[str]


@dataclass(frozen=True)
class Result:
    events: list[Event]  # All but progress, as --json prints them.

    @property
    def manifests(self) -> list[Path]:
        return [Path(event["manifest"]) for event in self.events if "manifest" in event]

    @property
    def manifest(self) -> Path:
        return self.manifests[-1]


def _flag(name: str, value: Any) -> list[str]:
    word = name.replace("_", "-")
    if value is None or (value is False and name not in OPTIONS):
        return []
    if isinstance(value, bool):
        return [f"--{word}" if value else f"--no-{word}"]
    if isinstance(value, tuple | list):
        joint = {"frames": "-", "chunk": "/", "passes": ",", "channels": ","}.get(name, "x")
        value = joint.join(map(str, value))
    return [f"--{word}={value}"]


def run(command: str, *files: File, on_event: Listener | None = None, **options: Any) -> Result:
    """Run any command. Options are its flags, with underscores. A failure raises FlipbookError."""
    events: list[Event] = []

    def listen(event: Event) -> None:
        if event["event"] != "progress":
            events.append(event)
        if on_event:
            on_event(event)

    flags = [word for name, value in options.items() for word in _flag(name, value)]
    code = cli.run([command, *flags, *["--"] * bool(files), *map(str, files)], listen)
    if code == INTERRUPTED:
        raise KeyboardInterrupt
    if code:
        last = [e for e in events if e["event"] == "summary"]
        messages = [e["message"] for e in last or events if e["event"] in ("error", "summary")]
        raise (UsageError if code == UsageError.exit_code else FlipbookError)("\n".join(messages))
    return Result(events)


def bake(*scenes: File, **options: Any) -> Result:
    """Bake in a Blender of its own. Called inside Blender, it leaves that session alone."""
    return run("bake", *scenes, **options)


def pack(source: File, **options: Any) -> Result:
    return run("pack", source, **options)


def export(manifest: File, **options: Any) -> Result:
    return run("export", manifest, **options)
