import bpy

book = bpy.context.scene.flipbook.active
book.grid = (4, 4)
book.cell[0] = 128
book.use_atlas = book.use_auto_grid = book.use_cell_height = False
book.quality = "draft"
book.loop = False
book.blur = "none"
