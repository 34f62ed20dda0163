"""What draws a scene's frames: its own engine, or another renderer that it is handed to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Protocol

from bpy.types import Scene

from ...imaging.arrays import Picture, Size
from ...imaging.window import Window
from ...progress import Progress
from ...spec.job import Render
from ..protocol import Footage, Framing, Shot
from . import devices, probes
from .passes import color_only
from .renderer import Renderer
from .shots import render_shots


class Drawer(Protocol):
    renderer: Renderer

    @staticmethod
    def checked(scene: Scene, render: Render, footage: Footage) -> Footage:
        """Refuse what it cannot draw, and say what it can do."""

    @staticmethod
    def prepare(scene: Scene, device: str) -> str:
        """Before anything is simulated. Return what the user should know, if anything."""

    def __init__(
        self, renderer: Renderer, footage: Footage, render: Render, device: str, progress: Progress
    ) -> None: ...

    def pictures(
        self, shots: Sequence[Shot], framing: Framing | None
    ) -> Iterator[tuple[Shot, Picture]]:
        """With no framing, they are probes."""

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        """As a FrameSource's."""

    def notes(self) -> list[str]:
        """What cuts the effect off."""

    def close(self) -> None: ...


class Engine:
    """A Drawer: Cycles or EEVEE."""

    @staticmethod
    def checked(scene: Scene, render: Render, footage: Footage) -> Footage:
        return footage

    @staticmethod
    def prepare(scene: Scene, device: str) -> str:
        return devices.choose(scene, device)

    def __init__(
        self, renderer: Renderer, footage: Footage, render: Render, device: str, progress: Progress
    ) -> None:
        self.renderer, self.render, self.progress = renderer, render, progress
        devices.apply(renderer.scene, device)

    def pictures(
        self, shots: Sequence[Shot], framing: Framing | None
    ) -> Iterator[tuple[Shot, Picture]]:
        if framing:
            return render_shots(self.renderer, shots, framing, self.render)
        return probes.render_probes(self.renderer, shots, partial(color_only, self.renderer))

    def search(self, times: Sequence[float], content: Window | None, cell: Size) -> Window | None:
        return probes.search(self.renderer, times, content, cell, self.progress)

    def notes(self) -> list[str]:
        return []

    def close(self) -> None:
        """It holds nothing but the scene."""
