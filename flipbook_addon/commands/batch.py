"""Bake many files, each in a Blender of its own, so that not even a crash stops the rest."""

from dataclasses import replace
from pathlib import Path

from ..child import run_child
from ..errors import FlipbookError, already_reported
from ..progress import Event, Listener
from .requests import Bake


def bake_each(request: Bake, listener: Listener) -> None:
    files = list(map(str, request.files))
    taken: list[Path] = []
    failures: dict[str, list[str]] = {}
    for index, file in enumerate(files):

        def forward(event: Event, file: str = file) -> None:
            if event["event"] == "done":
                taken.append(Path(event["out"], event["name"]))
            elif event["event"] == "error":
                failures.setdefault(file, []).append(event["message"])
            event["file"] = file
            listener(event)

        forward({"event": "note", "message": f"File {index + 1} of {len(files)}: {file}"})
        try:
            run_child(replace(request, files=(Path(file),), taken=tuple(taken)).as_data(), forward)
        except FlipbookError as error:
            if not error.is_reported:  # No Blender could be started, so none of the rest would.
                raise
    baked = [file for file in files if file not in failures]
    lines = [f"Baked {len(baked)} of {len(files)} files."]
    lines += [f"Failed: {file}: {' '.join(messages)}" for file, messages in failures.items()]
    listener({"event": "summary", "message": "\n".join(lines), "baked": baked, "failed": failures})
    if failures:
        raise already_reported("\n".join(lines), FlipbookError.exit_code)
