"""A volume's material, as a shader. It follows Cycles' formulas."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import bpy
from mathutils import Matrix

from ...blender import compat, node_trees
from ...volume.shader import COSTS, ONE, ZERO, Formula, GridLookup, Number, Shader, Term
from ...volume.shader import formula as f
from ..scene.contents import inspection
from .black_body import black_body
from .links import NodeInputs, Reader
from .nodes import NODES

STEFAN_BOLTZMANN = 5.670373e-8 * 1e-6 / math.pi  # As Cycles scales it.


def _parts(shader: Shader) -> tuple[Term, Term, Term]:
    return shader.extinction, shader.scattering, shader.emission


def _positive(term: Term) -> Term:
    return term if term == ZERO else f("maximum", term, 0)


@dataclass
class VolumeMaterial:
    shader: Shader = field(default_factory=Shader)
    anisotropies: set[float] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)  # Each goes on from the material's name.

    @classmethod
    def of(cls, material: Any, owner: Any = None) -> VolumeMaterial:
        """Read a material, or Blender's default for None. `owner` is its object's matrix."""
        if not material:
            density = f("mean", GridLookup("density", 1))
            return cls(Shader(density, f("multiply", density, 0.5)), {0})
        made, output = cls(), material.node_tree and material.node_tree.get_output_node("CYCLES")
        if not output or output.inputs["Surface"].is_linked:
            made.problems.append("has a surface: connect only the Volume output")
        else:
            trees = node_trees.with_groups(material.original.node_tree)
            paths = (curve.data_path for tree in trees for curve in compat.animation_curves(tree))
            reader = Reader(NODES, owner or Matrix(), "".join(paths), made.problems)
            made.shader = made._closure(reader, output.inputs["Volume"])
        return made

    def _closure(self, reader: Reader, socket: Any) -> Shader:
        found, inner = reader.source(socket)
        if not found.is_output:
            return Shader()
        if found.type != "SHADER":
            return Shader(emission=reader.term(socket))
        given, kind = NodeInputs(found.node, inner), found.node.type
        if kind in ("ADD_SHADER", "MIX_SHADER"):
            first, second = (_parts(self._closure(inner, s)) for s in found.node.inputs[-2:])
            if kind == "MIX_SHADER":
                share = f("saturate", inner.term(found.node.inputs[0]))
                first = _parts(Shader(*(f("multiply", t, f("subtract", 1, share)) for t in first)))
                second = _parts(Shader(*(f("multiply", t, share) for t in second)))
            return Shader(*(f("add", a, b) for a, b in zip(first, second, strict=True)))
        if kind == "EMISSION":
            return Shader(emission=f("multiply", *given.each("Color", "Strength")))
        if kind == "VOLUME_ABSORPTION":
            absorbed = f("subtract", 1, given["Color"])
            return Shader(f("multiply", absorbed, _positive(given["Density"])))
        if kind not in ("VOLUME_SCATTER", "VOLUME_COEFFICIENTS", "PRINCIPLED_VOLUME"):
            given.refuse(remedy="use Principled Volume, Volume Scatter, Absorption or Emission")
            return Shader()

        if isinstance(anisotropy := given["Anisotropy"], Number):
            self.anisotropies.add(min(max(anisotropy.value[0], -0.99), 0.99))
        else:
            given.refuse(", whose Anisotropy varies", "give it one value")
        if kind == "PRINCIPLED_VOLUME":
            return _principled(given)
        given.choice("phase", ["henyey_greenstein"])
        if kind == "VOLUME_SCATTER":
            scattering = f("multiply", given["Color"], _positive(given["Density"]))
            return Shader(scattering, scattering)
        names = (f"{name} Coefficients" for name in ("Absorption", "Scatter", "Emission"))
        absorption, scattering, emission = given.each(*names)
        return Shader(f("add", absorption, scattering), scattering, emission)


def patterns_in_use() -> frozenset[str]:
    """Name the patterns, as in COSTS, that any volume material in the file has."""
    used = (each for each in bpy.data.materials if each.users and inspection.feeds(each, "Volume"))
    terms = (term for each in used for term in VolumeMaterial.of(each).shader.terms)
    return frozenset(t.name for t in terms if isinstance(t, Formula) and t.name in COSTS)


def _principled(given: NodeInputs) -> Shader:
    def grid(name: str) -> Term:
        attribute = given.socket(f"{name} Attribute").default_value
        return GridLookup(attribute, 1) if attribute else ONE

    def times_grid(name: str) -> Term:
        return f("multiply", _positive(given[name]), _positive(f("mean", grid(name))))

    density, color = times_grid("Density"), f("multiply", given["Color"], grid("Color"))
    stopped = f("maximum", f("largest", color), 1)
    if (passed := given["Absorption Color"]) != ZERO:
        absorbed = _positive(f("subtract", 1, f("sqrt", passed)))
        stopped = f("multiply_add", _positive(f("subtract", 1, color)), absorbed, color)
    light = f("multiply", _positive(given["Emission Strength"]), given["Emission Color"])
    if (share := _positive(given["Blackbody Intensity"])) != ZERO:
        kelvin = times_grid("Temperature")
        square = f("multiply", kelvin, kelvin)
        power = f("multiply", f("mix", 1, f("multiply", square, square), share), STEFAN_BOLTZMANN)
        glow = f("multiply", f("multiply", given["Blackbody Tint"], black_body(kelvin)), power)
        light = f("add", light, glow)
    return Shader(f("multiply", stopped, density), f("multiply", color, density), light)
