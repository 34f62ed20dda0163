"""What each command takes. The command line, the API and the panel all make these."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, dataclass_transform

from ..errors import UsageError
from ..spec.effects import STARTERS
from ..spec.kinds import VARIANTS
from ..spec.names import DEFAULT_OUT, checked_path, is_vdb, numbered_name
from ..spec.options import Option
from ..spec.settings import OPTIONS, SECTIONS, Settings

MOST_CHUNKS = 1024
STRENGTH = Option(
    "strength",
    0.0,
    "Strength",
    "Take the vectors at this strength, in cells for each step, instead of measuring it",
    limits=(1e-4, 16),
)
EXAMPLES = ("explosion", "splash", "fire", *STARTERS)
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


def _field(
    accept: Any, default: object = MISSING, placeholder: str = "", help: str | None = None
) -> Any:
    """Declare an argument. `accept` checks and converts it, or else lists its choices.

    One with no `help` is for the panel and the API alone.
    """

    def one_of(value: object) -> object:
        if value not in accept:
            raise UsageError(f"'{value}' is no choice here. Choose {', '.join(accept)}.")
        return value

    described = {"help": help, "metavar": placeholder if callable(accept) else "|".join(accept)}
    checked = accept if callable(accept) else one_of
    return field(default=default, metadata={"accept": checked, **described})


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True, kw_only=True)
class Request:
    """Each subclass is a command, and its docstring is that command's help."""

    verb: ClassVar[str]
    handler: ClassVar[str]  # "module:function", which takes the request and a Progress.
    needs_blender: ClassVar[bool] = False
    positional: ClassVar[tuple[str, ...]] = ()
    option_names: ClassVar[Collection[str]] = ()

    options: Mapping[str, Any] = field(default_factory=dict)  # The settings that were given.
    verbose: bool = _field(bool, False, help="Show Blender's own output")

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    @property
    def settings(self) -> Settings:
        return Settings().changed(**self.options)

    def as_data(self) -> dict[str, Any]:
        """What `make_request` turns back into this, after a trip through JSON."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.metadata}
        return {"verb": self.verb, "values": {**values, **self.options}, "verbose": self.verbose}


class SceneRequest(Request):
    needs_blender, positional, option_names = True, ("files",), BAKE_OPTIONS

    # With none, it is the file that is open.
    files: tuple[Path, ...] = _field(
        _scene_files, (), "SCENE.blend", "Or a frame of a .vdb sequence"
    )
    out: Path | None = _field(checked_path, None, "DIR", "Default: the one saved in the file")
    scene: str | None = _field(str, None, "NAME", "Default: the one that the file opens on")
    flipbook: str | None = _field(str, None, "NAME", "Take this one of its flipbooks")
    all: bool = _field(bool, False, help="Take all of the scene's flipbooks")
    scripts: str | None = _field(
        ("on", "off"), None, help="Run the file's own Python, or not. Default: as Blender is set"
    )
    cache: Path | None = _field(
        checked_path,
        None,
        "DIR",
        "Keep renders here. Default: the user's own, or on a farm, in --out",
    )

    def __post_init__(self) -> None:
        if self.all and self.flipbook:
            raise UsageError("--flipbook takes one and --all takes every one. Give only one.")
        if len(self.files) > 1 and self.verb != "bake":
            raise UsageError(f"'{self.verb}' takes one .blend file.")


class Bake(SceneRequest):
    """Render scenes into flipbooks."""

    verb, handler = "bake", "bake:bake"

    snapshot: bool = _field(bool, False)  # The file is the panel's copy of a session.
    for_panel: bool = _field(bool, False)
    taken: tuple[Path, ...] = _field(_paths, ())  # What earlier files of a batch were baked as.


class Look(Bake):
    """Draw the panel's current frame, and then each that it is sent."""

    verb, handler = "look", "look:look"
    NEXT: ClassVar[str] = "next_look.json"  # In the child's scratch folder.


class Prepare(SceneRequest):
    """Farm step 1: bake the simulations and frame the effect."""

    verb, handler = "prepare", "chunks:prepare"


class RenderChunk(SceneRequest):
    """Farm step 2: render one chunk."""

    verb, handler = "render", "chunks:render"

    chunk: tuple[int, int] = _field(_chunk, (1, 1), "K/N", "Such as 3/16")


class Assemble(SceneRequest):
    """Farm step 3: make the flipbook from all chunks."""

    verb, handler = "assemble", "chunks:assemble"

    chunks: int | None = _field(_chunk_count, None, "N", "Default: as the last chunk said")


class Farm(SceneRequest):
    """Write a bake as a job for a render farm."""

    verb, handler, needs_blender = "farm", "farm:write_job", False

    files: tuple[Path, ...] = _field(
        _paths, MISSING, "SCENE.blend", "Or a frame of a .vdb sequence"
    )
    out: Path = _field(checked_path, MISSING, "DIR", "A folder that the farm's machines share")
    scheduler: str = _field(("openjd", "flamenco"), "openjd", help="Default: openjd")
    chunks: int = _field(_chunk_count, 16, "N", "Default: 16")
    program: str = _field(str, "", "PATH", "The command on the farm's machines")


class Pack(Request):
    """Make a flipbook from a video, a numbered sequence or a sheet."""

    verb, handler, positional, option_names = "pack", "pack:pack", ("source",), PACK_OPTIONS

    source: Path = _field(checked_path, MISSING, "SOURCE", "A video, a folder, a frame or a sheet")
    out: Path = _field(checked_path, Path(DEFAULT_OUT), "DIR", f"Default: {DEFAULT_OUT}")
    for_panel: bool = _field(bool, False)


class Material(Request):
    """Add a flipbook's material to a .blend."""

    verb, handler, positional = "material", "material:add_material", ("manifest",)
    needs_blender = True

    manifest: Path = _field(checked_path, MISSING, "MANIFEST", "The flipbook's NAME.flipbook.json")
    out: Path = _field(checked_path, MISSING, "LIBRARY.blend", "It is made if it is not there")
    variant: str = _field(VARIANTS, "blended", help="Default: blended")


class Export(Request):
    """Write a finished flipbook's engine folder or review page."""

    verb, handler, positional = "export", "export:export", ("manifest",)
    option_names = ("engine", "review")

    manifest: Path = _field(checked_path, MISSING, "MANIFEST", "Or a set's NAME.set.json")
    out: Path | None = _field(checked_path, None, "DIR", "Default: beside the manifest")


class Import(Request):
    """Measure another tool's color and motion sheets, and add a manifest."""

    verb, handler, positional = "import", "import_sheets:import_sheets", ("color", "motion")
    option_names = (
        *("name", "grid", "loop", "lit", "alpha", "fps"),
        *("source_alpha", "color_space", "normal_green"),
        *(option.name for option in SECTIONS["Maps"]),
    )

    color: Path = _field(checked_path, MISSING, "COLOR", "The sheet of cells")
    motion: Path = _field(checked_path, MISSING, "MOTION", "The sheet of vectors")
    strength: float | None = _field(STRENGTH.accept, None, "NUMBER", STRENGTH.tooltip)
    out: Path = _field(checked_path, Path(DEFAULT_OUT), "DIR", f"Default: {DEFAULT_OUT}")


class Demo(Request):
    """Build an example scene and bake it."""

    verb, handler, positional, option_names = "demo", "demo:demo", ("example",), DEMO_OPTIONS
    needs_blender = True

    example: str = _field(EXAMPLES, "explosion", help="Default: explosion")
    out: Path = _field(checked_path, Path("flipbook-demo"), "DIR", "Default: flipbook-demo")


class Cache(Request):
    """Show how much the kept renders take, or clear them."""

    verb, handler, positional = "cache", "cache:show_or_clear", ("action",)

    action: str = _field(("size", "clear"), "size", help="Default: size")
    cache: Path | None = _field(checked_path, None, "DIR", "Default: the user's own")


REQUESTS: dict[str, type[Request]] = {
    kind.verb: kind
    for kind in (
        Bake,
        Pack,
        Material,
        Export,
        Import,
        Demo,
        Cache,
        Farm,
        Prepare,
        RenderChunk,
        Assemble,
    )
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
    for name in (k for k in own if own[k].default is MISSING and given.get(k, []) == []):
        raise UsageError(f"'{verb}' needs its {name}. See 'flipbook {verb} --help'.")
    options = {name: OPTIONS[name].accept(given[name]) for name in given if name not in own}
    accepted = {name: own[name].metadata["accept"](given[name]) for name in given if name in own}
    return kind(options=options, **accepted)
