import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.lit = True
book.memory = "4MB"
book.grid = (8, 4)
book.loop = True
