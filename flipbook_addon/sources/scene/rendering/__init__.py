"""Drive Blender's own render: its devices, passes, denoiser, compositor and view."""
