"""The bundle adjuster beside Ceres, on one of COLMAP's synthetic problems."""

from collections.abc import Iterator

import numpy as np
import pycolmap
from threadpoolctl import threadpool_limits

from benchmarks.subject import Subject
from benchmarks.table import Row
from benchmarks.timing import best, once
from cubesplat.geometry import invert, normalise, rigid
from cubesplat.sequences.trajectory import Trajectory
from cubesplat.slam.bundle import CAUCHY, Points, Sightings, adjust, round_gauges
from eval.trajectory_error import compare

POINTS_A_FRAME, TRACK, ITERATIONS = 200, 8, 10
SIGMA = 0.5  # pixels


def _poses(model: pycolmap.Reconstruction) -> np.ndarray:
    matrices = np.array([image.cam_from_world().matrix() for _, image in sorted(model.images.items())])
    return rigid(matrices[:, :, :3], matrices[:, :, 3])


def _problem(frames: int) -> tuple[pycolmap.Reconstruction, np.ndarray]:
    """Disturbed, and with its true poses."""
    pycolmap.set_random_seed(0)
    sizes = {"num_frames_per_rig": frames, "num_points3D": POINTS_A_FRAME * frames, "track_length": TRACK}
    model = pycolmap.synthesize_dataset(pycolmap.SyntheticDatasetOptions(num_rigs=1, **sizes))
    truth = _poses(model)
    noise = pycolmap.SyntheticNoiseOptions(point2D_stddev=SIGMA, point3D_stddev=0.005)
    noise.rig_from_world_translation_stddev, noise.rig_from_world_rotation_stddev = 0.005, 0.05
    pycolmap.synthesize_noise(noise, model)
    return model, truth


def _as_ours(model: pycolmap.Reconstruction) -> tuple[np.ndarray, np.ndarray, Points, Sightings]:
    """Each point is hosted by the first image that sees it, and its bearing may move, as Ceres's points do."""
    poses, (camera,) = _poses(model), model.cameras.values()
    numbers = {key: number for number, key in enumerate(sorted(model.points3D))}
    seen = [
        (numbers[point.point3D_id], frame, *point.xy)
        for frame, (_, image) in enumerate(sorted(model.images.items()))
        for point in image.get_observation_points2D()
    ]
    (points, frames), pixels = np.array(seen)[:, :2].T.astype(int), np.array(seen)[:, 2:]
    rays = normalise(np.column_stack([camera.cam_from_img(pixels), np.ones(len(pixels))]))
    hosts = frames[np.unique(points, return_index=True)[1]]
    local = np.einsum("nij,nj->ni", poses[hosts, :3], [[*model.points3D[key].xyz, 1] for key in numbers])
    sightings = Sightings(points, frames, round_gauges(rays, SIGMA / camera.mean_focal_length()))
    return (
        poses,
        np.arange(1, len(poses)),
        Points(hosts, normalise(local), 1 / np.linalg.norm(local, axis=1)),
        sightings,
    )


def _ceres(model: pycolmap.Reconstruction) -> None:
    options = pycolmap.BundleAdjustmentOptions(
        refine_focal_length=False, refine_extra_params=False, print_summary=False
    )
    options.ceres.loss_function_type = pycolmap.LossFunctionType.CAUCHY
    options.ceres.loss_function_scale = CAUCHY * SIGMA
    options.ceres.solver_options.max_num_iterations = ITERATIONS
    pycolmap.bundle_adjustment(model, options)


def _ate(estimate: np.ndarray, truth: np.ndarray) -> str:
    paths = (Trajectory(np.arange(len(poses), dtype=float), invert(poses)) for poses in (estimate, truth))
    return f"{compare(*paths).error.ate_rmse:.2e}"


def bundle(_: Subject) -> Iterator[Row]:
    for frames in (10, 40):
        model, truth = _problem(frames)
        problem = (*_as_ours(model), ITERATIONS, True, True)
        with threadpool_limits(1, "blas"):  # as in every run
            ours, poses = best(adjust, *problem), adjust(*problem).camera_from_world
        peer = once(_ceres, model)
        notes = f"{ITERATIONS} iterations; ATE {_ate(poses, truth)}, beside {_ate(_poses(model), truth)}"
        yield Row(f"Adjusting {frames} frames and {model.num_points3D():,} points", ours, "Ceres", peer, notes)
