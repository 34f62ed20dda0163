import bpy

book = bpy.context.scene.flipbook.active
book.grid = (4, 4)
book.cell[0] = 128
book.use_cell_height = False
book.quality = "best"
book.loop = False
book.blur = "none"
