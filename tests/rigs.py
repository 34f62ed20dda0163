"""A figure with two actions, whose feet are at the origin and whose nose points along -Y."""

import bpy
import scenes
from scenes import add, glowing, shape

FEET, NOSE, HAND = (0, 1, 0), (1, 0, 0), (0, 0, 1)  # The color of each.


def keyed(rig, name, path, values):
    """An action that is stashed nowhere, as one that an artist has switched away from."""
    bone = rig.pose.bones["Arm"]
    for frame, value in values.items():
        setattr(bone, path, value)
        bone.keyframe_insert(path, frame=frame)
    action = rig.animation_data.action
    action.name, action.use_fake_user, rig.animation_data.action = name, True, None
    return action


def figure():
    """Wave lifts the hand by 20 over frames 1 to 5. Grow doubles it over frames 11 to 19."""
    scene = scenes.stage(last=3, samples=4)
    scene.camera.location.z = 20
    rig = add("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    arm = rig.data.edit_bones.new("Arm")
    arm.head, arm.tail = (0, 0, 18), (0, 0, 19)
    bpy.ops.object.mode_set(mode="OBJECT")
    shape("ball", 6, glowing(FEET))
    shape("ball", 4, glowing(NOSE), (0, -12, 10))
    hand = shape("ball", 4, glowing(HAND), (0, -1, 0))
    hand.parent, hand.parent_type, hand.parent_bone = rig, "BONE", "Arm"
    keyed(rig, "Grow", "scale", {11: (1, 1, 1), 19: (2, 2, 2)})
    keyed(rig, "Wave", "location", {1: (0, 0, 0), 5: (0, 20, 0)})
    return scene
