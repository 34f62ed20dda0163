"""A scene's volumes on the device: as code for any point, and as means on the lattice."""

import math
from collections.abc import Sequence

import numpy as np

from ..imaging.arrays import Image
from .compiler import Program
from .gpu import Kernel
from .inputs import Inputs
from .lattice import Lattice
from .scene import Scene, View
from .shader import ZERO
from .solids import Solid
from .uploads import Pool, Stack, Uploads

SHADING = "grids", "hashes", "noise", "voronoi", "nodes"


class Medium:
    """The medium on the device. `given` gathers what the kernels read, as each stage makes it."""

    def __init__(self, uploads: Uploads, scene: Scene, view: View, lattice: Lattice) -> None:
        self.gpu, self.scene, self.view, self.lattice = uploads.gpu, scene, view, lattice
        volumes = scene.volumes
        early, late, flows, self._fields = uploads.keep_only(
            (Pool, [grid for volume in volumes for grid in volume.early]),
            (Pool, [grid for volume in volumes for grid in volume.late or volume.early]),
            (Stack.of, [volume.flow for volume in volumes if volume.flow]),
            (Stack.of, [solid.field for solid in (*scene.shadow_casters, *scene.holdouts)]),
        )
        self.program = Program.of(volumes, lattice, early, late, flows)
        self.glows = any(volume.shader.emission != ZERO for volume in volumes)
        self.is_colored = not all(volume.shader.extinction.is_gray for volume in volumes)
        self.given: Inputs = {
            **lattice.inputs(view),
            "anisotropy": scene.anisotropy,
            "filled": self.gpu.buffer(4 * math.prod(lattice.cells.tolist())),
            "numbers": self.gpu.buffer(self.program.numbers, usage="UNIFORM"),
            "tables": self.gpu.buffer(self.program.tables),
            "early_bricks": early.texture,
            "early_table": early.table,
            "late_bricks": late.texture,
            "late_table": late.table,
            "flows": flows.texture,
            "distances": self._fields.texture,
            **self.solids(scene.shadow_casters),
        }

    def solids(self, solids: Sequence[Solid]) -> Inputs:
        """Return what solids.wgsl asks for."""
        entries = [
            self._fields.entry(field, np.linalg.inv(to_world) @ self.lattice.to_world)
            for field, to_world in solids
        ]
        listed = self.gpu.buffer(np.array(entries, np.float32)) if entries else None
        return {"solids": listed, "solid_count": len(entries)}

    def run(
        self,
        files: Sequence[str],
        threads: Sequence[int] | Image,
        lookups: float,
        given: Inputs,
        **flags: bool | int,
    ) -> None:
        """Run the kernel in the last of `files`."""
        flags = {"COLORED": self.is_colored, **flags}
        code = self.program.code if "grids" in files else ""
        kernel = Kernel(("common", *files), tuple(flags.items()), code)
        self.gpu.run(kernel, list(threads), lookups, self.given | given)

    def shade(self, *, keeps_scattering: bool) -> None:
        """Give each node the mean of the medium around it, and mark the cells that hold any."""
        lattice = self.lattice
        given: Inputs = {"taps": lattice.taps, "span": lattice.spacing / lattice.detail}
        made: Inputs = {}
        given["new_glow"] = made["glow"] = self.gpu.texture(lattice.nodes)
        if keeps_scattering:
            given["new_scattering"] = made["scattering"] = self.gpu.texture(lattice.nodes)
        if self.is_colored:
            given["new_extinction"] = made["extinction"] = self.gpu.texture(lattice.nodes)
        lookups = lattice.taps**3 * self.program.lookups + 8
        flags = {"MOTION": False, "SCATTERING": keeps_scattering}
        self.run((*SHADING, "shade"), lattice.nodes, lookups, given, **flags)
        self.given |= made
