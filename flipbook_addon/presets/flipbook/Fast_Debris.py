import bpy

book = bpy.context.scene.flipbook.active
book.reset()
book.grid = (4, 4)
book.cell[0] = 256
book.blur = "objects"
