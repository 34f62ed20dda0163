"""Example scenes, built from nothing."""
