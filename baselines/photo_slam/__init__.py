"""Photo-SLAM on the front face: poses from ORB features, and a Gaussian map fitted at those poses."""

from baselines.photo_slam.system import Config, PhotoSlam
from cubesplat.runs.method import Method

METHOD = Method("photo-slam", "Photo-SLAM (re-implemented)", Config(), PhotoSlam, {"mapping_steps": 1}, resumable=True)
