"""The settings of cube-splat-plus."""

from pydantic import Field

from cubesplat.cameras.rig import CUBE, RING
from cubesplat.slam.config import Config


class PlusConfig(Config):
    tracking_faces: int = Field(default=6, ge=1, le=6)  # at most: only mapped faces track
    keyframe_parallax: float = Field(default=0.06, gt=0)  # with the floor in view, the scene is nearer
    refine_keyframes: int = Field(default=8, ge=0, le=32)
    mapping_iterations: int = Field(default=4, ge=1)
    polar_faces: bool = True
    refine_frames: bool = True  # every frame is placed on the keyframes' real images
    global_pass: bool = True
    loops: bool = True
    recovery: bool = True
    masking: bool = True  # of what is fixed to the camera, and of what passes by
    local_keyframes: int = Field(default=96, ge=40)  # the map is fitted to this many at a time; older ones thin out

    @property
    def faces(self) -> tuple[str, ...]:
        return tuple(CUBE) if self.polar_faces else RING

    @property
    def poses_from_map(self) -> bool:
        return not self.refine_frames
