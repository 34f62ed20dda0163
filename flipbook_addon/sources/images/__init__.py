"""Frames from files: sequences, sheets and animated images."""
