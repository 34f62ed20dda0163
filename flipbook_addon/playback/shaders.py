"""The functions that an engine's hand-written shell can call, and the source for them."""

import re
import textwrap
from collections.abc import Callable, Mapping

from ..spec.manifest import Manifest
from . import screen
from .cells import Atlases, Sampling, corner_on_card, member_for, seconds_of
from .look import ending, facing, pose_of, varied
from .moments import in_fours
from .source import Glsl
from .surface import Surface, normal_of, response, surface_of
from .values import Definition, Value, constant, variable, vector

WORN = {"worn": variable("worn")}  # In a look, it becomes the surface functions' last parameter.


class Player:
    """One flipbook's player, in the language that `code` writes."""

    def __init__(
        self,
        book: Manifest,
        code: Glsl,
        look: Mapping[str, Value],
        *,
        v_is_up: bool = False,
        chance: Value | None = None,
    ) -> None:
        """With a `chance`, each pixel works out its particle's variety, in place of a vertex."""
        self.book, self.code, self.look = book, code, look
        self.card, self.progress = card, progress = variable("card", 2), variable("progress")
        self.members, self.side = [variable("member")] * bool(book.variants), constant(1)
        if chance is not None:
            progress, self.side = varied(progress, chance, look)
            card = vector(0.5 + (card.x - 0.5) * self.side, card.y)
        member, sampling = next(iter(self.members), 0), Sampling(v_is_up=v_is_up)
        self.atlases = Atlases(book, card, progress, look, member, sampling)
        self.unlit, self.lit = (
            surface_of(self.atlases, progress, look, each) for each in ("", book.lighting)
        )

    def body(self, results: Mapping[str, Value], forms: Mapping[str, str] = {}) -> str:
        """Return statements that end by giving out each result. The usual form returns it."""
        lines, found = self.code.statements(results)
        ends = (forms.get(k, "return {};").format(v) for k, v in zip(results, found, strict=True))
        return "\n".join([*lines, *ends])

    def shading(self, form: str, separator: str = "\n") -> str:
        """Spell each part of a lit surface's shading, whose {type} and {name} `form` may use."""
        parts = ((self.code.TYPES[part.size - 1], name) for name, part in self.lit.shading.items())
        return separator.join(form.format(type=kind, name=name) for kind, name in parts)

    def at_the_corners(self, shown: Surface) -> tuple[list[str], str]:
        """Return some varyings, and the statements that set them from progress, member and worn.

        After this, a surface function reads those, and takes only the place on the card.
        """
        results = shown.color, shown.paint, *shown.shading.values()
        varyings, spelled = in_fours(results, self.card)
        body = self.body(varyings, {name: name + " = {};" for name in varyings})
        self.code.known = spelled
        return list(varyings), body

    def _surface(self, name: str, summary: str, shown: Surface) -> Definition:
        more = {"paint": shown.paint, **shown.shading} if shown.shading else {}
        parameters = [self.card, self.progress, *self.members]
        parameters += [self.look["worn"]] * (self.look["worn"].operation == "variable")
        parameters = parameters[:1] if self.code.known else parameters
        return Definition(name, summary, parameters, {"result": shown.color, **more})

    def _definition(self, name: str) -> Definition:
        book, color, toward = self.book, variable("color", 3), variable("toward", 3)
        shading = {key: variable(key, part.size) for key, part in self.lit.shading.items()}
        chance, age = variable("chance"), variable("age")
        axes = [variable(f"{each}_axis", 3) for each in "xyz"]
        placing = [*map(variable, ("corner", "pose", "vertical", "stands"), (2, 3, 3, 1))]
        choosing = [variable("choice"), chance, variable("toward", 2)]

        def plain(summary: str, parameters: list[Value], result: Value) -> Definition:
            return Definition(name, summary, parameters, {"result": result})

        makers: dict[str, Callable[[], Definition]] = {
            "surface": lambda: self._surface(name, "Draw a pixel, premultiplied.", self.unlit),
            "lit_surface": lambda: self._surface(
                name,
                "Draw a pixel's own light. `paint` shows under an ambient light of 1.",
                self.lit,
            ),
            "response": lambda: plain(
                "Find how many times its paint shows, under a light that a white wall shows as 1.",
                [*shading.values(), toward],
                response(book, shading, toward),
            ),
            "normal": lambda: plain(
                "Find the direction that lights it best.",
                [*shading.values()],
                normal_of(book, shading),
            ),
            "vectors": lambda: plain(
                "Read the vectors as they are stored.", [self.card, self.progress], self.vectors()
            ),
            "corner": lambda: plain(
                "Find where a corner of the ready mesh is on the card.",
                [self.card, self.progress],
                corner_on_card(book, self.card, self.progress, self.look),
            ),
            "varied": lambda: plain(
                "Find a particle's own progress, and -1 if it is mirrored.",
                [self.progress, chance],
                varied(self.progress, chance, self.look),
            ),
            "worn": lambda: plain(
                "Find how far a looping particle has eroded at this age.",
                [age],
                ending(age, self.look) * self.look["loop"],
            ),
            "pose": lambda: plain("Find a node's scales and its roll.", axes, pose_of(*axes)),
            "facing": lambda: plain(
                "Find a point of a card that faces the camera, in the view.",
                placing,
                facing(*placing, middle=book.card.bottom + book.card.height / 2),
            ),
            "member": lambda: plain(
                "Pick a member of the set.", choosing, member_for(book, *choosing)
            ),
            "seconds": lambda: plain(
                "Find how long a member plays.", self.members, seconds_of(book, self.members[0])
            ),
            "from_srgb": lambda: screen.from_srgb(color).detail,
            "to_srgb": lambda: screen.to_srgb(color).detail,
            "for_srgb_target": lambda: screen.for_srgb_target(variable("", 4), color).detail,
        }
        return makers[name]()

    def vectors(self) -> Value:
        return Atlases(self.book, self.card, self.progress, self.look).vectors

    def functions_for(self, shell: str) -> str:
        """Return the source of each function that `shell` calls and that is not written yet."""
        for name in dict.fromkeys(re.findall(rf"\b{self.code.prefix}(\w+)\(", shell)):
            self.code.define(self._definition(name))
        return self.code.new_functions()

    def inside(self, shell: str) -> str:
        """Put those functions into `shell`, in place of its line that says PLAYER."""
        before, after = shell.split("\nPLAYER\n")
        return f"{before}\n{self.functions_for(after)}\n{after}"

    def as_methods(self, body: Callable[[], str]) -> str:
        """Return `body` after its functions, for a host that takes only one function's body."""
        self.code.caller = "player."
        text = body()
        methods = textwrap.indent(self.code.new_functions(), "    ")
        return f"struct Player {{\n{methods}\n}};\nPlayer player;\n\n{text}" if methods else text
