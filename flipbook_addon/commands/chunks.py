"""A bake in parts, for machines that share a folder: prepare, render each chunk, assemble."""

from __future__ import annotations

import json
import re
from argparse import Namespace
from pathlib import Path

from ..errors import FlipbookError
from ..files import cache
from ..files.atomic import write_whole
from ..progress import Event
from ..sources.protocol import Shot
from ..sources.scene.source import Bake


def _share(job: Bake, number: int, count: int) -> list[Shot]:
    """Every chunk gets shots of every kind from the whole range, so they take about as long."""
    return job.shots[number - 1 :: count]


def _receipts(job: Bake, version: str) -> Path:
    return job.order.cache / version / "chunks" / job.settings.name


def prepare(job: Bake, arguments: Namespace) -> Event:
    if job.missing(job.shots):
        job.simulate()
    return {
        "event": "done",
        "message": f"Prepared {len(job.shots)} renders of {job.settings.name}.",
    }


def render(job: Bake, arguments: Namespace) -> Event:
    number, count = arguments.chunk
    job.render(_share(job, number, count))
    write_whole(_receipts(job, job.version) / f"{number}-of-{count}", _signature(job))
    message = f"Rendered chunk {number}/{count} of {job.settings.name}."
    return {"event": "done", "message": message, "rendered": job.rendered}


def _signature(job: Bake) -> bytes:
    """Equal for two jobs that split the same shots."""
    return json.dumps([job.renders.folder.name, job.settings.quality, job.settings.echo]).encode()


def _gaps(job: Bake, count: int | None) -> list[str]:
    """Say which chunks have shots missing, and why."""
    found = [
        (path.stat().st_mtime, int(match[1]), int(match[2]), entry.folder.name, path)
        for entry in cache.entries(job.order.cache)
        for path in _receipts(job, entry.folder.name).glob("*")
        if (match := re.fullmatch(r"(\d+)-of-(\d+)", path.name))
    ]
    if not (count := count or (max(found)[2] if found else None)):
        return [f"No chunk has been rendered into {job.order.cache}."]
    latest = {
        number: (version, path) for _, number, of, version, path in sorted(found) if of == count
    }
    reasons: dict[str, list[str]] = {}
    for number in range(1, count + 1):
        if job.is_planned and not job.missing(_share(job, number, count)):
            continue
        reason = "Missing"
        if number in latest:
            version, receipt = latest[number]
            if version != job.version:
                reason = "From another version of the scene, or of Blender"
            elif receipt.read_bytes() != _signature(job):
                reason = "Rendered with other settings"
        reasons.setdefault(reason, []).append(f"{number}/{count}")
    return [f"{reason}: chunk {', '.join(chunks)}." for reason, chunks in reasons.items()]


def assemble(job: Bake, arguments: Namespace) -> Event:
    if not job.is_planned or job.missing(job.shots):
        raise FlipbookError(
            f"Cannot assemble {job.settings.name}. {' '.join(_gaps(job, arguments.chunks))}"
            " Give 'assemble' the same file and flags as 'render', or render those chunks again."
        )
    return job.finish()
