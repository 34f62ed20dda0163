import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.grid = (8, 8)
book.cell[0] = 256
