import bpy

book = bpy.context.scene.flipbook.active
book.engine = "godot"
book.format = "png"
book.motion_layout = "dual"
