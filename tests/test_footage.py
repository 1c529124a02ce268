"""Lenses, masks and pictures as they come from real cameras."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from cubesplat.cameras.resampling import Resampler
from cubesplat.cameras.rig import RING, Rig
from cubesplat.cameras.scaramuzza import PALVIO, Scaramuzza, write_calibration
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import rigid
from cubesplat.sequences.sequence import open_sequence
from tests import layouts, room

PAL = replace(PALVIO.resized(400), field=(50, 110))
FISHEYE = Scaramuzza(400, 400, (-115.0, 0.0, 3e-3), (201.0, 198.0), field=(0, 88))


@pytest.fixture(scope="module")
def panorama():
    return room.panoramas([np.eye(4)], 256)[0]


def lens_folder(folder, lens, images):
    write_calibration(folder / "lens.txt", lens)
    return room.write_images(folder / "frames", images), folder / "lens.txt"


@pytest.mark.parametrize(
    ("lens", "world_from_lens"),
    [(PAL, rigid(np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]))), (FISHEYE, np.eye(4))],
    ids=["a PAL points up", "a fisheye points ahead"],
)
def test_the_field_is_found_through_flare_and_the_faces_show_the_room_upright(tmp_path, lens, world_from_lens):
    image = layouts.through_lens(lens, world_from_lens)
    flare = np.random.default_rng(0).integers(15, 30, image.shape, np.uint8)
    frames = [np.zeros_like(image), np.where(lens.mask()[..., None], image, flare)]
    sequence = open_sequence(*lens_folder(tmp_path, lens, frames))
    inner, outer = sequence.camera.lens.field
    assert lens.field[0] <= inner <= 1.06 * lens.field[0] and lens.field[1] - 3 <= outer <= lens.field[1]
    rig = Rig.of(RING, 64)
    resample = Resampler(sequence.camera, rig)
    errors = np.abs(resample(sequence.read(1)).astype(int) - room.colours(rig.rays(), np.eye(4)))
    assert errors[resample.valid].mean() < 6 and resample.valid[0].mean() > 0.6


def test_a_given_field_wins_and_is_part_of_the_hash(tmp_path):
    folder, calibration = lens_folder(tmp_path, PAL, [layouts.through_lens(PAL, np.eye(4))])
    found, given = open_sequence(folder, calibration), open_sequence(folder, calibration, field=(60, 100))
    assert given.camera.lens.field == (60, 100) and given.content_hash != found.content_hash
    assert open_sequence(folder, **json.loads(json.dumps(found.options))).content_hash == found.content_hash


def test_a_generated_sequence_brings_its_own_lens(tmp_path):
    folder = room.write_images(tmp_path / "generated", [layouts.through_lens(PAL, np.eye(4))])
    write_calibration(folder / "calibration.txt", PAL)
    record = {"format_version": 1, "generator": "synpano", "camera": {"field": PAL.field}}
    (folder / "sequence.json").write_text(json.dumps(record))
    lens = open_sequence(folder).camera.lens
    assert lens.field == PAL.field
    np.testing.assert_allclose(lens.rays(), PAL.rays(), atol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calibration": None}, "400×300, not 2:1: stitch .* --calibration"),
        ({"calibration": "palvio"}, "is for 1280×960, but .* is 400×300"),
        ({"calibration": "nowhere.yaml"}, "no calibration file"),
        ({}, "too dark to show the lens's field"),
        ({"field": (120, 40)}, "two rising angles"),
        ({"field": (40, float("nan"))}, "two rising angles"),
        ({"field": (170, 180)}, "next to nothing"),
    ],
)
def test_lenses_that_do_not_fit_are_named(tmp_path, options, message):
    folder, calibration = lens_folder(tmp_path, PAL, [np.zeros((300, 400, 3), np.uint8)])
    with pytest.raises(CubeSplatError, match=message):
        open_sequence(folder, **{"calibration": calibration} | options)


def test_dual_fisheye_is_refused_though_it_is_two_to_one(tmp_path):
    half = layouts.through_lens(replace(FISHEYE, field=(0, 90)).resized(128), np.eye(4))
    with pytest.raises(CubeSplatError, match="two fisheye discs, not a panorama: stitch"):
        open_sequence(room.write_images(tmp_path / "raw", [np.hstack([half, half]).clip(12)]))


@pytest.mark.parametrize("dark", [np.s_[:64], np.s_[:], np.r_[:12, -12:0], np.r_[:24, -24:0], np.r_[:45, -45:0]])
def test_night_skies_and_black_poles_are_panoramas(tmp_path, panorama, dark):
    image = panorama.copy()
    image[dark] = 0
    assert len(open_sequence(room.write_images(tmp_path / "frames", [image]))) == 1


@pytest.mark.parametrize("name", ["VID_001.insv", "GS010042.360"])
def test_unstitched_recordings_are_refused_with_what_to_do(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(CubeSplatError, match="export it as equirectangular"):
        open_sequence(tmp_path / name)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_exif_orientation_is_applied(tmp_path, panorama, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    Image.fromarray(np.rot90(panorama)).save(tmp_path / f"1{suffix}", exif=exif)
    assert np.abs(open_sequence(tmp_path).read(0).astype(int) - panorama).mean() < 15


KEPT = np.ones((128, 256), bool)
KEPT[96:, 64:160] = False
WHITE = KEPT * np.uint8(255)
MASKS = {
    "one bit.png": lambda frame: KEPT,
    "zero and one.png": lambda frame: KEPT.astype(np.uint8),
    "deep.png": lambda frame: KEPT * np.uint16(65535),
    "small.png": lambda frame: WHITE[::8, ::8],
    "large and soft.jpg": lambda frame: cv2.GaussianBlur(WHITE.repeat(3, axis=0).repeat(3, axis=1), (0, 0), 4),
    "opaque.png": lambda frame: np.dstack([WHITE, WHITE, WHITE, WHITE | 255]),
    "black on an empty layer.png": lambda frame: np.dstack([0 * frame, ~WHITE]),
    "white on an empty layer.png": lambda frame: np.dstack([frame | 255, WHITE]),
    "erased from a frame.png": lambda frame: np.dstack([frame, WHITE]),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_as_people_save_them(tmp_path, panorama, name):
    folder = room.write_images(tmp_path / "frames", [panorama])
    plain = open_sequence(folder).content_hash
    Image.fromarray(MASKS[name](panorama)).save(folder / name)
    sequence = open_sequence(folder, mask=folder / name)
    assert len(sequence) == 1 and sequence.content_hash != plain
    assert (sequence.camera.mask != KEPT).sum() <= (200 if "soft" in name else 0)


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (lambda frame: ~WHITE, "keeps only 9%"),
        (lambda frame: 0 * WHITE, "keeps only 0%"),
        (lambda frame: WHITE[:, :128], "128×128, but the frames are 256×128"),
        (lambda frame: frame * KEPT[..., None], "not black and white"),
    ],
)
def test_masks_that_cannot_be_meant_are_refused(tmp_path, panorama, mask, message):
    Image.fromarray(mask(panorama)).save(tmp_path / "m.png")
    with pytest.raises(CubeSplatError, match=message):
        open_sequence(room.write_images(tmp_path / "frames", [panorama]), mask=tmp_path / "m.png")


def test_a_real_fisheye_comes_out_straight_and_unmirrored(reference_data, tmp_path):
    shutil.copyfile(reference_data / "samples/pal/fisheye.jpg", tmp_path / "1.jpg")
    sequence = open_sequence(tmp_path, reference_data / "samples/pal/fisheye_calib_results.txt")
    assert sequence.camera.lens.field == pytest.approx((0, 92), abs=2)
    front, down = Resampler(sequence.camera, Rig.of(("front", "down"), 512))(sequence.read(0))

    rows = np.arange(30, 330)  # of the lift's door frame, which the lens bows
    edge = np.diff(front[rows, 355:380, 1].astype(int), axis=1).argmin(axis=1)
    assert np.percentile(np.abs(edge - np.polyval(np.polyfit(rows, edge, 1), rows)), 95) < 1

    tags = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_APRILTAG_36h11))
    assert tags.detectMarkers(down)[1].tolist() == [[2]]
    assert tags.detectMarkers(down[:, ::-1].copy())[1] is None


def test_a_pal_sequences_field_is_found_and_another_pals_picture_is_refused(reference_data, tmp_path):
    calibration = reference_data / "samples/pal/mindvision.yaml"
    lens = open_sequence(reference_data / "sequences/classroom-pal", calibration).camera.lens
    assert 40 <= lens.field[0] < 42 and 118 < lens.field[1] <= 120
    shutil.copyfile(reference_data / "samples/pal/annulus.png", tmp_path / "1.png")
    with pytest.raises(CubeSplatError, match=r"is for 1280×960, but .* is 720×720"):
        open_sequence(tmp_path, calibration)
