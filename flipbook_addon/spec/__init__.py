"""What a flipbook is: its options, file formats, textures and manifest."""
