import bpy

book = bpy.context.scene.flipbook.active
book.grid = (8, 4)
book.cell[0] = 256
book.use_atlas = book.use_auto_grid = book.use_cell_height = False
book.quality = "standard"
book.loop = True
book.blur = "none"
