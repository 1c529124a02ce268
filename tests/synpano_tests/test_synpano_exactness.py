"""Whole renders of scene files, against closed forms."""

import numpy as np
import pytest
from PIL import Image
from plyfile import PlyData
from scipy.ndimage import map_coordinates

import synpano
from cubesplat.cameras.scaramuzza import read_calibration
from cubesplat.geometry import normalise, transform_points
from synpano.frame import HIDDEN, OUT_OF_VIEW, VISIBLE
from synpano.mesh import Mesh
from tests.synpano_tests import box_room


@pytest.fixture(params=["panoramas", "annuli"])
def view(request):
    """A sequence, its rays, and the pixels that see the scene."""
    sequence = request.getfixturevalue(request.param)
    rays = sequence.camera.rays()
    return sequence, rays, sequence.camera.mask() if request.param == "annuli" else np.ones(rays.shape[:2], bool)


def class_names(sequence, labels):
    return np.array(list(sequence.record["classes"].values()))[labels]


def test_every_point_lies_on_the_mesh_edges_too_and_has_its_label_and_normal(view):
    sequence, rays, mask = view
    for frame, pose in zip(sequence, sequence.world_from_camera, strict=True):
        ranges, names, normals = box_room.seen_from(pose, rays[mask])
        expected = [name.split("_")[0].replace("cabinet", "pillar") for name in names]
        normals, ranges = normals @ pose[:3, :3], np.nan_to_num(ranges, posinf=0)
        right = np.abs((frame.range[mask] - ranges) * (normals * rays[mask]).sum(axis=1)) <= 1e-4 * ranges
        right &= class_names(sequence, frame.semantic[mask]) == expected
        right &= np.abs(frame.normals[mask] - normals).max(axis=1) < 1e-4
        # Cycles aims to within a thousandth of a pixel, so a ray that close to an edge may fall on either side.
        for ray in rays[mask][~right]:
            _, sides, facings = box_room.seen_from(pose, normalise(ray + 1e-4 * np.vstack([np.eye(3), -np.eye(3)])))
            assert len(set(sides)) > 1 or np.ptp(facings, axis=0).any()
        assert not any(layer[~mask].any() for layer in (frame.colour, frame.range, frame.instance, frame.normals))


def test_range_stops_at_a_pane_and_a_cut_out_card_while_colour_shows_what_is_behind(view):
    sequence, rays, mask = view
    frame, (ranges, names, _) = sequence[0], box_room.seen_from(sequence.world_from_camera[0], rays)
    for name in ("glass", "plant"):
        there = mask & (names == name)
        assert there.sum() > 50
        np.testing.assert_allclose(frame.range[there], ranges[there], rtol=2e-4)
        red, green, _ = frame.undegraded[there].T.astype(int)
        assert (red > green + 10).any()  # only the wall behind has such a colour


def test_sky_is_zero_and_the_cloud_holds_only_surfaces(view):
    sequence, _, mask = view
    frame, cloud = sequence[0], PlyData.read(sequence.folder / "cloud.ply")["vertex"]
    assert (frame.range[mask] == 0).sum() > 20
    assert "sky" not in class_names(sequence, cloud["class"])
    assert box_room.distance_to_surface(np.stack([cloud[axis] for axis in "xyz"], axis=1)).max() < 1e-3


def test_inside_a_sphere_range_is_the_radius_everywhere(blender, tmp_path):
    longitude, latitude = np.meshgrid(np.linspace(0, 2 * np.pi, 97), np.linspace(-np.pi / 2, np.pi / 2, 49))
    grid = 3 * np.dstack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)])
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2).reshape(-1, 4, 3)
    scene = box_room.write_obj(tmp_path / "ball.obj", {"wall": quads}, {"wall": "Kd 0.5 0.5 0.5"})
    (tmp_path / "turn.txt").write_text("0 0 0 0 0 0\n0 0 0 3 2 1\n")
    out = synpano.render(scene, tmp_path / "out", trajectory=tmp_path / "turn.txt", frames=2, width=64)
    for frame in synpano.load(out):
        np.testing.assert_allclose(frame.range, 3, atol=4e-3)
    assert not synpano.check(out).problems


def test_flow_leads_to_the_same_point_and_occlusion_says_if_it_is_seen(view):
    sequence, rays, mask = view
    frame, (pose, following) = sequence[2], sequence.world_from_camera[2:4]
    sky = frame.range == 0
    points = transform_points(pose, rays * np.where(sky, 1e9, frame.range.astype(float))[..., None]) - following[:3, 3]
    target = sequence.camera.project(points @ following[:3, :3])
    in_view = mask & np.isfinite(target[..., 0])
    np.testing.assert_array_equal(frame.occlusion != OUT_OF_VIEW, in_view)

    height, width = mask.shape
    reached = np.dstack(np.meshgrid(np.arange(width), np.arange(height))) + 0.5 + frame.flow
    reached[..., 0] %= width
    np.testing.assert_allclose(reached[in_view], target[in_view], atol=1e-3)
    assert np.abs(frame.flow[..., 0]).max() <= width / 2 and frame.flow[sky & in_view].any()

    hidden = box_room.cast(following[:3, 3], normalise(points))[0] < np.linalg.norm(points, axis=-1) - 0.01
    assert (hidden & in_view).sum() > 10
    assert (frame.occlusion != np.where(hidden, HIDDEN, VISIBLE))[in_view].sum() <= 2
    assert sequence[-1].flow is None


def test_a_pal_points_up_and_sees_the_colours_of_the_panorama(panoramas, annuli):
    panorama_from_lens = np.linalg.inv(panoramas.world_from_camera[0]) @ annuli.world_from_camera[0]
    np.testing.assert_allclose(panorama_from_lens[:3], [[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0]], atol=1e-6)
    mask = annuli.camera.mask()
    u, v = panoramas.camera.project(annuli.camera.rays()[mask] @ panorama_from_lens[:3, :3].T).T - 0.5
    green = panoramas[0].colour[..., 1].astype(float)
    true, mirrored, *nudged = (
        np.abs(annuli[0].clean[mask, 1] - map_coordinates(green, where, order=1, mode="nearest")).mean()
        for where in ([v, u], [v, 127 - u], [v - 0.5, u], [v + 0.5, u], [v, u - 0.5], [v, u + 0.5])
    )
    assert true < min(mirrored / 3, *nudged)


def test_the_lens_is_stored_as_it_was_used(annuli):
    np.testing.assert_allclose(read_calibration(annuli.folder / "calibration.txt").rays(), annuli.camera.rays())
    np.testing.assert_array_equal(np.array(Image.open(annuli.folder / "mask.png")), 255 * annuli.camera.mask())


@pytest.mark.parametrize("count", [1, 5, 300])
def test_the_tree_finds_what_trying_every_triangle_finds(count):
    rng = np.random.default_rng(count)
    triangles = (rng.normal(0, 2, (count, 1, 3)) + rng.normal(0, 1, (count, 3, 3))).astype(np.float32)
    directions = normalise(np.vstack([rng.normal(size=(400, 3)), triangles.mean(axis=1)[:20], np.eye(3)]))
    a, b, c = triangles.astype(float).transpose(1, 0, 2)
    system = np.stack(np.broadcast_arrays(directions[:, None], a - b, a - c), axis=-1)
    distance, u, v = np.linalg.solve(system, np.broadcast_to(a[..., None], (*system.shape[:-1], 1)))[..., 0].T
    expected = np.where((distance > 0) & (u > 0) & (v > 0) & (u + v < 1), distance, np.inf)
    ranges, hits = Mesh(triangles).cast(np.zeros(3), directions)
    np.testing.assert_allclose(ranges, expected.min(axis=0))
    np.testing.assert_array_equal(hits, np.where(np.isfinite(ranges), expected.argmin(axis=0), -1))
