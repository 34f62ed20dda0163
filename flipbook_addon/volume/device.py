"""The process that owns the GPU. It carries out the calls that `gpu.py` pickles to it.

wgpu needs a cffi that was built for its Python, which Blender's may lack, and it aborts its
process when a driver fails. So this is a script that any Python can run, with wgpu alone.
"""

import os
import pickle
import sys
import time
from typing import Any

SMOOTH = {"mag_filter": "linear", "min_filter": "linear"}
AROUND = {"address_mode_u": "repeat", "address_mode_v": "repeat"}


class Device:
    """Textures, buffers and pipelines go by the numbers that the caller gave them."""

    def __init__(self) -> None:
        import wgpu
        from wgpu.backends.wgpu_native.extras import set_instance_extras

        set_instance_extras(backends=["Primary"])  # OpenGL cannot run these kernels.
        self._adapters = wgpu.gpu.enumerate_adapters_sync()
        self._made: dict[int | str, Any] = {}
        self._views: dict[int, dict[int | None, Any]] = {}

    def adapters(self) -> list[dict[str, Any]]:
        return [dict(adapter.info) for adapter in self._adapters]

    def open(self, index: int, limits: dict[str, int]) -> None:
        self._device = self._adapters[index].request_device_sync(required_limits=limits)
        self._marker = self._device.create_buffer(size=4, usage="COPY_SRC")  # A read waits for all.
        self._made["smoothly"] = self._device.create_sampler(**SMOOTH)
        self._made["wrapping"] = self._device.create_sampler(**SMOOTH, **AROUND)

    def texture(self, number: int, details: dict[str, Any]) -> None:
        self._made[number] = texture = self._device.create_texture(dimension="3d", **details)
        self._views[number] = {None: texture.create_view()}

    def write(self, number: int, data: bytes, z: int, size: tuple[int, int, int]) -> None:
        target = {"texture": self._made[number], "origin": (0, 0, z)}
        layout = {"bytes_per_row": len(data) // (size[1] * size[2]), "rows_per_image": size[1]}
        self._device.queue.write_texture(target, data, layout, size)

    def buffer(self, number: int, contents: bytes | int, usage: str) -> None:
        if isinstance(contents, int):
            self._made[number] = self._device.create_buffer(size=contents, usage=usage)
        else:
            self._made[number] = self._device.create_buffer_with_data(data=contents, usage=usage)

    def read(self, number: int) -> bytes:
        return bytes(self._device.queue.read_buffer(self._made[number]))

    def destroy(self, number: int) -> None:
        self._views.pop(number, None)
        self._made.pop(number).destroy()

    def compile(self, number: int, code: str, layouts: list[dict[str, Any]]) -> None:
        entries = [{"binding": n, "visibility": "COMPUTE"} | each for n, each in enumerate(layouts)]
        layout = self._device.create_bind_group_layout(entries=entries)
        pipeline = self._device.create_compute_pipeline(
            layout=self._device.create_pipeline_layout(bind_group_layouts=[layout]),
            compute={"module": self._device.create_shader_module(code=code)},
        )
        self._made[number] = pipeline, layout

    def timed(self, *dispatch: Any) -> float:
        """Dispatch, and return the seconds that the device took."""
        self._device.queue.read_buffer(self._marker)
        started = time.perf_counter()
        self.dispatch(*dispatch)
        self._device.queue.read_buffer(self._marker)
        return time.perf_counter() - started

    def dispatch(self, number: int, bound: list[tuple[Any, Any]], groups: int) -> None:
        """Run a pipeline on the resources `bound`: each a number, and a mip level or None."""
        pipeline, layout = self._made[number]
        entries = [{"binding": n, "resource": self._bound(*each)} for n, each in enumerate(bound)]
        encoder = self._device.create_command_encoder()
        work = encoder.begin_compute_pass()
        work.set_pipeline(pipeline)
        work.set_bind_group(0, self._device.create_bind_group(layout=layout, entries=entries))
        work.dispatch_workgroups(groups)
        work.end()
        self._device.queue.submit([encoder.finish()])

    def _bound(self, number: int, mip: int | None) -> Any:
        if not (views := self._views.get(number)):
            return self._made[number]
        if mip not in views:
            views[mip] = self._made[number].create_view(base_mip_level=mip, mip_level_count=1)
        return views[mip]


def main() -> None:
    """Answer each call that gives a value. The first failure is the last answer."""
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as answers:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Drivers print there.
        try:
            device = Device()
            while True:  # Until the caller ends, which closes the pipe.
                name, arguments = pickle.load(sys.stdin.buffer)
                if (answer := getattr(device, name)(*arguments)) is not None:
                    pickle.dump(answer, answers)
                    answers.flush()
        except EOFError:
            return
        except Exception as error:
            pickle.dump(RuntimeError(str(error)), answers)


if __name__ == "__main__":
    main()
