"""MonoGS's settings. The defaults are those published for monocular TUM RGB-D, except where docs/monogs.md says."""

from pydantic import Field, field_validator

from cubesplat.settings import Settings

# Just enough tracking to get to a second keyframe.
QUICK = {"initial_iterations": 30, "tracking_iterations": 30, "pixels_per_seed": 8, "keyframe_interval": 2}
QUICK |= {"mapping_iterations": 1, "background_iterations": 0, "closing_iterations": 0}


class Schedule(Settings):
    """What MonoGS and the methods built on it have in common."""

    tracking_iterations: int = Field(default=100, ge=1)  # at most, for a frame
    initial_iterations: int = Field(default=1050, ge=1)  # on the first keyframe alone
    mapping_iterations: int = Field(default=150, ge=1)  # a keyframe until the window first fills; twice that then
    keyframe_iterations: int = Field(default=10, ge=1)  # a keyframe from then on
    background_iterations: int = Field(default=10, ge=0)  # a frame: what the original's second process does meanwhile
    closing_iterations: int = Field(default=50, ge=0)  # after the last frame, with no densifying or pruning
    keyframe_interval: int = Field(default=2, ge=1)  # frames, before a change of view alone makes a keyframe
    pixels_per_seed: int = Field(default=16, ge=2)  # half as many pixels in the first keyframe
    densify_gradient: float = Field(default=2e-4, gt=0)  # for an image 480 pixels high


class MonoGsConfig(Schedule):
    mapping_faces: int = 1

    @field_validator("mapping_faces")
    @classmethod
    def _front_or_ring(cls, count: int) -> int:
        if count not in (1, 4):
            raise ValueError("use 1 for the front face or 4 for the ring")
        return count
