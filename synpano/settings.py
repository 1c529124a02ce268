"""What a sequence is made from, and the limits on it."""

from dataclasses import dataclass

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.scaramuzza import Scaramuzza

Camera = Equirect | Scaramuzza

FRAME_RATE = 30
WIDTHS, FRAMES, SEEDS = (32, 8192), (2, 5000), (0, 2**31 - 1)
DEGRADATIONS = ("noise", "blur", "exposure_drift", "mount", "passers")


@dataclass(frozen=True)
class Size:
    width: int
    face_size: int  # the side of the cube faces that suit this width
    frames: int
    lens_scale: float  # of a calibration's own image size


SIZES = {"small": Size(512, 128, 60, 0.25), "standard": Size(960, 256, 150, 0.5), "paper": Size(1920, 512, 300, 1)}


@dataclass(frozen=True)
class Settings:
    scene: str  # a built-in scene's name, or a file's path
    trajectory: str  # a kind of path, or a file's path
    seed: int
    frames: int
    width: int  # of the panorama that Blender renders
    samples: int  # light paths for each pixel, when path tracing
    classes: str | None = None  # the path of a file that maps the scene's names to classes
    renderer: str = "fast"
    lens: Scaramuzza | None = None  # frames are annuli through this lens, not panoramas
    normals: bool = False
    flow: bool = False
    imu: bool = False
    imu_noise: float = 1.0  # times that of the reference sensor
    noise: float = 0.0  # 8-bit levels at mid-grey
    blur: float = 0.0  # the share of a frame's time for which the shutter is open
    exposure_drift: float = 0.0  # stops
    mount: bool = False  # a housing, a pole and an operator are fixed to the camera
    passers: float = 0.0  # people and cars that pass the camera each second

    @property
    def degraded(self) -> bool:
        return any(getattr(self, name) for name in DEGRADATIONS)

    @property
    def camera(self) -> Camera:
        return self.lens or Equirect(self.width, self.width // 2)
