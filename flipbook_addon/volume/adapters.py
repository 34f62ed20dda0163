"""Choose what to draw on. An adapter is trusted only once it has drawn a known volume."""

import math
import sys
from collections import Counter
from functools import cache
from typing import Any

import numpy as np

from ..errors import FlipbookError
from ..imaging.window import WHOLE
from .bricks import Bricks
from .drawing import VolumeRenderer
from .gpu import DeviceError, Gpu, Kernel
from .matrices import scaling
from .scene import Scene, Sun, View, Volume
from .shader import COSTS, GridLookup, Shader, formula

Adapter = dict[str, Any]  # What wgpu says of one.
KINDS = ("DiscreteGPU", "IntegratedGPU", "VirtualGPU", "Unknown", "CPU")  # The best first.
NVIDIA, AMD, INTEL = 0x10DE, 0x1002, 0x8086  # Their PCI numbers.
MAKERS = {"optix": NVIDIA, "cuda": NVIDIA, "hip": AMD, "oneapi": INTEL}
TO_INSTALL = {
    "linux": "Install your graphics card's Vulkan driver, or Mesa's, which also works with no card"
    " (mesa-vulkan-drivers and libvulkan1 on Debian and Ubuntu).",
    "win32": "Update the graphics driver. It needs Vulkan or Direct3D 12.",
    "darwin": "A Mac draws only on its GPU, through Metal. Leave --device on auto.",
}
# What Cycles gives at PLACE, for the patterns of patterns.wgsl. A wave's distortion is a noise.
PLACE = -0.0, -1.3, 2.7, 0.4
KNOWN = {"noise": (0.3831, 0.3952), "voronoi": (0.9231, 1.1)}
KNOWN["wave"] = KNOWN["noise"]
_losses = Counter[str]()  # How often each adapter has failed in mid-bake, by its name.


def name_of(adapter: Adapter) -> str:
    return "{device}, through {backend_type}".format_map(adapter)


def _is_wanted(adapter: Adapter, device: str) -> bool:
    is_software = adapter["adapter_type"] == "CPU"
    if device in MAKERS:
        return adapter["vendor_id"] == MAKERS[device]
    by_kind = {"cpu": is_software, "gpu": not is_software}
    return (by_kind | {"metal": adapter["backend_type"] == "Metal"}).get(device, True)


def _rank(adapter: Adapter) -> tuple[int, int, bool]:
    """Rank by kind, and then by interface: Direct3D's own compiler is much the slower.

    One that has failed gets a second try before any other does.
    """
    kind, is_slow = KINDS.index(adapter["adapter_type"]), adapter["backend_type"] != "Vulkan"
    return _losses[name_of(adapter)] // 2, kind, is_slow


def _draws_truly(gpu: Gpu) -> bool:
    """A white cube with an optical depth of 1, lit from the camera."""
    cube = Bricks.of_dense(scaling(1 / 8, -7 / 16), [("density", np.ones((8, 8, 8)))])
    density = formula("mean", GridLookup("density"))
    sun = Sun(np.array([0, 0, 1.0]), np.full(3, 4 * math.pi))
    scene = Scene([Volume(Shader(density, density), [cube])], [sun])
    view = View(scaling(1, np.array([0, 0, 2])), np.diag([1, 1, -0.25, 1]), WHOLE, (16, 16), 2)
    painter = VolumeRenderer(gpu)
    color = painter.draw(scene, view).layers["color"]
    painter.close()
    light, alpha = (1 - math.exp(-2)) / 2, 1 - math.exp(-1)
    return np.allclose(color[8, 8], (light, light, light, alpha), atol=0.02) and not color[0].any()


def _knows(gpu: Gpu, pattern: str) -> bool:
    """Patterns rest on integer hashes, which the cube does not try."""
    flags = ("COLORED", False), ("VORONOI", pattern == "voronoi")
    kernel = Kernel(("common", "hashes", "noise", "voronoi", "nodes", "patterns"), flags)
    with gpu.scratch():
        found = gpu.buffer(8)
        gpu.run(kernel, (1, 1, 1), COSTS[pattern], {"eye": PLACE, "filled": found})
        return np.allclose(gpu.read(found), KNOWN[pattern], atol=1e-3)


def _started() -> Gpu:
    try:
        return Gpu()
    except DeviceError as error:
        raise FlipbookError(
            f"The voxel renderer cannot start ({error}). Install the extension and bake with that,"
            " or use --renderer scene."
        ) from error


@cache
def chosen(device: str, patterns: frozenset[str] = frozenset()) -> Gpu:
    """Open the best adapter that works, for these patterns. `device` is a choice of --device."""
    gpu, faults = _started(), list[str]()
    adapters = gpu.adapters
    for adapter in sorted((each for each in adapters if _is_wanted(each, device)), key=_rank):
        gpu = _started() if faults else gpu
        gpu.open(adapters.index(adapter), name_of(adapter))
        gpu.dispatch_seconds /= 4 ** _losses[gpu.name]
        try:
            if _draws_truly(gpu) and all(_knows(gpu, each) for each in sorted(patterns)):
                return gpu
            faults.append(f" {gpu.name}, draws a test wrongly.")
        except DeviceError as error:
            faults.append(f" {gpu.name}, fails: {error}.")
    others = [each for each in adapters if not _is_wanted(each, device)]
    asked = "" if device == "auto" else f" for --device {device}"
    remedy = TO_INSTALL.get(sys.platform, TO_INSTALL["linux"])
    raise FlipbookError(
        f"The voxel renderer has nothing to draw on{asked}.{''.join(faults)} {remedy}"
        + (f" With --device auto it would try {name_of(others[0])}." if others else "")
    )


def replacement(lost: Gpu, device: str, patterns: frozenset[str]) -> Gpu:
    """Open the same adapter with shorter dispatches or, if it has failed before, the next."""
    _losses[lost.name] += 1
    chosen.cache_clear()
    return chosen(device, patterns)
