"""A small value type that records the arithmetic done on it.

A Value is a number, or a vector of up to four. Arithmetic on constants is done at once, so what
a flipbook does not use leaves no trace. A Value takes the name of the Python variable that holds
it, and a back end gives that name to its own variable or node.
"""

from __future__ import annotations

import inspect
import itertools
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextvars import ContextVar
from functools import lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec, TypeAlias, TypeVar

import numpy as np

Operand: TypeAlias = "Value | float | Sequence[float]"
Given = ParamSpec("Given")
Result = TypeVar("Result")


def _smoothstep(start: Any, end: Any, x: Any) -> Any:
    t = np.clip((x - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


# What each operation means, under its name in GLSL. The last axis of an array is the vector's.
OPERATIONS: dict[str, Callable[..., Any]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide},
    **{name: getattr(np, name) for name in ("abs", "floor", "ceil", "sqrt", "log2", "exp2")},
    **{name: getattr(np, name) for name in ("exp", "sin", "cos", "mod")},
    **{"min": np.minimum, "max": np.maximum, "clamp": np.clip, "pow": np.power},
    "atan": np.arctan2,
    "fract": lambda x: x % 1,
    "step": lambda edge, x: (x >= edge).astype(np.float32),
    "smoothstep": _smoothstep,
    "mix": lambda first, second, amount: first + (second - first) * amount,
    "dot": lambda first, second: (first * second).sum(axis=-1, keepdims=True),
    "length": lambda x: np.linalg.norm(x, axis=-1, keepdims=True),
    "normalize": lambda x: x / np.linalg.norm(x, axis=-1, keepdims=True),
    "cross": np.cross,
}
_heading = ContextVar("heading", default="")
_serials = itertools.count()


def _outside_frame() -> Any:
    frame: Any = sys._getframe()
    while frame.f_globals is globals():
        frame = frame.f_back
    return frame


class Value:
    """The result of `operation` on `operands`. `detail` is whatever else that operation needs."""

    __array_ufunc__ = None  # So that a NumPy number leaves the arithmetic to us.

    def __init__(self, operation: str, size: int, *operands: Value, detail: Any = None) -> None:
        self.operation, self.size, self.operands, self.detail = operation, size, operands, detail
        self.serial, self.heading, self.name = next(_serials), _heading.get(), ""
        self._frame = _outside_frame()
        for each in operands:
            each.take_name(self._frame)

    def named(self, name: str) -> Value:
        self.name = name
        return self

    def take_name(self, user: Any = None) -> None:
        """Look for the variable that holds it, where it was made or else where it is used."""
        for frame in filter(None, (self._frame, user) if not self.name else ()):
            names = (
                name for name, held in frame.f_locals.items() if held is self and name != "each"
            )
            self.name = self.name or next(names, "")

    def __add__(self, other: Operand) -> Value:
        return apply("+", self, other)

    def __radd__(self, other: Operand) -> Value:
        return apply("+", other, self)

    def __sub__(self, other: Operand) -> Value:
        return apply("-", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return apply("-", other, self)

    def __mul__(self, other: Operand) -> Value:
        return apply("*", self, other)

    def __rmul__(self, other: Operand) -> Value:
        return apply("*", other, self)

    def __truediv__(self, other: Operand) -> Value:
        return apply("/", self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return apply("/", other, self)

    def __pow__(self, other: Operand) -> Value:
        return apply("pow", self, other)

    def __abs__(self) -> Value:
        return apply("abs", self)

    def __iter__(self) -> Iterator[Value]:
        return (getattr(self, letter) for letter in "xyzw"[: self.size])

    def __getattr__(self, letters: str) -> Value:
        """Pick some of a vector's parts, as `.xy` or `.rgb` does in a shader."""
        if not set(letters) <= set("xyzw") and not set(letters) <= set("rgba"):
            raise AttributeError(letters)
        places = ["xyzwrgba".index(letter) % 4 for letter in letters]
        if self.operation == "constant":
            return constant(self.detail[places])
        start = 0
        for part in self.operands if self.operation == "vector" else [self]:
            if places == list(range(start, start := start + part.size)):
                return part
        return Value("pick", len(places), self, detail=(letters, places))

    def equals(self, number: Any) -> bool:
        return self.operation == "constant" and bool((self.detail == number).all())


def constant(given: Any) -> Value:
    if isinstance(given, Value):
        return given
    numbers = np.atleast_1d(np.asarray(given, float))
    return Value("constant", len(numbers), detail=numbers)


def variable(name: str, size: int = 1) -> Value:
    """Return a value that the shader's host gives, such as a uniform."""
    return Value("variable", size, detail=name)


def vector(*parts: Operand) -> Value:
    values = list(map(constant, parts))
    if all(each.operation == "constant" for each in values):
        return constant(np.concatenate([each.detail for each in values]))
    return Value("vector", sum(each.size for each in values), *values)


def _simplified(operation: str, values: list[Value]) -> Value | None:
    """Return the operand that is the answer already, as in `x * 1`."""
    first, last = values[0], values[-1]
    if operation == "mix":
        if first.operation == "constant" and values[1].equals(first.detail):
            return first
        return first if last.equals(0) else values[1] if last.equals(1) else None
    neutral = {"+": 0, "-": 0, "*": 1, "/": 1}.get(operation)
    if neutral is not None and last.equals(neutral):
        return first
    if operation in ("+", "*") and first.equals(neutral or 0):
        return last
    return constant(0) if operation == "*" and (first.equals(0) or last.equals(0)) else None


def apply(operation: str, *operands: Operand) -> Value:
    """Return one of OPERATIONS. A number stands for a vector of that number."""
    values = list(map(constant, operands))
    size = 1 if operation in ("dot", "length") else max(each.size for each in values)
    if all(each.operation == "constant" for each in values):
        return constant(OPERATIONS[operation](*(each.detail for each in values)))
    if simple := _simplified(operation, values):
        return simple if simple.size == size else vector(*[simple] * size)
    return Value(operation, size, *values)


def _operation(name: str) -> Callable[..., Value]:
    return lambda *operands: apply(name, *operands)


minimum, maximum, floor, ceil, fract = map(_operation, ("min", "max", "floor", "ceil", "fract"))
sqrt, log2, exp, exp2, sin, cos = map(_operation, ("sqrt", "log2", "exp", "exp2", "sin", "cos"))
mix, step, smoothstep, atan, mod = map(_operation, ("mix", "step", "smoothstep", "atan", "mod"))
dot, length, normalize, cross = map(_operation, ("dot", "length", "normalize", "cross"))


def clamp(x: Operand, low: Operand = 0, high: Operand = 1) -> Value:
    return apply("clamp", x, low, high)


def brightest(color: Value) -> Value:
    return maximum(color.r, maximum(color.g, color.b))


def row_of(name: str, rows: Sequence[Any], index: Operand) -> Value:
    """Return one row of a table of numbers or vectors. `index` is a whole number."""
    table = np.asarray(rows, float).reshape(len(rows), -1)
    if (index := constant(index)).operation == "constant" or not np.ptp(table, axis=0).any():
        return constant(table[round(index.detail[0]) if index.operation == "constant" else 0])
    return Value("table", table.shape[1], index, detail=(name, table))


def _summary(body: Callable[..., Any]) -> str:
    return (inspect.getdoc(body) or "").partition("\n")[0]


def section(body: Callable[Given, Result]) -> Callable[Given, Result]:
    """Put what `body` works out under a heading, which is its docstring's first line."""

    @wraps(body)
    def traced(*operands: Given.args, **settings: Given.kwargs) -> Result:
        token = _heading.set(_summary(body))
        try:
            return body(*operands, **settings)
        finally:
            _heading.reset(token)

    return traced


class Definition(NamedTuple):
    """A function for a back end to write out. It returns the first result."""

    name: str
    summary: str
    parameters: list[Value]
    results: dict[str, Value]


@lru_cache(512)
def _defined(body: Any, sizes: tuple[int, ...], settings: tuple[Any, ...]) -> Definition:
    token = _heading.set("")
    parameters = list(map(variable, inspect.signature(body).parameters, sizes))
    result = body(*parameters, **dict(settings))
    _heading.reset(token)
    return Definition(body.__name__.strip("_"), _summary(body), parameters, {"result": result})


def function(body: Callable[..., Value]) -> Callable[..., Value]:
    """Keep `body` as a function or a node group of its own. Keyword arguments are built in."""

    @wraps(body)
    def call(*operands: Operand, **settings: Any) -> Value:
        values = list(map(constant, operands))
        if all(each.operation == "constant" for each in values):
            return body(*values, **settings)
        defined = _defined(body, tuple(each.size for each in values), tuple(settings.items()))
        return Value("call", defined.results["result"].size, *values, detail=defined)

    return call


def steps_to(*results: Value, known: Collection[Value] = ()) -> list[Value]:
    """Return every value that `results` need besides the `known`, in the order of their making."""
    found, waiting = set(), list(results)
    while waiting:
        if (value := waiting.pop()) not in found and value not in known:
            found.add(value)
            waiting += value.operands
    return sorted(found, key=lambda value: value.serial)
