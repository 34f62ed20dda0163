import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.platform = "mobile"
book.memory = "256KB"
book.use_auto_grid = True
book.quality = "best"
