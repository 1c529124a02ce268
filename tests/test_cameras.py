import numpy as np
import pytest

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.faces import turn
from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import Rig, face_size_for
from cubesplat.geometry import exp
from cubesplat.kernels.lookup import pack
from synpano import SIZES

RIG = Rig.cube(64)


def test_panorama_axes_and_pixel_centres():
    camera = Equirect(8, 4)
    expected = [[4, 2], [6, 2], [2, 2], [4, 0]]
    np.testing.assert_allclose(camera.project(np.array([[0, 0, 1], [1, 0, 0], [-1, 0, 0], [0, -1, 0]])), expected)
    centres = np.stack(np.meshgrid(np.arange(8), np.arange(4)), axis=-1) + 0.5
    np.testing.assert_allclose(camera.project(camera.rays()), centres)


def test_faces_look_where_their_names_say_and_are_not_mirrored():
    forward = RIG.bearings(np.arange(6), np.full((6, 2), 32.0))
    np.testing.assert_allclose(forward, [[0, 0, 1], [1, 0, 0], [0, 0, -1], [-1, 0, 0], [0, -1, 0], [0, 1, 0]])
    np.testing.assert_allclose(np.linalg.det(RIG.face_from_camera), 1)
    assert (RIG.face_from_camera[:4, 1, :3] == [0, 1, 0]).all()


@pytest.mark.parametrize("width", [256, 250, 1000])
def test_a_direction_coded_panorama_lands_on_every_face_with_no_seam(width):
    camera = Equirect(width, width // 2)
    errors = np.abs(Resampler(Camera(camera), RIG)(camera.rays().astype(np.float32)) - RIG.rays())
    assert errors.max() < 0.1 * 2 * np.pi / 256  # a tenth of a pixel


def test_shrinking_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (1000, 1000))
    assert np.abs(Resampler(Camera(Equirect(2000, 1000)), RIG)(stripes) - 127.5).max() < 20


@pytest.mark.parametrize("count", [1, 4, 6])
def test_turning_faces_matches_the_turned_rays(count):
    rotation, axis = exp(np.array([0, 0, 0, 0.4, 0.7, -0.2]))[:3, :3], np.array([0.48, 0.6, 0.64])
    turned = turn(pack((128 + 120 * RIG.rays()[:count] @ axis).round().astype(np.uint8)), RIG, rotation)
    rays = RIG.rays() @ rotation.T
    held = (rays @ RIG.face_from_camera[:, 2, :3].T).argmax(axis=-1) < count
    assert (turned[~held] == -1).all()
    assert np.abs(turned - (128 + 120 * rays @ axis))[held].max() < 2


def test_the_generator_and_the_methods_agree_on_face_sizes():
    assert [face_size_for(size.width) for size in SIZES.values()] == [128, 256, 512]
    assert face_size_for(5760) == 512
