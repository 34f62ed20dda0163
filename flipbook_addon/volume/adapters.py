"""Choose what to draw on. An adapter is trusted only once it has drawn a known volume."""

from __future__ import annotations

import math
import sys
from functools import cache
from typing import Any

import numpy as np

from ..errors import FlipbookError
from ..imaging.window import WHOLE
from .bricks import Bricks
from .drawing import Painter
from .gpu import Gpu
from .matrices import scaling
from .scene import Scene, Sun, View, Volume
from .shader import Grid, Shader, formula

KINDS = ("DiscreteGPU", "IntegratedGPU", "VirtualGPU", "Unknown", "CPU")  # The best first.
NVIDIA, AMD, INTEL = 0x10DE, 0x1002, 0x8086  # Their PCI numbers.
MAKERS = {"optix": NVIDIA, "cuda": NVIDIA, "hip": AMD, "oneapi": INTEL}
TO_INSTALL = {
    "linux": "Install your graphics card's Vulkan driver, or Mesa's, which also works with no card"
    " (mesa-vulkan-drivers and libvulkan1 on Debian and Ubuntu).",
    "win32": "Update the graphics driver. It needs Vulkan or Direct3D 12.",
    "darwin": "A Mac draws only on its GPU, through Metal. Leave --device on auto.",
}


@cache
def every_adapter() -> list[Any]:
    import wgpu
    from wgpu.backends.wgpu_native.extras import set_instance_extras

    set_instance_extras(backends=["Primary"])  # OpenGL would compete with EEVEE for its context.
    return wgpu.gpu.enumerate_adapters_sync()


def name_of(adapter: Any) -> str:
    return "{device}, through {backend_type}".format_map(adapter.info)


def _is_wanted(adapter: Any, device: str) -> bool:
    is_software = adapter.info["adapter_type"] == "CPU"
    if device in MAKERS:
        return adapter.info["vendor_id"] == MAKERS[device]
    by_kind = {"cpu": is_software, "gpu": not is_software}
    return (by_kind | {"metal": adapter.info["backend_type"] == "Metal"}).get(device, True)


def _rank(adapter: Any) -> tuple[int, bool]:
    """Direct3D's own compiler is much the slower."""
    return KINDS.index(adapter.info["adapter_type"]), adapter.info["backend_type"] != "Vulkan"


def _draws_truly(gpu: Gpu) -> bool:
    """A white cube with an optical depth of 1, lit from the camera."""
    cube = Bricks.of_dense(scaling(1 / 8, -7 / 16), [("density", np.ones((8, 8, 8)))])
    density = formula("mean", Grid("density"))
    sun = Sun(np.array([0, 0, 1.0]), np.full(3, 4 * math.pi))
    scene = Scene([Volume(Shader(density, density), [cube])], [sun])
    view = View(scaling(1, np.array([0, 0, 2])), np.diag([1, 1, -0.25, 1]), WHOLE, (16, 16), 2)
    painter = Painter(gpu)
    color = painter.draw(scene, view).layers["color"]
    painter.close()
    light, alpha = (1 - math.exp(-2)) / 2, 1 - math.exp(-1)
    return np.allclose(color[8, 8], (light, light, light, alpha), atol=0.02) and not color[0].any()


def first_that_works(adapters: list[Any], device: str) -> Gpu:
    faults = []
    for adapter in sorted((each for each in adapters if _is_wanted(each, device)), key=_rank):
        try:
            if _draws_truly(gpu := Gpu(adapter, name_of(adapter))):
                return gpu
            faults.append(f" {name_of(adapter)}, draws a test wrongly.")
        except Exception as error:  # A driver can fail in any way.
            cause = next(filter(None, map(str.strip, reversed(str(error).splitlines()))), "")
            faults.append(f" {name_of(adapter)}, fails: {cause.rstrip('.')}.")
    others = [each for each in adapters if not _is_wanted(each, device)]
    asked = "" if device == "auto" else f" for --device {device}"
    remedy = TO_INSTALL.get(sys.platform, TO_INSTALL["linux"])
    raise FlipbookError(
        f"The voxel renderer has nothing to draw on{asked}.{''.join(faults)} {remedy}"
        + (f" With --device auto it would try {name_of(others[0])}." if others else "")
    )


@cache
def chosen(device: str) -> Gpu:
    """`device` is a choice of --device."""
    return first_that_works(every_adapter(), device)
