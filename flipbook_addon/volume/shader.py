"""A volume's material as data: terms that give three numbers at each point.

A single number is a term whose three are equal.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

Triple = tuple[float, float, float]
TABLE_STEPS = 256  # As Cycles has for ramps and curves.

# Each formula in WGSL. Its inputs come first, and then its choices. See kernels/nodes.wgsl.
ON_EACH = {  # These treat the three numbers apart.
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "divided({0}, {1})",
    "multiply_add": "{0} * {1} + {2}",
    "power": "power({0}, {1})",
    "logarithm": "logarithm({0}, {1})",
    "sqrt": "sqrt(max({0}, ZERO))",
    "inverse_sqrt": "divided(ONE, sqrt(max({0}, ZERO)))",
    "absolute": "abs({0})",
    "exponent": "exp(min({0}, vec3f(80)))",
    "minimum": "min({0}, {1})",
    "maximum": "max({0}, {1})",
    "smooth_min": "smooth_minimum({0}, {1}, {2})",
    "smooth_max": "-smooth_minimum(-{0}, -{1}, {2})",
    "less_than": "vec3f({0} < {1})",
    "greater_than": "vec3f({0} > {1})",
    "compare": "vec3f(abs({0} - {1}) <= max({2}, vec3f(1e-5)))",
    "sign": "sign({0})",
    "round": "floor({0} + 0.5)",
    "floor": "floor({0})",
    "ceil": "ceil({0})",
    "trunc": "trunc({0})",
    "fract": "fract({0})",
    "modulo": "select({0} - trunc(divided({0}, {1})) * {1}, ZERO, {1} == ZERO)",
    "floored_modulo": "wrapped({0}, {1}, ZERO)",
    "wrap": "wrapped({0}, {1}, {2})",
    "snap": "floor(divided({0}, {1})) * {1}",
    "pingpong": "abs(wrapped({0}, {1}, -{1}))",
    "sine": "sin({0})",
    "cosine": "cos({0})",
    "tangent": "tan({0})",
    "arcsine": "asin(clamp({0}, -ONE, ONE))",
    "arccosine": "acos(clamp({0}, -ONE, ONE))",
    "arctangent": "atan({0})",
    "arctan2": "atan2({0}, select({1}, ONE, abs({0}) + abs({1}) == ZERO))",
    "tanh": "tanh(clamp({0}, vec3f(-10), vec3f(10)))",
    "radians": "radians({0})",
    "degrees": "degrees({0})",
    "saturate": "saturate({0})",
    "mix": "{0} + {2} * ({1} - {0})",
    "smoothstep": "smoothstep(ZERO, ONE, {0})",
    "smootherstep": "fade(vec4f(saturate({0}), 0)).xyz",
    "screen": "1 - (1 - {0}) * (1 - {1})",
    "overlay": "select(1 - 2 * (1 - {0}) * (1 - {1}), 2 * {0} * {1}, {0} < vec3f(0.5))",
    "soft_light": "(1 - {0}) * {1} * {0} + {0} * (1 - (1 - {0}) * (1 - {1}))",
    "linear_light": "{0} + 2 * {1} - 1",
    "difference": "abs({0} - {1})",
    "gamma": "select({0}, power({0}, {1}), {0} > ZERO)",
}
TO_ONE_NUMBER = {
    "mean": "vec3f(mean({0}))",
    "largest": "vec3f(largest({0}))",
    "luminance": "vec3f(dot({0}, vec3f(0.2126, 0.7152, 0.0722)))",
    "part": "vec3f({0}[{1}])",
    "dot_product": "vec3f(dot({0}, {1}))",
    "length": "vec3f(length({0}))",
    "distance": "vec3f(distance({0}, {1}))",
    "gradient": "vec3f(gradient({0}, {1}))",
    "wave": "vec3f(wave({0} * {1}, {2}.x, {3}.x, {4}.x, {5}.x, {6}.x, {7}, {8}, {9}))",
    "noise": "vec3f(noise(vec4f({0}, {1}.x) * {2}.x, Octaves({3}.x, {4}.x, {5}.x), {6}.x, {7}.x,"
    " {8}.x, {9}, {10}, {11}, {12}))",
}
TO_THREE_NUMBERS = {
    "combine": "vec3f({0}.x, {1}.x, {2}.x)",
    "cross_product": "cross({0}, {1})",
    "normalize": "unit({0})",
    "project": "divided({1} * dot({0}, {1}), vec3f(dot({1}, {1})))",
    "reflect": "reflect({0}, unit({1}))",
    "turn": "euler({1}) * {0}",
    "turn_back": "{0} * euler({1})",
    "voronoi": "voronoi(vec4f({0}, {1}.x), {2}.x, Octaves({3}.x, {4}.x, {5}.x),"
    " Cells({6}.x, {7}.x, {8}.x, {9}, {10}, {11}, {12}), {13}, {14})",
}
FORMULAS = ON_EACH | TO_ONE_NUMBER | TO_THREE_NUMBERS
COSTS = {"noise": 20, "wave": 40, "voronoi": 100}  # In lookups, for each octave.
DETAIL_INPUT, MOST_DETAIL = 3, 15  # Of noise and Voronoi.
KEEP_ZERO = {"divide", "saturate", "mean", "luminance"}  # These are 0 where their first input is.


@dataclass(frozen=True)
class Number:
    value: Triple
    may_change: bool = False  # Then it is never taken for ZERO, nor what it scales left out.

    @property
    def is_gray(self) -> bool:
        return len(set(self.value)) == 1


@dataclass(frozen=True)
class GridLookup:
    name: str
    otherwise: float = 0  # Where the volume has no such grid.
    is_gray = False


@dataclass(frozen=True)
class Place:
    space: str  # "world", "object" or "generated".
    is_gray = False


@dataclass(frozen=True, eq=False)
class Table:
    """A lookup table, in which each number of `share`, from 0 to 1, reads its own column."""

    rows: Sequence[Triple]  # One more than TABLE_STEPS.
    share: Term
    is_smooth: bool = True

    @cached_property
    def is_gray(self) -> bool:
        return self.share.is_gray and all(r == g == b for r, g, b in self.rows)


@dataclass(frozen=True, eq=False)
class Formula:
    name: str
    inputs: tuple[Term, ...]
    choices: tuple[int, ...] = ()

    @cached_property
    def is_gray(self) -> bool:
        alike = self.name in ON_EACH and all(term.is_gray for term in self.inputs)
        return alike or self.name in TO_ONE_NUMBER


Term = Number | GridLookup | Place | Table | Formula
ZERO, ONE = Number((0, 0, 0)), Number((1, 1, 1))


def formula(name: str, *inputs: Term | float, choices: Sequence[int] = ()) -> Term:
    """What is plainly nothing stays ZERO, so that smoke with no fire costs less."""
    terms = tuple(Number((x, x, x)) if isinstance(x, int | float) else x for x in inputs)
    if name == "multiply" and ZERO in terms:
        return ZERO
    if name == "add" and ZERO in terms:
        return terms[terms[0] == ZERO]
    return Formula(name, terms, tuple(map(int, choices)))


def _made_of(results: Sequence[Term]) -> list[Term]:
    """Every term that they need, each after its inputs."""
    found: dict[Term, None] = {}

    def visit(term: Term) -> None:
        if term not in found:
            for each in (term.share,) if isinstance(term, Table) else getattr(term, "inputs", ()):
                visit(each)
            found[term] = None

    for result in results:
        visit(result)
    return list(found)


def cost_of(term: Formula) -> float:
    """Return about how many lookups take as long."""
    if term.name not in ("noise", "voronoi"):
        return COSTS.get(term.name, 0.2)
    detail = term.inputs[DETAIL_INPUT]
    most = min(max(detail.value[0], 0), MOST_DETAIL) if isinstance(detail, Number) else MOST_DETAIL
    return COSTS[term.name] * (most + 1)


def _is_costly(terms: Sequence[Term]) -> bool:
    return any(isinstance(term, Formula) and term.name in COSTS for term in terms)


@dataclass(frozen=True)
class Shader:
    """A volume's extinction, scattering and emission, each for one unit of length."""

    extinction: Term = ZERO
    scattering: Term = ZERO
    emission: Term = ZERO

    @cached_property
    def terms(self) -> list[Term]:
        """Every one that it is made of, each after its inputs. Its gates come first."""
        return _made_of([*self.gates, self.extinction, self.scattering, self.emission])

    @cached_property
    def gates(self) -> list[Term]:
        """Terms that need no texture. Where one is 0, so is all, and the textures are skipped."""
        results = [
            each for each in (self.extinction, self.scattering, self.emission) if each != ZERO
        ]
        terms, factors = _made_of(results), dict[Term, set[Term]]()
        if not _is_costly(terms):
            return []
        for term in terms:
            found = factors[term] = set() if isinstance(term, Number) else {term}
            if not isinstance(term, Formula):
                continue
            if term.name == "multiply":
                found.update(*map(factors.__getitem__, term.inputs))
            elif term.name in KEEP_ZERO or (term.name == "maximum" and term.inputs[1] == ZERO):
                found |= factors[term.inputs[0]]
            elif term.name == "add":
                found |= factors[term.inputs[0]] & factors[term.inputs[1]]
        shared = set.intersection(*(factors[each] for each in results))
        return [term for term in terms if term in shared and not _is_costly(_made_of([term]))]

    @property
    def grids(self) -> list[str]:
        return sorted({term.name for term in self.terms if isinstance(term, GridLookup)})

    @property
    def is_textured(self) -> bool:
        """Whether it has detail of its own, finer than any grid's."""
        return any(isinstance(term, Place) for term in self.terms)
