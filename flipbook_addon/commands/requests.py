"""What each command takes. The command line, the API and the panel all make these."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar

from ..errors import UsageError
from ..spec.effects import STARTERS
from ..spec.kinds import VARIANTS
from ..spec.names import DEFAULT_OUT, checked_path, is_vdb, numbered_name
from ..spec.options import Option
from ..spec.settings import OPTIONS, Settings

MOST_CHUNKS = 1024
STRENGTH = Option(
    "strength",
    0.0,
    "Strength",
    "Take the vectors at this strength, in cells for each step, instead of measuring it",
    limits=(1e-4, 16),
)
SCHEDULERS = ("openjd", "flamenco")
EXAMPLES = ("explosion", "splash", "fire", *STARTERS)
CACHE_ACTIONS = ("size", "clear")
SCRIPT_CHOICES = ("on", "off")
BAKE_OPTIONS = [name for name, option in OPTIONS.items() if option.only != "pack"]
DEMO_OPTIONS = [name for name in BAKE_OPTIONS if OPTIONS[name].section not in ("Set", "VDB Files")]
PACK_OPTIONS = [name for name, option in OPTIONS.items() if option.only in ("", "pack")]


def _paths(values: Any) -> tuple[Path, ...]:
    return tuple(map(checked_path, values))


def _scene_files(values: Any) -> tuple[Path, ...]:
    """All the frames of a .vdb sequence, as a shell's * gives them, stand for it once."""
    paths, seen = _paths(values), dict[object, Path]()
    for index, path in enumerate(paths):
        seen.setdefault((path.parent, numbered_name(path)[0]) if is_vdb(path) else index, path)
    return tuple(seen.values())


def _chunk_count(value: object) -> int:
    if not (str(value).isdecimal() and 1 <= int(str(value)) <= MOST_CHUNKS):
        raise UsageError(f"There cannot be '{value}' chunks. Use 1 to {MOST_CHUNKS}.")
    return int(str(value))


def _chunk(value: object) -> tuple[int, int]:
    text = "/".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= _chunk_count(match[2]):
        raise UsageError(f"--chunk cannot be '{text}'. Write it like 3/16, counting from 1.")
    return int(match[1]), int(match[2])


def _one_of(choices: Collection[str]) -> Callable[[object], object]:
    def accept(value: object) -> object:
        if value not in choices:
            raise UsageError(f"'{value}' is no choice here. Choose {', '.join(choices)}.")
        return value

    return accept


def _field(accept: Callable[[Any], object], default: object = MISSING) -> Any:
    """A field whose value `accept` checks and converts, from text or from a Python value."""
    return field(default=default, metadata={"accept": accept})


@dataclass(frozen=True, kw_only=True)
class Request:
    verb: ClassVar[str]
    handler: ClassVar[str]  # "module:function", which takes the request and a Progress.
    needs_blender: ClassVar[bool] = False
    positional: ClassVar[tuple[str, ...]] = ()
    option_names: ClassVar[Collection[str]] = ()

    options: Mapping[str, Any] = field(default_factory=dict)  # The settings that were given.
    verbose: bool = _field(bool, False)

    @property
    def settings(self) -> Settings:
        return Settings().changed(**self.options)

    def as_data(self) -> dict[str, Any]:
        """What `make_request` turns back into this, after a trip through JSON."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.metadata}
        return {"verb": self.verb, "values": {**values, **self.options}, "verbose": self.verbose}


@dataclass(frozen=True, kw_only=True)
class SceneRequest(Request):
    needs_blender, positional, option_names = True, ("files",), BAKE_OPTIONS

    files: tuple[Path, ...] = _field(_scene_files, ())  # With none, it is the file that is open.
    out: Path | None = _field(checked_path, None)
    scene: str | None = _field(str, None)
    flipbook: str | None = _field(str, None)
    all: bool = _field(bool, False)
    scripts: str | None = _field(_one_of(SCRIPT_CHOICES), None)
    cache: Path | None = _field(checked_path, None)

    def __post_init__(self) -> None:
        if self.all and self.flipbook:
            raise UsageError("--flipbook takes one and --all takes every one. Give only one.")
        if len(self.files) > 1 and self.verb != "bake":
            raise UsageError(f"'{self.verb}' takes one .blend file.")


@dataclass(frozen=True, kw_only=True)
class Bake(SceneRequest):
    verb, handler = "bake", "bake:bake"

    snapshot: bool = _field(bool, False)  # The file is the panel's copy of a session.
    for_panel: bool = _field(bool, False)
    taken: tuple[Path, ...] = _field(_paths, ())  # What earlier files of a batch were baked as.


@dataclass(frozen=True, kw_only=True)
class Look(Bake):
    """The panel's own: draw the snapshot's current frame, and then each that it is sent."""

    verb, handler = "look", "look:look"
    NEXT: ClassVar[str] = "next_look.json"  # In the child's scratch folder.


@dataclass(frozen=True, kw_only=True)
class Prepare(SceneRequest):
    verb, handler = "prepare", "chunks:prepare"


@dataclass(frozen=True, kw_only=True)
class Render(SceneRequest):
    verb, handler = "render", "chunks:render"

    chunk: tuple[int, int] = _field(_chunk, (1, 1))


@dataclass(frozen=True, kw_only=True)
class Assemble(SceneRequest):
    verb, handler = "assemble", "chunks:assemble"

    chunks: int | None = _field(_chunk_count, None)


@dataclass(frozen=True, kw_only=True)
class Farm(SceneRequest):
    verb, handler, needs_blender = "farm", "farm:write_job", False

    files: tuple[Path, ...] = _field(_paths)
    out: Path = _field(checked_path)
    scheduler: str = _field(_one_of(SCHEDULERS), "openjd")
    chunks: int = _field(_chunk_count, 16)
    program: str = _field(str, "")  # If empty, the scheduler's usual one.


@dataclass(frozen=True, kw_only=True)
class Pack(Request):
    verb, handler, positional, option_names = "pack", "pack:pack", ("source",), PACK_OPTIONS

    source: Path = _field(checked_path)
    out: Path = _field(checked_path, Path(DEFAULT_OUT))
    for_panel: bool = _field(bool, False)


@dataclass(frozen=True, kw_only=True)
class Material(Request):
    verb, handler, positional = "material", "material:add_material", ("manifest",)
    needs_blender = True

    manifest: Path = _field(checked_path)
    out: Path = _field(checked_path)
    variant: str = _field(_one_of(VARIANTS), "blended")


@dataclass(frozen=True, kw_only=True)
class Export(Request):
    verb, handler, positional = "export", "export:export", ("manifest",)
    option_names = ("engine", "review")

    manifest: Path = _field(checked_path)
    out: Path | None = _field(checked_path, None)


@dataclass(frozen=True, kw_only=True)
class Import(Request):
    verb, handler, positional = "import", "import_sheets:import_sheets", ("color", "motion")
    option_names = (
        "name",
        "grid",
        "loop",
        "alpha",
        "fps",
        "source_alpha",
        "color_space",
        "normal_green",
        *(name for name, option in OPTIONS.items() if option.section == "Maps"),
    )

    color: Path = _field(checked_path)
    motion: Path = _field(checked_path)
    strength: float | None = _field(STRENGTH.accept, None)
    out: Path = _field(checked_path, Path(DEFAULT_OUT))


@dataclass(frozen=True, kw_only=True)
class Demo(Request):
    verb, handler, positional, option_names = "demo", "demo:demo", ("example",), DEMO_OPTIONS
    needs_blender = True

    example: str = _field(_one_of(EXAMPLES), "explosion")
    out: Path = _field(checked_path, Path("flipbook-demo"))


@dataclass(frozen=True, kw_only=True)
class Cache(Request):
    verb, handler, positional = "cache", "cache:show_or_clear", ("action",)

    action: str = _field(_one_of(CACHE_ACTIONS), "size")
    cache: Path | None = _field(checked_path, None)


REQUESTS: dict[str, type[Request]] = {
    kind.verb: kind
    for kind in (Bake, Pack, Material, Export, Import, Demo, Cache, Farm, Prepare, Render, Assemble)
}


def make_request(verb: str, positional: Sequence[object], values: Mapping[str, Any]) -> Request:
    """Check a command's arguments, each as text or as a Python value. None is one left out."""
    if not (kind := Look if verb == Look.verb else REQUESTS.get(verb)):
        raise UsageError(f"There is no command '{verb}'. Choose {', '.join(REQUESTS)}.")
    if kind.positional == ("files",) and positional:
        positional = [positional]
    if len(positional) > len(kind.positional):
        raise UsageError(f"'{verb}' does not take {positional[-1]}. See 'flipbook {verb} --help'.")
    given = {name: value for name, value in values.items() if value is not None}
    given |= dict(zip(kind.positional, positional, strict=False))

    own = {each.name: each for each in fields(kind) if each.metadata}
    for name in given.keys() - {*own, *kind.option_names}:
        flag = "--" + name.replace("_", "-")
        raise UsageError(f"'{verb}' does not take {flag}. See 'flipbook {verb} --help'.")
    for name in (name for name in own if own[name].default is MISSING and name not in given):
        raise UsageError(f"'{verb}' needs its {name}. See 'flipbook {verb} --help'.")
    options = {name: OPTIONS[name].accept(given[name]) for name in given if name not in own}
    accepted = {name: own[name].metadata["accept"](given[name]) for name in given if name in own}
    return kind(options=options, **accepted)
