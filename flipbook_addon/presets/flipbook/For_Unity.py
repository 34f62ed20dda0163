import bpy

book = bpy.context.scene.flipbook.active
book.engine = "unity"
book.format = "png"
book.motion_layout = "single"
book.use_atlas = book.use_auto_grid = True
book.timing = "auto"
book.crop = "follow"
