import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.engine = "web"
book.motion_layout = "dual"
book.platform = "web"
book.memory = "1MB"
book.use_auto_grid = True
book.timing = "auto"
book.crop = "follow"
