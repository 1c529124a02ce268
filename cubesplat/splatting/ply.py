"""Gaussians in the standard 3DGS PLY layout, with degree-0 colour."""

from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured
from plyfile import PlyData, PlyElement, PlyParseError

from cubesplat.errors import CubeSplatError
from cubesplat.files import atomic
from cubesplat.splatting.gaussians import COLOUR, QUAT_WXYZ, ROW, Gaussians

SH_DC = 0.5 / np.sqrt(np.pi)
# The properties in the order of a Gaussian's row, and in the order that viewers expect.
_IN_ROW = ["x", "y", "z", "scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3", "opacity"]
_IN_ROW += ["f_dc_0", "f_dc_1", "f_dc_2"]
_IN_FILE = [*_IN_ROW[:3], "nx", "ny", "nz", *_IN_ROW[11:], "opacity", *_IN_ROW[3:10]]


def write_ply(path: Path, gaussians: Gaussians) -> None:
    rows = gaussians.rows.copy()
    rows[:, COLOUR] = (rows[:, COLOUR] - 0.5) / SH_DC
    rows[:, QUAT_WXYZ] /= np.linalg.norm(rows[:, QUAT_WXYZ], axis=1, keepdims=True)
    columns = [_IN_ROW.index(name) if name in _IN_ROW else ROW - 1 for name in _IN_FILE]  # normals are zero
    vertices = unstructured_to_structured(rows[:, columns], np.dtype([(name, "<f4") for name in _IN_FILE]))
    with atomic(path) as draft:
        PlyData([PlyElement.describe(vertices, "vertex")]).write(str(draft))


def read_ply(path: Path) -> Gaussians:
    try:
        values = structured_to_unstructured(PlyData.read(str(path))["vertex"].data[_IN_ROW])
    except (PlyParseError, KeyError, ValueError) as error:
        raise CubeSplatError(f"{path} is not a whole 3DGS PLY file ({error}): make the run again") from None
    rows = np.zeros((len(values), ROW), np.float32)
    rows[:, : len(_IN_ROW)] = values
    rows[:, COLOUR] = rows[:, COLOUR] * SH_DC + 0.5
    return Gaussians(rows)
