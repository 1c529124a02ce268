"""Gaussians in the standard 3DGS PLY layout. Ours have degree-0 colour; other programs' may go up to degree 3."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured
from plyfile import PlyData, PlyElement, PlyParseError

from cubesplat.errors import CubeSplatError
from cubesplat.files import atomic
from cubesplat.splatting.gaussians import COLOUR, QUAT_WXYZ, ROW, Gaussians
from cubesplat.splatting.harmonics import COUNTS, basis

SH_DC = 0.5 / np.sqrt(np.pi)
# The properties in the order of a Gaussian's row, and in the order that viewers expect.
_IN_ROW = ["x", "y", "z", "scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3", "opacity"]
_IN_ROW += ["f_dc_0", "f_dc_1", "f_dc_2"]
_IN_FILE = [*_IN_ROW[:3], "nx", "ny", "nz", *_IN_ROW[11:], "opacity", *_IN_ROW[3:10]]
_REST_AT = _IN_FILE.index("opacity")


@dataclass(frozen=True)
class SplatMap:
    gaussians: Gaussians  # with the colour of degree 0
    harmonics: np.ndarray | None = None  # [N, 3, K] float32: the higher degrees' coefficients, by channel

    def seen_from(self, centre: np.ndarray) -> Gaussians:
        """In the colours that a camera at `centre` [3] sees. At degree 0 this is `gaussians` itself."""
        if self.harmonics is None:
            return self.gaussians
        offsets = self.gaussians.means - centre.astype(np.float32)
        directions = offsets / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1e-12)
        rows = self.gaussians.rows.copy()
        change = np.einsum("nck,kn->nc", self.harmonics, basis(directions, self.harmonics.shape[2]))
        rows[:, COLOUR] = np.maximum(rows[:, COLOUR] + change, 0)  # as every 3DGS renderer clamps it
        return Gaussians(rows)


def _rest_names(count: int) -> list[str]:
    return [f"f_rest_{index}" for index in range(count)]


def write_map(path: Path, splats: SplatMap) -> None:
    rows = splats.gaussians.rows.copy()
    rows[:, COLOUR] = (rows[:, COLOUR] - 0.5) / SH_DC
    rows[:, QUAT_WXYZ] /= np.linalg.norm(rows[:, QUAT_WXYZ], axis=1, keepdims=True)
    columns = [_IN_ROW.index(name) if name in _IN_ROW else ROW - 1 for name in _IN_FILE]  # normals are zero
    table, names = rows.take(columns, axis=1), _IN_FILE
    if splats.harmonics is not None:
        rest = splats.harmonics.reshape(len(rows), 3 * splats.harmonics.shape[2])
        table = np.hstack([table[:, :_REST_AT], rest, table[:, _REST_AT:]])
        names = [*names[:_REST_AT], *_rest_names(rest.shape[1]), *names[_REST_AT:]]
    vertices = unstructured_to_structured(table, np.dtype([(name, "<f4") for name in names]))
    with atomic(path) as draft:
        PlyData([PlyElement.describe(vertices, "vertex")]).write(str(draft))


def read_map(path: Path) -> SplatMap:
    try:
        vertices = PlyData.read(str(path))["vertex"].data
        names = vertices.dtype.names
        rest = _rest_names(sum(name.startswith("f_rest_") for name in names))
        if missing := [name for name in (*_IN_ROW, *rest) if name not in names]:
            raise ValueError(f"it has no {missing[0]}")
        if len(rest) / 3 not in COUNTS:
            raise ValueError(f"{len(rest)} f_rest values fit no degree up to 3")
        values = structured_to_unstructured(vertices[_IN_ROW + rest], np.float32)
    except (PlyParseError, KeyError, ValueError, MemoryError) as error:
        raise CubeSplatError(f"{path} is not a whole 3DGS PLY file ({error}): make the run again") from None
    rows = np.zeros((len(values), ROW), np.float32)
    rows[:, : len(_IN_ROW)] = values[:, : len(_IN_ROW)]
    rows[:, COLOUR] = rows[:, COLOUR] * SH_DC + 0.5
    harmonics = values[:, len(_IN_ROW) :].reshape(len(rows), 3, len(rest) // 3).copy() if rest else None
    return SplatMap(Gaussians(rows), harmonics)
