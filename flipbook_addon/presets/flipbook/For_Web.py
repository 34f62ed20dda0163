import bpy

bpy.context.scene.flipbook.active.aim_at("web")
