import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.grid = (8, 4)
book.cell[0] = 256
book.loop = True
