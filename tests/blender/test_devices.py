"""No machine here has a GPU, so Cycles' own list of devices is what these tests stand in for."""

import _cycles
import bpy
import pytest
import scenes
from scenes import bake, save, shape, stage

from flipbook_addon.blender import compat, snapshot
from flipbook_addon.imaging.window import WHOLE
from flipbook_addon.sources.scene.overrides import Overrides
from flipbook_addon.sources.scene.rendering import devices
from flipbook_addon.sources.scene.rendering.engine import Engine


def notes(book):
    return [event["message"] for event in book.events if event["event"] == "note"]


def test_a_gpu_scene_with_no_gpu(tmp_path):
    stage(last=4).cycles.device = "GPU"
    shape("disc", 20)
    assert "renders on the CPU" in notes(bake(tmp_path, cell=16))[0]
    assert not notes(bake(tmp_path, cell=16, device="cpu", cache=tmp_path / "other"))
    for device, cause in (("gpu", "no driver"), ("hip", "no HIP device")):
        message, stages = scenes.refusal("bake", tmp_path / "scene.blend", device=device)
        assert cause in message and "--device cpu" in message and not stages


@pytest.fixture
def asked(monkeypatch):
    """The backends that Cycles was asked about, on a machine with an NVIDIA driver and card."""
    found = []

    def available_devices(backend):
        found.append(backend)
        return [("Card", backend, f"{backend}_0", *[True] * 8)]

    monkeypatch.setattr(_cycles, "available_devices", available_devices)
    monkeypatch.setattr(_cycles, "get_device_types", lambda: (True,) * 6)
    monkeypatch.setattr(devices.ctypes.util, "find_library", lambda name: name == "nvcuda")
    monkeypatch.setattr(devices.sys, "platform", "win32")
    yield found
    compat.cycles_preferences().compute_device_type = "NONE"
    compat.cycles_preferences().devices.clear()


@pytest.mark.parametrize(
    ("saved", "device", "backend"),
    [("NONE", "gpu", "CUDA"), ("HIP", "gpu", "HIP"), ("HIP", "optix", "OPTIX")],
)
def test_only_the_chosen_backend_is_asked(asked, saved, device, backend):
    scene, preferences = stage(), compat.cycles_preferences()
    preferences.compute_device_type = saved
    assert not devices.choose(scene, device)
    devices.apply(scene, device)
    assert scene.cycles.device == "GPU" and preferences.compute_device_type == backend
    assert preferences.has_active_device() and set(asked) == {backend}


def test_a_snapshot_asks_only_about_the_artists_backend(asked, tmp_path):
    stage()
    compat.cycles_preferences().compute_device_type = "OPTIX"
    snapshot.restore(snapshot.save(tmp_path))
    assert set(asked) == {"OPTIX"}


def test_exposures_share_the_adaptive_samples_too(tmp_path):
    scene = scenes.dice(samples=4096)
    bpy.data.lights["Sun"].angle, scene.cycles.adaptive_threshold = 1.5, 0.004
    save(tmp_path)
    renderer = Engine(scene, 1, tmp_path)
    renderer.layer.cycles.pass_debug_sample_count = True

    def spent(index, count):
        with Overrides() as overrides:
            renderer.take_share(overrides, index, count, 4)
            passes = renderer.passes(12, WHOLE, (24, 24))
        return passes["Debug Sample Count"][passes["Combined"][..., 3] == 1].mean() * 4096 / count

    assert spent(0, 1) < 2000
    assert sum(spent(index, 4) for index in range(4)) < 1.8 * spent(0, 1)
