import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.engine = "godot"
book.motion_layout = "dual"
book.memory = "2MB"
book.use_auto_grid = True
book.timing = "auto"
book.crop = "follow"
