"""What a scene holds and depends on, read without rendering it."""
