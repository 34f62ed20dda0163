import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.lit = True
book.memory = "4MB"
book.use_auto_grid = True
book.timing = "auto"
book.crop = "follow"
