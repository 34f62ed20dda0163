"""What each file of kernels/ reads and writes, as typed records that declare themselves in WGSL.

A kernel reads a number as `inputs.NAME`, and a texture, buffer or sampler by its bare name.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, NamedTuple, TypedDict, get_type_hints

import numpy as np

from ..imaging.arrays import Image


class Texture3d(NamedTuple):
    """A texture on the device: three-dimensional, of half floats."""

    number: int
    size: tuple[int, ...]  # Its x, which is an array's last axis, comes first.
    mip: int | None = None  # None is every level.

    def level(self, mip: int) -> Texture3d:
        return Texture3d(self.number, tuple(side >> mip for side in self.size), mip)


class Buffer(NamedTuple):
    """A buffer on the device."""

    number: int


class Uniform(NamedTuple):
    """The WGSL type of a member of `inputs`."""

    wgsl: str
    rows: int = 1  # Of four floats. Each member starts on a row.


class Resource(NamedTuple):
    """The WGSL type of a texture, buffer or sampler, and its entry in a bind group's layout."""

    wgsl: str
    layout: dict[str, Any]
    space: str = ""


def _array_of(element: str, *, is_written: bool = False) -> Resource:
    kind, access = ("storage", "read_write") if is_written else ("read-only-storage", "read")
    return Resource(f"array<{element}>", {"buffer": {"type": kind}}, f"<storage, {access}>")


_STORAGE = {"access": "write-only", "format": "rgba16float", "view_dimension": "3d"}
_NEW = Resource("texture_storage_3d<rgba16float, write>", {"storage_texture": _STORAGE})
_SAMPLED = Resource("texture_3d<f32>", {"texture": {"view_dimension": "3d"}})
SAMPLER = Resource("sampler", {"sampler": {}})
# The scene's code defines `Numbers`, since only that knows how many rows there are.
_NUMBERS = Resource("Numbers", {"buffer": {"type": "uniform"}}, "<uniform>")

Float = Annotated[float, Uniform("f32")]
Vec2 = Annotated[Image, Uniform("vec2f")]
Vec3 = Annotated[Any, Uniform("vec3f")]
Vec4 = Annotated[Any, Uniform("vec4f")]
ThreeRows = Annotated[Image, Uniform("mat3x4f", 3)]
FourRows = Annotated[Image, Uniform("mat4x4f", 4)]
SkyRows = Annotated[Image, Uniform("array<vec4f, 24>", 24)]
Sampled = Annotated[Texture3d | None, _SAMPLED]
Written = Annotated[Texture3d, _NEW]


class Common(TypedDict, total=False):
    nodes: Vec3
    cells: Vec3
    groups: Vec3  # Of the whole job, which may take several dispatches.
    turns: Vec3  # This dispatch's first, and the step and the bits of their order. 0 bits is plain.
    anisotropy: Float
    eye: Vec4  # The last is 1 in perspective.
    # The box of the coarse copies, their finest texel, and their last level.
    corner: Vec3
    extent: Vec3
    finest: Float
    top: Float
    filled: Annotated[Buffer, _array_of("u32", is_written=True)]  # Is each cell near any medium?
    smoothly: Annotated[None, SAMPLER]


class Grids(TypedDict, total=False):
    numbers: Annotated[Buffer, _NUMBERS]
    early_bricks: Sampled
    late_bricks: Sampled
    early_table: Annotated[Buffer, _array_of("u32")]
    late_table: Annotated[Buffer, _array_of("u32")]
    flows: Sampled


class Nodes(TypedDict, total=False):
    tables: Annotated[Buffer, _array_of("vec4f")]


class Shade(TypedDict, total=False):
    taps: Float
    span: Float  # Of a node, in the smoke's finest detail.
    new_glow: Written  # With the mean extinction last.
    new_scattering: Written
    new_extinction: Written


class Solids(TypedDict, total=False):
    solid_count: Float
    solids: Annotated[Buffer | None, _array_of("Solid")]
    distances: Sampled


class Shaded(TypedDict, total=False):
    glow: Sampled
    extinction: Sampled


class Sweep(Shaded, total=False):
    sweep_axes: ThreeRows  # The lattice's axes, with the one that the lines follow last.
    sweep_size: Vec3
    casts_shadows: Float
    sun_way: Vec3
    sun_color: Vec3
    sun_lean: Vec2  # How far its lines go sideways in each layer.


class NewLight(TypedDict, total=False):
    new_light: Written


class Fan(NewLight, total=False):
    fan_axes: ThreeRows  # The last points from the lamp at the lattice.
    # The box of its lines: their two slopes, and then the distance along that axis.
    fan_start: Vec3
    fan_extent: Vec3


class Gather(Fan, total=False):
    lamp_shadows: Sampled


class Lamps(TypedDict, total=False):
    lamp_count: Float
    lamps: Annotated[Buffer | None, _array_of("Lamp")]


class Cones(TypedDict, total=False):
    sky_ways: SkyRows
    sky: SkyRows
    pyramid: Sampled  # The light that is given off, and the mean extinction.
    dimming: Sampled  # The extinction, where it has a color.


class Soft(TypedDict, total=False):
    level: Float
    with_sky: Written
    without_sky: Written


class Light(TypedDict, total=False):
    sun_light: Sampled
    lamp_light: Sampled
    six_x: Sampled
    six_y: Sampled
    six_z: Sampled
    soft_color: Sampled
    soft_glow: Sampled
    soft_positive: Sampled
    soft_negative: Sampled
    wrapping: Annotated[None, SAMPLER]


class Average(TypedDict, total=False):
    start: Vec3  # Of the first mean, in the source's texels.
    span: Float  # Texels along each mean.
    kind: Float  # As in lighting.py.
    source: Sampled
    scattering: Sampled
    means: Written


class Rays(TypedDict, total=False):
    # By a pixel's x, y and 1: its place on the near plane, and the step from there to the far one.
    near: ThreeRows
    onward: ThreeRows
    band: Vec3  # Its width, its height and its first row.
    surfaces: Annotated[Buffer, _array_of("Surface")]
    seen: Annotated[Buffer, _array_of("vec4f", is_written=True)]  # One plane after another.


class March(TypedDict, total=False):
    to_clip: FourRows
    across: Float  # Rays across a pixel.
    stride: Float
    has_sky: Float
    scatter: Float  # 1 where rays are too few for the voxels, and so must not keep step with them.


class Sunlit(TypedDict, total=False):
    stride: Float
    scattering: Sampled


class OnSurfaces(Shaded, total=False):
    sun_count: Float
    suns: Annotated[Buffer | None, _array_of("Sun")]


class Inputs(
    Common, Grids, Nodes, Shade, Solids, Sweep, Gather, Lamps, Cones, Soft, Light, Average, Rays,
    March, OnSurfaces, total=False,
):  # fmt: skip
    """All that kernels can be given. Each takes what its files declare, and the rest is empty."""


RECORDS: dict[str, Any] = {
    **{"common": Common, "grids": Grids, "nodes": Nodes, "shade": Shade, "solids": Solids},
    **{"sweep": Sweep, "sun": NewLight, "six": NewLight, "gather": Gather, "lamps": Lamps},
    **{"lamp_shadows": NewLight, "cones": Cones, "soft": Soft, "light": Light, "rays": Rays},
    **{"average": Average, "march": March, "sunlit": Sunlit, "surfaces": OnSurfaces},
    "fan": Fan,
}
# Threads in a workgroup, by the file that has the kernel, where they are not 4 on each side.
GROUPS = {"sun": (8, 8, 1), "six": (8, 8, 1), "march": (2, 32, 1), "surfaces": (4, 16, 1)}
GROUPS["sunlit"] = GROUPS["fan"] = 8, 8, 1


class Declarations(NamedTuple):
    """The inputs of one kernel, in the order in which they are laid out and bound."""

    uniforms: dict[str, Uniform]
    resources: dict[str, Resource]

    @property
    def wgsl(self) -> str:
        members = [f"    @align(16) {name}: {each.wgsl}," for name, each in self.uniforms.items()]
        variables = [f"var{each.space} {k}: {each.wgsl};" for k, each in self.resources.items()]
        bound = enumerate(["var<uniform> inputs: Inputs;", *variables])
        lines = [f"@group(0) @binding({number}) {line}" for number, line in bound]
        return "\n".join(["struct Inputs {", *members, "}", *lines])

    def packed(self, given: Mapping[str, Any]) -> Image:
        """Return the floats of the struct `Inputs`."""
        members = [np.zeros(4 * each.rows, np.float32) for each in self.uniforms.values()]
        for name, floats in zip(self.uniforms, members, strict=True):
            values = np.ravel(given.get(name, 0))
            floats[: values.size] = values
        return np.concatenate(members)


@cache
def declared_by(files: tuple[str, ...]) -> Declarations:
    types = {
        name: hint.__metadata__[0]
        for file in files
        if file in RECORDS
        for name, hint in get_type_hints(RECORDS[file], include_extras=True).items()
    }
    return Declarations(
        {name: each for name, each in types.items() if isinstance(each, Uniform)},
        {name: each for name, each in types.items() if isinstance(each, Resource)},
    )
