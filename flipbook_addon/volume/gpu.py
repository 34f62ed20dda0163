"""Run the kernels on one device, within WebGPU's default limits.

A kernel is some of the files in kernels/, joined. They declare their resources with no binding
numbers, and are given them by name. So is each field of their uniform structs.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..imaging.arrays import Image

KERNELS = Path(__file__).with_name("kernels")
LONGEST_SIDE = 2048  # Of a texture.
LARGEST_BUFFER = 2**27
# WebGPU's defaults. A device is held to them, so that what works on one works on all.
LIMITS = {
    "max-texture-dimension-3d": LONGEST_SIDE,
    "max-storage-buffer-binding-size": LARGEST_BUFFER,
    "max-buffer-size": 2**28,
    "max-uniform-buffer-binding-size": 2**16,
    "max-sampled-textures-per-shader-stage": 16,
    "max-storage-buffers-per-shader-stage": 8,
    "max-storage-textures-per-shader-stage": 4,
    "max-uniform-buffers-per-shader-stage": 12,
    "max-compute-invocations-per-workgroup": 256,
}
# Lookups in one dispatch. Two slow cores take a quarter of the two seconds that Windows allows.
MOST_LOOKUPS = 2**26
FORMATS = {1: "r16float", 2: "rg16float", 4: "rgba16float"}
RESOURCE = re.compile(r"^var(?:<(uniform|storage.*)>)? (\w+): (.+);", re.MULTILINE)
WIDTHS = {"f32": 1, "vec2f": 2, "vec3f": 3, "vec4f": 4}  # In floats.


@dataclass(frozen=True)
class Texture:
    """Three-dimensional, of half floats."""

    handle: Any
    view: Any
    size: tuple[int, ...]  # Its x, which is an array's last axis, comes first.

    def level(self, number: int) -> Texture:
        view = self.handle.create_view(base_mip_level=number, mip_level_count=1)
        return Texture(self.handle, view, tuple(side >> number for side in self.size))


class Kernel(NamedTuple):
    files: tuple[str, ...]
    flags: tuple[tuple[str, bool | int], ...] = ()  # They become constants.
    more: str = ""  # Code that was written for this scene.


class _Uniform(NamedTuple):
    fields: list[tuple[str, int]]  # Each one's name, and where it starts among all the floats.
    start: int
    length: int


class _Pipeline(NamedTuple):
    handle: Any
    layout: Any
    resources: list[tuple[str, str, _Uniform | None]]  # Each one's name and type, in order.
    group: list[int]  # A workgroup's size.
    floats: int


def in_fours(rows: Image) -> Image:
    """From (count, 3) to (count, 4), as WGSL spaces them."""
    return np.pad(rows, ((0, 0), (0, 1)))


@cache
def _text(name: str) -> str:
    return (KERNELS / f"{name}.wgsl").read_text(encoding="utf-8")


def _laid_out(source: str, struct: str, start: int) -> _Uniform:
    """It knows WIDTHS, and matrices and arrays that are made of vec4f."""
    body = re.findall(rf"struct {struct} {{(.*?)}}", source, re.DOTALL)[0]
    fields, end = [], start
    for name, kind in re.findall(r"(\w+): (array<.*>|\w+)", body):
        width = WIDTHS.get(kind) or 4 * int(re.findall(r"(?:mat|, )(\d+)", kind)[0])
        end += -end % (width if width < 3 else 4)
        fields.append((name, end))
        end += width
    return _Uniform(fields, start, end - start + -end % 4)


def _binding(space: str, kind: str) -> dict[str, Any]:
    if space:
        return {
            "buffer": {"type": {"storage": "read-only-storage"}.get(space, space.split(",")[0])}
        }
    if kind.startswith("texture_storage"):
        details = {"access": "write-only", "format": FORMATS[4], "view_dimension": "3d"}
        return {"storage_texture": details}
    return {"sampler": {}} if kind == "sampler" else {"texture": {"view_dimension": "3d"}}


class Gpu:
    def __init__(self, adapter: Any, name: str) -> None:
        self.device = device = adapter.request_device_sync(required_limits=LIMITS)
        self.name = name
        self._pipelines: dict[Kernel, _Pipeline] = {}
        self._made: list[Any] = []
        smooth = {"mag_filter": "linear", "min_filter": "linear"}
        around = {"address_mode_u": "repeat", "address_mode_v": "repeat"}
        self._standing = {
            "smoothly": device.create_sampler(**smooth),
            "wrapping": device.create_sampler(**smooth, **around),
        }
        self._stand_ins: dict[str, Any] = {}

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Free all that is made in here, unless it is `kept`."""
        try:
            yield
        finally:
            while self._made:
                self._made.pop().destroy()

    def texture(
        self, size: Sequence[int] | Image, *, levels: int = 1, channels: int = 4, kept: bool = False
    ) -> Texture:
        """It starts as zeros. Only one of four channels can be written by a kernel."""
        sides = tuple(map(int, size))
        handle = self.device.create_texture(
            size=sides,
            dimension="3d",
            format=FORMATS[channels],
            mip_level_count=levels,
            usage="TEXTURE_BINDING|COPY_DST" + "|STORAGE_BINDING" * (channels == 4),
        )
        self._made += [] if kept else [handle]
        return Texture(handle, handle.create_view(), sides)

    def write(self, texture: Texture, values: Image, z: int) -> None:
        """`values` are (z, y, x, channels)."""
        halves = np.ascontiguousarray(values, np.float16)
        self.device.queue.write_texture(
            {"texture": texture.handle, "origin": (0, 0, z)},
            halves,
            {"bytes_per_row": halves[0, 0].nbytes, "rows_per_image": halves.shape[1]},
            halves.shape[2::-1],
        )

    def buffer(self, contents: Image | int, *, kept: bool = False) -> Any:
        """Of these values, or of so many bytes of zeros."""
        if isinstance(contents, int):
            made = self.device.create_buffer(size=contents, usage="STORAGE|COPY_SRC")
        else:
            data = np.ascontiguousarray(contents)
            made = self.device.create_buffer_with_data(data=data, usage="STORAGE")
        self._made += [] if kept else [made]
        return made

    def read(self, buffer: Any) -> Image:
        return np.frombuffer(self.device.queue.read_buffer(buffer), np.float32)

    def run(
        self, kernel: Kernel, threads: Sequence[int], lookups: float, given: Mapping[str, Any]
    ) -> None:
        """`lookups` is the most work for one thread. A resource that is not `given` is empty."""
        pipeline = self._pipelines.get(kernel) or self._compile(kernel)
        x, y, z = (-(-int(n) // side) for n, side in zip(threads, pipeline.group, strict=True))
        rows = max(int(MOST_LOOKUPS / (x * z * math.prod(pipeline.group) * lookups)), 1)
        for row in range(0, y, rows):
            bound = self._bound(pipeline, {**given, "first_row": row * pipeline.group[1]})
            encoder = self.device.create_command_encoder()
            work = encoder.begin_compute_pass()
            work.set_pipeline(pipeline.handle)
            work.set_bind_group(0, bound)
            work.dispatch_workgroups(x, min(rows, y - row), z)
            work.end()
            self.device.queue.submit([encoder.finish()])

    def _bound(self, pipeline: _Pipeline, given: Mapping[str, Any]) -> Any:
        floats, entries = np.zeros(pipeline.floats, np.float32), list[Any]()
        for _, _, uniform in pipeline.resources:
            for name, start in uniform.fields if uniform else ():
                values = np.ravel(given.get(name, 0))
                floats[start : start + values.size] = values
        self._made.append(
            block := self.device.create_buffer_with_data(data=floats, usage="UNIFORM")
        )
        for name, kind, uniform in pipeline.resources:
            found = given.get(name) or self._standing.get(name)
            if uniform:
                found = {"buffer": block, "offset": 4 * uniform.start, "size": 4 * uniform.length}
            found = found or self._stand_in(name, kind)
            entries.append({"binding": len(entries), "resource": getattr(found, "view", found)})
        return self.device.create_bind_group(layout=pipeline.layout, entries=entries)

    def _stand_in(self, name: str, kind: str) -> Any:
        if name not in self._stand_ins:
            is_texture = kind.startswith("texture")
            made = self.texture((1, 1, 1), kept=True) if is_texture else self.buffer(256, kept=True)
            self._stand_ins[name] = made
        return self._stand_ins[name]

    def _compile(self, kernel: Kernel) -> _Pipeline:
        constants = [f"const {name} = {str(value).lower()};" for name, value in kernel.flags]
        whole = "\n".join([*constants, *map(_text, kernel.files), kernel.more])
        source, resources, entries, floats = re.sub(" *//.*", "", whole), [], [], 0
        for number, (space, name, kind) in enumerate(RESOURCE.findall(source)):
            uniform = _laid_out(source, kind, floats) if space == "uniform" else None
            floats += uniform.length + -uniform.length % 64 if uniform else 0
            resources.append((name, kind, uniform))
            entries.append({"binding": number, "visibility": "COMPUTE", **_binding(space, kind)})
        numbers = iter(range(len(entries)))
        code = RESOURCE.sub(lambda line: f"@group(0) @binding({next(numbers)}) {line[0]}", source)
        layout = self.device.create_bind_group_layout(entries=entries)
        handle = self.device.create_compute_pipeline(
            layout=self.device.create_pipeline_layout(bind_group_layouts=[layout]),
            compute={"module": self.device.create_shader_module(code=code)},
        )
        group = list(map(int, re.findall(r"workgroup_size\((\d+), (\d+), (\d+)\)", source)[0]))
        self._pipelines[kernel] = _Pipeline(handle, layout, resources, group, floats)
        return self._pipelines[kernel]
