"""What the renderer draws, at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from ..imaging.arrays import Image, Size
from ..imaging.window import Window
from .bricks import Bricks
from .flow import Flow
from .shader import Shader
from .solids import Solid

INSIDE = ""  # The name of a grid that is 1 inside a mesh, and falls to 0 over two nodes.


def _snub_cube() -> Image:
    """Return (24, 3): its corners, which lie as evenly on a sphere as 24 points can."""
    t, corners = 1.839287, []
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        turn = np.eye(3)[list(order)] * signs
        corners += [turn @ (1, 1 / t, t)] if np.linalg.det(turn) > 0 else []
    return np.array(corners) / np.linalg.norm(corners[0])


SKY_WAYS = _snub_cube()


@dataclass(frozen=True)
class Volume:
    """A shader and its grids, in their own space. Grids of one name are added up."""

    shader: Shader
    early: Sequence[Bricks]  # On the last whole frame.
    late: Sequence[Bricks] = ()  # On the next, if the moment is between two.
    share: float = 0  # Of the way from one to the other.
    flow: Flow | None = None
    to_world: Image = field(default_factory=lambda: np.eye(4))
    to_generated: Image = field(default_factory=lambda: np.eye(4))
    strength: float = 1  # It multiplies all that the shader gives.


class Sun(NamedTuple):
    toward: Image  # (3,), of length 1.
    color: Image  # (3,): its irradiance.
    casts_shadows: bool = True


class Lamp(NamedTuple):
    """A light that has a place, and shines along its own -Z."""

    kind: str  # "point", "spot", "rectangle" or "ellipse".
    to_world: Image
    color: Image  # (3,), in watts.
    size: tuple[float, float] = 0, 0  # Across an area, or twice a radius.
    angle: float = np.pi  # Across a spot's cone, or an area's spread.
    blend: float = 0  # The share of a spot's cone over which it fades.
    casts_shadows: bool = True


@dataclass(frozen=True)
class Scene:
    volumes: Sequence[Volume]
    suns: Sequence[Sun] = ()
    lamps: Sequence[Lamp] = ()
    # (24, 3): the world's light from each of SKY_WAYS.
    sky: Image = field(default_factory=lambda: np.zeros_like(SKY_WAYS))
    anisotropy: float = 0
    bounces: int = 0  # After the first scattering.
    shadow_casters: Sequence[Solid] = ()
    holdouts: Sequence[Solid] = ()


class Surfaces(NamedTuple):
    """What another renderer saw through the same view. Each is (height, width, ...)."""

    depth: Image  # Along the camera's axis.
    cover: Image  # The share of each pixel that has a surface.
    normal: Image  # In the world.
    has_sky: bool = False  # Whether its picture shows the world in the rest of each pixel.


@dataclass(frozen=True)
class View:
    """One window of a camera's frame."""

    to_world: Image  # With no scale. The camera looks along its -Z.
    projection: Image  # As OpenGL's.
    window: Window
    size: Size
    focus: float  # The distance at which a pixel's size decides how finely the smoke is drawn.

    @property
    def is_orthographic(self) -> bool:
        return bool(self.projection[3, 3])

    @property
    def sides(self) -> Image:
        """Return (2,): the window's width and height in the world, at the focus."""
        whole = 2 * (1 if self.is_orthographic else self.focus) / np.diag(self.projection)[:2]
        return whole * (self.window.width, self.window.height)

    @property
    def pixel(self) -> float:
        """Return a pixel's shorter side, rounded so that a drifting camera makes no light crawl."""
        return float(2 ** (np.round(4 * np.log2((self.sides / self.size).min())) / 4))

    @property
    def to_clip(self) -> Image:
        """Return the matrix from the world to the window's x and y, from its top left, z and w."""
        window, rows = self.window, np.eye(4)
        rows[0] = np.array([0.5, 0, 0, 0.5 - window.left]) / window.width
        rows[1] = np.array([0, -0.5, 0, 0.5 - window.top]) / window.height
        return rows @ self.projection @ np.linalg.inv(self.to_world)

    def plane(self, z: float) -> Image:
        """Return (3, 3): the window's top left, top right and bottom left. Near is z = -1."""
        points = [(0, 0, z, 1), (1, 0, z, 1), (0, 1, z, 1)] @ np.linalg.inv(self.to_clip).T
        return points[:, :3] / points[:, 3:]
