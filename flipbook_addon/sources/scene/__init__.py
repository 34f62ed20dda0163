"""Scene to frames. This changes the open file freely, so it runs only in a bake's own Blender."""
