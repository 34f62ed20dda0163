"""Bake many files, each in a Blender of its own, so that not even a crash stops the rest."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..child import run_child
from ..progress import Event, Listener


def bake_each(words: Sequence[str], files: Sequence[Path], listener: Listener) -> int:
    taken: list[str] = []
    failures: dict[str, list[str]] = {}
    for index, file in enumerate(map(str, files)):

        def forward(event: Event, file: str = file) -> None:
            if event["event"] == "done":
                taken.append(f"--taken={Path(event['out']) / event['name']}")
            elif event["event"] == "error":
                failures.setdefault(file, []).append(event["message"])
            listener(event | {"file": file})

        forward({"event": "note", "message": f"File {index + 1} of {len(files)}: {file}"})
        run_child([words[0], f"--file-index={index}", *taken, *words[1:]], forward)
    baked = [str(file) for file in files if str(file) not in failures]
    lines = [f"Baked {len(baked)} of {len(files)} files."]
    lines += [f"Failed: {file}: {' '.join(messages)}" for file, messages in failures.items()]
    listener({"event": "summary", "message": "\n".join(lines), "baked": baked, "failed": failures})
    return int(bool(failures))
