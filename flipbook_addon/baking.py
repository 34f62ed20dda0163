"""Bake the scene that is open in this Blender, which must be the bake's own process."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from . import pipeline
from .capture import inspection, jitter, passes, selection, simulations, tracking
from .capture.renderer import Renderer
from .capture.shots import Framing, cost, render_probes, render_shots
from .files.renders import RenderFolder
from .footage import Clip, Footage, Purpose, Shot
from .imaging.arrays import Picture
from .imaging.cycle import difference
from .imaging.shutter import Shutter
from .planning import Plan, Probe, cell_size, make_plan
from .progress import Event, Progress
from .settings import Settings
from .timeline import Timeline, best_of, shots_needed

Shoot = Callable[[Sequence[Shot]], Iterator[tuple[Shot, Picture]]]


def bake(
    scene: Any,
    out: Path,
    settings: Settings,
    progress: Progress,
    extras: pipeline.Extras | None = None,
) -> Event:
    selection.apply(scene, settings)
    footage = inspection.footage(scene, settings)
    cell_size(footage, settings)
    jitter.check(scene, settings)
    passes.check(scene, settings)
    destination = pipeline.checked_destination(out, footage, settings, [], progress, extras)
    if inspection.uses_compositor(scene):
        progress.note("The compositor is not applied; cells show the render itself.")

    with tempfile.TemporaryDirectory(prefix="flipbook-") as name, ExitStack() as context:
        layer = inspection.view_layer(scene)
        context.enter_context(bpy.context.temp_override(scene=scene, view_layer=layer))
        scratch = Path(name)
        last = math.ceil(footage.last) + 1
        simulations.bake_unbaked(scene, last, scratch / "simulations", progress)
        simulations.play_zones(scene, last, progress)
        renderer, renders = (
            Renderer(scene, footage.aspect, scratch),
            RenderFolder(scratch / "shots"),
        )

        def render(label: str, shots: Sequence[Shot], shoot: Shoot) -> Clip:
            missing = [shot for shot in shots if shot not in renders]
            advance = progress.stage(label, sum(map(cost, missing)))
            for shot, picture in shoot(missing):
                renders.write(shot, picture)
                advance(cost(shot))
            available = set(shots)
            return lambda shot: renders.read(best_of(shot, available))

        def probe(shots: Sequence[Shot]) -> Clip:
            return render("Finding the effect", shots, partial(render_probes, renderer))

        if not footage.whole_frames and inspection.may_hold_whole_frames(scene):
            footage = replace(footage, whole_frames=_stands_still(footage, probe))
        plan = make_plan(footage, settings, probe)
        framing = _framing(renderer, footage, plan)
        shoot = partial(render_shots, renderer, framing=framing, settings=settings)
        clip = render("Rendering", shots_needed(footage, plan, settings), shoot)
        context.close()
        return pipeline.finish(
            Timeline(clip, footage, plan, settings), destination, progress, extras
        )


def _framing(renderer: Renderer, footage: Footage, plan: Plan) -> Framing:
    if plan.shutter.length:
        renderer.scene.render.use_motion_blur = False  # It would blur each exposure again.
    if not plan.shutter.length or footage.whole_frames:
        return Framing(plan.window, plan.cell, lambda time: Shutter(time, 0))
    tracking.show_all_that_renders(renderer.scene)
    if inspection.may_end_with_its_range(renderer.scene):
        renderer.limits, renderer.period = (footage.first, footage.last), plan.own_period
    return Framing(plan.window, plan.cell, plan.shutter_at)


def _stands_still(footage: Footage, probe: Probe) -> bool:
    """Whether the picture changes in jumps at whole frames, and hardly at all between them."""
    span = footage.last - footage.first
    frames = {math.floor(footage.first + span * share) for share in (0.25, 0.6)}
    trios = [[Shot.at(f + part, Purpose.PROBE) for part in (0.1, 0.9, 1)] for f in sorted(frames)]
    clip = probe([shot for trio in trios for shot in trio])
    pictures = [[clip(shot)["color"] for shot in trio] for trio in trios]
    within = sum(difference(early, late) for early, late, _ in pictures)
    across = sum(difference(late, following) for _, late, following in pictures)
    return across > 1.5 * within
