import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from plyfile import PlyData, PlyElement
from scipy.ndimage import minimum_filter
from torchmetrics.functional.image import structural_similarity_index_measure

from cubesplat.cameras.camera import Camera
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import Rig
from cubesplat.cameras.scaramuzza import PALVIO, write_calibration
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import exp, normalise, rigid, transform_points
from cubesplat.runs.record import read_record
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.trajectory import Trajectory, write_trajectory
from cubesplat.splatting.gaussians import COLOUR, Gaussians
from cubesplat.splatting.ply import SplatMap, read_map, write_map
from eval import perceptual, winograd
from eval.fingerprint import is_scored
from eval.geometry_error import compare_clouds
from eval.image_quality import score_images
from eval.lpips import add_lpips
from eval.protocol import evaluate
from eval.scores import read_lpips
from eval.trajectory_error import compare
from eval.views import FACES, Views
from tests import lpips_twin, room

FRAMES, WIDTH = 10, 256


def along(positions):
    return Trajectory(np.arange(len(positions)) / 30, rigid(np.tile(np.eye(3), (len(positions), 1, 1)), positions))


def torchmetrics_ssim(*pair):
    """Its index at each pixel, [K, S, S, 3]."""
    tensors = (torch.tensor(faces).permute(0, 3, 1, 2) for faces in pair)
    _, index = structural_similarity_index_measure(*tensors, data_range=1.0, return_full_image=True)
    return index.permute(0, 2, 3, 1).numpy()


def edit_record(run, **changes):
    (run / "run.json").write_text(json.dumps(json.loads((run / "run.json").read_text()) | changes))


def store_run(run, template, sequence, gaussians, poses):
    """A run folder with this map and these poses, as if a method had made them."""
    run.mkdir()
    shutil.copy(template / "run.json", run)
    edit_record(run, sequence_hash=sequence.content_hash, frames=len(sequence), keyframes=[0, 3, 6], lost=[])
    edit_record(run, faces=["front", "right", "back", "left"])
    write_trajectory(run / "trajectory.txt", Trajectory(np.array(sequence.timestamps), poses))
    write_map(run / "map.ply", SplatMap(gaussians))
    return run


@pytest.fixture(scope="module")
def walls():
    """Points about 4 cm apart on the room's walls, and their colours."""
    rays = Rig.of(FACES, 128).rays().reshape(-1, 3)
    return rays * room.ranges(rays, np.eye(4))[:, None], room.colours(rays, np.eye(4)) / 255


def splats(points, colours, scale):
    quats = np.tile([1, 0, 0, 0], (len(points), 1))
    return Gaussians.create(points, np.full(points.shape, scale), quats, 0.5, colours)


@pytest.fixture(scope="module")
def scene(tmp_path_factory, walls):
    """A sequence with true range and a cloud."""
    folder = room.write_sequence(tmp_path_factory.mktemp("eval") / "scene", FRAMES, WIDTH)
    (folder / "depth").mkdir()
    for index, pose in enumerate(room.path(FRAMES)):
        ranges = room.ranges(Equirect(WIDTH, WIDTH // 2).rays(), pose)
        cv2.imwrite(str(folder / f"depth/{index}.tiff"), ranges.astype(np.float32))
    vertices = np.rec.fromarrays(walls[0].T.astype(np.float32), names="x,y,z")
    PlyData([PlyElement.describe(vertices, "vertex")]).write(folder / "cloud.ply")
    return folder


@pytest.fixture
def true_run(tmp_path, finished_run, scene, walls):
    """The true walls and the true path, in a world that is turned, moved and a third of the size."""
    world = exp(np.array([1, 2, 3, 0.5, -1, 2]))
    poses = world @ room.path(FRAMES)
    poses[:, :3, 3] /= 3
    gaussians = splats(transform_points(world, walls[0]) / 3, walls[1], 0.004)
    return store_run(tmp_path / "true", finished_run, open_sequence(scene), gaussians, poses)


def test_alignment_removes_a_similarity_and_leaves_its_inputs_alone():
    reference = Trajectory(np.arange(40) / 30, room.path(40))
    moved = exp(np.array([1, 2, 3, 0.5, -1, 2])) @ reference.world_from_camera
    moved[:, :3, 3] *= 4
    estimate = Trajectory(reference.timestamps, moved.copy())
    error = compare(estimate, reference).error
    assert (error.ate_rmse, error.rpe_rmse, error.scale) == pytest.approx((0, 0, 0.25), abs=1e-9)
    assert (error.rotation_rmse_degrees < 1e-5, error.constant_rotation_degrees) == (True, None)
    assert np.array_equal(estimate.world_from_camera, moved)


def test_straight_still_and_short_paths_get_a_stated_result():
    line, still = np.outer(np.arange(4.0), [1, 2, 2]) / 3, np.ones((4, 3))
    wobbly = line + np.outer([1, -1, -1, 1], [0, 0.1, -0.1])
    straight = compare(along(np.outer(np.arange(4.0), [0, -5, 0])), along(wobbly)).error
    assert (straight.ate_rmse, straight.rotation_rmse_degrees) == (pytest.approx(0.1 * np.sqrt(2)), None)
    assert compare(along(still), along(line)).error.ate_rmse == pytest.approx(np.arange(4).std())
    assert "does not move" in compare(along(line), along(still)).error.alignment
    assert compare(along(line[:2]), along(line)).error.ate_rmse is None
    with pytest.raises(CubeSplatError, match="clocks"):
        compare(along(line), Trajectory(np.arange(4) + 50.0, along(line).world_from_camera))


def test_eval_tells_other_camera_axes_from_bad_rotations(cubesplat, tmp_path):
    times, poses = np.arange(30) / 30, room.path(30)
    shaken = poses @ [exp(np.r_[0, 0, 0, turn]) for turn in np.random.default_rng(0).normal(0.1, 0.2, (30, 3))]
    for name, path in {"true": poses, "blender": poses @ np.diag([1, -1, -1, 1]), "shaken": shaken}.items():
        write_trajectory(tmp_path / name, Trajectory(times, path))
    assert "180.0° of that is one constant" in cubesplat("eval", tmp_path / "blender", tmp_path / "true").stdout
    assert "constant" not in cubesplat("eval", tmp_path / "shaken", tmp_path / "true").stdout

    # On a path that is all but straight, a small error rolls the alignment. That is no fault of the axes or the map.
    ahead, bend = np.outer(times, [0, 0, 1]), 0.01 * np.sin(np.pi * times)[:, None]
    rolled = compare(along(ahead + bend * [1, 1, 0] + np.outer(times**2, [0, 0, 0.1])), along(ahead + bend * [1, 0, 0]))
    assert (rolled.error.rotation_rmse_degrees > 30, rolled.error.constant_rotation_degrees) == (True, None)
    assert rolled.reference_from_estimate[:3, :3] == pytest.approx(rolled.error.scale * np.eye(3))


@pytest.mark.parametrize(
    ("estimate", "reference", "evo_ape"),
    [
        ("freiburg1_xyz-ORB_kf_mono.txt", "freiburg1_xyz-groundtruth.txt", 0.009755),
        ("KITTI_00_ORB.txt", "KITTI_00_gt.txt", 0.937709),
        ("V102.txt", "V102_groundtruth.csv", 0.083841),
    ],
)
def test_ate_is_evos_own(cubesplat, reference_data, estimate, reference, evo_ape):
    folder = reference_data / "samples/trajectories"
    result = cubesplat("eval", folder / estimate, folder / reference, "--json")
    assert json.loads(result.stdout)["ate_rmse"] == pytest.approx(evo_ape, abs=5e-7)


def test_image_metrics_match_their_definitions_and_torchmetrics(true_run, scene):
    views = Views(true_run, read_record(true_run), open_sequence(scene))
    real = views.real(4)
    drawn = (0.7 * real + np.random.default_rng(0).normal(0, 0.05, real.shape)).astype(np.float32)
    drawn[:, :, :8] = 0  # at the faces' edges, where a pixel has less solid angle
    views.drawn = lambda index: drawn
    scores = score_images(views, [4])

    index = torchmetrics_ssim(real[:4], drawn[:4])[:, 5:-5, 5:-5]
    assert (scores.front.ssim, scores.ring.ssim) == pytest.approx((index[0].mean(), index.mean()), abs=1e-4)
    squared = np.square(real - drawn, dtype=float).mean(axis=-1)
    assert (scores.front.psnr, scores.ring.psnr) == pytest.approx(
        -10 * np.log10([squared[0].mean(), squared[:4].mean()])
    )
    gain = np.linalg.lstsq(drawn[:4].reshape(-1, 1), real[:4].ravel(), rcond=None)[0]
    assert scores.ring.psnr_after_gain == pytest.approx(
        -10 * np.log10(np.square(real - gain * drawn)[:4].mean()), abs=1e-3
    )
    # Directions drawn evenly from the sphere, looked up on the faces.
    rays = normalise(np.random.default_rng(1).normal(size=(200_000, 3)))
    faces = (rays @ views.rig.face_from_camera[:, 2, :3].T).argmax(axis=1)
    columns, rows = views.rig.project(faces, rays).astype(int).T
    assert scores.ws_psnr == pytest.approx(-10 * np.log10(squared[faces, rows, columns].mean()), abs=0.06)


def test_the_true_walls_score_well_and_a_faint_far_sky_does_not_pull_them_away(true_run, scene):
    metrics = evaluate(true_run, open_sequence(scene))
    shape = metrics.geometry
    assert (metrics.ate_rmse < 1e-6, metrics.psnr > 22, shape.range_coverage > 0.99) == (True, True, True)
    assert (shape.relative_range_error < 0.015, max(shape.accuracy, shape.completeness) < 0.04) == (True, True)
    assert shape.f_score_5cm > 0.85

    sky = splats(500 * Rig.of(FACES, 8).rays().reshape(-1, 3), 1.0, 60).rows
    write_map(
        true_run / "map.ply", SplatMap(Gaussians(np.vstack([read_map(true_run / "map.ply").gaussians.rows, sky])))
    )
    assert evaluate(true_run, open_sequence(scene)).geometry.relative_range_error < 0.03


def test_accuracy_and_completeness_look_in_opposite_directions():
    line = np.outer(np.arange(100) / 10, [1, 0, 0])
    scores = compare_clouds(line[:50] + np.array([0, 0.01, 0]), line)
    assert (scores["accuracy"], scores["f_score_5cm"]) == pytest.approx((0.01, 2 / 3))
    assert scores["completeness"] == pytest.approx((50 * 0.01 + 4.5 + 41) / 100, abs=1e-3)


def test_masked_pixels_count_in_no_metric(true_run, scene, tmp_path):
    mask = np.full((WIDTH // 2, WIDTH), 255, np.uint8)
    mask[:, :150] = 0  # the whole left face, and most of the front
    Image.fromarray(mask).save(tmp_path / "mask.png")
    spoilt, scores = shutil.copytree(scene, tmp_path / "spoilt"), []
    for path in (spoilt / "rgb").iterdir():
        Image.fromarray(np.array(Image.open(path)) | ~mask[..., None]).save(path)
    for folder in (scene, spoilt):
        sequence = open_sequence(folder, mask=tmp_path / "mask.png")
        edit_record(true_run, sequence_hash=sequence.content_hash)
        scores.append(evaluate(true_run, sequence))
    assert scores[0].images == scores[1].images
    views = Views(true_run, read_record(true_run), sequence)
    counted = views.valid[:4]
    errors = [np.square(views.real(i) - views.drawn(i))[:4][counted].mean() for i in (4, 9)]
    assert (0.3 < counted.mean() < 0.5, scores[0].psnr) == (True, pytest.approx(np.mean(-10 * np.log10(errors))))
    windows = minimum_filter(counted, (1, 11, 11), mode="constant")
    indices = [torchmetrics_ssim(views.real(i)[:4], views.drawn(i)[:4])[windows].mean() for i in (4, 9)]
    assert scores[0].ssim == pytest.approx(np.mean(indices), abs=1e-4)


def test_a_pal_run_is_drawn_from_the_lens_poses(finished_run, walls, tmp_path):
    camera = Camera(PALVIO.resized(320))
    write_calibration(tmp_path / "lens.txt", camera.lens)
    poses = room.path(5) @ camera.rig_from_camera
    folder = room.write_images(tmp_path / "pal", [room.colours(np.nan_to_num(camera.lens.rays()), p) for p in poses])
    sequence = open_sequence(folder, tmp_path / "lens.txt", field=camera.lens.field)
    run = store_run(tmp_path / "run", finished_run, sequence, splats(*walls, 0.02), poses)
    assert evaluate(run, sequence).psnr > 22
    write_trajectory(run / "trajectory.txt", Trajectory(np.arange(5.0), room.path(5)))  # the rig's poses instead
    assert evaluate(run, sequence).psnr < 15


def test_clean_frames_are_scored_where_they_exist(true_run, scene, tmp_path):
    before, noisy = evaluate(true_run, open_sequence(scene)).images, shutil.copytree(scene, tmp_path / "noisy")
    shutil.copytree(noisy / "rgb", noisy / "clean")
    Image.new("RGB", (WIDTH, WIDTH // 2)).save(noisy / "rgb/4.png")
    edit_record(true_run, sequence_hash=open_sequence(noisy).content_hash)
    after = evaluate(true_run, open_sequence(noisy)).images
    assert (before.against, after.against, after.own) == ("input frames", "clean frames", before.own)


def test_higher_harmonics_colour_the_views(true_run, scene):
    before, gaussians = evaluate(true_run, open_sequence(scene)), read_map(true_run / "map.ply").gaussians
    write_map(true_run / "map.ply", SplatMap(gaussians, np.full((len(gaussians), 3, 3), 0.3, np.float32)))
    after = evaluate(true_run, open_sequence(scene))
    assert (after.psnr < before.psnr - 5, after.geometry) == (True, before.geometry)


def test_truth_at_another_rate_is_interpolated_and_makes_scores_stale(true_run, scene, tmp_path):
    folder = shutil.copytree(scene, tmp_path / "copy")
    assert not is_scored(true_run, open_sequence(folder))
    evaluate(true_run, open_sequence(folder))
    assert is_scored(true_run, open_sequence(folder))
    halves = Trajectory(100 + np.arange(FRAMES) / 30, room.path(FRAMES)).at(100 + (np.arange(FRAMES) + 0.5) / 30)
    write_trajectory(folder / "groundtruth.txt", halves)  # no stamp is within 16 ms of a frame's
    assert not is_scored(true_run, open_sequence(folder))
    metrics = evaluate(true_run, open_sequence(folder))
    assert (metrics.ate_rmse < 3e-4, metrics.notes) == (True, ["only 8 of 10 poses have ground truth"])

    gaussians = read_map(true_run / "map.ply").gaussians
    gaussians.rows[0, COLOUR] = 0
    write_map(true_run / "map.ply", SplatMap(gaussians))
    assert not is_scored(true_run, open_sequence(folder))


def test_runs_without_a_map_or_with_keyframes_alone_say_what_they_lack(true_run, scene):
    rows = (true_run / "trajectory.txt").read_text().splitlines()
    (true_run / "trajectory.txt").write_text("\n".join(rows[1::3][:3]))
    assert evaluate(true_run, open_sequence(scene)).status == "failed"
    edit_record(true_run, keyframes_only=True)
    metrics = evaluate(true_run, open_sequence(scene))
    assert (metrics.status, metrics.images, metrics.ate_rmse) == ("ok", None, metrics.keyframe_ate_rmse)
    assert "no held-out frame has a pose" in metrics.notes[-1]
    (true_run / "map.ply").unlink()
    edit_record(true_run, faces=[], gaussians=0)
    assert "has no map" in evaluate(true_run, open_sequence(scene)).notes[-1]


def test_the_report_loads_nothing_of_the_evaluators():
    code = "import sys, eval.report.page, eval.report.plots, eval.table; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"cv2", "evo", "numba", "pandas", "scipy", "torch"} & set(loaded.split())


@pytest.fixture(scope="module")
def torchmetrics_lpips():
    try:
        return lpips_twin.torchmetrics_lpips()
    except CubeSplatError as error:
        pytest.skip(str(error))


def test_lpips_matches_torchmetrics_and_is_cached_by_the_pixels(torchmetrics_lpips, true_run, scene, monkeypatch):
    sequence = open_sequence(scene)
    other = shutil.copytree(true_run, true_run.with_name("other"))
    write_map(
        other / "map.ply", SplatMap(Gaussians(read_map(other / "map.ply").gaussians.rows[: 128**2]))
    )  # the front wall alone
    edit_record(other, faces=["front"])
    scored = {run: evaluate(run, sequence) for run in (true_run, other)}
    assert add_lpips([(run, sequence) for run in scored]) is None
    for run, metrics in scored.items():
        views = Views(run, read_record(run), sequence)
        theirs = np.mean([torchmetrics_lpips(views.real(i)[:4], views.drawn(i)[:4]) for i in (4, 9)], axis=0)
        expected = {"own": theirs[0] if run == other else theirs.mean(), "front": theirs[0], "ring": theirs.mean()}
        assert read_lpips(run, metrics).distances == pytest.approx(expected, abs=1e-5)

    monkeypatch.setattr(perceptual, "Perceptual", None)
    edit_record(true_run, seconds=1.0)  # as after a rerun with the same result
    assert read_lpips(true_run, evaluate(true_run, sequence))
    add_lpips([(true_run, sequence)])
    shutil.copy(other / "map.ply", true_run)
    assert read_lpips(true_run, evaluate(true_run, sequence)) is None


def test_winograds_convolution_is_torchs_at_sizes_that_fill_no_whole_tile():
    random = np.random.default_rng(0)
    shapes = (3, 21, 14, 16), (32, 16, 3, 3), 32
    images, weight, bias = (random.standard_normal(shape, np.float32) for shape in shapes)
    theirs = torch.conv2d(torch.tensor(images).permute(0, 3, 1, 2), torch.tensor(weight), torch.tensor(bias), padding=1)
    ours = winograd.convolve(images, winograd.transform_filters(weight), bias)
    np.testing.assert_allclose(ours, theirs.relu().permute(0, 2, 3, 1), atol=5e-4)  # of values up to 50


def test_a_mask_does_not_flatter_lpips(torchmetrics_lpips):
    real = room.panoramas(room.path(1), 256)[0][32:96, :128] / np.float32(255)
    blurred, network = cv2.blur(real, (5, 5)), perceptual.Perceptual()
    valid = np.tile(np.arange(128) < 64, (64, 1))
    masked = network.distances(real * valid[..., None], [blurred * valid[..., None]], valid)[0]
    assert masked == pytest.approx(torchmetrics_lpips(real[None, :, :64], blurred[None, :, :64])[0], rel=0.15)


def test_without_weights_lpips_is_empty_and_says_why(cubesplat, true_run, scene, tmp_path, monkeypatch):
    download = perceptual.hf_hub_download
    monkeypatch.setattr(
        perceptual, "hf_hub_download", lambda *a: download(*a, cache_dir=tmp_path, local_files_only=True)
    )
    result = cubesplat("eval", true_run, scene, "--lpips")
    assert (result.exit_code, "could not be fetched" in result.stdout) == (0, True)
    stored = json.loads((true_run / "lpips.json").read_text())
    assert stored["distances"] == {}
    older = json.dumps(stored | {"code_hash": "older", "distances": {"own": 0.1}, "missing": None})
    (true_run / "lpips.json").write_text(older)
    assert "could not be fetched" in add_lpips([(true_run, open_sequence(scene))])
    assert (true_run / "lpips.json").read_text() == older


def test_eval_scores_the_stored_map_and_draws_it(cubesplat, finished_run, sequence, tmp_path):
    run = shutil.copytree(finished_run, tmp_path / "run")
    assert "ATE" in cubesplat("eval", run, sequence).stdout
    metrics = json.loads((run / "metrics.json").read_text())
    assert (metrics["status"], metrics["coverage"], metrics["images"]["frames"]) == ("ok", 1, [4, 9, 14, 19, 24])
    assert metrics["ate_rmse"] < 0.002
    assert metrics["trajectory"]["rotation_rmse_degrees"] < 0.3
    assert metrics["psnr"] > 30
    assert (metrics["images"]["ws_psnr"] < 20) == (len(read_record(run).faces) == 4)  # which leave the poles empty
    assert all(np.asarray(Image.open(run / name)).std() > 10 for name in ("trajectory.png", "comparison.png"))
    files = cubesplat("eval", run / "trajectory.txt", sequence / "groundtruth.txt", "--json")
    assert json.loads(files.stdout)["ate_rmse"] == pytest.approx(metrics["ate_rmse"], abs=1e-6)

    write_map(run / "map.ply", SplatMap(Gaussians(read_map(run / "map.ply").gaussians.rows[::8])))
    rows = (run / "trajectory.txt").read_text().splitlines()
    (run / "trajectory.txt").write_text("\n".join(rows[:-3]))
    damaged = json.loads(cubesplat("eval", run, sequence, "--json").stdout)
    assert (damaged["status"], damaged["coverage"], damaged["psnr"] < 25) == ("failed", 22 / 25, True)


def test_eval_refuses_another_sequence(cubesplat, finished_run, scene):
    result = cubesplat("eval", finished_run, scene)
    assert (result.exit_code, "was not made from" in result.stderr) == (1, True)
    assert "not a run folder" in cubesplat("eval", finished_run / "trajectory.txt", scene).stderr
