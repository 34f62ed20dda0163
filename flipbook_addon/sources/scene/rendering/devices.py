"""Choose what Cycles renders on. Only one GPU backend is ever asked, since some drivers crash."""

import ctypes.util
import sys
from collections.abc import Iterator

from bpy.types import Scene

from ....blender import compat
from ....errors import FlipbookError
from ..overrides import Overrides

# The libraries that each maker's driver installs, on Windows and on Linux.
DRIVERS = {
    "CUDA": ("nvcuda", "cuda"),
    "HIP": ("amdhip64_7", "amdhip64_6", "amdhip64"),
    "ONEAPI": ("ze_loader",),
}
BACKEND_NAMES = "optix, cuda, hip, oneapi or metal"


def _backends_with_a_driver() -> Iterator[str]:
    if sys.platform == "darwin":
        yield "METAL"
    for backend, libraries in DRIVERS.items():
        if any(map(ctypes.util.find_library, libraries)):
            yield backend


def _turn_on(backend: str) -> None:
    preferences = compat.cycles_preferences()
    built_in = [name for name, *_ in preferences.get_device_types(None)]
    found = preferences.get_devices_for_type(backend) if backend in built_in else []
    gpus = [device for device in found if device.type == backend]
    if not gpus:
        raise FlipbookError(
            f"Cycles finds no {backend} device. Check the graphics driver, or use --device cpu."
        )
    preferences.compute_device_type = backend
    if not any(device.use for device in gpus):
        for device in gpus:
            device.use = True


def choose(scene: Scene, device: str) -> str:
    """Get the preferences ready for `device`. Return what the user should know, if anything."""
    if scene.render.engine != "CYCLES":
        return "" if device == "auto" else "--device has no effect on EEVEE, which needs a GPU."
    preferences = compat.cycles_preferences()
    if device == "cpu" or (device == "auto" and scene.cycles.device == "CPU"):
        return ""
    if device == "auto":
        return (
            ""
            if preferences.has_active_device()
            else "The scene asks for the GPU, but Blender's preferences name none that is here, so"
            " it renders on the CPU. Give --device gpu to use one."
        )
    backend = device.upper()
    if device == "gpu":
        saved = preferences.get_compute_device_type()
        backend = next(_backends_with_a_driver(), "") if saved == "NONE" else saved
    if not backend:
        raise FlipbookError(
            "No GPU is chosen in Blender's preferences, and no driver for one was found. Install"
            f" the driver, give --device {BACKEND_NAMES}, or use --device cpu."
        )
    _turn_on(backend)
    return ""


def apply(scene: Scene, device: str) -> None:
    """Point the scene at the device that `choose` got ready."""
    if device == "cpu":
        Overrides().set(scene.cycles, device="CPU", denoising_use_gpu=False)
        Overrides().set(scene.render, compositor_device="CPU")
    elif device != "auto":
        Overrides().set(scene.cycles, device="GPU")
