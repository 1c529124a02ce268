"""Gaussians, their PLY form, and one differentiable rasterizer with a CPU and a CUDA back end."""
