"""Depth priors: what a keyframe knows of range before the map does."""
