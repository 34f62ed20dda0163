"""A Blender scene and .vdb files, turned into what the renderer in `volume/` takes."""
