"""A bake in parts, for machines that share a folder: prepare, render each chunk, assemble."""

from __future__ import annotations

import json
import re
from pathlib import Path

from ..atlas.plan import Plan
from ..atlas.timeline import Order, orders
from ..errors import FlipbookError
from ..files import cache
from ..files.atomic import write_atomically
from ..progress import Done, Progress
from .requests import Assemble, Prepare, Render
from .scene_jobs import Job, for_each_flipbook


def _whole(job: Job, plan: Plan) -> list[Order]:
    return list(orders(job.scene.footage, plan, job.settings))


def _part(whole: list[Order], number: int, count: int) -> list[Order]:
    """Every chunk gets shots of every kind from the whole range, so they take about as long."""
    return [Order(shots[number - 1 :: count], framing) for shots, framing in whole]


def _lacks(job: Job, share: list[Order]) -> bool:
    return any(job.renders.missing(*order) for order in share)


def _receipts(job: Job, version: str) -> Path:
    return job.cache / version / "chunks" / job.settings.name


def _signature(job: Job) -> bytes:
    """Equal for two jobs that split the same shots."""
    settings = job.settings
    return json.dumps([job.scene.look, job.plan_name, settings.quality, settings.echo]).encode()


def prepare(request: Prepare, progress: Progress) -> None:
    def step(job: Job) -> Done:
        plan = job.make_plan()
        if _lacks(job, whole := _whole(job, plan)):
            job.scene.simulate()
        count = sum(len(order.shots) for order in whole)
        return {"event": "done", "message": f"Prepared {count} renders of {job.settings.name}."}

    for_each_flipbook(request, progress, step)


def render(request: Render, progress: Progress) -> None:
    number, count = request.chunk

    def step(job: Job) -> Done:
        plan = job.make_plan()
        for order in _part(_whole(job, plan), number, count):
            job.renders.render(*order)
        write_atomically(
            _receipts(job, job.scene.version) / f"{number}-of-{count}", _signature(job)
        )
        message = f"Rendered chunk {number}/{count} of {job.settings.name}."
        return {"event": "done", "message": message, "rendered": job.renders.rendered}

    for_each_flipbook(request, progress, step)


def assemble(request: Assemble, progress: Progress) -> None:
    def step(job: Job) -> Done:
        plan = job.kept_plan()
        if not plan or _lacks(job, _whole(job, plan)):
            raise FlipbookError(
                f"Cannot assemble {job.settings.name}. {' '.join(_gaps(job, plan, request.chunks))}"
                " Give 'assemble' the same file and flags as 'render', or render those chunks"
                " again."
            )
        return job.finish(plan)

    for_each_flipbook(request, progress, step)


def _gaps(job: Job, plan: Plan | None, count: int | None) -> list[str]:
    """Say which chunks have shots missing, and why."""
    found = [
        (path.stat().st_mtime, int(match[1]), int(match[2]), entry.folder.name, path)
        for entry in cache.entries(job.cache)
        for path in _receipts(job, entry.folder.name).glob("*")
        if (match := re.fullmatch(r"(\d+)-of-(\d+)", path.name))
    ]
    if not (count := count or (max(found)[2] if found else None)):
        return [f"No chunk has been rendered into {job.cache}."]
    latest = {
        number: (version, path) for _, number, of, version, path in sorted(found) if of == count
    }
    whole = _whole(job, plan) if plan else []
    reasons: dict[str, list[str]] = {}
    for number in range(1, count + 1):
        if plan and not _lacks(job, _part(whole, number, count)):
            continue
        reason = "Missing"
        if number in latest:
            version, receipt = latest[number]
            if version != job.scene.version:
                reason = "From another version of the scene, or of Blender"
            elif receipt.read_bytes() != _signature(job):
                reason = "Rendered with other settings"
        reasons.setdefault(reason, []).append(f"{number}/{count}")
    return [f"{reason}: chunk {', '.join(chunks)}." for reason, chunks in reasons.items()]
