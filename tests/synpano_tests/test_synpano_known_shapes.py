"""The renderers against closed forms, and against each other."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from plyfile import PlyData
from scipy.ndimage import binary_erosion

from blender_scenes import CLASSES
from cubesplat.cameras.equirect import Equirect
from synpano.cloud import write_cloud
from synpano.develop import join_seam, to_srgb
from synpano.frame import write_frame
from synpano.options import RENDERERS
from synpano.session import blender_version

CAMERA = Equirect(64, 32)


@pytest.fixture(scope="module")
def renders(blender, tmp_path_factory):
    out = tmp_path_factory.mktemp("shapes") / "frames.pickle"
    subprocess.run([sys.executable, "-P", Path(__file__).with_name("known_shapes.py"), out], check=True)
    return pickle.loads(out.read_bytes())


@pytest.fixture(params=RENDERERS)
def shapes(renders, request):
    return renders[request.param]


def hits_square(side, z):
    """Which rays meet a square across the optical axis, and at what range."""
    rays = CAMERA.rays()
    return (np.abs(rays[..., :2]).max(axis=-1) * z < side / 2 * rays[..., 2]), z / rays[..., 2]


def test_inside_a_sphere_range_is_the_radius_and_colour_is_srgb(shapes):
    np.testing.assert_allclose(shapes["sphere"][0].range, 3, atol=2e-3)
    assert np.abs(shapes["sphere"][0].colour.astype(int) - 0x80).max() <= 3


def test_range_and_labels_stop_at_glass_and_colour_does_not(shapes):
    (pane, to_pane), (wall, to_wall) = hits_square(2, 1), hits_square(12, 2)
    for frame in shapes["pane"]:
        np.testing.assert_array_equal(frame.semantic == CLASSES.index("glass"), pane)
        np.testing.assert_array_equal(frame.semantic == CLASSES.index("wall"), wall & ~pane)
        np.testing.assert_allclose(frame.range[wall], np.where(pane, to_pane, to_wall)[wall], rtol=5e-4)
        red, green, _ = frame.colour[pane].mean(axis=0)
        assert red > 2 * green


def test_sky_is_zero_and_absent_from_the_cloud(shapes, tmp_path):
    frame = shapes["pane"][0]
    sky = ~hits_square(12, 2)[0] & (CAMERA.rays()[..., 1] < 0)
    assert not (frame.range[sky].any() or frame.semantic[sky].any() or frame.instance[sky].any())
    write_frame(tmp_path, 0, frame)
    write_cloud(tmp_path / "cloud.ply", tmp_path, CAMERA, np.eye(4)[None])
    cloud = PlyData.read(tmp_path / "cloud.ply")["vertex"]
    assert {CLASSES[label] for label in cloud["class"]} == {"glass", "wall", "ground"}
    assert np.linalg.norm([cloud[axis] for axis in "xyz"], axis=0).min() > 0.8


def test_the_path_tracers_noise_follows_the_frames_index_alone(renders):
    first, other, again = (frame.colour for frame in renders["path-traced"]["pane"])
    assert (first != other).any()
    np.testing.assert_array_equal(first, again)


def test_a_frame_is_the_same_whichever_others_are_rendered(shapes):
    for index, frame in zip((2, 8), shapes["swatches, resumed"], strict=True):
        np.testing.assert_equal(vars(frame), vars(shapes["swatches, whole"][index]))


@pytest.mark.parametrize("room", ["matte room", "shiny room"])
def test_there_is_no_seam(shapes, room):
    colours = np.array([frame.colour for frame in shapes[room]], float)
    steps = np.abs(colours - np.roll(colours, 1, axis=2)).mean(axis=(0, 1, 3))
    assert steps[0] < 1.5 * np.median(steps)


def test_fast_frames_flicker_less_than_path_traced_ones(renders):
    fast, traced = (np.array([frame.colour for frame in renders[name]["matte room"]], float) for name in RENDERERS)
    assert np.abs(np.diff(fast, 2, axis=0)).mean() < np.abs(np.diff(traced, 2, axis=0)).mean() / 2


@pytest.mark.parametrize("instance", range(1, 9))
def test_the_renderers_agree_on_each_kind_of_material(renders, instance, request):
    if instance == 3 and not blender_version().startswith("5.0"):
        request.applymarker(pytest.mark.xfail(reason="Blender 5.2 shifts a half-transparent surface by 10 levels"))
    fast, traced = (renders[name]["swatches"][0] for name in RENDERERS)
    swatch = binary_erosion(traced.instance == instance)
    levels = 8 if instance in (3, 5, 7) else 3  # these are traced, and denoising single samples shifts their colour
    np.testing.assert_allclose(fast.colour[swatch].mean(axis=0), traced.colour[swatch].mean(axis=0), atol=levels)


def test_the_renderers_agree_on_haze(renders):
    fast, traced = (renders[name]["haze"][0] for name in RENDERERS)
    assert fast.colour[fast.instance == 2].mean() == pytest.approx(traced.colour[traced.instance == 2].mean(), abs=8)


@pytest.mark.parametrize("sheet", ["mirror", "brushed"])
def test_reflections_move_with_the_camera(shapes, sheet):
    """The patch's image is 2.5 m ahead. Painted on the sheet, it would seem to be 1 m ahead."""
    for travel, frame in zip((0, 0.3, 0.8), shapes[sheet], strict=True):
        level = (frame.colour[..., 1] / 255) ** 4 * (frame.instance == 1)
        x, _, z = np.tensordot(level, CAMERA.rays(), 2)
        assert x / z == pytest.approx(-travel / 2.5, abs=0.05)


def test_joining_the_seam_moves_no_column():
    panorama = np.random.default_rng(0).random((4, 32, 3))
    np.testing.assert_allclose(join_seam(np.pad(panorama, ((0, 0), (8, 8), (0, 0)), "wrap"), 8), panorama, atol=1e-6)


def test_a_mismatch_between_the_two_ends_is_spread_out():
    wide = np.repeat([0.0, 1.0], 40)[None, :, None]
    joined = join_seam(wide, 8)[0, :, 0]
    assert np.abs(np.diff(np.r_[joined[-12:], joined[:12]])).max() < 0.07


def test_the_response_rises_smoothly_from_black_to_white():
    levels = to_srgb(np.linspace(-0.1, 5, 50_000)).astype(int)
    assert (levels[0], levels[-1]) == (0, 255)
    assert set(np.diff(levels)) == {0, 1}
