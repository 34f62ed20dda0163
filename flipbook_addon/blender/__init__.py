"""What the panel and a bake both do with `bpy`. Nothing here loads NumPy or OpenCV."""
