"""A manifest in, and the text files that each game engine needs out."""
