"""A bake in parts, for machines that share a folder: prepare, render each chunk, assemble."""

from __future__ import annotations

import json
import re
from pathlib import Path

from ..atlas.plan import Plan
from ..atlas.timeline import Order
from ..errors import FlipbookError
from ..files import cache
from ..files.atomic import write_atomically
from ..progress import Done, Progress
from .requests import Assemble, Prepare, Render
from .scene_jobs import Job, Take, for_each_flipbook

Share = list[tuple[Take, Order]]


def _part(whole: Share, number: int, count: int) -> Share:
    """Every chunk gets shots of every kind from the whole range, so they take about as long."""
    return [(take, Order(shots[number - 1 :: count], framing)) for take, (shots, framing) in whole]


def _lacks(share: Share) -> bool:
    return any(take.renders.missing(*order) for take, order in share)


def _receipts(job: Job, version: str) -> Path:
    return job.cache / version / "chunks" / job.settings.name


def _signature(job: Job) -> bytes:
    """Equal for two jobs that split the same shots."""
    settings = job.settings
    return json.dumps([job.plan_name, settings.quality, settings.echo]).encode()


def prepare(request: Prepare, progress: Progress) -> None:
    def step(job: Job) -> Done:
        whole = job.orders(job.make_plans())
        # Views share their simulations.
        unrendered = {each.scene.take: each for each, order in whole if _lacks([(each, order)])}
        for take in unrendered.values():
            take.scene.simulate()
        count = sum(len(order.shots) for _, order in whole)
        return {"event": "done", "message": f"Prepared {count} renders of {job.settings.name}."}

    for_each_flipbook(request, progress, step)


def render(request: Render, progress: Progress) -> None:
    number, count = request.chunk

    def step(job: Job) -> Done:
        share = _part(job.orders(job.make_plans()), number, count)
        for take, order in share:
            take.renders.expect(*order)
        for take, order in share:
            take.renders.render(*order)
        write_atomically(_receipts(job, job.version) / f"{number}-of-{count}", _signature(job))
        message = f"Rendered chunk {number}/{count} of {job.settings.name}."
        return {"event": "done", "message": message, "rendered": job.rendered}

    for_each_flipbook(request, progress, step)


def assemble(request: Assemble, progress: Progress) -> None:
    def step(job: Job) -> Done:
        plans = job.kept_plans()
        if not plans or _lacks(job.orders(plans)):
            gaps = " ".join(_gaps(job, plans, request.chunks))
            raise FlipbookError(
                f"Cannot assemble {job.settings.name}. {gaps}"
                " Give 'assemble' the same file and flags as 'render', or render those chunks"
                " again."
            )
        return job.finish(plans)

    for_each_flipbook(request, progress, step)


def _gaps(job: Job, plans: list[Plan], count: int | None) -> list[str]:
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
    whole = job.orders(plans) if plans else []
    reasons: dict[str, list[str]] = {}
    for number in range(1, count + 1):
        if plans and not _lacks(_part(whole, number, count)):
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
