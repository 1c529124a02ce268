"""The Scaramuzza model and its files."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from cubesplat.cameras.equirect import Equirect
from cubesplat.cameras.scaramuzza import PALVIO, read_calibration, write_calibration
from cubesplat.errors import CubeSplatError
from cubesplat.geometry import normalise
from cubesplat.sequences.trajectory import read_trajectory

OCAMCALIB = """#direct

3 -20.5 0 0.02

#inverse

2 30 20

#centre: row, column

29.25 41.5

#c d e

1.1 0.05 -0.02

#height, width

60 80
"""
CAMODOCAL = """%YAML:1.0
model_type: scaramuzza
image_width: 80
image_height: 60
poly_parameters:
   p0: -20.5
   p1: 0
   p2: 2.0e-02
affine_parameters:
   ac: 1.1
   ad: 0.05
   ae: -0.02
   cx: 41.5
   cy: 29.25
"""


@pytest.fixture
def read(tmp_path):
    def call(text, encoding="utf-8"):
        path = tmp_path / ("lens.yaml" if "model_type" in text else "lens.txt")
        path.write_bytes(text.encode(encoding))
        return read_calibration(path)

    return call


@pytest.mark.parametrize(("text", "order"), [(OCAMCALIB, -1), (CAMODOCAL, 1)], ids=["OCamCalib", "camodocal"])
def test_the_affine_matrix_acts_on_each_forms_own_axes(read, text, order):
    offset = np.array([60 - 41.5, 10 - 29.25])
    x, y = np.linalg.solve([[1.1, 0.05], [-0.02, 1]], offset[::order])[::order]
    np.testing.assert_allclose(read(text).rays()[10, 60], normalise(np.array([x, y, 20.5 - 0.02 * (x * x + y * y)])))


@pytest.mark.parametrize("text", [OCAMCALIB, CAMODOCAL], ids=["OCamCalib", "camodocal"])
def test_projecting_undoes_the_rays_and_writing_keeps_them(read, text, tmp_path):
    lens = read(text)
    centres, mask = np.dstack(np.meshgrid(np.arange(80), np.arange(60))) + 0.5, lens.mask()
    points = lens.project(3 * lens.rays())
    np.testing.assert_allclose(points[mask], centres[mask], atol=1e-4)
    assert np.isnan(points[~mask]).all() and 0.3 < mask.mean() < 0.95
    write_calibration(tmp_path / "written.txt", lens)
    np.testing.assert_allclose(read_calibration(tmp_path / "written.txt").rays(), lens.rays(), atol=1e-12)
    assert read(text.replace("\n", "\r\n"), "utf-8-sig") == lens


def test_the_written_inverse_polynomial_undoes_the_direct_one(tmp_path):
    write_calibration(tmp_path / "lens.txt", PALVIO)
    lines = (tmp_path / "lens.txt").read_text().splitlines()
    direct, inverse = (np.array(lines[line].split()[:0:-1], float) for line in (2, 6))
    radii = np.linspace(190, 500, 50)
    np.testing.assert_allclose(np.polyval(inverse, np.arctan2(np.polyval(direct, radii), radii)), radii, atol=0.01)


def test_resizing_keeps_the_rays_and_the_mask_keeps_to_the_field():
    fine = PALVIO.resized(240)
    np.testing.assert_allclose(fine.resized(80).rays(), fine.rays()[1::3, 1::3], atol=1e-12)
    angles = np.degrees(np.arccos(fine.rays()[..., 2]))
    np.testing.assert_array_equal(fine.mask(), (angles >= 40) & (angles <= 120))


def test_pixels_past_a_fold_in_the_polynomial_are_masked(read):
    lens = replace(read(OCAMCALIB), poly=(-20.5, 0, 0.05, -0.001), field=(0, 180))
    assert not lens.mask()[0, 0] and lens.mask()[29, 41]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "0 rows of numbers"),
        (OCAMCALIB.replace("3 -20.5", "4 -20.5"), "line 3: found 3 coefficients"),
        (OCAMCALIB.replace("-20.5", "20.5"), "negative term"),
        (OCAMCALIB.replace("29.25", "290"), "centre must lie inside"),
        (OCAMCALIB.replace("60 80", "60 800000"), "up to 16384"),
        (OCAMCALIB.replace("1.1 0.05", "0 0"), "affine terms"),
        (CAMODOCAL.replace("poly_", "projection_"), "no number for poly_parameters.p0"),
        (CAMODOCAL.replace("41.5", "left"), "no number for affine_parameters.cx"),
        (CAMODOCAL.replace("2.0e-02", ".nan"), "must be finite"),
        pytest.param(OCAMCALIB + " " * 2**20, "over the limit", id="large"),
    ],
)
def test_bad_files_get_one_line(read, text, message):
    with pytest.raises(CubeSplatError, match=message):
        read(text)


def test_yaml_without_its_first_line_is_named_by_opencv_4_and_read_by_5(read):
    text = CAMODOCAL.replace("%YAML:1.0\n", "")
    if cv2.getVersionMajor() < 5:
        with pytest.raises(CubeSplatError, match=r"%YAML:1\.0"):
            read(text)
    else:
        assert read(text) == read(CAMODOCAL)


def test_the_two_published_calibrations_are_palvios_lens(reference_data):
    yaml, text = (
        read_calibration(reference_data / "samples/pal" / f) for f in ("mindvision.yaml", "calib_results1216.txt")
    )
    assert yaml == PALVIO
    assert np.linalg.norm(yaml.rays() - text.rays(), axis=-1)[yaml.mask()].max() < np.radians(0.2)


def test_the_model_maps_an_independent_annulus_onto_its_panorama(reference_data):
    folders = [reference_data / f"sequences/classroom-{name}" for name in ("pal", "roam")]
    annulus, panorama = (np.array(Image.open(min((folder / "rgb").iterdir())), int) for folder in folders)
    lens_pose, pose = (read_trajectory(folder / "groundtruth.txt").world_from_camera[0, :3, :3] for folder in folders)
    column, row = Equirect(1920, 960).project(PALVIO.rays()[PALVIO.mask()] @ lens_pose.T @ pose).astype(int).T
    assert np.abs(annulus[PALVIO.mask()] - panorama[row, column]).mean() < 2.5
