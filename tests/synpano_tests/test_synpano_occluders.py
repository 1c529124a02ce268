"""The mount, the passers, and degraded copies."""

import json

import numpy as np
import pytest

import synpano
from cubesplat.cameras.equirect import Equirect
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import exp
from synpano.frame import MOUNT, PASSER
from synpano.occluders import Occluders
from synpano.paths.bezier import aimed
from synpano.solids import Solid

RAYS = Equirect(128, 64).rays()
POSES = aimed(np.linspace((0, 0, 1.5), (2, 0.5, 1.5), 60), np.linspace((0, 0, 0), (90, 10, 5), 60))
GREY, SKY = np.full(RAYS.shape, 0.9, np.float32), np.zeros(RAYS.shape[:2])


@pytest.mark.parametrize("boxy", [False, True])
def test_rays_stop_on_the_near_side_of_a_solid(boxy):
    solid, rays = Solid(exp(np.array([0.3, 0.2, 1.5, 0.4, 1, 0.2])), (0.2, 0.5, 0.8), (1, 1, 1), boxy=boxy), RAYS
    ranges = solid.ranges(rays).ravel()
    hit = np.flatnonzero(np.isfinite(ranges))
    points = rays.reshape(-1, 3)[hit] * ranges[hit, None]
    local = (points - solid.pose[:3, 3]) @ solid.pose[:3, :3] / solid.radii
    assert len(hit) > 50 and np.isin(hit, solid.may_meet(rays.reshape(-1, 3), 0)).all()
    np.testing.assert_allclose(np.linalg.norm(local, np.inf if boxy else 2, axis=1), 1, atol=1e-9)
    assert np.mean((solid.surface(points)[1] * points).sum(axis=1) < 0) > 0.97


def test_the_mount_stays_in_the_picture_and_the_cover_is_what_changed():
    occluders, area = Occluders(POSES, RAYS, mount=True), np.hypot(RAYS[..., 0], RAYS[..., 2])
    (first, cover), (_, later) = (occluders.over(index, GREY, SKY) for index in (0, 59))
    np.testing.assert_array_equal(cover, later)
    np.testing.assert_array_equal(cover, MOUNT * (first != GREY).any(axis=-1))
    assert 0.12 < np.average(cover > 0, weights=area) < 0.18


@pytest.mark.parametrize("cars", [False, True])
def test_passers_move_keep_their_distance_and_are_hidden_by_nearer_surfaces(cars):
    occluders = Occluders(POSES, RAYS, passers=1, cars=cars, seed=4)
    for index in range(5, 60, 10):
        seen, next_seen = (occluders.over(i, GREY, SKY)[1] == PASSER for i in (index, index + 4))
        assert (seen & ~next_seen).any() and (next_seen & ~seen).any()
        assert not occluders.over(index, GREY, SKY + 0.4)[1].any()
        assert not (occluders.over(index, GREY, SKY + 1.5)[1] > 0)[~seen].any()


def test_a_copy_is_what_a_render_makes(panoramas, room_options, tmp_path):
    options = {"mount": True, "passers": 3, "noise": 2, "blur": 0.5}
    copy = synpano.load(synpano.degraded_copy(panoramas.folder, tmp_path / "copy", **options))
    direct = synpano.load(synpano.render(out=tmp_path / "direct", imu_noise=0, **room_options, **options))
    assert copy.record["settings"] == direct.record["settings"]
    for copied, rendered, plain in zip(copy, direct, panoramas, strict=True):
        assert (copied.colour != rendered.colour).mean() < 1e-3  # the recorded path is rounded
        np.testing.assert_array_equal(copied.cover, rendered.cover)
        np.testing.assert_array_equal(copied.clean, plain.colour)
        np.testing.assert_array_equal(copied.range, plain.range)
    assert set(np.unique(copy[5].cover)) == {0, PASSER, MOUNT}
    assert not synpano.check(copy.folder).problems

    restored = synpano.load(synpano.degraded_copy(copy.folder, tmp_path / "restored"))
    np.testing.assert_array_equal(restored[5].colour, panoramas[5].colour)
    with pytest.raises(CubeSplatError, match="a different sequence"):
        synpano.degraded_copy(panoramas.folder, copy.folder, noise=2)


def test_a_copy_refuses_its_own_source_a_lens_and_a_crowd(panoramas, annuli, tmp_path):
    for source, out, passers, words in (
        (panoramas, panoramas.folder, 1, "is the sequence to copy"),
        (annuli, tmp_path, 1, "through a lens"),
        (panoramas, tmp_path, 6, "from 0 to 5"),
    ):
        with pytest.raises(CubeSplatError, match=words):
            synpano.degraded_copy(source.folder, out, overwrite=True, passers=passers)


def test_a_record_that_does_not_name_a_setting_had_it_off(copied, tiny):
    record = json.loads((copied / "sequence.json").read_text())
    del record["settings"]["mount"], record["settings"]["passers"]
    (copied / "sequence.json").write_text(json.dumps(record))
    synpano.render("classroom", copied, **tiny)
    with pytest.raises(CubeSplatError, match="mount off, not True"):
        synpano.render("classroom", copied, mount=True, **tiny)
