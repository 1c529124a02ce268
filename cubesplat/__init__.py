"""Gaussian-splatting SLAM on the cubemap faces of 360° images."""
