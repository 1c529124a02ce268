import numpy as np
import pytest

from cubesplat.cameras.rig import RING, Rig
from cubesplat.depth.prior import Depth
from cubesplat.geometry import adjoint, exp, invert, log, normalise
from cubesplat.slam import alignment
from cubesplat.slam.adam_tracker import AdamTracker
from cubesplat.slam.config import Config
from cubesplat.slam.gauss_newton import Estimate, GaussNewtonTracker, gauss_newton_step, observe, prepare
from cubesplat.slam.mapping import Mapper
from cubesplat.slam.seeding import seeds, view_of
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.rasterizer import FREE_OPACITY, L1, MapState
from tests import room, twin

RIG = Rig.of(RING, 128)
POSES = room.path(8)


@pytest.fixture(scope="module")
def frames():
    return room.posed_frames(RIG, POSES)


@pytest.fixture(scope="module")
def splats(frames):
    """A map from true poses and ranges, of every frame but 3."""
    splats, keyframes = create_rasterizer(), []
    mapper = Mapper(RIG, splats, Config(), np.random.default_rng(0))
    for index in (0, 2, 4, 7):
        keyframes.append(frames[index])
        inverse_range = 1 / room.ranges(RIG.rays(), POSES[index])
        frame, depth = frames[index], Depth(inverse_range, inverse_range > 0)
        splats.add(MapState.fresh(seeds(RIG, frame, depth, view_of(RIG, splats, frame))))
        mapper.fit_newest(keyframes)
    mapper.close(keyframes)
    return splats


def test_a_twist_of_the_rig_is_its_adjoint_on_each_face():
    twist, pose = np.array([0.1, -0.2, 0.3, 0.2, 0.1, -0.4]), invert(POSES[5])
    faces = zip(adjoint(RIG.face_from_camera), RIG.face_poses(pose), strict=True)
    moved = [exp(face_adjoint @ twist) @ face_pose for face_adjoint, face_pose in faces]
    np.testing.assert_allclose(moved, RIG.face_poses(exp(twist) @ pose), atol=1e-12)


@pytest.mark.parametrize("face", range(4))
def test_jacobians_match_finite_differences_of_the_true_image(face):
    """For the primary pose's twist, so through the adjoint, on a smoothly shaded room."""
    rig = Rig.of(RING, 256)
    rays = rig.rays()[face]

    def view(camera_from_world):
        pose = invert(camera_from_world)
        ranges = room.ranges(rays, pose)
        points = (rays * ranges[..., None]) @ pose[:3, :3].T + pose[:3, 3]
        return np.sin(points @ [[2, 1], [1, -3], [3, 2]]).sum(axis=-1), 1 / ranges / rig.face_rays[..., 2]

    pose = invert(POSES[5])
    image, inverse_z = (plane.astype(np.float32) for plane in view(pose))
    points = alignment.select_points(image, inverse_z, np.ones_like(image), 1)
    position = points[:, alignment.POSITION]
    columns, rows = rig.project(np.zeros(len(points), int), normalise(position)).astype(int).T
    analytic = points[:, alignment.JACOBIAN] @ adjoint(rig.face_from_camera[face])
    assert len(points) > 40_000
    for axis, step in enumerate(1e-5 * np.eye(6)):
        numeric = (view(exp(step) @ pose)[0] - view(exp(-step) @ pose)[0])[rows, columns] / 2e-5
        assert np.percentile(np.abs(analytic[:, axis] - numeric), 95) < 0.01 * numeric.std()  # the rest span corners


@pytest.mark.parametrize("primary", range(1, 4))
def test_the_update_is_the_same_whichever_face_is_primary(splats, frames, primary):
    pose = frames[2].camera_from_world
    (level,) = prepare(
        splats.render(RIG.face_poses(pose), RIG.size, inverse_depth=True), observe(frames[3].faces, 1), 1
    )
    change, start = RIG.face_from_camera[primary], exp(np.array([0.01, 0, 0.003, 0.004, -0.03, 0.002]))
    rebased = Rig(RIG.face_from_camera @ invert(change), RIG.size)
    step = gauss_newton_step(RIG, level, Estimate(start))
    other = gauss_newton_step(rebased, level, Estimate(change @ start @ invert(change)))
    assert np.abs(step[:6] - other[:6]).max() > 1e-4
    np.testing.assert_allclose(
        rebased.face_poses(exp(other[:6]) @ change @ pose), RIG.face_poses(exp(step[:6]) @ pose), atol=1e-7
    )


@pytest.mark.parametrize("face", range(4))
def test_adams_gradient_matches_finite_differences_on_each_face(frames, face):
    """Differences of the float64 twin, so small that no alpha crosses its cut-off and no splats swap their order."""
    gaussians, rig = twin.random_gaussians(200, 0, 0.3), Rig(RIG.face_from_camera[face : face + 1], 32)
    pose, faces = frames[2].camera_from_world, frames[3].faces[face : face + 1, ::4, ::4].copy()
    exposure = np.array([0.05, -0.02])

    def loss(change):
        image, _ = twin.differentiate(gaussians, rig.face_poses(exp(change[:6]) @ pose)[0], 32, np.ones(5))
        residual = np.exp(exposure[0] + change[6]) * image[..., :3] + exposure[1] + change[7] - faces[0] / 255
        return (image[..., 4:] * np.abs(residual)).sum()

    numeric = np.array([loss(step) - loss(-step) for step in 1e-9 * np.eye(8)]) / 2e-9
    losses = [L1(faces[0], np.ones((32, 32), bool), exposure, opacity=FREE_OPACITY)]
    analytic = AdamTracker(rig, 1).gradient(create_rasterizer("cpu", gaussians), losses, pose)
    assert np.linalg.norm(analytic - numeric) < 1e-3 * np.linalg.norm(numeric)


@pytest.mark.parametrize("tracker", [GaussNewtonTracker, AdamTracker])
@pytest.mark.parametrize(("gain", "bias"), [(1, 0), (0.7, 20)])
def test_trackers_find_an_unseen_frame_at_any_exposure(splats, frames, tracker, gain, bias):
    start, faces = frames[2].camera_from_world, (frames[3].faces * gain + bias).astype(np.uint8)
    tracked = tracker(RIG, 100)(splats, faces, start, start)
    error = log(tracked.camera_from_world @ POSES[3])
    assert np.linalg.norm(error[:3]) < 0.003
    assert np.degrees(np.linalg.norm(error[3:])) < 0.1
    assert not tracked.quality.lost


def test_gauss_newton_recovers_from_a_poor_prediction_and_keeps_its_budget(splats, frames):
    start = exp(np.array([0.15, 0, -0.1, 0.03, 0.12, 0])) @ frames[3].camera_from_world
    tracked = GaussNewtonTracker(RIG, 100)(splats, frames[3].faces, start, start)
    assert np.linalg.norm(log(tracked.camera_from_world @ POSES[3])) < 0.003
    assert GaussNewtonTracker(RIG, 2)(splats, frames[3].faces, start, start).iterations == 2


def test_blank_noisy_and_foreign_frames_are_lost(splats, frames):
    faces, pose = frames[3].faces, frames[3].camera_from_world
    noise = np.random.default_rng(0).integers(256, size=faces.shape, dtype=np.uint8)
    for wrong in (faces * 0, faces * 0 + 255, noise, faces[:, ::-1].copy()):
        assert GaussNewtonTracker(RIG, 100)(splats, wrong, pose, pose).quality.lost
