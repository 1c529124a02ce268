"""Scaramuzza's model of a PAL or fisheye lens, and its two file forms: OCamCalib text and camodocal YAML."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.polynomial import polynomial

from cubesplat.errors import CubeSplatError
from cubesplat.files import write_text
from cubesplat.geometry import normalise
from cubesplat.sequences.rows import read_rows

PAL_FIELD = (40.0, 120.0)
MAX_BYTES, MAX_SIDE = 2**20, 16384
_INVERSE_DEGREE = 13


@dataclass(frozen=True)
class Scaramuzza:
    """x runs along the columns, y along the rows and z along the optical axis.

    A pixel at offset `stretch @ (x, y)` from the centre looks along (x, y, −poly(ρ)), where ρ = |(x, y)|.
    """

    width: int
    height: int
    poly: tuple[float, ...]  # lowest power first
    centre: tuple[float, float]  # column and row, with pixel centres at +0.5; the files put them on integers
    stretch: tuple[tuple[float, float], tuple[float, float]] = ((1.0, 0.0), (0.0, 1.0))
    field: tuple[float, float] = PAL_FIELD  # the least and most degrees from the axis that the lens sees

    @property
    def circumference(self) -> int:
        """Pixels round a great circle, at the lens's mean radial detail."""
        radii, angles = self._profile()
        field = np.radians(self.field).clip(0, angles[-1])
        return round(2 * np.pi * np.ptp(np.interp(field, angles, radii)) / max(np.ptp(field), 1e-6))

    def rays(self) -> np.ndarray:
        """The unit ray through each pixel centre, [height, width, 3]. See `mask` for those that count."""
        offsets = self._offsets()
        return normalise(np.dstack([offsets, -polynomial.polyval(np.linalg.norm(offsets, axis=-1), self.poly)]))

    def mask(self) -> np.ndarray:
        """The pixels that see the scene, [height, width]."""
        radii, angles = self._profile()
        angle = np.degrees(np.interp(np.linalg.norm(self._offsets(), axis=-1), radii, angles, right=np.inf))
        return (self.field[0] <= angle) & (angle <= self.field[1])

    def project(self, rays: np.ndarray) -> np.ndarray:
        """Rays [..., 3] of any length to image points [..., 2]; NaN outside the field or the sensor.

        This inverts `poly` itself. A file's inverse polynomial is a fit, and would not undo `rays` exactly.
        """
        radii, angles = self._profile()
        aside = np.hypot(rays[..., 0], rays[..., 1])
        angle = np.arctan2(aside, rays[..., 2])
        scale = np.interp(angle, angles, radii, right=np.nan) / np.maximum(aside, 1e-30)
        points = (rays[..., :2] * scale[..., None]) @ np.transpose(self.stretch) + self.centre
        seen = (np.radians(self.field[0]) <= angle) & (angle <= np.radians(self.field[1]))
        seen &= ((points >= 0) & (points < (self.width, self.height))).all(axis=-1)
        return np.where(seen[..., None], points, np.nan)

    def resized(self, width: int) -> "Scaramuzza":
        """The same lens on a sensor with finer or coarser pixels."""
        scale = width / self.width
        return replace(
            self,
            width=width,
            height=max(round(self.height * scale), 1),
            poly=_scaled(self.poly, scale),
            centre=(self.centre[0] * scale, self.centre[1] * scale),
        )

    def inverse_poly(self) -> np.ndarray:
        """ρ as a polynomial in atan2(−z, |(x, y)|), fitted over the field."""
        radii, angles = self._profile()
        fitted = np.linspace(np.radians(self.field[0]), min(np.radians(self.field[1]), angles[-1]), 500)
        fit = polynomial.Polynomial.fit(fitted - np.pi / 2, np.interp(fitted, angles, radii), _INVERSE_DEGREE)
        return fit.convert().coef

    def _offsets(self) -> np.ndarray:
        pixels = np.dstack(np.meshgrid(np.arange(self.width), np.arange(self.height))) + 0.5
        return (pixels - self.centre) @ np.linalg.inv(self.stretch).T

    def _profile(self) -> tuple[np.ndarray, np.ndarray]:
        """Radii and their angles from the axis, for as far out as the angle grows: past that the fit folds back."""
        radii = np.linspace(0, np.hypot(self.width, self.height), 16384)
        angles = np.arctan2(radii, -polynomial.polyval(radii, self.poly))
        count = 1 + int(np.argmax(np.append(np.diff(angles) <= 0, True)))
        return radii[:count], angles[:count]


# The lens of the PALVIO data set, as calibrated by its authors (LF-VIO, Wang et al. 2022).
PALVIO = Scaramuzza(1280, 960, (-244.5239, 0.0, 1.748610e-3, -1.757770e-6, 4.475965e-9), (645.607791, 486.525172))


def read_calibration(path: Path) -> Scaramuzza:
    """Neither form states the field, so it is a PAL's."""
    if not path.is_file():
        raise CubeSplatError(f"there is no calibration file {path}: check its path")
    if path.stat().st_size > MAX_BYTES:
        raise CubeSplatError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB: give the calibration file itself")
    return _read_camodocal(path) if path.suffix.lower() in (".yaml", ".yml") else _read_ocamcalib(path)


def write_calibration(path: Path, lens: Scaramuzza) -> None:
    """OCamCalib text. Its own reader counts lines, so the comments and blank lines must stay as they are."""
    unit = lens.stretch[0][0]  # the form has no term for this one, so it goes into the radius
    (_, e), (d, c) = np.array(lens.stretch) / unit
    poly, inverse = _scaled(lens.poly, unit), lens.inverse_poly() * unit
    sections = {
        "direct polynomial: count, then coefficients": [len(poly), *poly],
        "inverse polynomial: count, then coefficients": [len(inverse), *inverse],
        "centre: row and column, counted from 0": [lens.centre[1] - 0.5, lens.centre[0] - 0.5],
        "affine terms c, d and e": [c, d, e],
        "height and width": [lens.height, lens.width],
    }
    rows = (f"#{title}\n\n{' '.join(f'{value:.15g}' for value in values)}\n\n" for title, values in sections.items())
    write_text(path, "".join(rows))


def _scaled(poly: tuple[float, ...], scale: float) -> tuple[float, ...]:
    """The polynomial that gives the same rays at radii `scale` times as large."""
    return tuple(term * scale ** (1 - power) for power, term in enumerate(poly))


def _read_ocamcalib(path: Path) -> Scaramuzza:
    rows = read_rows(path, "")
    if len(rows) != 5:
        raise CubeSplatError(
            f"{path} has {len(rows)} rows of numbers, not the 5 of OCamCalib's calib_results.txt: "
            "give that file, or a camodocal file whose name ends in .yaml"
        )
    count, *poly = (rows[0].number(field) for field in rows[0].fields())
    if count != len(poly):
        raise rows[0].error(f"found {len(poly)} coefficients after the count {count:g} (write decimals as 1.5)")
    (row, column), (c, d, e) = rows[2].numbers("row column"), rows[3].numbers("c d e")
    height, width = rows[4].numbers("height width")
    return _checked(path, width, height, poly, (column, row), ((1.0, e), (d, c)))  # its matrix acts on (row, column)


def _read_camodocal(path: Path) -> Scaramuzza:
    try:
        text = path.read_text(encoding="utf-8-sig")
        file = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    except (UnicodeDecodeError, cv2.error, SystemError) as error:  # the last wraps OpenCV's own
        line = re.search(r"\((\d+)\): (.+?)'?$", str(error.__cause__ or error).strip())
        if line:
            raise CubeSplatError(f"{path}, line {line[1]}: OpenCV cannot read it ({line[2]}): mend the line") from None
        raise CubeSplatError(f"{path} is not OpenCV YAML: save it as UTF-8, with '%YAML:1.0' on line 1") from None

    def number(*keys: str) -> float:
        node = file.root()
        for key in keys:
            node = node.getNode(key) if node.isMap() else cv2.FileNode()
        if not (node.isReal() or node.isInt()):
            raise CubeSplatError(f"{path} has no number for {'.'.join(keys)}: a scaramuzza file needs one, unquoted")
        return node.real()

    poly = [number("poly_parameters", "p0")]
    poly += [number("poly_parameters", f"p{power}") for power in range(1, file.getNode("poly_parameters").size())]
    c, d, e, column, row = (number("affine_parameters", key) for key in ("ac", "ad", "ae", "cx", "cy"))
    return _checked(path, number("image_width"), number("image_height"), poly, (column, row), ((c, d), (e, 1.0)))


def _checked(
    path: Path,
    width: float,
    height: float,
    poly: list[float],
    centre: tuple[float, float],
    stretch: tuple[tuple[float, float], tuple[float, float]],
) -> Scaramuzza:
    problems = {
        f"the image's sides must be whole numbers up to {MAX_SIDE}": not all(
            side.is_integer() and 0 < side <= MAX_SIDE for side in (width, height)
        ),
        "the centre must lie inside the image": not (0 < centre[0] < width and 0 < centre[1] < height),
        "the polynomial must be finite and begin with a negative term": not (
            poly and poly[0] < 0 and np.isfinite(poly).all()
        ),
        "the affine terms must be near 1, 0, 0": not np.abs(np.array(stretch) - np.eye(2)).max() < 0.5,
    }
    for problem, found in problems.items():
        if found:
            raise CubeSplatError(f"{path}: {problem}: mend the file or calibrate again")
    return Scaramuzza(int(width), int(height), tuple(poly), (centre[0] + 0.5, centre[1] + 0.5), stretch)
