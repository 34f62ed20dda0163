"""Sequences and sheets in; textures and the manifest out."""
