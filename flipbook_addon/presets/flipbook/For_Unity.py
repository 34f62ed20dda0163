import bpy

book = bpy.context.scene.flipbook.active
book.engine = "unity"
book.format = "png"
book.motion_layout = "single"
