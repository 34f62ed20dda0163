"""Write the WGSL that gives the medium at a point, from every volume's shader and grids.

The code has only their structure. Numbers are apart, so that animating one compiles nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import FlipbookError
from ..imaging.arrays import Image
from .bricks import Bricks
from .lattice import Lattice
from .matrices import shortest_step
from .scene import INSIDE, Volume
from .shader import FORMULAS, Formula, GridLookup, Number, Place, Table, Term, cost_of
from .uploads import Pool, Stack

MOST_NUMBERS = 4000  # Rows of four. A uniform buffer holds 4096.


class _Function:
    """One volume's code, and the rows of numbers that it reads from `at` on."""

    def __init__(self, volume: Volume, lattice: Lattice, tables: list[Any]) -> None:
        self.volume, self.lattice, self.tables = volume, lattice, tables
        self.to_own = np.linalg.inv(volume.to_world) @ lattice.to_world
        self.lines: list[str] = []
        self.rows: list[Any] = []
        self.grids: dict[str, tuple[str, int]] = {}  # By name: its variable, and its channels.
        self.names: dict[Term, str] = {}

    def place_of(self, *rows: Any) -> str:
        self.rows += rows
        return f"at + {len(self.rows) - len(rows)}"

    def number(self, value: float) -> str:
        return f"row({self.place_of((value, 0, 0, 0))}).x"

    def write(self, early: Pool, late: Pool, flows: Stack) -> None:
        volume, shader = self.volume, self.volume.shader
        self.lines += [f"let share = {self.number(volume.share)};", "var way = ZERO;"]
        if flow := volume.flow:
            back = np.linalg.inv(self.to_own) @ flow.matrix * (1, 1, 1, 0)
            entry = self.place_of(*flows.entry(flow, self.to_own), *back[:3])
            self.lines.append(f"if share > 0 || MOTION {{ way = flow_at({entry}, p); }}")
        every = [*volume.early, *volume.late]
        for name in dict.fromkeys(name for grid in every for name in grid.names):
            channels = max(grid.names.count(name) for grid in every)
            self.grids[name] = f"grid_{len(self.grids)}", channels
            self.lines.append(f"var {self.grids[name][0]} = vec4f();")
        self.lines.append("var is_inside = false;")
        self._read("early", early, volume.early, "p - way * share", "(1 - share)")
        self.lines.append("if share > 0 {")
        self._read("late", late, volume.late, "p + way * (1 - share)", "share")
        self.lines += ["}", "if !is_inside { return Medium(); }"]

        strength = self.number(volume.strength * self.lattice.spacing)
        if INSIDE in self.grids:
            voxel = shortest_step(volume.to_world @ volume.early[0].matrix)
            sharpness = self.number(max(2 * voxel / self.lattice.step, 1))
            strength += f" * saturate(({self.grids[INSIDE][0]}.x - 0.5) * {sharpness} + 0.5)"
        self.lines += [f"let strength = {strength};", "if strength == 0 { return Medium(); }"]
        for term in (each for each in shader.terms if not isinstance(each, Number)):
            name = self.names[term] = f"term_{len(self.names)}"
            self.lines.append(f"let {name} = {self._code(term)};")
            if term in shader.gates[-1:]:
                empty = " || ".join(f"all({self.names[each]} == ZERO)" for each in shader.gates)
                self.lines.append(f"if {empty} {{ return shaded(ZERO, ZERO, ZERO, 0, ZERO); }}")
        parts = map(self._value, (shader.extinction, shader.scattering, shader.emission))
        self.lines.append(f"return shaded({', '.join(parts)}, strength, way);")

    def _read(self, frame: str, pool: Pool, grids: Sequence[Bricks], at: str, share: str) -> None:
        for grid in grids:
            entry = self.place_of(*pool.entry(grid, self.to_own))
            self.lines.append(f"{{ let found = {frame}_grid({entry}, {at}, &is_inside) * {share};")
            for channel, name in enumerate(grid.names):
                part = grid.names[:channel].count(name)
                self.lines.append(f"{self.grids[name][0]}[{part}] += found[{channel}];")
            self.lines.append("}")

    def _value(self, term: Term) -> str:
        """Name a term. Each use of a number gets a row, so that equal ones change no code."""
        if isinstance(term, Number):
            return f"row({self.place_of((*term.value, 0))}).{'xxx' if term.is_gray else 'xyz'}"
        return self.names[term]

    def _code(self, term: GridLookup | Place | Table | Formula) -> str:
        if isinstance(term, GridLookup):
            if term.name == INSIDE or term.name not in self.grids:
                return f"vec3f({float(term.otherwise)})"
            name, channels = self.grids[term.name]
            # A gas domain's color has been multiplied by its density, which comes fourth.
            return {1: "{0}.xxx", 3: "{0}.xyz", 4: "divided({0}.xyz, {0}.www)"}[channels].format(
                name
            )
        if isinstance(term, Place):
            spaces = {"world": self.lattice.to_world, "object": self.to_own}
            matrix = spaces.get(term.space, self.volume.to_generated @ self.to_own)
            return f"moved({self.place_of(*matrix[:3])}, p)"
        if isinstance(term, Table):
            start = self.number(sum(map(len, self.tables)))
            self.tables.append(term.rows)
            function = "looked_up" if term.share.is_gray else "each_looked_up"
            return f"{function}({start}, {self._value(term.share)}, {int(term.is_smooth)})"
        return FORMULAS[term.name].format(*map(self._value, term.inputs), *term.choices)


@dataclass(frozen=True)
class Program:
    code: str  # It defines `medium_at`.
    numbers: Image  # (count, 4)
    tables: Image  # (count, 4)
    lookups: float  # About what one point costs.

    @classmethod
    def of(cls, volumes: Sequence[Volume], lattice: Lattice, *uploads: Any) -> Program:
        """Compile the volumes. `uploads` are the early grids, the late ones and the flows."""
        tables: list[Any] = [[(0, 0, 0)]]
        alike = defaultdict(list)
        for volume in volumes:
            (function := _Function(volume, lattice, tables)).write(*uploads)
            alike["\n    ".join(function.lines)].append(function.rows)

        functions, calls, rows = [], [], list[Any]()
        for index, (body, each) in enumerate(alike.items()):
            functions.append(f"fn volume_{index}(p: vec3f, at: i32) -> Medium {{\n    {body}\n}}")
            start, stride = len(rows), len(each[0])
            rows += [row for own in each for row in own]
            loop = f"for (var at = {start}; at < {len(rows)}; at += {stride}) {{"
            opening = loop if each[1:] else f"{{ let at = {start};"
            calls.append(f"{opening} sum = together(sum, volume_{index}(p, at)); }}")
        if len(rows) > MOST_NUMBERS:
            raise FlipbookError(
                f"The scene's {len(volumes)} volumes and their materials are too many for the"
                " voxel renderer. Bake fewer at a time, or use --renderer scene."
            )
        code = [
            f"alias Numbers = array<vec4f, {len(rows)}>;",
            *functions,
            "fn medium_at(p: vec3f) -> Medium {\nvar sum = Medium();",
            *calls,
            "return sum;\n}",
        ]
        lookups = sum(cost_of(t) for v in volumes for t in v.shader.terms if isinstance(t, Formula))
        lookups += sum(1 + len(volume.early) + len(volume.late) for volume in volumes)
        padded = np.pad(np.concatenate(tables, dtype=np.float32), ((0, 1), (0, 1)))
        return cls("\n".join(code), np.array(rows, np.float32), padded, lookups)
