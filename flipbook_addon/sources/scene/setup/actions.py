"""Play one of the file's actions, in place of what its owners played."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import bpy
from bpy.types import Scene

from ....blender import compat, node_trees
from ....blender.checks import named_action
from ....errors import FlipbookError
from ..contents import dependencies

BONE = "pose.bones["
PLAYING = "use_nla", "action_influence", "action_blend_type", "action_slot", "action"


def _paths(action: Any, slot: Any = None) -> set[str]:
    bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
    return {curve.data_path for bag in bags if slot in (None, bag.slot) for curve in bag.fcurves}


def _has(owner: Any, path: str) -> bool:
    with suppress(ValueError):
        owner.path_resolve(path)
        return True
    return False


def _candidates(action: Any, slot: Any, blocks: set[Any]) -> Iterator[list[Any]]:
    """List what may own a slot, by each kind of evidence, the surest first."""
    yield [user for user in slot.users() if user in blocks]
    paths = _paths(action, slot)
    able = [
        block
        for block in blocks
        if block.id_type == slot.target_id_type and any(_has(block, path) for path in paths)
    ]
    for fewer in (
        [block for block in able if block.name == slot.name_display],
        [block for block in able if any(_has(block, p) for p in paths if p.startswith(BONE))],
        [block for block in able if block.animation_data],
    ):
        yield fewer if len(fewer) == 1 else []


def owners(scene: Scene, action: Any) -> list[tuple[Any, Any]]:
    """Each data-block of the scene that plays the action, with its slot."""
    blocks = dependencies.reachable([scene], lambda block: set(bpy.data.scenes))
    blocks |= set(filter(None, map(node_trees.tree_of, blocks)))
    found = [
        (owner, slot)
        for slot in action.slots
        for owner in next(filter(None, _candidates(action, slot, blocks)), [])
    ]
    if not found:
        raise FlipbookError(
            f"Cannot tell which object of the scene plays the action '{action.name}'. Assign it to"
            " that object once, and press Stash in the Action editor."
        )
    return found


def play(scene: Scene, name: str, others: Sequence[str]) -> None:
    """Play one action, and put to rest any bone that only the set's `others` move."""
    action = named_action(name)
    for owner, slot in owners(scene, action):
        animation = owner.animation_data or owner.animation_data_create()
        moved = {curve.data_path for curve in compat.animation_curves(owner)}
        moved.update(*(_paths(named_action(other)) for other in others))
        animation.use_tweak_mode = animation.use_nla = False
        animation.action, animation.action_slot = action, slot
        animation.action_blend_type, animation.action_influence = "REPLACE", 1
        for path in moved - _paths(action, slot):
            _rest(owner, path)


@contextmanager
def tried(scene: Scene, name: str, others: Sequence[str]) -> Iterator[None]:
    """Play an action in the artist's own scene, and then put back all that it changed."""
    with ExitStack() as stack:
        for owner, _ in owners(scene, named_action(name)):
            paths = {curve.data_path for curve in compat.animation_curves(owner)}
            paths.update(*(_paths(named_action(each)) for each in (name, *others)))
            for path in (each for each in paths if _has(owner, each)):
                stack.callback(_setter(owner, path), _copied(owner.path_resolve(path)))
            if not (animation := owner.animation_data):
                stack.callback(owner.animation_data_clear)
                continue
            if animation.use_tweak_mode:
                raise FlipbookError(
                    f"'{owner.name}' is in Tweak Mode. Leave that in the NLA editor."
                )
            for key in PLAYING:  # They are put back from the last.
                if (value := getattr(animation, key)) is not None or key == "action":
                    stack.callback(setattr, animation, key, value)
        play(scene, name, others)
        yield


def _copied(value: Any) -> Any:
    return value[:] if hasattr(value, "__len__") else value


def _setter(owner: Any, path: str) -> Callable[[Any], None]:
    if custom := re.fullmatch(r'(.*)\["(.*)"\]', path):
        holder = owner.path_resolve(custom[1]) if custom[1] else owner
        return partial(holder.__setitem__, bpy.utils.unescape_identifier(custom[2]))
    start, _, name = path.rpartition(".")
    return partial(setattr, owner.path_resolve(start) if start else owner, name)


def _rest(owner: Any, path: str) -> None:
    bone, _, channel = path.rpartition(".")
    is_pose = channel in ("location", "scale") or channel.startswith("rotation_")
    if path.startswith(BONE) and is_pose and channel != "rotation_mode" and _has(owner, path):
        holder = owner.path_resolve(bone)
        setattr(holder, channel, holder.bl_rna.properties[channel].default_array)
