"""Blur, jitter and supersampling: render a list of weighted exposures, and add up their light."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import bpy
import cv2
import numpy as np

from ....blender import compat
from ....imaging import layering
from ....imaging.arrays import Image, Picture, Size, blank, blur, resize, scaled_size, within
from ....imaging.layering import Body
from ....imaging.passes import has_depth, surface_depth
from ....imaging.shutter import Shutter, jitter_offsets, over
from ....imaging.window import WHOLE, Window, extent
from ....spec.job import Blur, Render
from ..contents import inspection
from ..overrides import Overrides
from ..rendering.engine import Engine
from . import jitter, shutters, tracking

# Renders one exposure's layers of scene light.
RenderExposure = Callable[[float, Window, Size], Picture]

CHANGE_PROBE_SIDE, CHANGE_PROBES = 96, 5
# Starting a render takes as long as about this many samples of a plain shader.
RENDER_COST = 50_000
VISIBLE_CHANGE = 0.03  # In the square root of light, which is near enough to what a screen shows.


@dataclass(frozen=True)
class Subject:
    """What one of the renderers puts before the camera."""

    render_exposure: RenderExposure
    limits: tuple[float, float] | None = None  # The first and last frame, if its caches end there.
    period: float | None = None  # If it cycles by itself.
    # How many pixels things move within their objects in a frame, where no mesh shows it.
    inner_speed: Callable[[float, Window, Size], float] = lambda *_: 0

    def nearest(self, time: float) -> float:
        """The nearest moment to `time` that can be rendered."""
        if not self.limits:
            return time
        first, last = self.limits
        if self.period and not first <= time <= last:
            time = first + (time - first) % self.period
        return min(max(time, first), last)


@dataclass(frozen=True)
class Layer:
    """What one run of exposures shows. `names` of None is everything."""

    subframes: int
    names: frozenset[str] | None = None
    area: Window = WHOLE  # In cells.
    replaces: bool = False  # Paints over the layer before it, instead of standing in front.
    share: float = 1  # Of the shutter's length.
    # Set where layers cross, and are sorted in each pixel: the depth of what has none, as smoke.
    distance: float | None = None


@dataclass(frozen=True)
class Camera:
    """Takes one window of a subject, at one size."""

    engine: Engine
    render: Render
    window: Window
    size: Size
    subject: Subject
    fewest_samples: int

    def expose(self, shutter: Shutter) -> Picture:
        blur, shake = self.render.blur, self.render.jitter
        positions = jitter.POSITIONS[shake.jitter] if shake else 1
        if not (blur and shutter.length):
            return self._add_up([Layer(positions)], shutter, positions)
        subject, window, size = self.subject, self.window, self.size
        times = [subject.nearest(shutter.span[0] + k * shutter.length) for k in tracking.LOOKS]
        inner = shutter.length * subject.inner_speed(subject.nearest(shutter.moment), window, size)
        movement = tracking.track(self.engine, times, window, size, blur, inner)
        slots = blur.subframes or movement.subframes
        slots = max(slots + slots % 2, positions) if shake else slots
        picture = self._add_up(self._layers(blur, movement, shutter, slots), shutter, slots)
        if blur.peak_opacity:
            return self._with_sharp_image(
                picture, shutter.moment, movement.bodies, blur.peak_opacity
            )
        return picture

    def _layers(
        self, blur: Blur, movement: tracking.Movement, shutter: Shutter, slots: int
    ) -> list[Layer]:
        if own := shutters.differing(self.engine.scene, blur):
            return self._by_shutter(blur, movement, own, slots)
        is_apart = blur.blur == "objects" and slots > 1 and movement.bodies
        if is_apart and not why_no_layers(self.engine, self.render):
            return self._by_speed(movement, shutter, slots)
        return [Layer(slots)]

    def _by_shutter(
        self, blur: Blur, movement: tracking.Movement, own: dict[str, float], slots: int
    ) -> list[Layer]:
        """The shot's shutter is the longest one, and every other is a share of it."""
        longest, groups = max(blur.shutter, *own.values()), defaultdict(list)
        for body in movement.bodies:
            chosen = (own[name] for name in body.names if name in own)
            groups[max(chosen, default=blur.shutter) / longest].append(body)

        def layer(share: float, names: frozenset[str], distance: float) -> Layer:
            is_counted = not (blur.subframes or self.render.jitter)
            count = min(max(math.ceil(slots * share), 2), slots) if is_counted else slots
            is_still = not (share or self.render.jitter)
            return Layer(1 if is_still else count, names, share=share, distance=distance)

        joined = {share: layering.together(bodies) for share, bodies in groups.items()}
        layers = [layer(k, b.names, float(b.low[3] + b.high[3]) / 2) for k, b in joined.items()]
        if not (self.engine.scene.render.film_transparent and layers):
            layers.append(layer(blur.shutter / longest, frozenset(), math.inf))
        return layers

    def _add_up(self, layers: list[Layer], shutter: Shutter, slots: int) -> Picture:
        """Stack the layers in each slot of time, so that crossing objects hide each other truly."""
        offsets = jitter_offsets(self.render.jitter.jitter if self.render.jitter else "", slots)
        own = (replace(shutter, length=shutter.length * layer.share) for layer in layers)
        times = [
            [e.time for e in s.exposures(k.subframes)] for s, k in zip(own, layers, strict=True)
        ]
        held: dict[int, tuple[int, Picture]] = {}
        total: Picture = {}
        for slot, (_, weight) in enumerate(shutter.exposures(slots)):
            parts: list[Picture] = []
            for place, layer in enumerate(layers):
                index = (2 * slot + 1) * layer.subframes // (2 * slots)
                if place not in held or held[place][0] != index:
                    held[place] = (
                        index,
                        self._render(layer, times[place][index], index, offsets[slot]),
                    )
                part = held[place][1]
                parts.append(self._patched(parts.pop(), part, layer) if layer.replaces else part)
            for name, image in layering.stacked(parts).items():
                total[name] = image * np.float32(weight) + total.get(name, np.float32(0))
        return total

    def _pixels(self, area: Window) -> tuple[int, int, int, int]:
        """The left, top, right and bottom of `area`, in the cell's pixels and at least 4 apart."""
        size = np.array(self.size)
        low = np.clip(np.floor(np.array(area[:2]) * size), 0, size - 4).astype(int)
        high = np.clip(np.ceil(np.array(area[2:]) * size), low + 4, size).astype(int)
        return low[0], low[1], high[0], high[1]

    def _patched(self, picture: Picture, patch: Picture, layer: Layer) -> Picture:
        left, top, right, bottom = self._pixels(layer.area)
        result = {name: image.copy() for name, image in picture.items()}
        for name, image in result.items():
            image[top:bottom, left:right] = patch[name][top:bottom, left:right]
        return result

    def _render(self, layer: Layer, time: float, index: int, offset: Image) -> Picture:
        engine, fineness = self.engine, self.render.supersample
        left, top, right, bottom = edges = self._pixels(layer.area)
        size = int(right - left), int(bottom - top)
        window = Window(*(np.array(edges) / np.tile(self.size, 2)).tolist()).placed_in(self.window)
        time = self.subject.nearest(time)
        with Overrides() as overrides:
            engine.take_share(overrides, index, layer.subframes, self.fewest_samples)
            engine.widen_filter(overrides, fineness)
            self._hide_all_but(overrides, layer.names)
            if self.render.jitter:
                jitter.step_aside(engine, overrides, time, offset, self.render.jitter)
            if layer.distance is not None and layer.names:  # The sky is a layer of its own.
                overrides.set(engine.scene.render, film_transparent=True)
            found = self.subject.render_exposure(time, window, scaled_size(size, fineness))
            distances = self._distances(layer, time) if layer.distance is not None else {}
        picture = {name: blank(self.size) for name in found}
        for name, image in found.items():
            picture[name][top:bottom, left:right] = resize(image, size)
        return picture | distances

    def _distances(self, layer: Layer, time: float) -> Picture:
        engine, depth = self.engine, np.full(self.size[::-1], layer.distance, np.float32)
        with Overrides() as overrides:
            overrides.set(engine.layer, use_pass_z=True, pass_alpha_threshold=0.01)
            overrides.set(engine.scene.cycles, use_sample_subset=False, use_denoising=False)
            engine.use_samples(overrides, 1)
            if layer.names:
                found = engine.passes(time, self.window, self.size)["Depth"].reshape(depth.shape)
                depth = surface_depth(found) if has_depth(found).any() else depth
        return {layering.DISTANCE: depth}

    def _hide_all_but(self, overrides: Overrides, names: frozenset[str] | None) -> None:
        # Hidden from the camera only, so that they still cast shadows and bounce light.
        if names is None:
            return
        for item in self.engine.scene.objects:
            if compat.draws(item) and item.name_full not in names:
                overrides.set(item, visible_camera=False)

    def _by_speed(self, movement: tracking.Movement, shutter: Shutter, slots: int) -> list[Layer]:
        stack = layering.layers(movement.bodies, movement.eye)
        soft = self.engine.scene.camera.data.dof.use_dof
        whole = [Layer(slots, None, WHOLE if soft else layering.together(stack).area)]
        apart = [Layer(body.subframes, body.names, WHOLE if soft else body.area) for body in stack]
        probes = CHANGE_PROBES * sum(layer.subframes < slots for layer in apart)
        if self._cost(apart) + probes * RENDER_COST >= self._cost(whole):
            return whole
        layers = []
        for layer in apart:
            ways = [[layer]]
            if layer.subframes < slots and (area := self._changing_area(layer, shutter)):
                patch = Layer(slots, layer.names, area, replaces=True)
                ways = [[replace(layer, subframes=slots)], [layer, patch]]
            layers += min(ways, key=self._cost)
        return min(whole, layers, key=self._cost)

    def _cost(self, layers: list[Layer]) -> float:
        """Return about how many samples they take, with each render's own cost counted in."""

        def of(layer: Layer) -> float:
            left, top, right, bottom = self._pixels(layer.area)
            fewest = min(self.fewest_samples, self.engine.samples) * layer.subframes
            pixels = int(right - left) * int(bottom - top) * self.render.supersample**2
            return layer.subframes * RENDER_COST + pixels * max(self.engine.samples, fewest)

        return sum(map(of, layers))

    def _changing_area(self, layer: Layer, shutter: Shutter) -> Window | None:
        """Where a slow layer changes faster than it moves: under a shadow, or in a reflection."""
        engine, size = self.engine, within(self.size, CHANGE_PROBE_SIDE)
        slot, still = shutter.length / layer.subframes, layer.subframes == 1
        starts = sorted({0, layer.subframes // 2, layer.subframes - 1})
        shares = (0, 0.33, 0.67, 1) if still else (0, 1)
        changed = np.zeros(size[::-1], bool)
        with Overrides() as overrides:
            engine.use_samples(overrides, min(engine.samples, 4))
            overrides.set(engine.scene.cycles, use_denoising=False)
            self._hide_all_but(overrides, layer.names)

            def look(slots_in: float) -> Image:
                time = self.subject.nearest(shutter.span[0] + slots_in * slot)
                light = engine.passes(time, self.window, size)["Combined"]
                return np.sqrt(np.clip(blur(light, 1), 0, 1))

            for start in starts:
                first, *later = (look(start + share) for share in shares)
                with Overrides() as other_noise:
                    # A moving light changes the noise everywhere, and that is not motion.
                    engine.reseed(other_noise, 1)
                    noise = np.sqrt(blur(((look(start) - first) ** 2).max(axis=2), 3))
                # The layer's own motion within a slot is about a pixel, and is allowed for.
                reach = np.ones((1, 1) if still else (3, 3))
                low, high = cv2.erode(first, reach), cv2.dilate(first, reach)
                for each in later:
                    change = blur(np.maximum(low - each, each - high).max(axis=2), 1)
                    changed |= change > VISIBLE_CHANGE + 2.5 * noise
        return extent(np.dstack([changed.astype(np.float32)] * 4), padding=4)

    def _with_sharp_image(
        self, trail: Picture, moment: float, bodies: list[Body], peak: float
    ) -> Picture:
        moving = {name for body in bodies if body.subframes > 1 for name in body.names}
        with Overrides() as overrides:
            overrides.set(self.engine.scene.render, film_transparent=True)
            # Still objects hide what is behind them, but must not cover a trail in front of them.
            still = {name for body in bodies for name in body.names} - moving
            for item in (o for o in bpy.data.objects if o.name_full in still):
                if inspection.is_volume(item):
                    overrides.set(item, visible_camera=False)
                else:
                    overrides.set(item, is_holdout=True)
            sharp = self._render(Layer(1), moment, 0, np.zeros(2))
        opacity = np.float32(peak)
        return {name: over(sharp[name] * opacity, layer) for name, layer in trail.items()}


def why_no_layers(engine: Engine, render: Render) -> str:
    """Say what keeps objects from being blurred apart, if anything does."""
    if render.jitter:
        return "jitter moves everything on every exposure"
    if engine.compositor and not engine.compositor.reads_only_color:
        return "the compositor reads passes, which do not stack"
    if not inspection.can_stack_by_bounds(engine.scene):
        return "the scene has something that cannot be stacked, such as hair, displacement or a sky"
    return ""
