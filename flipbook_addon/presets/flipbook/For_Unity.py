import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.engine = "unity"
book.use_atlas = book.use_auto_grid = True
book.timing = "auto"
book.crop = "follow"
