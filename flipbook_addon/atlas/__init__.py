"""Frames to atlases: the plan, the timeline, the motion and the passes."""
