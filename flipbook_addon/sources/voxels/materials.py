"""A volume's material, as a function from its grids to a medium. It follows Cycles' formulas."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...imaging.arrays import Image
from .lighting import EMISSION, MEDIUM_CHANNELS, SCATTERING
from .node_values import CannotDraw, Grids, Reader, Value, black_body

STEFAN_BOLTZMANN = 5.670373e-8 * 1e-6 / math.pi  # As Cycles scales it.
# Grid values to try a material on, before any is read.
TRIAL = np.array([[0, 0.01, 0.1, 0.3, 0.6, 1, 2]], np.float32)


def _medium(extinction: Image | float, scattering: Image | float, emission: Image | float) -> Image:
    """Return (9, count): extinction has three channels until it is known to be gray."""
    parts = np.broadcast_arrays(extinction, scattering, emission, np.zeros((3, 1), np.float32))
    return np.concatenate(parts[:3], dtype=np.float32)


@dataclass
class Material:
    used: set[str] = field(default_factory=set)  # The grids that it reads.
    anisotropies: set[float] = field(default_factory=set)
    channels: int = EMISSION.start  # Of its medium. Smoke with no light of its own needs fewer.
    closure: Value = field(init=False)

    @classmethod
    def of(cls, material: Any) -> Material:
        """With no material, it is Blender's own default."""
        made = cls()
        reader = Reader(made.used)
        if not material:
            density = reader.grid("density", 1)
            made.closure = lambda grids: _medium(density(grids), density(grids) / 2, 0)
            return made
        output = material.node_tree and material.node_tree.get_output_node("CYCLES")
        if not output or output.inputs["Surface"].is_linked:
            raise CannotDraw("a surface")
        made.closure = made._closure(reader, output.inputs["Volume"])
        return made

    def shade(self, grids: Grids, scale: float = 1) -> Image:
        """Return (count, channels). `scale` multiplies it all."""
        values = self.closure(grids)
        medium = np.empty((next(iter(grids.values())).shape[1], self.channels), np.float32)
        np.maximum(values[2 : 2 + self.channels] * np.float32(scale), 0, out=medium.T)
        return medium

    def is_linear(self, present: Collection[str]) -> bool:
        """Whether a grid's mean gives the medium's mean."""
        names = self.used.intersection(present)
        whole, half = (self.closure(dict.fromkeys(names, TRIAL * share)) for share in (1, 0.5))
        return np.allclose(whole, 2 * half, rtol=0.01, atol=1e-5)

    def check(self, present: Collection[str]) -> None:
        """Try it on some values. `present` are the names of the volume's grids."""
        values = self.closure(dict.fromkeys(self.used.intersection(present), TRIAL))
        if not np.allclose(values[0], values[1:3], rtol=0.01, atol=1e-5):
            raise CannotDraw("absorption that has a color")
        empty = values[2:, 0]
        if max(empty[0], empty[SCATTERING].max(), empty[EMISSION].max()) > 1e-4:
            lacking = ", ".join(f"'{name}'" for name in sorted(self.used - set(present)))
            cause = f"it has no grid {lacking}" if lacking else "no grid decides it"
            raise CannotDraw(f"density or light that fills empty space, since {cause}")

    def _closure(self, reader: Reader, socket: Any) -> Value:
        found, reader = reader.source(socket)
        if not found.is_output:
            return lambda grids: _medium(0, 0, 0)
        node = found.node
        if node.type == "ADD_SHADER":
            first, second = (self._closure(reader, each) for each in node.inputs)
            return lambda grids: first(grids) + second(grids)
        if node.type == "MIX_SHADER":
            share = reader.value(node.inputs[0])
            first, second = (self._closure(reader, each) for each in node.inputs[1:])
            return lambda g: (a := first(g)) + np.clip(share(g), 0, 1) * (second(g) - a)
        if node.type == "EMISSION":
            self.channels = MEDIUM_CHANNELS
            color, strength = (reader.value(node.inputs[name]) for name in ("Color", "Strength"))
            return lambda grids: _medium(0, 0, color(grids) * strength(grids))
        if node.type == "PRINCIPLED_VOLUME":
            return self._principled(reader, node)
        raise CannotDraw(f"the shader '{node.name}'")

    def _principled(self, reader: Reader, node: Any) -> Value:
        def grid(name: str) -> Value:
            attribute = node.inputs[f"{name} Attribute"].default_value
            return reader.grid(attribute, 1) if attribute else lambda grids: np.ones((1, 1), "f4")

        def is_on(name: str) -> bool:
            return bool(node.inputs[name].is_linked or node.inputs[name].default_value)

        if (anisotropy := reader.source(node.inputs["Anisotropy"])[0]).is_output:
            raise CannotDraw("an anisotropy that varies")
        self.anisotropies.add(min(max(anisotropy.default_value, -0.99), 0.99))
        given = {s.name: reader.value(s) for s in node.inputs if s.enabled and s.type != "STRING"}
        smoke, tint = grid("Density"), grid("Color")
        heat = grid("Temperature") if is_on("Blackbody Intensity") else None
        if heat or is_on("Emission Strength"):
            self.channels = MEDIUM_CHANNELS

        def closure(grids: Grids) -> Image:
            density = np.maximum(given["Density"](grids), 0) * np.maximum(smoke(grids), 0)
            color, passed = given["Color"](grids) * tint(grids), given["Absorption Color"](grids)
            absorbed = np.maximum(1 - color, 0) * np.maximum(1 - np.sqrt(np.maximum(passed, 0)), 0)
            light = np.maximum(given["Emission Strength"](grids), 0) * given["Emission Color"](
                grids
            )
            if heat:
                kelvin = np.maximum(given["Temperature"](grids) * np.maximum(heat(grids), 0), 0)
                share = np.maximum(given["Blackbody Intensity"](grids), 0)
                power = STEFAN_BOLTZMANN * (1 + share * (np.square(kelvin * kelvin) - 1))
                light = light + power * given["Blackbody Tint"](grids) * black_body(kelvin)
            return _medium((color + absorbed) * density, color * density, light)

        return closure
