"""Smoke drawn from its voxels: rays are marched through them, and cones are traced for light.

Points are (3, count) float32. Values are (count, channels). A matrix is 4 x 4, and affine.
"""
