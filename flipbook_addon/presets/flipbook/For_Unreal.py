import bpy

book = bpy.context.scene.flipbook.active
book.engine = "unreal"
book.format = "png"
book.motion_layout = "single"
book.grid = (max(book.grid),) * 2
