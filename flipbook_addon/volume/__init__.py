"""Smoke and fire, drawn by WGSL kernels: rays are marched through them, and cones find their light.

Points are (count, 3). A matrix is 4 x 4, and affine. Light is in Blender's units.
"""
