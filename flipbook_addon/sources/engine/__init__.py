"""The scene's own engine, Cycles or EEVEE, as a renderer."""
