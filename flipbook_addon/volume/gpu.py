"""Run the kernels on one device, within WebGPU's default limits."""

import importlib.util
import itertools
import math
import os
import pickle
import subprocess
import sys
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import locations
from ..imaging.arrays import Image
from .inputs import GROUPS, SAMPLER, Buffer, Inputs, Resource, Texture3d, declared_by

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
# Windows resets a GPU that is busy for two seconds. Two slow cores do these lookups in half of one.
DISPATCH_SECONDS, UNTIMED_LOOKUPS = 0.25, 2**26
MOST_GROUPS, MOST_GROWTH = 65535, 8  # In one dispatch, and from one to the next.
# Fewer groups than these take as long, on a GPU and on a core of a software driver.
GPU_GROUPS, CORE_GROUPS = 256, 2
FORMATS = {1: "r16float", 2: "rg16float", 4: "rgba16float"}


class DeviceError(Exception):
    """The device failed, and takes no more work. The text is the cause, in a few words."""


class Kernel(NamedTuple):
    """Some of the files in kernels/, joined. The last of them has the entry point."""

    files: tuple[str, ...]
    flags: tuple[tuple[str, bool | int], ...] = ()  # They become constants.
    more: str = ""  # Code that was written for this scene.

    @property
    def group(self) -> tuple[int, int, int]:
        return GROUPS.get(self.files[-1], (4, 4, 4))

    @property
    def wgsl(self) -> str:
        constants = [f"const {name} = {str(value).lower()};" for name, value in self.flags]
        constants.append(f"const GROUP = vec3u{self.group};")
        texts = [(KERNELS / f"{name}.wgsl").read_text(encoding="utf-8") for name in self.files]
        return "\n".join([*constants, declared_by(self.files).wgsl, *texts, self.more])


def in_fours(rows: Image) -> Image:
    """Pad (count, 3) to (count, 4), as WGSL spaces them."""
    return np.pad(rows, ((0, 0), (0, 1)))


def _start_device() -> subprocess.Popen[bytes]:
    """Run device.py in this Python if it has a cffi, and else in that of the command."""
    python, variables = locations.first_python(), dict(os.environ)
    if importlib.util.find_spec("_cffi_backend"):
        python = sys.executable
        variables["PYTHONPATH"] = os.pathsep.join(locations.folders_of(["cffi", "wgpu"]))
    try:
        return subprocess.Popen(
            [python, "-P", Path(__file__).with_name("device.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as error:
        raise DeviceError(f"Blender cannot start {python}") from error


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()


class Gpu:
    """A process that lists the adapters, and then works on the one that is opened."""

    def __init__(self) -> None:
        self._process, self.name = _start_device(), ""
        weakref.finalize(self, _stop, self._process)
        self.dispatch_seconds, self._fewest_groups = DISPATCH_SECONDS, GPU_GROUPS
        self._numbers = itertools.count()
        self._pipelines: dict[Kernel, int] = {}
        self._stand_ins: dict[str, Texture3d | Buffer] = {}
        self._made: list[Texture3d | Buffer] = []
        self.adapters: list[dict[str, Any]] = self._ask("adapters")

    def _tell(self, name: str, *arguments: Any) -> None:
        assert self._process.stdin
        with suppress(OSError):  # It has failed, and the next answer says why.
            pickle.dump((name, arguments), self._process.stdin)
            self._process.stdin.flush()

    def _ask(self, name: str, *arguments: Any) -> Any:
        assert self._process.stdout
        self._tell(name, *arguments)
        try:
            answer = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise DeviceError("its driver stopped") from None
        if isinstance(answer, Exception):
            raise DeviceError(" ".join(str(answer).split())[-200:].rstrip("."))
        return answer

    def open(self, index: int, name: str) -> None:
        self.name = name
        if self.adapters[index]["adapter_type"] == "CPU":
            self._fewest_groups = CORE_GROUPS * (os.cpu_count() or 1)
        self._tell("open", index, LIMITS)

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Free all that is made in here, unless it is `kept`."""
        try:
            yield
        finally:
            while self._made:
                self._tell("destroy", self._made.pop().number)

    def destroy(self, resource: Texture3d | Buffer) -> None:
        self._made = [each for each in self._made if each is not resource]
        self._tell("destroy", resource.number)

    def texture(
        self, size: Sequence[int] | Image, *, levels: int = 1, channels: int = 4, kept: bool = False
    ) -> Texture3d:
        """Make a texture of zeros. Only one with four channels can be written by a kernel."""
        made = Texture3d(next(self._numbers), tuple(map(int, size)))
        usage = "TEXTURE_BINDING|COPY_DST" + "|STORAGE_BINDING" * (channels == 4)
        details = {"size": made.size, "format": FORMATS[channels], "usage": usage}
        self._tell("texture", made.number, details | {"mip_level_count": levels})
        self._made += [] if kept else [made]
        return made

    def write(self, texture: Texture3d, values: Image, z: int) -> None:
        """Write `values`, (z, y, x, channels), from layer `z` on."""
        halves = values.astype(np.float16, copy=False)
        self._tell("write", texture.number, halves.tobytes(), int(z), halves.shape[2::-1])

    def buffer(
        self, contents: Image | int, *, kept: bool = False, usage: str = "STORAGE|COPY_SRC"
    ) -> Buffer:
        """Make a buffer of these values, or of so many bytes of zeros."""
        made = Buffer(next(self._numbers))
        data = contents if isinstance(contents, int) else contents.tobytes()
        self._tell("buffer", made.number, data, usage)
        self._made += [] if kept else [made]
        return made

    def read(self, buffer: Buffer) -> Image:
        return np.frombuffer(self._ask("read", buffer.number), np.float32)

    def run(self, kernel: Kernel, threads: Sequence[int], lookups: float, inputs: Inputs) -> None:
        """Run a kernel, in parts that end in time. `lookups` is about the most for one thread."""
        if unknown := inputs.keys() - Inputs.__optional_keys__:
            raise TypeError(f"No kernel has an input called {', '.join(sorted(unknown))}.")
        given: Any = inputs
        declared, group = declared_by(kernel.files), kernel.group
        if kernel not in self._pipelines:
            layouts = [{"buffer": {}}, *(each.layout for each in declared.resources.values())]
            self._pipelines[kernel] = next(self._numbers)
            self._tell("compile", self._pipelines[kernel], kernel.wgsl, layouts)
        bound = [self._bound(k, each, given.get(k)) for k, each in declared.resources.items()]
        counts = [-(-int(n) // side) for n, side in zip(threads, group, strict=True)]
        total, safe = math.prod(counts), UNTIMED_LOOKUPS / (math.prod(group) * lookups)
        # The first part is small, and each one's time sizes the next.
        count = min(max(int(safe), self._fewest_groups), total, MOST_GROUPS)
        # An odd step visits every one of a power of two, and the golden ratio spreads them best.
        bits = (total - 1).bit_length() if count < total else 0
        first, end, step = 0, max(2**bits, total), int(0.618 * 2**bits) | 1
        while first < end:
            floats = declared.packed(given | {"groups": counts, "turns": (first, step, bits)})
            block = self.buffer(floats, usage="UNIFORM").number, None
            work = self._pipelines[kernel], [block, *bound], count
            if (first := first + count) == end:
                return self._tell("dispatch", *work)
            fitting = count * min(self.dispatch_seconds / self._ask("timed", *work), MOST_GROWTH)
            count = min(max(int(fitting), self._fewest_groups), end - first, MOST_GROUPS)
        return None

    def _bound(
        self, name: str, kind: Resource, given: Texture3d | Buffer | None
    ) -> tuple[Any, Any]:
        if kind is SAMPLER:
            return name, None
        if not (given or name in self._stand_ins):
            empty = self.buffer(256, kept=True) if kind.space else self.texture((1,) * 3, kept=True)
            self._stand_ins[name] = empty
        found = given or self._stand_ins[name]
        return found.number, getattr(found, "mip", None)
