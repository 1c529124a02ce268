"""The optimiser of 3D Gaussian Splatting (Kerbl et al., 2023), which the pinhole baselines share."""
