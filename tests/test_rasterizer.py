import gsplat
import numpy as np
import pytest
import torch

from cubesplat.cameras.rig import Rig
from cubesplat.geometry import exp, transform_points
from cubesplat.kernels import threads
from cubesplat.splatting.cpu import backend, canvas, projection
from cubesplat.splatting.cpu.backend import CpuRasterizer
from cubesplat.splatting.cuda import GsplatRasterizer
from cubesplat.splatting.devices import create_rasterizer
from cubesplat.splatting.gaussians import COLOUR, LOG_SCALE, LOGIT_OPACITY, MEAN, QUAT_WXYZ, TAG, Gaussians
from cubesplat.splatting.ply import SplatMap, read_map, write_map
from cubesplat.splatting.rasterizer import (
    FIXED_OPACITY,
    FREE_OPACITY,
    L1,
    PEAK_WEIGHT,
    STEPS,
    UNWEIGHTED,
    VISITS,
    MapState,
    Rates,
    Target,
    View,
)
from tests import gsplat_stand_in, twin

POSE = exp(np.array([0.1, 0.2, -0.1, 0.3, 0.2, 0.1]))
RATES = Rates(0.1, 0.03, 0.01, 0.1, 0.01)


@pytest.fixture(params=["cpu", "adapter", "cuda"])
def load(request, monkeypatch):
    """Makes a back end that holds the given Gaussians. `adapter` is the gsplat one with its kernels stood in for."""
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    if request.param == "adapter":
        monkeypatch.setattr(gsplat, "rasterization", gsplat_stand_in.rasterization)

    def loaded(gaussians):
        splats = GsplatRasterizer("cpu") if request.param == "adapter" else create_rasterizer(request.param)
        splats.upload(MapState.fresh(gaussians))
        return splats

    return loaded


def black(pose, size):
    return Target(pose, np.zeros((size, size, 3), np.uint8), np.full((size, size), 255, np.uint8))


def assert_close(actual, expected, tolerance):
    """Relative to the whole: an alpha that rounds across 1/255 changes single values by more."""
    assert np.linalg.norm(expected) > 0
    assert np.linalg.norm(actual - expected) < tolerance * np.linalg.norm(expected)


def whole(gradients, count):
    """The rows of every Gaussian, visible or not."""
    rows = np.zeros((count, 16), np.float32)
    rows[gradients.indices] = gradients.rows
    return rows


def assert_matches_the_twin(splats, gaussians, size):
    upstream = np.random.default_rng(0).normal(size=(size, size, 5))
    image, (rows, pose, screen, weight) = twin.differentiate(gaussians, POSE, size, upstream)
    for channel, expected in zip(splats.render(POSE[None], size).channels[0].T, image.T, strict=True):
        assert_close(channel, expected, 1e-4)
    [gradients] = splats.gradients([View(POSE, size, lambda _: upstream)])
    found = whole(gradients, len(gaussians))
    for parameter in (MEAN, LOG_SCALE, QUAT_WXYZ, LOGIT_OPACITY, COLOUR):
        assert_close(found[:, parameter], rows[:, parameter], 3e-3)
    for actual, expected in ((gradients.camera[:6], pose), (found[:, -2], screen), (found[:, -1], weight)):
        assert_close(actual, expected, 3e-3)


@pytest.mark.parametrize(("count", "size", "scale"), [(37, 32, 0.5), (2500, 100, 0.1), (900, 72, 0.5)])
def test_values_and_gradients_match_the_twin(load, count, size, scale):
    gaussians = twin.random_gaussians(count, count, scale)
    assert_matches_the_twin(load(gaussians), gaussians, size)


@pytest.mark.parametrize("scales", [(0.3, 0.3, 0.3), (0.5, 0.08, 0.08), (0.2, 0.015, 0.015)])
def test_the_tiles_of_large_views_match_the_twin(scales, monkeypatch):
    """Rounding compounds from block to block along a tile, and a slanted needle's α underflows in its corners."""
    gaussians, tile = twin.random_gaussians(400, 7, 1), canvas.tile_size(2048)
    gaussians.rows[:, LOG_SCALE] += np.log(scales)
    monkeypatch.setattr(canvas, "tile_size", lambda _: tile)
    assert_matches_the_twin(create_rasterizer("cpu", gaussians), gaussians, 2 * tile + 12)


@pytest.mark.parametrize(("opacity", "depth_weight"), [(UNWEIGHTED, 0.2), (FIXED_OPACITY, 0), (FREE_OPACITY, 0)])
def test_the_fused_l1_loss_has_the_gradient_of_its_formula(load, opacity, depth_weight):
    rng, splats, exposure = np.random.default_rng(0), load(twin.random_gaussians(200, 0, 0.3)), np.array([0.1, -0.05])
    image, counted = rng.integers(256, size=(40, 40, 3), dtype=np.uint8), rng.random((40, 40)) < 0.8
    depths = rng.uniform(-2, 4, (40, 40)).clip(0).astype(np.float32)

    drawn = splats.render(POSE[None], 40).channels[0]
    colour = np.exp(exposure[0]) * drawn[..., :3]
    residuals, weights = colour + exposure[1] - image / 255, 0.7 * counted[..., None]
    slopes = np.sign(residuals) * weights * (1 if opacity == UNWEIGHTED else drawn[..., 4:])
    by_depth = depth_weight * counted * (depths > 0) * np.sign(drawn[..., 3] - depths)
    by_opacity = (opacity == FREE_OPACITY) * (weights * np.abs(residuals)).sum(axis=-1)
    upstream = np.dstack([slopes * np.exp(exposure[0]), by_depth, by_opacity])

    loss = L1(image, counted, exposure, 0.7, opacity, depths if depth_weight else None, depth_weight)
    views = [View(POSE, 40, loss), View(POSE, 40, lambda _: upstream)]
    fused, plain = splats.gradients(views)
    assert_close(whole(fused, 200)[:, :14], whole(plain, 200)[:, :14], 1e-3)
    assert_close(fused.camera[:6], plain.camera[:6], 1e-3)
    assert_close(fused.camera[6:], [(slopes * colour).sum(), slopes.sum()], 1e-3)
    assert_close(splats.camera_gradients(views), [fused.camera, plain.camera], 1e-4)


def test_views_that_are_differentiated_together_keep_their_own_gradients(load):
    rng, gaussians = np.random.default_rng(0), twin.random_gaussians(45, 0, 0.8)

    def view(size, with_depths=False):
        image, counted = rng.integers(256, size=(size, size, 3), dtype=np.uint8), rng.random((size, size)) < 0.8
        depths = rng.uniform(1, 4, (size, size)).astype(np.float32) if with_depths else None
        loss = L1(image, counted, rng.normal(0, 0.1, 2), rng.uniform(0.5, 2), UNWEIGHTED, depths, rng.random())
        return View(exp(rng.normal(0, 0.1, 6)), size, loss if with_depths else loss._replace(depth_weight=0.0))

    views = [view(16) for _ in range(12)] + [view(16, True), view(16, True), view(20)]
    views += [view(16)._replace(loss=lambda drawn, k=k: k * drawn.channels) for k in (1, -2)]
    views.insert(3, views[0]._replace(pose=exp(np.array([0, 0, -99, 0, 0, 0.0]))))  # it shows nothing
    found, cpu = load(gaussians).gradients(views), create_rasterizer("cpu", gaussians)
    assert not whole(found.pop(3), 45).any()
    for gradients, alone in zip(found, views[:3] + views[4:], strict=True):
        [expected] = cpu.gradients([alone])
        assert_close(whole(gradients, 45), whole(expected, 45), 3e-3)
        assert_close(gradients.camera, expected.camera, 3e-3)


def test_inverse_depth_is_blended_as_a_colour_would_be(load):
    gaussians = twin.random_gaussians(300, 8, 0.4)
    gaussians.rows[:, COLOUR.start] = 1 / transform_points(POSE, gaussians.means)[:, 2]
    splats, poses = load(gaussians), np.stack([np.eye(4), POSE])
    plain, inverse = (splats.render(poses, 32, inverse_depth).channels[1] for inverse_depth in (False, True))
    assert_close(inverse, plain[..., [0, 1, 2, 0, 4]], 1e-5)


def test_projection_matches_gsplats_reference():
    gaussians, size = twin.random_gaussians(1500, 3, 0.2), 96
    gaussians.rows[:, LOGIT_OPACITY] = 12  # the reference's extent is that of an opaque Gaussian
    splats, owners = np.empty((projection.CHUNK, 16), np.float32), np.empty(projection.CHUNK, np.uint32)
    counts, entries = np.zeros((2, 1), np.int64)
    pose = POSE.astype(np.float32)
    threads.share(projection.project, gaussians.rows, pose, size, 32, splats, owners, counts, entries)
    splats, owners = splats[: counts[0]], owners[: counts[0]].astype(int)
    intrinsics = np.array([[[48, 0, 48], [0, 48, 48], [0, 0, 1]]])
    inputs = gaussians.means, gaussians.quats_wxyz, gaussians.scales, POSE[None], intrinsics
    outputs = gsplat_stand_in.reference_projection(
        *(torch.tensor(array, dtype=torch.float64) for array in inputs), size
    )
    radii, centres, depths, conics = (tensor[0].numpy() for tensor in outputs[:4])
    np.testing.assert_allclose(splats[:, :2], centres[owners], rtol=1e-4, atol=1e-3)
    np.testing.assert_allclose(splats[:, 2:5], conics[owners], rtol=1e-3, atol=1e-5)
    np.testing.assert_allclose(splats[:, 9], depths[owners], atol=1e-5)
    # The reference rounds radii up, so it also keeps a few that reach no pixel centre.
    clearly_inside = (np.abs(centres - 48) < 46 + radii).all(axis=1) & (radii > 0).all(axis=1)
    assert set(np.flatnonzero(clearly_inside)) <= set(owners) <= set(np.flatnonzero(radii[:, 0]))


def test_steps_are_the_same_on_every_back_end(load):
    gaussians = twin.random_gaussians(400, 1, 0.3)
    target = np.random.default_rng(2).integers(256, size=(32, 32, 3), dtype=np.uint8)
    splats, cpu = load(gaussians), create_rasterizer("cpu", gaussians)
    weights = np.random.default_rng(3).choice(np.uint8([0, 90, 255]), (32, 32))
    valid = np.tri(32, k=9, dtype=bool)
    targets = [Target(POSE, target, weights, valid)]
    residual, shares = splats.render(POSE[None], 32).colour[0] - target / 255, (weights * valid)[..., None] / 255
    upstream = np.pad(shares * residual / np.hypot(residual, 0.02), ((0, 0), (0, 0), (0, 2)))
    _, (gradient, _, _, weight) = twin.differentiate(gaussians, POSE, 32, upstream)

    splats.fit(targets, RATES, 0.02)
    moved, clear = splats.download().rows - gaussians.rows, (np.abs(gradient) > 1) & (weight > 0.1)[:, None]
    assert (np.sign(moved[clear]) == -np.sign(gradient[clear])).all()
    np.testing.assert_allclose(np.abs(moved[:, COLOUR][clear[:, COLOUR]]), RATES.colour, rtol=0.02)
    assert not moved[weight == 0].any()

    for back_end in (cpu, cpu, cpu, splats, splats):
        back_end.fit(targets, RATES, 0.02)
    assert_close(splats.download().rows - gaussians.rows, cpu.download().rows - gaussians.rows, 0.02)
    assert_close(splats.download().usage, cpu.download().usage, 0.01)


def test_an_iteration_over_six_faces_is_the_same_where_they_do_not_overlap(load):
    gaussians, poses = twin.random_gaussians(600, 4, 0.04), Rig.cube(48).face_poses(POSE)
    images = np.random.default_rng(2).integers(256, size=(6, 48, 48, 3), dtype=np.uint8)
    targets = [black(pose, 48)._replace(image=image) for pose, image in zip(poses, images, strict=True)]
    splats, cpu = load(gaussians), create_rasterizer("cpu", gaussians)
    assert_close(splats.render(poses, 48).channels, cpu.render(poses, 48).channels, 1e-3)
    for back_end in (splats, cpu):
        back_end.fit(targets, RATES, 0.02)
    state, expected = splats.download(), cpu.download()
    once = expected.usage[:, VISITS] == 1
    assert 0.5 < once.mean() < 0.95
    assert_close((state.rows - gaussians.rows)[once], (expected.rows - gaussians.rows)[once], 0.1)

    splats, cpu = load(gaussians), create_rasterizer("cpu", gaussians)
    for back_end in (splats, cpu):  # with the map held still, the order of the faces cannot matter
        back_end.fit(targets, Rates(0, 0, 0, 0, 0), 0.02)
    assert_close(splats.download().usage[:, STEPS + 1 :], cpu.download().usage[:, STEPS + 1 :], 3e-3)


def test_groups_are_added_moved_measured_and_taken(load):
    gaussians = twin.random_gaussians(300, 6, 0.3)
    gaussians.rows[:, TAG] = np.arange(300) % 3 * 2
    splats = load(Gaussians(gaussians.rows[:100]))
    for start in range(100, 300, 50):
        splats.add(MapState.fresh(Gaussians(gaussians.rows[start : start + 50])))
    np.testing.assert_array_equal(splats.download().rows, gaussians.rows)
    splats.fit([black(POSE, 32)], RATES, 0.02)
    before, image = MapState(*map(np.copy, splats.download())), splats.render(POSE[None], 32)
    peaks = [before.usage[before.rows[:, TAG] == tag, PEAK_WEIGHT].sum() for tag in range(5)]
    assert_close(splats.painted(), peaks, 1e-5)

    rigid = exp(np.array([1, -2, 0.5, 0.7, -0.4, 1.1]))
    for tag in (0, 2, 4):
        splats.move(tag, rigid @ np.diag([2, 2, 2, 1]))
    pose = np.diag([2, 2, 2, 1]) @ POSE @ np.diag([0.5, 0.5, 0.5, 1]) @ np.linalg.inv(rigid)
    assert_close(splats.render(pose[None], 32).channels, image.channels * [1, 1, 1, 2, 1], 1e-3)

    taken, kept = splats.take([0, 4]), splats.download()
    np.testing.assert_array_equal(taken.moments, before.moments[np.arange(300) % 3 != 1])
    np.testing.assert_array_equal(kept.usage, before.usage[1::3])
    assert set(kept.rows[:, TAG]) == {2}


@pytest.mark.parametrize("count", [0, 1])
def test_zero_and_one_gaussian(load, count):
    one = Gaussians.create(np.array([[0, 0, 2.0]]), np.full((1, 3), 0.5), np.eye(4)[:1], 0.5, np.ones((1, 3)))
    splats = load(Gaussians(one.rows[:count]))
    rendering = splats.render(np.eye(4)[None], 16)
    assert rendering.opacity.max() == pytest.approx(count * 0.5 * np.exp(-0.25 / 4.3), abs=1e-4)
    assert rendering.depth.max() == pytest.approx(count * 2, rel=1e-4)
    [gradients] = splats.gradients([View(np.eye(4), 16, lambda _: np.ones((16, 16, 5)))])
    assert gradients.rows[:, -1].sum() == pytest.approx(rendering.opacity.sum(), rel=1e-4)
    splats.fit([black(np.eye(4), 16)], RATES, 0.02)
    assert splats.download().gaussians.colours.sum() == pytest.approx(count * 3 * (1 - RATES.colour), rel=1e-3)


def test_extreme_gaussians_give_finite_gradients():
    cases = [
        (mean, scales)
        for mean in [(0, 0, 2), (0, 0, 0.0101), (0, 0, 0.01), (0, 0, 0), (0, 0, -1), (1, 0, 0.011), (0, 0, 1e6)]
        for scales in [(1e-12,) * 3, (1e4,) * 3, (1e3, 1e-9, 1e-9), (1e20,) * 3, (0.1,) * 3]
    ]
    means, scales = np.array(cases).swapaxes(0, 1)
    quats = np.random.default_rng(0).normal(size=(len(means), 4))
    quats[0] = 0
    splats = create_rasterizer("cpu", Gaussians.create(means, scales, quats, 0.05, np.ones((len(means), 3))))
    assert all(np.isfinite(part).all() for part in splats.gradients([View(np.eye(4), 32, lambda r: r.channels)])[0])
    splats.fit([black(np.eye(4), 32)], RATES, 0.02)
    assert all(np.isfinite(part).all() for part in splats.download())


def test_the_thread_count_changes_no_bit(monkeypatch):
    def fitted(count):
        for module in (threads, backend):
            monkeypatch.setattr(module, "THREADS", count)
        splats, target = create_rasterizer("cpu", twin.random_gaussians(9000, 0, 0.05)), black(POSE, 192)
        splats.fit([target] * 3, RATES, 0.02)
        loss = L1(target.image, target.weights > 0, np.zeros(2))
        gradients = splats.gradients([View(pose, 192, loss) for pose in Rig.cube(192).face_poses(POSE)])
        return [part.tobytes() for parts in (splats.download(), *gradients) for part in parts]

    monkeypatch.setattr(canvas, "_GAUSSIANS_PER_CORE", 1)
    monkeypatch.setattr(canvas, "_ENTRIES_PER_CORE", 1)
    assert fitted(5) == fitted(1)


def test_a_size_that_is_not_whole_blocks_is_refused():
    with pytest.raises(ValueError, match="multiple of 4"):
        CpuRasterizer().render(POSE[None], 30)


def test_the_ply_has_the_standard_layout_and_draws_the_same(tmp_path):
    gaussians = twin.random_gaussians(300, 5)
    write_map(tmp_path / "map.ply", SplatMap(gaussians))
    header, _, body = (tmp_path / "map.ply").read_bytes().partition(b"end_header\n")
    names = "x y z nx ny nz f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3"
    assert header.decode().splitlines()[3:] == [f"property float {name}" for name in names.split()]
    np.testing.assert_allclose(np.frombuffer(body, "<f4")[6:9] * 0.2820948 + 0.5, gaussians.colours[0], atol=1e-6)
    images = [
        create_rasterizer("cpu", g).render(POSE[None], 64)
        for g in (gaussians, read_map(tmp_path / "map.ply").gaussians)
    ]
    assert_close(images[0].channels, images[1].channels, 1e-4)
