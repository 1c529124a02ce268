"""Sequences on disk: frame lists, images and trajectories."""
