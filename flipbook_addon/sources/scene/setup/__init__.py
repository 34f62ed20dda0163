"""Make the scene what one flipbook shows: its objects, action, seed and side."""
