import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.engine = "web"
