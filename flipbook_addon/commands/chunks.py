"""A bake in parts, for machines that share a folder: prepare, render each chunk, assemble."""

import re
from pathlib import Path

from ..atlas.plan import Plan
from ..atlas.shot_list import Order
from ..errors import FlipbookError
from ..files import cache
from ..files.atomic import write_atomically
from ..progress import Done, Progress
from .bake import for_each_job
from .requests import Assemble, Prepare, RenderChunk
from .scene_work import SceneWork, Share


def _whole(work: SceneWork, plans: list[Plan]) -> Share:
    return work.share_of(work.pipeline.shot_lists(plans)) if plans else []


def _part(whole: Share, number: int, count: int) -> Share:
    """Every chunk gets shots of every kind from the whole range, so they take about as long."""
    return [(each, Order(shots[number - 1 :: count], framing)) for each, (shots, framing) in whole]


def _lacks(share: Share) -> bool:
    return any(renders.missing(*order) for renders, order in share)


def _receipts(work: SceneWork, version: str) -> Path:
    return work.cache / version / "chunks" / work.pipeline.job.name


def _signature(work: SceneWork) -> bytes:
    """Equal for two jobs that split the same shots."""
    return f"{work.plan_name} {work.pipeline.job.quality}".encode()


def prepare(request: Prepare, progress: Progress) -> None:
    def step(work: SceneWork) -> Done:
        whole = _whole(work, work.plans())
        lacking = {renders for renders, order in whole if renders.missing(*order)}
        members = zip(work.scenes, work.renders, strict=True)
        # Views share their simulations.
        for scene in {
            scene.take: scene for scene, renders in members if renders in lacking
        }.values():
            scene.simulate()
        count = sum(len(order.shots) for _, order in whole)
        return {
            "event": "done",
            "message": f"Prepared {count} renders of {work.pipeline.job.name}.",
        }

    for_each_job(request, progress, step)


def render(request: RenderChunk, progress: Progress) -> None:
    number, count = request.chunk

    def step(work: SceneWork) -> Done:
        share = _part(_whole(work, work.plans()), number, count)
        for renders, order in share:
            renders.expect(*order)
        for renders, order in share:
            renders.render(*order)
        receipt = _receipts(work, work.scenes[0].version) / f"{number}-of-{count}"
        write_atomically(receipt, _signature(work))
        message = f"Rendered chunk {number}/{count} of {work.pipeline.job.name}."
        return {"event": "done", "message": message, "rendered": work.rendered}

    for_each_job(request, progress, step)


def assemble(request: Assemble, progress: Progress) -> None:
    def step(work: SceneWork) -> Done:
        whole = _whole(work, plans := work.kept_plans())
        if not plans or _lacks(whole):
            gaps = " ".join(_gaps(work, whole, request.chunks))
            raise FlipbookError(
                f"Cannot assemble {work.pipeline.job.name}. {gaps}"
                " Give 'assemble' the same file and flags as 'render', or render those chunks"
                " again."
            )
        return work.finish(plans)

    for_each_job(request, progress, step)


def _gaps(work: SceneWork, whole: Share, count: int | None) -> list[str]:
    """Say which chunks have shots missing, and why."""
    found = [
        (path.stat().st_mtime, int(match[1]), int(match[2]), entry.folder.name, path)
        for entry in cache.entries(work.cache)
        for path in _receipts(work, entry.folder.name).glob("*")
        if (match := re.fullmatch(r"(\d+)-of-(\d+)", path.name))
    ]
    if not (count := count or (max(found)[2] if found else None)):
        return [f"No chunk has been rendered into {work.cache}."]
    latest = {
        number: (version, path) for _, number, of, version, path in sorted(found) if of == count
    }
    reasons: dict[str, list[str]] = {}
    for number in range(1, count + 1):
        if whole and not _lacks(_part(whole, number, count)):
            continue
        reason = "Missing"
        if number in latest:
            version, receipt = latest[number]
            if version != work.scenes[0].version:
                reason = "From another version of the scene, or of Blender"
            elif receipt.read_bytes() != _signature(work):
                reason = "Rendered with other settings"
        reasons.setdefault(reason, []).append(f"{number}/{count}")
    return [f"{reason}: chunk {', '.join(chunks)}." for reason, chunks in reasons.items()]
