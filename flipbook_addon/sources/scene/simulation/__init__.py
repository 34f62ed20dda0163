"""Bake a scene's simulations, and keep them apart from the artist's caches."""
