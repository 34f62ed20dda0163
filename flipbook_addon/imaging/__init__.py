"""Arrays in, arrays out. Nothing here knows about files or Blender."""
