"""Sort a scene's objects into what the voxel renderer draws, and name what it cannot."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from bpy.types import Scene

from ...blender import compat
from ...errors import FlipbookError
from ...spec.job import Render
from ...spec.kinds import AOV
from ..scene import compositor, dependencies, inspection, node_trees, shutters
from .materials import Material
from .node_values import CannotDraw
from .volumes import Domain, Files, Volume

OTHERWISE = "or use --renderer scene"


@contextmanager
def naming(item: Any, remedy: str = "Change that") -> Iterator[None]:
    try:
        yield
    except CannotDraw as error:
        raise FlipbookError(
            f"The voxel renderer cannot draw '{item.name}', which has {error}."
            f" {remedy}, {OTHERWISE}."
        ) from None


def material_of(item: Any) -> Material:
    return Material.of(item.material_slots[0].material if item.material_slots else None)


@dataclass(frozen=True)
class Cast:
    volumes: list[Volume]
    lamps: list[Any]
    holdouts: list[Any]
    shadow_casters: list[Any]

    @classmethod
    def of(cls, scene: Scene) -> Cast:
        cast, layer = cls([], [], [], []), inspection.view_layer(scene)
        domains = {modifier.id_data: modifier for modifier in inspection.gas_domains(scene)}
        for item in sorted(set(dependencies.shown(scene)), key=lambda item: item.name_full):
            if item.type == "LIGHT":
                with naming(item):
                    _check_lamp(item)
                cast.lamps.append(item)
            elif item.type == "VOLUME" or item in domains:
                with naming(item):
                    _check_volume(item, layer)
                    cast.volumes.append(Domain(domains[item]) if item in domains else Files(item))
            elif compat.draws(item):
                is_holdout = item.is_holdout or item.holdout_get(view_layer=layer)
                with naming(item, "Make it a holdout, disable it in renders"):
                    _check_solid(item, is_holdout)
                cast.holdouts.extend([item] if is_holdout and item.visible_camera else [])
                cast.shadow_casters.extend([item] if item.visible_shadow else [])
        return cast

    @property
    def has_subframes(self) -> bool:
        return all(volume.has_velocity for volume in self.volumes if volume.moves)


def _refuse_any(problems: dict[str, Any]) -> None:
    for problem in (problem for problem, is_there in problems.items() if is_there):
        raise CannotDraw(problem)


def _check_lamp(item: Any) -> None:
    nodes = node_trees.live_nodes(compat.nodes_in_use(item.data))
    _refuse_any(
        {
            f"the type {item.data.type.title()}": item.data.type not in ("SUN", "POINT"),
            "shader nodes": any(n.type not in ("OUTPUT_LIGHT", "EMISSION") for n in nodes),
            "light linking": item.light_linking.receiver_collection
            or item.light_linking.blocker_collection,
        }
    )


def _check_volume(item: Any, layer: Any) -> None:
    _refuse_any(
        {
            "some ray visibility off": not (item.visible_camera and item.visible_shadow),
            "Holdout on": item.is_holdout or item.holdout_get(view_layer=layer),
            "no volume material": item.type != "VOLUME" and not inspection.is_volume(item),
        }
    )


def _check_solid(item: Any, is_holdout: bool) -> None:
    _refuse_any(
        {
            "instances": item.is_instancer or item.particle_systems,
            "a volume that is not made of voxels": inspection.is_volume(item),
            "a surface": item.visible_camera and not is_holdout,
            "no faces": item.type in ("CURVES", "POINTCLOUD", "GREASEPENCIL"),
        }
    )


def _check_scene(scene: Any, render: Render) -> None:
    markers = (marker.camera for marker in scene.timeline_markers)
    lenses = [camera.data for camera in (scene.camera, *markers) if camera]
    world = list(
        node_trees.all_live_nodes(node_trees.tree_of(scene.world) if scene.world else None)
    )
    layers, feeds = inspection.view_layers(scene), compositor.feeds(scene)
    has_own_blur = scene.render.use_motion_blur and not render.blur
    _refuse_any(
        {
            "a panoramic camera": any(lens.type not in ("PERSP", "ORTHO") for lens in lenses),
            "depth of field": any(lens.dof.use_dof for lens in lenses),
            "Blender's own motion blur, in place of --blur": has_own_blur,
            "an object with its own shutter": shutters.differing(scene, render.blur),
            "a film that is not transparent": not scene.render.film_transparent,
            "a world volume": inspection.feeds(scene.world, "Volume"),
            "a Light Path node in its world": any(node.type == "LIGHT_PATH" for node in world),
            "an override in its view layer": layers[0].material_override
            or layers[0].world_override,
            "a compositor that reads passes": len(layers) > 1
            or any(f.name != "Combined" for f in feeds),
            "an AOV among its passes": any(name.startswith(AOV) for name in render.passes),
            "time stretching": compat.time_scale(scene) != 1,
            "a working space other than Linear Rec.709": not compat.works_in_rec709(),
        }
    )


def checked(scene: Scene, render: Render, frames: range) -> Cast:
    """Refuse now whatever would not look as Blender renders it."""
    with naming(scene):
        _check_scene(scene, render)
    cast, anisotropies = Cast.of(scene), set()
    if not cast.volumes:
        raise FlipbookError(
            f"The scene has no gas domain or Volume object for the voxel renderer."
            f" Add one, {OTHERWISE}."
        )
    for volume in cast.volumes:
        with naming(volume.item, "Change its material"):
            (material := material_of(volume.item)).check(volume.names(frames))
            anisotropies |= material.anisotropies
            if len(anisotropies) > 1:
                raise CannotDraw("a second anisotropy")
    return cast
