"""Images on a rig's faces, [K, S, S, ...]."""

import cv2
import numpy as np

from cubesplat.cameras.rig import CUBE, Rig
from cubesplat.kernels import simd
from cubesplat.kernels.jit import kernel
from cubesplat.kernels.lookup import look_up, pack
from cubesplat.kernels.simd import LANES
from cubesplat.kernels.threads import share, tasks
from cubesplat.kernels.vectors import rotate


def grey(faces: np.ndarray) -> np.ndarray:
    """RGB [K, S, S, 3] to [K, S, S], of the same type."""
    return cv2.cvtColor(faces.reshape(-1, *faces.shape[2:]), cv2.COLOR_RGB2GRAY).reshape(faces.shape[:3])


def shrink(faces: np.ndarray, size: int) -> np.ndarray:
    """Average down to `size`, unless the faces are that small already."""
    while faces.shape[1] % (2 * size) == 0:  # OpenCV halves several times as fast as it does anything else
        stacked, half = faces.reshape(-1, *faces.shape[2:]), faces.shape[1] // 2
        halved = cv2.resize(stacked, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        faces = halved.reshape(len(faces), half, half, *faces.shape[3:])
    if size >= faces.shape[1]:
        return faces
    return np.stack([cv2.resize(face, (size, size), interpolation=cv2.INTER_AREA) for face in faces])


def valid_at(valid: np.ndarray | None, size: int) -> np.ndarray:
    """A mask [K, S, S] at a smaller size, where only wholly valid pixels count. With no mask, all six faces do."""
    return np.ones((len(CUBE), size, size), bool) if valid is None else shrink(valid * np.uint8(255), size) == 255


def inner(valid: np.ndarray | None, face: int, margin: int) -> np.ndarray | np.bool_:
    """The pixels of one face that are further than `margin` from any masked one."""
    if valid is None:
        return np.True_
    return cv2.erode(valid[face].view(np.uint8), np.ones((2 * margin + 1,) * 2, np.uint8)).view(bool)


def packed_grey(faces: np.ndarray, valid: np.ndarray | None, size: int) -> np.ndarray:
    """RGB faces, ready for `turn` and `look_up` at `size`."""
    return pack(shrink(grey(faces), size), None if valid is None else valid_at(valid[: len(faces)], size))


def turn(packed: np.ndarray, rig: Rig, old_from_new: np.ndarray) -> np.ndarray:
    """What the rig would see of packed grey faces after a rotation [3, 3]; −1 where they hold nothing."""
    old_from_faces = (old_from_new @ rig.face_from_camera[:, :3, :3].transpose(0, 2, 1)).astype(np.float32)
    turned = np.empty((len(rig), rig.size, rig.size), np.float32)
    share(_turn, packed, old_from_faces, turned)
    return turned


@kernel
def _turn(counter: np.ndarray, packed: np.ndarray, old_from_faces: np.ndarray, out: np.ndarray) -> None:
    size = out.shape[1]
    offsets = np.arange(size).astype(np.float32) + np.float32(0.5 - size / 2)
    for face in tasks(counter, len(out)):
        old_from_face = old_from_faces[face]
        for row in range(size):
            for column in range(0, size, LANES):
                ray = (simd.load(offsets, column), simd.broadcast(offsets[row]), simd.broadcast(size / 2))
                levels = look_up(packed, rotate(old_from_face, ray))
                simd.store(out, (face * size + row) * size + column, levels)
