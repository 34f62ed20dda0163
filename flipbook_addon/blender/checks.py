"""What a scene needs in order to be baked at all. These are quick enough for every redraw."""

import math
from typing import Any

import bpy

from ..errors import FlipbookError
from ..spec.formats import FORMATS
from ..spec.options import Pair, listed
from ..spec.settings import Settings
from ..spec.source_facts import SourceFacts
from . import compat


def named_action(name: str) -> Any:
    if name not in bpy.data.actions:
        known = ", ".join(bpy.data.actions.keys()[:20]) or "none"
        raise FlipbookError(f"There is no action '{name}'. The file has: {known}.")
    return bpy.data.actions[name]


def as_source(scene: Any, name: str, settings: Settings) -> SourceFacts:
    def action(name: str) -> tuple[Pair, bool]:
        found = named_action(name)
        start, end = (frame / compat.time_scale(scene) for frame in found.frame_range)
        if end <= start:
            raise FlipbookError(
                f"The action '{name}' is one frame long. Give it a Manual Frame Range."
            )
        frames = math.floor(start + 1e-3), math.ceil(end - 1e-3)
        return frames, found.use_frame_range and found.use_cyclic

    frames, aspect = (scene.frame_start, scene.frame_end), compat.frame_aspect(scene.render)
    actions = tuple(map(action, listed(settings.actions)))
    return SourceFacts("bake", name, frames, aspect, compat.render_size(scene), actions)


def check_scene(scene: bpy.types.Scene, camera: str) -> None:
    markers = scene.timeline_markers
    if not (camera or scene.camera or any(marker.camera for marker in markers)):
        raise FlipbookError(
            f"The scene '{scene.name}' has no camera. Add one, as with Set Up Camera."
        )
    if scene.render.engine not in ("CYCLES", compat.EEVEE):
        raise FlipbookError(
            f"The scene renders with {scene.render.engine}. Set it to Cycles or EEVEE."
        )


def _flows(scene: Any) -> dict[Any, Any]:
    """Each fluid emitter's settings, by its object."""
    modifiers = (m for item in scene.objects for m in item.modifiers if m.type == "FLUID")
    return {m.id_data: m.flow_settings for m in modifiers if m.fluid_type == "FLOW"}


def fluid_helpers(scene: Any) -> list[Any]:
    """Return the emitters and colliders that would render as solids, but are shown as wire."""
    return [
        item
        for item in scene.objects
        if item.display_type in ("WIRE", "BOUNDS")
        and not (item.hide_render or item.is_holdout)
        and any(m.type == "FLUID" and m.fluid_type in ("FLOW", "EFFECTOR") for m in item.modifiers)
    ]


def _has_fire(scene: Any) -> bool:
    if any(flow.flow_type in ("FIRE", "BOTH") for flow in _flows(scene).values()):
        return True
    materials = {slot.material for item in scene.objects for slot in item.material_slots}
    nodes = (n for m in materials if m and m.node_tree for n in m.node_tree.nodes if not n.mute)
    for node in nodes:
        if node.type == "BLACKBODY" and node.outputs[0].is_linked:
            return True
        if node.type == "PRINCIPLED_VOLUME":
            glows = (node.inputs[name] for name in ("Emission Strength", "Blackbody Intensity"))
            if any(socket.is_linked or socket.default_value for socket in glows):
                return True
    return False


def advice(scene: Any, settings: Settings) -> list[str]:
    """What would bake, but is probably not what the artist wants."""
    first, last = settings.frames or (scene.frame_start, scene.frame_end)
    cells, notes = 0 if isinstance(settings.grid, str) else math.prod(settings.grid), []
    if settings.output == "flipbook" and not settings.actions and cells > last - first + 1 > 1:
        notes.append(
            f"More cells ({cells}) than frames ({last - first + 1}): a smaller grid is sharper."
        )
    output = scene.render.image_settings
    view = output.view_settings if output.color_management == "OVERRIDE" else scene.view_settings
    is_shown = settings.output != "sequence" and not FORMATS[settings.format].keeps_scene_light
    if is_shown and view.view_transform.startswith(("AgX", "Filmic")) and _has_fire(scene):
        notes.append(
            f"{view.view_transform} washes fire out. Choose the Standard view transform to keep it."
        )
    if not settings.keep_emitters and (names := [item.name for item in fluid_helpers(scene)]):
        others = f", and so are {len(names) - 1} more" * (len(names) > 1)
        notes.append(
            f"The fluid's helper '{names[0]}' is left out{others}, since the viewport shows it as"
            " wire. To bake it, turn on Advanced > Source > Keep Emitters."
        )
    return notes
