"""Draw one frame for the panel, by the same code as a bake's cells, as often as it asks."""

import json
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from ..errors import attempt
from ..files import cache
from ..imaging.arrays import within
from ..imaging.window import WHOLE
from ..locations import renders_folder
from ..progress import Progress
from ..scratch import scratch_folder
from ..sources.protocol import Framing, Purpose, Shot
from ..sources.scene.opening import open_scene
from ..sources.scene.simulation import simulated, simulations
from ..sources.scene.source import SceneSource
from . import glimpses
from .requests import Look, make_request
from .scene_files import opened
from .scene_work import renderer_for

POLL_SECONDS = 0.01


def _draw(request: Look, progress: Progress, made: list[Path]) -> None:
    """`made` has the cache's entries that earlier looks made. Only the newest is worth keeping."""
    with opened(request, progress) as (found, scene, (wanted,)), scratch_folder() as scratch:
        job, frame = wanted.settled(scene), scene.frame_current_final
        root, file = renders_folder(), found
        if not simulations.has_any(scene):  # Nothing is kept, so the scene need not be hashed.
            root, file = scratch, replace(file, identity=request.verb)
        with closing(open_scene(scene, file, job, root, scratch, progress)) as ready:
            entry, member = root / ready.version, job.members[0]
            made += [entry] * (root != scratch and not entry.exists())
            member = replace(member, render=replace(member.render, passes=()))
            source = SceneSource.of(ready, member, renderer_for(ready, member.render))
            footage = source.footage
            shot = Shot.at(min(max(frame, footage.first), footage.last), Purpose.CELL)
            size = within((round(10_000 * footage.aspect), 10_000), glimpses.SIDE)
            with cache.in_use(entry, file.origin):
                for _, picture in source.render([shot], Framing(WHOLE, size)):
                    glimpses.show(picture["color"], job.finish.fire_opacity, progress)
    while len(made) > 1:
        cache.discard_if_only(made.pop(0), f"{simulated.PREFIX}*")


def look(request: Look, progress: Progress) -> None:
    """The panel ends this process."""
    made: list[Path] = []
    mailbox = Path(tempfile.gettempdir(), Look.NEXT)
    while True:
        attempt(partial(_draw, request, progress, made), progress.send)
        progress.send({"event": "done", "message": ""})
        while not mailbox.exists():
            time.sleep(POLL_SECONDS)
        request = cast(Look, make_request(Look.verb, (), json.loads(mailbox.read_bytes())))
        mailbox.unlink()
