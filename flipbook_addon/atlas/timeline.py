"""Draw the moments of a shot list: blurred, looped, echoed and faded."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from ..imaging import cycle, flow
from ..imaging.arrays import Field, Image, Picture, mix, resize, size_of, weighted, within
from ..imaging.color import no_brighter_than_white, with_fire_opacity
from ..imaging.dissolve import eased
from ..imaging.distance import distance_layer, with_opacity
from ..imaging.fit_color import fitting_size
from ..imaging.flow import FlowPair
from ..imaging.parallel import parallel_map
from ..imaging.shutter import with_echo
from ..imaging.window import cut, resampled
from ..sources.protocol import UNVIEWED, Clip, Purpose, Shot
from ..spec.job import Blur, Finish
from ..spec.kinds import GLOW, SIX_WAY
from . import edges
from .plan import Plan
from .shot_list import ALIGNMENT_KNOTS, LoopedShots, ShotList, TimedShots
from .whole_frames import WholeFrames, morphed

LIGHT = ("color", "emission", GLOW)  # The layers that hold light.


class Timeline:
    """`plan` is the shot list's own, or the same on screen. `clip` has the shots, so framed."""

    def __init__(
        self, clip: Clip, shots: ShotList, plan: Plan, finish: Finish, blur: Blur | None
    ) -> None:
        self.clip, self.shots, self.plan, self.finish = clip, shots, plan, finish
        self._frames = WholeFrames(self._layers, shots.footage, plan, blur)
        self._alignment: Callable[[int], Field] = cache(self._find_alignment)

    def cell(self, index: int) -> Picture:
        return self._placed(self.picture(self.shots.cells[index]), index, 0)

    def fitted(self, step: int) -> dict[float, Image]:
        """The true frames inside a step, each by its share of it."""
        moments = self.shots.steps[step].fitted.items()
        return {share: self._placed(self.picture(m), step, share)["color"] for share, m in moments}

    def velocities(self, step: int) -> list[FlowPair]:
        """The step's motion, by each kind of velocity that the source has."""
        if not (shots := self.shots.steps[step].velocities):
            return []
        pictures, plan = list(map(self.clip, shots)), self.plan
        found = [
            flow.from_velocities(
                [picture[kind] for picture in pictures], shots[1].time - shots[0].time
            )
            for kind in sorted(set.intersection(*map(set, pictures)) - {"color"})
        ]
        ends = plan.place(step), plan.place(step, 1)
        return [flow.between_windows(p, *ends, plan.cell) for p in found] if plan.windows else found

    def true_frames(self, most_pixels: int, longest_side: int, most: int) -> dict[float, Image]:
        """By time, some of the frames that a played flipbook is made from, in its whole window."""
        shots, size = self.shots, within(self.plan.detail, longest_side)
        moments = [moment for step in shots.steps for moment in step.fitted.values()]
        moments += [cell for n, cell in enumerate(shots.cells) if shots.steps and shots.is_true(n)]
        moments.sort(key=lambda moment: moment.time)
        count = min(len(moments), most, most_pixels // math.prod(size))
        moments = [moments[round(place)] for place in np.linspace(0, len(moments) - 1, count)]
        frames = parallel_map(lambda moment: resize(self.picture(moment)["color"], size), moments)
        return {moment.time: frame for moment, frame in zip(moments, frames, strict=True)}

    def picture(self, moment: TimedShots) -> Picture:
        picture, finish = self._looped(moment.own), self.finish
        if moment.echo:
            previous = self._looped(moment.echo)
            picture = {k: _echoed(k, layer, previous[k], finish) for k, layer in picture.items()}
        if not finish.keeps_light:
            picture = picture | {"color": no_brighter_than_white(picture["color"])}
        picture = picture | {"color": with_fire_opacity(picture["color"], finish.fire_opacity)}
        if not finish.fades:
            return picture
        kept = edges.opacity(self.plan, finish, moment.time, size_of(picture["color"]))
        return {
            name: with_opacity(layer, kept) if name == "sdf" else weighted(layer, kept)
            for name, layer in picture.items()
        }

    def _placed(self, picture: Picture, step: int, share: float) -> Picture:
        """The part of a picture that its moment's own window shows."""
        if not self.plan.windows:
            return picture
        plan, place = self.plan, self.plan.place(step, share)
        usual, own = (fitting_size(plan.detail, each) for each in (plan.cell, plan.size_of(step)))
        return {
            name: resampled(layer, place, usual if name == "color" else own)
            for name, layer in picture.items()
        }

    def _layers(self, shot: Shot) -> Picture:
        picture, field = dict(self.clip(shot)), self.finish.sdf
        mask = picture.pop("mask", None)
        for name in LIGHT:
            light = picture.pop(UNVIEWED + name, None)
            if light is not None and self.finish.keeps_light:
                picture[name] = light
        if shot.purpose == Purpose.CHECK and self.shots.footage.checks_light:
            return {name: picture[name] for name in ("color", *SIX_WAY, "six_way_sum", GLOW)}
        if shot.purpose != Purpose.CELL:
            return {"color": picture["color"]}
        if field and mask is not None:
            picture["sdf"] = distance_layer(
                mask, self.plan.cell, field.sdf_threshold, field.sdf_spread
            )
        return picture

    def _shot(self, shot: Shot) -> Picture:
        return self._frames.drawn(shot) if self.shots.is_drawn(shot) else self._layers(shot)

    def _looped(self, looped: LoopedShots) -> Picture:
        early, late, progress = looped
        if not late:
            return self._shot(early)
        knot, part = divmod(progress * (ALIGNMENT_KNOTS - 1), 1)
        motion = mix(self._alignment(int(knot)), self._alignment(int(knot) + 1), part)
        return morphed(self._shot(late), self._shot(early), motion, float(eased(progress)))

    def _find_alignment(self, knot: int) -> Field:
        probes = (self.clip(shot)["color"] for shot in self.shots.aligning(knot))
        return cycle.alignment(*(cut(probe, self.plan.window, (64, 64)) for probe in probes))


def _echoed(name: str, layer: Image, previous: Image, finish: Finish) -> Image:
    """What is not light cannot be added to, but must cover as much as the color does."""
    if finish.echo == "blend" or name in LIGHT:
        return with_echo(layer, previous, finish.echo_strength, finish.echo)
    if name != "sdf":
        return with_echo(layer, previous, finish.echo_strength, "behind")
    is_inside = finish.sdf and finish.echo_strength > finish.sdf.sdf_threshold
    return np.maximum(layer, previous) if is_inside else layer
