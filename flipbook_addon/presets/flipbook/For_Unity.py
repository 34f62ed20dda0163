import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.engine = "unity"
book.memory = "2MB"
book.use_auto_grid = True
book.timing = "auto"
book.crop = "follow"
