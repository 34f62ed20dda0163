"""Write the player as source code: GLSL, which Godot reads too, HLSL, or three.js nodes."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from .values import Definition, Value, steps_to

PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}
# Which operands may be a number where the others are vectors.
MAY_BE_NUMBER = {"min": {1}, "max": {1}, "mod": {1}, "clamp": {1, 2}, "mix": {2}, "step": {0}}
TRIVIAL = ("constant", "variable", "pick")


def number(value: float) -> str:
    """Spell a float as GLSL, HLSL, JavaScript, C# and Godot's resources all read it."""
    return repr(float(f"{value:.7g}"))


class Glsl:
    """Collects the functions of one shader, each after those that it calls."""

    TYPES = ("float", "vec2", "vec3", "vec4")
    RENAMED: Mapping[str, str] = {}
    READS: Mapping[str, str] = {
        "texel": "textureLod({texture}, {0}, {1})",
        "size": "vec2(textureSize({texture}, 0))",
    }

    def __init__(
        self,
        textures: Callable[[str], str] = "{}_atlas".format,
        reads: Mapping[str, str] = {},
        taken: Collection[str] = (),
        prefix: str = "flipbook_",
    ) -> None:
        """Start a source in which `textures` names each kind, and no variable's name is `taken`."""
        self.textures, self.reads = textures, {**self.READS, **reads}
        self.taken, self.prefix, self.caller = taken, prefix, ""
        self.known: dict[Value, str] = {}  # What an earlier stage has worked out, and its spelling.
        self._names: dict[Any, str] = {}
        self._functions: list[str] = []

    def new_functions(self) -> str:
        """Return the source of those that were added since the last call."""
        found, self._functions = self._functions, []
        return "\n\n".join(found)

    def _once(self, key: Any, name: str, text: Callable[[str], str]) -> str:
        if key not in self._names:
            caller, self.caller = self.caller, ""
            self._names[key] = name = _unused(self.prefix + name, self._names.values())
            self._functions.append(text(name))
            self.caller = caller
        return self.caller + self._names[key]

    def define(self, defined: Definition) -> str:
        """Add a function, and return its name."""

        def text(name: str) -> str:
            given = [each.detail for each in defined.parameters]
            outputs = list(defined.results)[1:]
            own = {key: _unused(key, self.taken) for key in (*given, *outputs)}
            lines, found = self.statements(defined.results, own)
            return f"// {defined.summary}\n" + self._function(name, defined, own, lines, found)

        key = tuple(defined.results.values())
        return self._once(key, defined.name, text)

    def statements(
        self, results: Mapping[str, Value], own: Mapping[str, str] = {}
    ) -> tuple[list[str], list[str]]:
        """Return the lines that work `results` out, and then an expression for each."""
        steps, lines, heading = steps_to(*results.values(), known=self.known), [], ""
        uses = Counter([*results.values(), *(each for value in steps for each in value.operands)])
        given = (each.detail for each in steps if each.operation == "variable")
        taken, texts = {*self.taken, *own.values(), *given}, dict(self.known)
        for value in steps:
            text = own.get(value.detail, "") if value.operation == "variable" else ""
            texts[value] = text or self._expression(value, texts)
            value.take_name()
            is_result = uses[value] == 1 and value in results.values()
            if value.operation in TRIVIAL or is_result or not (value.name or uses[value] > 1):
                continue
            if value.heading not in (heading, ""):
                lines += ["", f"// {(heading := value.heading)}"]
            taken.add(name := _unused(re.sub(r"\W", "_", value.name or "part"), taken))
            lines.append(self._declared(value, name, texts[value]))
            texts[value] = name
        return lines[not any(lines[:1]) :], [texts[value] for value in results.values()]

    def _expression(self, value: Value, texts: Mapping[Value, str]) -> str:
        operation, detail = value.operation, value.detail
        operands = [texts[each] for each in value.operands]
        match operation:
            case "constant":
                return self._vector(value.size, [number(each) for each in detail])
            case "variable":
                return detail
            case "vector":
                return self._vector(value.size, operands)
            case "pick":
                return f"{_bracketed(value.operands[0], operands[0], 3)}.{detail[0]}"
            case "table":
                name = self._once(detail[1].tobytes(), detail[0], lambda n: self._table(n, value))
                return f"{name}({operands[0]})"
            case "call":
                return f"{self.define(detail)}({', '.join(operands)})"
            case "texel" | "srgb" | "size":
                form = self.reads.get(operation, self.reads["texel"])
                return form.format(*operands, texture=self.textures(detail))
        return self._operation(value, operands)

    def _operation(self, value: Value, operands: list[str]) -> str:
        if rank := PRECEDENCE.get(value.operation):
            sides = map(_bracketed, value.operands, operands, (rank, rank + 1))
            return f" {value.operation} ".join(sides)
        size, numbers = max(e.size for e in value.operands), MAY_BE_NUMBER.get(value.operation, ())
        if value.operation == "clamp" and value.operands[1].size != value.operands[2].size:
            numbers = ()
        widened = (
            text if each.size == size or place in numbers else self._vector(size, [text] * size)
            for place, (each, text) in enumerate(zip(value.operands, operands, strict=True))
        )
        return f"{self.RENAMED.get(value.operation, value.operation)}({', '.join(widened)})"

    def _vector(self, size: int, parts: Sequence[str]) -> str:
        parts = parts[:1] if len(parts) == size and len(set(parts)) == 1 else parts
        return parts[0] if size == 1 else f"{self.TYPES[size - 1]}({', '.join(parts)})"

    def _declared(self, value: Value, name: str, text: str) -> str:
        return f"{self.TYPES[value.size - 1]} {name} = {text};"

    def _rows(self, table: Value) -> str:
        rows = (self._vector(table.size, list(map(number, row))) for row in table.detail[1])
        return "\n" + textwrap.indent(textwrap.fill(", ".join(rows), 100), "    ")

    def _array(self, table: Value) -> str:
        return f"{self.TYPES[table.size - 1]}[{len(table.detail[1])}]({self._rows(table)})"

    def _table(self, name: str, table: Value) -> str:
        kind, count = self.TYPES[table.size - 1], len(table.detail[1])
        lines = [f"const {kind} rows[{count}] = {self._array(table)};"]
        return _block(f"{kind} {name}(float index)", [*lines, "return rows[int(index + 0.5)];"])

    def _function(
        self,
        name: str,
        defined: Definition,
        own: dict[str, str],
        lines: list[str],
        found: list[str],
    ) -> str:
        (_, first), *rest = defined.results.items()
        given = [f"{self.TYPES[each.size - 1]} {own[each.detail]}" for each in defined.parameters]
        given += [f"out {self.TYPES[value.size - 1]} {own[key]}" for key, value in rest]
        outputs = [f"{own[key]} = {text};" for (key, _), text in zip(rest, found[1:], strict=True)]
        title = f"{self.TYPES[first.size - 1]} {name}({', '.join(given)})"
        return _block(title, [*lines, *outputs, f"return {found[0]};"])


class Hlsl(Glsl):
    TYPES = ("float", "float2", "float3", "float4")
    RENAMED: Mapping[str, str] = {
        "mix": "lerp",
        "fract": "frac",
        "mod": "fmod",
        "atan": "atan2",
        "dFdx": "ddx",
        "dFdy": "ddy",
    }
    READS: Mapping[str, str] = {"texel": "{texture}.SampleLevel({texture}Sampler, {0}, {1})"}
    SIZE = (
        "uint across, down;",
        "atlas.GetDimensions(across, down);",
        "return float2(across, down);",
    )

    def _expression(self, value: Value, texts: Mapping[Value, str]) -> str:
        if value.operation != "size":
            return super()._expression(value, texts)
        name = self._once(
            "size", "size", lambda n: _block(f"float2 {n}(Texture2D atlas)", self.SIZE)
        )
        texture = self.reads.get("object", "{}").format(self.textures(value.detail))
        return f"{name}({texture})"

    def _vector(self, size: int, parts: Sequence[str]) -> str:
        return parts[0] if size == 1 else f"{self.TYPES[size - 1]}({', '.join(parts)})"

    def _array(self, table: Value) -> str:
        return f"{{{self._rows(table)}}}"


class ThreeNodes(Glsl):
    """JavaScript that builds the same from three.js's shading language, imported as TSL."""

    TYPES = ("TSL.float", "TSL.vec2", "TSL.vec3", "TSL.vec4")
    RENAMED: Mapping[str, str] = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
    READS: Mapping[str, str] = {
        "texel": "TSL.texture({texture}, {0}, {1})",
        "size": "TSL.vec2({texture}.image.width, {texture}.image.height)",
    }

    def _expression(self, value: Value, texts: Mapping[Value, str]) -> str:
        if value.operation == "pick":
            return f"{texts[value.operands[0]]}.{value.detail[0]}"
        if value.operation == "call":  # A function uses its parameters as nodes.
            texts = {each: self._node(each, texts[each]) for each in value.operands}
        return super()._expression(value, texts)

    def _node(self, value: Value, text: str) -> str:
        return f"TSL.float({text})" if (value.operation, value.size) == ("constant", 1) else text

    def _operation(self, value: Value, operands: list[str]) -> str:
        if value.operation not in PRECEDENCE:
            return f"TSL.{super()._operation(value, operands)}"
        first = self._node(value.operands[0], operands[0])
        return f"{first}.{self.RENAMED[value.operation]}({operands[1]})"

    def _declared(self, value: Value, name: str, text: str) -> str:
        return f"const {name} = {text}.toVar();"

    def _table(self, name: str, table: Value) -> str:
        rows = self._rows(table) + ("]" if table.size > 1 else "].map((row) => TSL.float(row))")
        found = f"return TSL.array([{rows}).toVar().element(index.add(0.5).toInt());"
        return _block(f"function {name}(index)", [found])

    def _function(
        self,
        name: str,
        defined: Definition,
        own: dict[str, str],
        lines: list[str],
        found: list[str],
    ) -> str:
        named = ", ".join(map("{}: {}".format, defined.results, found))
        title = f"function {name}({', '.join(each.detail for each in defined.parameters)})"
        is_alone = list(defined.results) == ["result"]
        return _block(title, [*lines, f"return {found[0] if is_alone else f'{{ {named} }}'};"])


def _unused(name: str, taken: Collection[str]) -> str:
    names = (name, *(f"{name}_{count}" for count in range(2, len(taken) + 3)))
    return next(each for each in names if each not in taken)


def _bracketed(value: Value, text: str, rank: int) -> str:
    is_looser = PRECEDENCE.get(value.operation, 3) < rank and not text.isidentifier()
    return f"({text})" if is_looser else text


def _block(title: str, lines: Sequence[str]) -> str:
    return f"{title} {{\n" + textwrap.indent("\n".join(lines), "    ") + "\n}"
