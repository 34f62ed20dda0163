"""The simulations' grids at any moment, from whole frames that are kept for a while."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...imaging.dissolve import Dissolve
from ...volume.blending import blended
from ...volume.flow import Flow
from .shapes import Kept
from .simulations import Simulation, WholeFrame

WHOLE_FRAME = 1e-3  # A moment this near to a frame is that frame.
KEPT_BYTES = 256 << 20  # Of whole frames, which probes, cells and checks each come back to.
STILL = Flow.of([])


class GridFrames:
    """Reading a frame may leave the scene on it."""

    def __init__(self, go_to: Callable[[float], None], kept: Kept, simulations: int) -> None:
        self._go_to, self._flows, self._fewest = go_to, kept, 2 * simulations
        self._frames: dict[tuple[Simulation, int, Dissolve | None], WholeFrame] = {}

    def whole(
        self, simulation: Simulation, frame: int, dissolve: Dissolve | None = None
    ) -> WholeFrame:
        key = simulation, frame * simulation.moves, dissolve
        if not (found := self._frames.pop(key, None)):
            sizes = [each.nbytes for each in self._frames.values()]
            while sum(sizes) > KEPT_BYTES and len(sizes) >= self._fewest:
                del self._frames[next(iter(self._frames))], sizes[0]
            found = (
                self._dissolved(simulation, frame, dissolve)
                if dissolve
                else self._read(simulation, frame)
            )
        self._frames[key] = found
        return found

    def _read(self, simulation: Simulation, frame: int) -> WholeFrame:
        self._go_to(frame)
        return simulation.present()

    def _dissolved(self, simulation: Simulation, frame: int, dissolve: Dissolve) -> WholeFrame:
        share, later = dissolve.share(frame), frame + round(dissolve.period)
        if share in (0, 1):
            return self.whole(simulation, frame if share else later)
        late, early = self.whole(simulation, later), self.whole(simulation, frame)
        return replace(
            early if share > 0.5 else late, grids=blended(late.grids, early.grids, share)
        )

    def at(
        self, simulation: Simulation, time: float, dissolve: Dissolve | None, *, needs_flow: bool
    ) -> dict[str, Any]:
        """Return a simulation's fields of a Volume, in one form at every moment."""
        frame, share = math.floor(time + WHOLE_FRAME), (time + WHOLE_FRAME) % 1 - WHOLE_FRAME
        is_between = share >= WHOLE_FRAME and simulation.moves
        dissolve = dissolve if simulation.moves else None
        frames = [self.whole(simulation, frame + n, dissolve) for n in range(1 + is_between)]
        flow = STILL if simulation.has_velocity else None
        if flow and (is_between or needs_flow):
            key = simulation, frame, is_between, dissolve
            flow = self._flows.get(key, lambda: Flow.of([w for f in frames for w in f.ways()]))
        late = frames[-1].grids if simulation.moves else ()
        return {"early": frames[0].grids, "late": late, "share": share * is_between, "flow": flow}
