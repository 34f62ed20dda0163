import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.passes = "six-way"
book.memory = "4MB"
book.use_auto_grid = True
book.timing = "auto"
book.crop = "follow"
