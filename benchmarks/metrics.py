"""Each metric beside a library that computes it, on the default method's run."""

from collections.abc import Iterator
from functools import cache
from unittest.mock import patch

import numpy as np
import torch
from evo.core.metrics import PoseRelation
from evo.core.sync import associate_trajectories
from evo.core.trajectory import PoseTrajectory3D
from evo.main_ape import ape
from scipy.spatial import KDTree
from torchmetrics.functional.image import peak_signal_noise_ratio, structural_similarity_index_measure

from benchmarks.subject import Subject
from benchmarks.table import Row
from benchmarks.timing import best, once
from cubesplat.runs.record import TRAJECTORY, is_held_out
from cubesplat.sequences.trajectory import Trajectory, read_trajectory
from cubesplat.sequences.truth import open_truth
from eval.geometry_error import SAMPLES, compare_clouds
from eval.image_quality import score_images
from eval.perceptual import Perceptual
from eval.protocol import evaluate
from eval.trajectory_error import compare
from eval.views import Views
from tests.lpips_twin import torchmetrics_lpips


def _evo(estimate: Trajectory, reference: Trajectory) -> None:
    paths = (
        PoseTrajectory3D(poses_se3=list(p.world_from_camera), timestamps=p.timestamps) for p in (reference, estimate)
    )
    ape(*associate_trajectories(*paths), PoseRelation.translation_part, align=True, correct_scale=True)


def _torchmetrics(real: np.ndarray, drawn: np.ndarray) -> None:
    pair = [torch.from_numpy(faces).permute(0, 3, 1, 2) for faces in (drawn, real)]
    peak_signal_noise_ratio(pair[0], pair[1], data_range=1.0)
    structural_similarity_index_measure(pair[0], pair[1], data_range=1.0)


def _scipy(ours: np.ndarray, theirs: np.ndarray) -> None:
    for points, cloud in ((ours, theirs), (theirs, ours)):
        KDTree(cloud).query(points[:: max(len(points) // SAMPLES, 1)][:SAMPLES])


def _held_out(subject: Subject) -> tuple[Views, list[int]]:
    run = subject.stored
    frames = [index for index in run.poses if is_held_out(index, run.record.hold_out)]
    return Views(run.folder, run.record, subject.sequence), frames


def metrics(subject: Subject) -> Iterator[Row]:
    run, truth, (views, frames) = subject.stored, open_truth(subject.sequence), _held_out(subject)
    real, drawn = views.real(frames[0]), views.drawn(frames[0])
    with patch.multiple(views, real=cache(views.real), drawn=cache(views.drawn)):
        ours, peer = best(score_images, views, frames[:1]), best(_torchmetrics, real, drawn)
    yield Row("PSNR, WS-PSNR and SSIM of six faces", ours, "torchmetrics' PSNR and SSIM", peer)
    if truth.trajectory is not None:
        estimate = read_trajectory(run.folder / TRAJECTORY)
        paths = estimate, truth.trajectory.at(estimate.timestamps)
        yield Row("ATE, RPE and rotation error", best(compare, *paths), "evo's ATE alone", best(_evo, *paths))
    if truth.cloud is not None:
        clouds = truth.cloud[::2], truth.cloud[1::2]
        ours, peer, notes = best(compare_clouds, *clouds), best(_scipy, *clouds), f"{len(clouds[0]):,} points each"
        yield Row("Accuracy, completeness and F-scores", ours, "SciPy's default KD-tree", peer, notes)
    floor = once(lambda: [(views.real(index).shape, views.drawn(index).shape) for index in frames])
    whole = once(evaluate, run.folder, subject.sequence)
    yield Row("Scoring a run", whole, "reading and drawing its held-out frames", floor, "range and cloud errors too")


def lpips(subject: Subject) -> Iterator[Row]:
    views, frames = _held_out(subject)
    real, drawn = views.real(frames[0])[:1], views.drawn(frames[0])[:1]
    ours = best(Perceptual().distances, real[0], list(drawn), views.valid[0])
    yield Row("LPIPS of one face", ours, "torchmetrics", best(torchmetrics_lpips(), real, drawn))
