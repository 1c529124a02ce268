"""What comes between the camera and the ray-cast room is masked, and nothing else is."""

import cv2
import numpy as np
import pytest

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import Rig
from cubesplat.geometry import invert, rigid
from cubesplat.plus import backdrop
from cubesplat.plus.blobs import across_seams, holding
from cubesplat.plus.config import PlusConfig
from cubesplat.plus.mount import MountFinder
from cubesplat.plus.system import PlusSlam
from cubesplat.slam.frame import Frame
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import Gaussians
from synpano.degrade import to_colour, to_light
from synpano.occluders import Occluders
from tests import room

LENS, RIG, POSES = Equirect(512, 256), Rig.cube(128), room.path(24)
RAYS, IMAGES, ON_FACES = LENS.rays(), room.panoramas(POSES), Resampler(Camera(LENS), RIG)
GROUND_FROM_ROOM = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 1.3], [0, 0, 0, 1]])


def covered(**what):
    """The images, and where they are covered on the faces."""
    occluders = Occluders(GROUND_FROM_ROOM @ POSES, RAYS, **what)
    pairs = [occluders.over(i, to_light(IMAGES[i]), room.ranges(RAYS, pose)) for i, pose in enumerate(POSES)]
    return [to_colour(light) for light, _ in pairs], [ON_FACES((cover > 0) * np.uint8(255)) > 127 for _, cover in pairs]


def run(images, masking=True):
    slam = PlusSlam(Camera(LENS), PlusConfig(mapping_iterations=2, closing_iterations=1, masking=masking))
    for image in images:
        slam.process(image)
    slam.finish()
    return slam


def without_backdrop(gaussians):
    return Gaussians(gaussians.rows[np.linalg.norm(gaussians.means, axis=1) < 0.9 * backdrop.RANGE])


def error_behind(slam, covers):
    """The map's mean error in levels against the bare room, where the keyframes were covered."""
    splats, errors = create_rasterizer("cpu", without_backdrop(slam.gaussians())), []
    for keyframe in slam.keyframes[::2]:
        drawn = splats.render(RIG.face_poses(keyframe.camera_from_world), RIG.size)
        error = np.abs(255 * drawn.colour - ON_FACES(IMAGES[keyframe.index]))
        errors.append(error[covers[keyframe.index] & (drawn.opacity > 0.9)])  # some of it was never seen
    return np.concatenate(errors).mean()


@pytest.mark.parametrize("what", [{"mount": True}, {"passers": 1}], ids=["mount", "passer"])
def test_an_occluder_is_masked_and_kept_out_of_the_map(what):
    images, covers = covered(**what)
    slam = run(images)
    masked = np.array([~keyframe.valid for keyframe in slam.keyframes])
    truth = np.array([covers[keyframe.index] for keyframe in slam.keyframes])
    assert masked[truth].mean() > 0.9
    assert masked[~truth].mean() < 0.03
    assert room.ate(slam.poses(), POSES) < 0.002
    assert error_behind(slam, covers) < error_behind(run(images, masking=False), covers) / 2
    poses = RIG.face_poses(slam.keyframes[-1].camera_from_world)
    assert create_rasterizer("cpu", slam.gaussians()).render(poses, RIG.size).opacity[truth[-1]].mean() > 0.95


def test_a_still_scene_gives_the_very_same_map():
    slam = run(IMAGES)
    assert all(keyframe.valid is None for keyframe in slam.keyframes)
    assert np.array_equal(slam.gaussians().rows, run(IMAGES, masking=False).gaussians().rows)


def mount_on(poses, paint, valid=None):
    finder = MountFinder(RIG.size, valid)
    for index, frame in enumerate(room.posed_frames(RIG, poses, roofless=True)):
        paint(frame.faces, index)
        finder.add(Frame(index, frame.faces, camera_from_world=invert(poses[index])), distance=1.5)
    return finder.mask()


STRAIGHT = rigid(np.tile(np.eye(3), (8, 1, 1)), np.linspace([0, 0, -0.8], [0, 0, 0.8], 8))


def test_a_vehicle_is_found_without_a_turn():
    def paint(faces, _):
        faces[5, 20:100, 30:90] = IMAGES[0][100:180, :60]

    mask = mount_on(STRAIGHT, paint)
    assert mask[5, 20:100, 30:90].all()
    assert not mask[:5].any()


def test_a_drone_is_found_without_a_turn_and_with_its_spinning_rotors():
    drawn = np.zeros((len(STRAIGHT), RIG.size, RIG.size), np.uint8)

    def paint(faces, index):
        blade = np.int32(12 * np.array([np.cos(index), np.sin(index)]))
        for hub in np.array([(38, 38), (38, 90), (90, 38), (90, 90)]):
            cv2.line(drawn[index], (64, 64), hub, 1, 4)
            cv2.line(drawn[index], hub - blade, hub + blade, 1, 2)
        faces[4][drawn[index] > 0] = 20

    mask = mount_on(STRAIGHT, paint)
    assert mask[4][drawn.any(axis=0)].all()
    assert not mask[[0, 1, 2, 3, 5]].any()


def test_the_rim_of_a_lens_is_no_mount():
    valid = np.abs(RIG.rays()[..., 1]) < 0.6

    def paint(faces, _):
        faces[~valid] = 0

    assert mount_on(POSES[::3], paint).any()
    assert not mount_on(POSES[::3], paint, valid).any()


def test_a_blob_carries_on_over_the_edge_of_a_face():
    blob, seeds = RIG.rays() @ [0.7, -0.1, 0.7] > 0.98, np.zeros((6, RIG.size, RIG.size), bool)
    seeds[0] = blob[0]
    assert blob[1].any()
    assert np.array_equal(across_seams(lambda *maps: holding(*maps, 1), blob, seeds), blob)
