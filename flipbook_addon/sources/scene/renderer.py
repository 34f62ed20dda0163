"""What a scene asks of a renderer. `sources/engine` and `sources/voxels` each have one."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from bpy.types import Scene

from ...imaging.arrays import Picture, Size
from ...imaging.window import Window
from ...spec.job import Render
from ..protocol import Footage, Framing, Shot
from .opening import OpenScene


class Renderer(Protocol):
    """Draws the frames of one scene. It is made once the scene has been simulated."""

    @staticmethod
    def checked(scene: Scene, render: Render, footage: Footage) -> Footage:
        """Refuse what it cannot draw, and say what it can do."""

    @staticmethod
    def prepare(scene: Scene, device: str) -> str:
        """Choose the device, before anything is simulated. Return a note for the user, if any."""

    def __init__(self, opened: OpenScene, footage: Footage, render: Render) -> None: ...

    def pictures(
        self, shots: Sequence[Shot], framing: Framing | None
    ) -> Iterator[tuple[Shot, Picture]]:
        """Draw the shots, in any order. With no framing, they are probes."""

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        """Grow `content` by what probes at `times` missed, but a cell of this size would show."""

    def notes(self) -> list[str]:
        """Say what cuts the effect off."""

    def close(self) -> None: ...
