"""Which files a sequence has."""

from synpano.frame import BASIC_LAYERS, frame_file
from synpano.record import Record
from synpano.settings import DEGRADATIONS

FRAME_LIST, POSES, CLOUD, CONTACT_SHEET = "rgb.txt", "groundtruth.txt", "cloud.ply", "contact.jpg"
CALIBRATION, MASK, IMU, IMU_TRUTH, EXPOSURE = "calibration.txt", "mask.png", "imu.csv", "imu_truth.csv", "exposure.txt"


def frame_layers(record: Record, index: int) -> list[str]:
    """The fields of Frame that are stored."""
    asked = record["settings"].get
    flow = asked("flow") and index + 1 < asked("frames")
    degraded, covered = any(map(asked, DEGRADATIONS)), asked("mount") or asked("passers")
    extras = {"normals": asked("normals"), "flow": flow, "occlusion": flow, "clean": degraded, "cover": covered}
    return [*BASIC_LAYERS, *(layer for layer, present in extras.items() if present)]


def frame_files(record: Record, index: int) -> list[str]:
    return [frame_file(layer, index) for layer in frame_layers(record, index)]


def data_files(record: Record) -> list[str]:
    """All that have a checksum, the frame list first."""
    asked, lens = record["settings"].get, record["camera"]["model"] != "equirect"
    extras = {CALIBRATION: lens, MASK: lens, IMU: asked("imu"), IMU_TRUTH: asked("imu")}
    extras[EXPOSURE] = asked("exposure_drift")
    frames = [name for index in range(asked("frames")) for name in frame_files(record, index)]
    return [FRAME_LIST, POSES, CLOUD, CONTACT_SHEET, *(name for name, present in extras.items() if present), *frames]
