"""MonoGS (Matsuki et al., Gaussian Splatting SLAM, CVPR 2024), re-implemented on the front face."""

from baselines.monogs.config import QUICK, MonoGsConfig
from baselines.monogs.system import MonoGs
from cubesplat.runs.method import Method

METHOD = Method("monogs", "MonoGS (re-implemented)", MonoGsConfig(), MonoGs, QUICK, resumable=True)
