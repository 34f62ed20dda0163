import bpy

book = bpy.context.scene.flipbook.active
book.engine = "web"
book.format = "png"
book.motion_layout = "dual"
