"""Light maps, normals, emission and alpha that come in files of their own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import FlipbookError
from ...imaging import alpha as alphas
from ...imaging import light_maps, passes
from ...imaging.arrays import Image, Picture, brightest, presence, resize
from ...imaging.color import to_linear, with_alpha
from ...imaging.light_maps import LightColors, Maps
from ...imaging.texels import normalized
from ...spec.job import Reading
from ...spec.kinds import GLOW, LIGHTS, SIX_WAY
from ...spec.settings import OPTIONS
from .frames import Frames, frames_of, is_video


class MapFiles:
    """Each is read frame by frame with the source, and at its size."""

    def __init__(self, source: Frames, reading: Reading, sampled: Sequence[int]) -> None:
        self._source, self._reading, self._sampled = source, reading, sampled
        self._size = int(source.size[0]), int(source.size[1])
        self._files = {name: self._opened(name, Path(path)) for name, path in reading.maps}
        # Unity's two maps are often all that there is.
        self.has_no_color = "light_map_2" in self._files and "light_map_1" not in self._files
        self.files = [path for frames in self._files.values() for path in frames.files]
        if self.has_no_color:
            self._files["light_map_1"] = source
        if self.has_no_color and not (
            "alpha" in reading.light_layout or "alpha_map" in self._files
        ):
            raise FlipbookError(
                "These light maps hold no alpha. Pack the color, with --light-map-1 and"
                " --light-map-2, or give --alpha-map."
            )

    def _opened(self, name: str, path: Path) -> Frames:
        source, flag = self._source, OPTIONS[name].flag
        if is_video(path):
            raise FlipbookError(f"{flag} goes with sheets and sequences. Save the video as frames.")
        found = frames_of(path, replace(self._reading, sheet_grid=source.grid, likely_grid=None))
        shapes = [each.size[0] / each.size[1] for each in (source, found)]
        if len(found.numbers) != len(source.numbers) or abs(shapes[0] / shapes[1] - 1) > 0.02:
            counts = (
                "{} has {} frames of {:.0f} x {:.0f} px".format(f.what, len(f.numbers), *f.size)
                for f in (found, source)
            )
            raise FlipbookError(
                f"{flag} does not match: {', but '.join(counts)}. Export them together again."
            )
        return found

    def _read(self, name: str, number: int, convert: Callable[..., Image]) -> Image:
        frames = self._files[name]
        own = frames.numbers[self._source.numbers.index(number)]
        return resize(frames.fitted(own, convert(frames.stored(own))), self._size)

    def _data(self, name: str, number: int) -> Image:
        values = self._read(name, number, lambda stored: normalized(stored.pixels))
        return np.clip(np.nan_to_num(values, posinf=1), -1, None)

    @cached_property
    def _matte_channel(self) -> int:
        """Its own alpha if it has one, or else its gray."""
        return 3 if any(self._data("alpha_map", n)[..., 3].min() < 1 for n in self._sampled) else 0

    def matte(self, number: int) -> Image | None:
        if "alpha_map" not in self._files:
            return None
        return np.clip(self._data("alpha_map", number)[..., self._matte_channel], 0, 1)

    def _stored_maps(self, number: int, color: Image) -> Maps:
        both = np.dstack([self._data(name, number) for name in ("light_map_1", "light_map_2")])
        held = dict(zip(self._reading.light_layout, np.moveaxis(both.clip(0), 2, 0), strict=True))
        lights = np.dstack([held[name] for name in LIGHTS])
        lights = to_linear(lights) if self._reading.light_srgb else lights
        alpha = held.get("alpha", color[..., 3]) if (m := self.matte(number)) is None else m
        return Maps(
            lights * np.float32(self._reading.light_scale), alpha.clip(0, 1), held.get("fire")
        )

    def _maps(self, number: int, color: Image) -> Maps:
        lights, alpha, mask = self._stored_maps(number, color)
        return Maps(lights if self._are_multiplied else lights * alpha[..., None], alpha, mask)

    def study(self, colors: Sequence[Image]) -> list[str]:
        """Learn from the sampled frames' premultiplied colors, and say what was found."""
        kinds = dict.fromkeys(OPTIONS[name].label.lower().rstrip(" 12") for name in self._files)
        said = [f"It has its own {', '.join(kinds).replace('light map', 'light maps')}."]
        if "light_map_2" not in self._files:
            return said * bool(kinds)
        stored = list(map(self._stored_maps, self._sampled, colors))
        sums = [each.lights.sum(axis=2) for each in stored]
        self._are_multiplied = bool(alphas.fades_with(sums, [each.alpha for each in stored]))
        maps = list(map(self._maps, self._sampled, colors))
        # Every mask is full where its texture has no alpha.
        self._has_fire = any(each.mask is not None and np.ptp(each.mask) for each in maps)
        if "emission_map" in self._files:
            colors = [
                c - with_alpha(self._emission(n), np.zeros(1))
                for c, n in zip(colors, self._sampled, strict=True)
            ]
            colors, self._has_fire = [np.maximum(each, 0) for each in colors], False
        fired = maps if self._has_fire else [each._replace(mask=None) for each in maps]
        self._look = LightColors.usual() if self.has_no_color else LightColors.fitted(fired, colors)
        burns = self._has_fire or "emission_map" in self._files  # Fire needs no alpha.
        if not any(each.alpha.min() < 1 and (burns or each.alpha.any()) for each in maps):
            raise FlipbookError(
                "There is no alpha for the light maps. Check --light-layout, or give --alpha-map."
            )
        if wrong := light_maps.misplaced(maps):
            sides = ", and ".join(f"{name} looks like {side}" for name, side in wrong.items())
            said.append(f"In the light maps, {sides}. Check --light-layout.")
        return said

    def _emission(self, number: int) -> Image:
        """(height, width, 3). One that has no alpha is light on black."""
        space = self._reading.color_space
        return self._read(
            "emission_map",
            number,
            lambda stored: alphas.as_frame(
                stored.linear(space), "premultiplied" if stored.associated else "straight"
            ),
        )[..., :3].copy()

    def layers(self, number: int, color: Image, *, with_passes: bool) -> Picture:
        """`color` is the source's premultiplied frame. It gains any fire that it lacked."""
        fire = self._emission(number) if "emission_map" in self._files else None
        picture: Picture = {}
        if "light_map_2" in self._files and (with_passes or self.has_no_color):
            maps, look = self._maps(number, color), self._look
            if self._has_fire and maps.mask is not None:
                fire = look.fire(maps.mask)
            glow = with_alpha(np.zeros_like(color[..., :3]) if fire is None else fire, maps.alpha)
            if self.has_no_color:
                color = with_alpha(look.smoke_under(maps) + glow, maps.alpha)
            for name, lights in zip(SIX_WAY, np.dsplit(maps.lights, 2), strict=True):
                picture[name] = with_alpha(np.ascontiguousarray(lights), maps.alpha)
            picture["six_way_sum"] = look.smoke_under(maps, np.full(6, 1 / 6, np.float32))
            picture[GLOW] = glow
        elif fire is not None:
            picture["emission"] = with_alpha(fire, color[..., 3])
        if "normal_map" in self._files and with_passes:
            normal = self._data("normal_map", number)[..., :3]
            if self._reading.normal_green == "down":
                normal[..., 1] = 1 - normal[..., 1]
            picture["normal"] = passes.layer(normal, presence(color))
            paint = color[..., :3] if fire is None else np.maximum(color[..., :3] - fire, 0)
            cover = np.maximum(color[..., 3], np.minimum(brightest(paint), 1))
            picture["albedo"] = with_alpha(np.ascontiguousarray(paint), cover)
        if "emission_map" in self._files and fire is not None:
            color = with_alpha(np.maximum(color[..., :3], fire), color[..., 3])
        return (picture if with_passes else {}) | {"color": color}
