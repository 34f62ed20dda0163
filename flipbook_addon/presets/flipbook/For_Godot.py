import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.engine = "godot"
book.motion_layout = "dual"
book.use_atlas = book.use_auto_grid = True
book.timing = "auto"
book.crop = "follow"
