import json
import shutil

import av
import numpy as np
import pycolmap
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import cli
from cubesplat.cameras.camera import RIG_FROM_PAL
from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.rig import CUBE, RING, Rig
from cubesplat.cameras.scaramuzza import PALVIO, write_calibration
from cubesplat.exports.drawing import draw_panorama, draw_pinhole
from cubesplat.exports.formats import FORMATS
from cubesplat.exports.stored import read_run
from cubesplat.exports.survey import Survey
from cubesplat.geometry import exp, normalise, transform_points
from cubesplat.runs.outcome import Outcome
from cubesplat.runs.record import Work
from cubesplat.runs.saving import Origin, save_run
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.trajectory import Trajectory, read_trajectory, write_trajectory
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import Gaussians
from tests import room

POSE = exp(np.array([0.3, -0.2, 0.1, 0.4, -0.9, 0.2]))


def round_splats(means, scale, colours, opacity=0.9):
    count = len(means)
    return Gaussians.create(means, np.full((count, 3), scale), np.tile([1.0, 0, 0, 0], (count, 1)), opacity, colours)


def psnr(a, b):
    return -10 * np.log10(np.mean(np.square(a / 255 - b / 255)))


def read_video(path):
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
        spherical = any(kind.name == "SPHERICAL" for kind in frames[0].side_data.keys())  # noqa: SIM118
        return np.array([frame.to_ndarray(format="rgb24") for frame in frames]), spherical


@pytest.fixture
def export(cubesplat, finished_run, tmp_path):
    def call(format, *options, run=finished_run):
        result = cubesplat("export", run, "--format", format, "--out", tmp_path / format, "--device", "cpu", *options)
        assert result.exit_code == 0, result.output
        return tmp_path / format

    return call


@pytest.fixture
def copied_run(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "deeper" / "still" / "a run é")


def test_a_panorama_has_each_direction_and_range_in_its_place():
    rays = normalise(np.random.default_rng(0).normal(size=(40_000, 3)))
    splats = create_rasterizer("cpu", round_splats(transform_points(POSE, 3 * rays), 0.04, (rays + 1) / 2))
    view = draw_panorama(splats, POSE, 200)
    assert np.abs(view.colour / view.opacity[..., None] / 127.5 - 1 - Equirect(200, 100).rays()).max() < 0.1
    assert np.abs(view.range / 3 - 1).max() < 0.06  # z would be 42% short at a cube's corner


def test_a_panorama_has_no_seams_where_a_cube_has():
    rng = np.random.default_rng(1)
    splats = create_rasterizer(
        "cpu", round_splats(normalise(rng.normal(size=(200, 3))), 0.2, rng.random((200, 3)), 0.5)
    )
    front, right = splats.render(Rig.cube(128).face_poses(np.eye(4)), 128).colour[:2]
    seam = np.abs(front[:, -1] - right[:, 0]).max() * 255
    colour = draw_panorama(splats, np.eye(4), 512).colour.astype(float)
    assert np.abs(colour - np.roll(colour, 1, axis=1)).max() < seam / 4


@pytest.mark.parametrize(("width", "height", "fov"), [(64, 36, 90), (75, 41, 53), (30, 66, 70)])
def test_a_pinhole_view_projects_as_its_intrinsics_say(width, height, fov):
    point = np.array([0.3, -0.2, 2.0])
    splats = create_rasterizer("cpu", round_splats(transform_points(POSE, point[None]), 0.05, np.ones((1, 3))))
    view = draw_pinhole(splats, POSE, width, height, fov)
    centre = [np.average(axis + 0.5, weights=view.opacity) for axis in np.indices((height, width))[::-1]]
    focal = max(width, height) / 2 / np.tan(np.radians(fov / 2))
    assert centre == pytest.approx(focal * point[:2] / point[2] + [width / 2, height / 2], abs=0.03)
    assert view.range[int(centre[1]), int(centre[0])] == pytest.approx(np.linalg.norm(point), rel=0.005)
    assert view.range[0, 0] == 0


def test_up_comes_from_the_floor_when_the_camera_leans_and_only_a_room_has_a_ceiling():
    rays = normalise(np.random.default_rng(2).normal(size=(5000, 3)))
    points = rays * room.ranges(rays, np.eye(4))[:, None]
    leaning = exp(np.array([0, 0, 0, 0.2, 0, 0.12]))
    survey = Survey(round_splats(transform_points(POSE, points), 0.03, rays), (POSE @ leaning)[None])
    assert np.degrees(np.arccos(survey.up @ -POSE[:3, 1])) < 1
    assert 0.3 < survey.ceiling - POSE[:3, 3] @ survey.up < 1.1

    sky = points[:, 1] < -0.4
    points[sky] = 500 * rays[sky]
    outdoors = Survey(round_splats(points, 0.03, rays), np.eye(4)[None])
    assert (outdoors.ceiling, outdoors.sky.tolist()) == (None, sky.tolist())


def test_panoramas_at_given_poses_show_the_room(export, finished_run, tmp_path):
    path = read_trajectory(finished_run / "trajectory.txt")
    turn = exp(np.array([0, 0, 0, 0, 1.0, 0]))  # no frame faced this way
    write_trajectory(
        tmp_path / "poses é.txt", Trajectory(path.timestamps[[4, 19]], path.world_from_camera[[4, 19]] @ turn)
    )
    out = export("panoramas", "--poses", tmp_path / "poses é.txt")
    rays, ring = Equirect(512, 256).rays(), slice(90, 166)
    for number, pose in enumerate(room.path(25)[[4, 19]] @ turn):
        assert psnr(np.array(Image.open(out / f"rgb/{number:06d}.png"))[ring], room.colours(rays, pose)[ring]) > 22
        ratio = (np.array(Image.open(out / f"depth/{number:06d}.tiff")) / room.ranges(rays, pose))[ring]
        assert np.percentile(np.abs(ratio / np.median(ratio) - 1), 90) < 0.05


def test_pinhole_images_agree_with_their_camera_file(export):
    out = export("pinholes", "--width", 64, "--fov", 70)
    camera = json.loads((out / "camera.json").read_text())
    y, x = np.indices((camera["height"], camera["width"]))
    rays = normalise(np.dstack([(x - camera["cx"]) / camera["fx"], (y - camera["cy"]) / camera["fy"], np.ones_like(x)]))
    assert len(list((out / "rgb").iterdir())) == len(read_trajectory(out / "poses.txt")) == 25
    assert psnr(np.array(Image.open(out / "rgb/000012.png")), room.colours(rays, room.path(25)[12])) > 21


def test_a_flythrough_is_level_and_shows_the_map_from_end_to_end(export, finished_run):
    out, run = export("flythrough", "--width", 128, "--seconds", 0.5), read_run(finished_run)
    (frames, spherical), poses = read_video(out / "video.mp4"), read_trajectory(out / "poses.txt").world_from_camera
    assert (frames.shape, spherical) == ((15, 72, 128, 3), False)
    assert poses[[0, -1], :3, 2:] == pytest.approx(run.path.world_from_camera[[0, -1], :3, 2:], abs=1e-3)
    assert np.abs(poses[:, 1, 0]).max() < 0.02 < np.abs(run.path.world_from_camera[:, 1, 0]).max()
    assert psnr(frames[7], draw_pinhole(create_rasterizer("cpu", run.map.gaussians), poses[7], 128, 72).colour) > 27


def test_a_panorama_video_keeps_its_heading_and_tells_players_that_it_wraps(export):
    out = export("panorama-video", "--width", 128, "--seconds", 0.2)
    frames, spherical = read_video(out / "video.mp4")
    assert (frames.shape, spherical) == ((6, 64, 128, 3), True)
    assert (
        Rotation.from_matrix(read_trajectory(out / "poses.txt").world_from_camera[:, :3, :3]).magnitude().max() < 0.03
    )


def colour_error(out, model, shift=(0, 0)):
    """Between the points' colours and the real pixels that COLMAP projects them to."""
    errors = []
    for image in model.images.values():
        pixels = np.array(Image.open(out / "images" / image.name))[..., :3].astype(float)
        for sighting in list(image.points2D)[::25]:
            point = model.points3D[sighting.point3D_id]
            x, y = (image.project_point(point.xyz) + shift).astype(int).clip(0, len(pixels) - 1)
            errors.append(np.abs(pixels[y, x] - point.color).mean())
    return np.mean(errors)


def test_the_colmap_model_reprojects_onto_the_real_faces(export, finished_run):
    out, record = export("colmap"), read_run(finished_run).record
    model = pycolmap.Reconstruction(out / "sparse/0")
    names = {f"{index:06d}_{face}.png" for index in record.keyframes for face in CUBE}
    assert (
        {image.name for image in model.images.values()} == {path.name for path in (out / "images").iterdir()} == names
    )
    assert model.num_points3D() > record.gaussians / 3
    model.update_point_3d_errors()
    assert model.compute_mean_reprojection_error() < 1e-3
    error = colour_error(out, model)
    assert all(error < colour_error(out, model, shift) for shift in ((1, 0), (-1, 0), (0, 1), (0, -1)))
    assert not (out / "masks").exists()

    # Each pose against the truth: the room's own colours along that image's rays. The first frame is the origin.
    for face in CUBE:
        image = model.find_image_with_name(f"{record.keyframes[-1]:06d}_{face}.png")
        pose = room.path(25)[record.keyframes[-1]]
        pose[:3, :3] = image.cam_from_world().rotation.matrix().T
        expected = room.colours(Rig.of(("front",), 128).face_rays, pose)
        assert psnr(np.array(Image.open(out / "images" / image.name)), expected) > 28


def test_a_pal_run_is_exported_upright_and_with_masks(export, finished_run, tmp_path):
    """The room's own run, as if it had been filmed through a PAL."""
    run, lens, frames = read_run(finished_run), PALVIO.resized(320), [0, 12, 24]
    rays = lens.rays() @ RIG_FROM_PAL[:3, :3].T
    room.write_images(tmp_path / "frames", [room.colours(rays, pose) for pose in room.path(25)[frames]])
    write_calibration(tmp_path / "lens.txt", lens)
    pal = open_sequence(tmp_path / "frames", tmp_path / "lens.txt", field=(40, 120))
    outcome = Outcome(3, 1.0, dict(enumerate(run.path.world_from_camera[frames])), [0, 1, 2], RING, run.map)
    work = Work(**dict(run.record) | {"sequence_hash": pal.content_hash})
    save_run(
        tmp_path / "pal", "", work, outcome, pal.camera, pal.timestamps, Origin("frames", "../frames", pal.options)
    )

    drawn = np.array(
        Image.open(export("pinholes", "--width", 64, "--height", 64, run=tmp_path / "pal") / "rgb/000000.png")
    )
    assert psnr(drawn, room.colours(Rig.of(("front",), 64).face_rays, np.eye(4))) > 21

    out = export("colmap", "--face-size", 64, run=tmp_path / "pal")
    model = pycolmap.Reconstruction(out / "sparse/0")
    assert {image.name[7:-4] for image in model.images.values()} == {*RING, "up"}
    assert colour_error(out, model) < colour_error(out, model, (0, 2)) / 1.5
    for image in model.images.values():
        mask, x, y = np.array(Image.open(out / "masks" / image.name)), *np.array([p.xy for p in image.points2D], int).T
        assert (np.array(Image.open(out / "images" / image.name))[..., 3] == mask).all()
        assert mask[y, x].all() and not mask.all()


def test_moved_frames_are_asked_for_and_checked(cubesplat, export, copied_run, sequence, tmp_path):
    command = "export", copied_run, "--format", "colmap", "--out", tmp_path / "colmap"
    assert "no longer at" in cubesplat(*command).output
    other = shutil.copytree(sequence, tmp_path / "other")
    shutil.copy(other / "rgb/1.png", other / "rgb/2.png")
    assert "does not hold the frames" in cubesplat(*command, "--source", other).output
    out = export("colmap", "--source", sequence, "--every", 12, "--face-size", 50, run=copied_run)
    assert sorted(path.name for path in out.glob("images/*_up.png")) == [f"{i:06d}_up.png" for i in (0, 12, 24)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("flythrough", "--width", 101), "must be even"),
        (("flythrough", "--width", 0), "from 16 to 4096"),
        (("flythrough", "--seconds", "nan"), "--seconds must be"),
        (("flythrough", "--poses", "x", "--seconds", 1), "drop --seconds"),
        (("pinholes", "--fov", 120), "from 30° to 90°"),
        (("pinholes", "--fov", 30, "--width", 4000), "as narrow as 30°"),
        (("pinholes", "--poses", "no such file"), "there is no file"),
        (("panoramas", "--width", 10**9), "from 16 to 4096"),
        (("panoramas", "--fov", 60), "takes no --fov"),
        (("panorama-video", "--width", 130), "multiple of 4"),
        (("colmap", "--every", 0), "1 or more"),
    ],
)
def test_bad_options_are_named_and_leave_nothing(cubesplat, finished_run, tmp_path, options, message):
    result = cubesplat("export", finished_run, "--out", tmp_path, "--device", "cpu", "--format", *options)
    assert (result.exit_code, message in result.output) == (1, True), result.output
    assert not [path for path in tmp_path.iterdir() if path.name != ".lock"]


def test_a_damaged_run_is_named(cubesplat, copied_run, tmp_path):
    command = "export", copied_run, "--format", "pinholes", "--out"
    assert "the run itself" in cubesplat(*command, copied_run, "--overwrite").output
    rows = (copied_run / "trajectory.txt").read_text().splitlines()
    (copied_run / "trajectory.txt").write_text("\n".join(rows[:-2]))
    assert "has 23 poses, but run.json says 25" in cubesplat(*command, tmp_path / "out").output
    (copied_run / "map.ply").unlink()
    assert "has lost its map.ply" in cubesplat(*command, tmp_path / "out").output


def test_the_command_lists_every_format():
    assert tuple(FORMATS) == cli.RUN_FORMATS
