"""Trees, shrubs, flowers and grass. Every leaf is geometry, so range and labels are exact through the foliage."""

import numpy as np

from blender_scenes.materials import Material, matte, pick
from blender_scenes.model import Model, Points, Vector
from blender_scenes.outdoors.shapes import blob, rod
from blender_scenes.outdoors.surfaces import backlit, mottled, stucco
from cubesplat.geometry import normalise

Palette = tuple[str, ...]
FRESH, DEEP = ("#4c6e2c", "#5f8035", "#789442"), ("#33502a", "#42622f", "#567438")
NEEDLES, COPPER = ("#27452b", "#315434", "#3f6238"), ("#6e3a2c", "#8a4a2e", "#a86a34")
BLOSSOM = ("#d996b0", "#e8b7c8", "#f0d3dc")
PETALS = ("#d8332f", "#e8c22e", "#e0609a", "#f0ece4", "#8a55c0", "#ea7f2a")


def _directions(rng: np.random.Generator, count: int) -> np.ndarray:
    return normalise(rng.normal(size=(count, 3)))


def _bark() -> Material:
    return mottled("#4e4034", "#756552", 0.12)


def leaves(model: Model, rng: np.random.Generator, points: np.ndarray, length: float, palette: Palette) -> None:
    """A pointed leaf at each of [count, 3]. Most lie nearer level than upright."""
    normals = _directions(rng, len(points)) + np.array([0, 0, 0.6])
    along = normalise(np.cross(normals, _directions(rng, len(points))))
    across = normalise(np.cross(normals, along))
    outlines = np.stack([along, 0.62 * across, -along, -0.62 * across], axis=1)
    corners = points[:, None] + outlines * length / 2 * rng.uniform(0.7, 1.25, (len(points), 1, 1))
    for colour, share in zip(palette, np.array_split(corners, len(palette)), strict=True):
        model.mesh(share.reshape(-1, 3), np.arange(4 * len(share)).reshape(-1, 4).tolist(), backlit(colour, 0.14))


def clumps(
    model: Model, rng: np.random.Generator, centres: Points, radii: Vector, count: int, leaf: float, palette: Palette
) -> None:
    """Share `count` leaves between ellipsoids of `radii`."""
    homes = np.asarray(centres, float)[np.sort(rng.integers(len(centres), size=count))]
    points = homes + _directions(rng, count) * rng.uniform(0.2, 1, (count, 1)) ** 0.5 * radii
    leaves(model, rng, points[np.argsort(np.linspace(0, 1, count) + rng.normal(0, 0.25, count))], leaf, palette)


def leaf_length(at: Vector) -> float:
    """Leaves are larger and fewer on trees far from the camera, where they would be smaller than a pixel."""
    return float(np.clip(0.026 * np.hypot(at[0], at[1]), 0.26, 2.2))


def broadleaf(rng: np.random.Generator, height: float, spread: float, leaf: float, palette: Palette) -> Model:
    """A trunk that forks into limbs and twigs, under a crown of radius `spread`."""
    model, near = Model("tree"), leaf < 0.6
    half = min(0.39 * height, 1.15 * spread)
    middle, girth = np.array([0, 0, height - half]), 0.022 * height + 0.012 * spread
    fork = np.array([*rng.normal(0, 0.012 * height, 2), height - 1.9 * half])
    trunk = [(0, 0, -0.3), (0, 0, 0.25), fork * (0.2, 0.9, 0.5), fork, middle]
    rod(model, trunk, girth * np.array([1.6, 1, 0.85, 0.8, 0.25]), _bark(), 10 if near else 5)
    outwards = _directions(rng, 46)
    outwards[:, 2] = np.maximum(outwards[:, 2], -0.7)
    tips = middle + outwards * (spread, spread, half) * rng.uniform(0.5, 0.92, (46, 1))
    if near:
        elbows = middle + (tips[:7] - middle) * 0.55 - (0, 0, 0.15 * half)
        for elbow in elbows:
            knee = (fork + elbow) / 2 + rng.normal(0, 0.04 * spread, 3)
            rod(model, [fork - (0, 0, 0.2), knee, elbow], girth * np.array([0.55, 0.4, 0.22]), _bark())
        for tip in tips[:24]:
            elbow = elbows[np.linalg.norm(elbows - tip, axis=1).argmin()]
            rod(model, [elbow, tip], (0.2 * girth, 0.05 * girth), _bark(), 3)
    count = int(42 * spread * half / leaf**2)
    clumps(model, rng, tips, spread * np.array([0.31, 0.31, 0.22]), count, leaf, palette)
    return model


def plant_tree(rng: np.random.Generator, at: Vector, height: float, palette: Palette = FRESH) -> None:
    broadleaf(rng, height, height * rng.uniform(0.38, 0.48), leaf_length(at), palette).place(at)


def cypress(rng: np.random.Generator, height: float, radius: float, leaf: float) -> Model:
    """An evergreen that tapers to a point."""
    model, count = Model("tree"), int(22 * height * radius / leaf**2)
    levels, widths = np.array([0.07, 0.16, 0.35, 0.7, 1]), radius * np.array([0.4, 0.95, 1, 0.6, 0.03])
    rod(model, [(0, 0, 0), (0, 0, 0.2 * height)], 0.12 * radius, _bark())
    model.lathe(np.stack([0.72 * widths, 0.98 * height * levels], axis=1), (0, 0, 0), matte("#1c3020"), 8)
    up, around = rng.uniform(0.07, 1, count), rng.uniform(0, 2 * np.pi, count)
    out = np.interp(up, levels, widths) * (rng.uniform(0.72, 1, count) + 0.1 * np.sin(3 * around + 25 * up))
    leaves(model, rng, np.stack([out * np.cos(around), out * np.sin(around), up * height], axis=1), leaf, NEEDLES)
    return model


def shrub(rng: np.random.Generator, radius: float, leaf: float, blooms: Palette = ()) -> Model:
    model, size = Model("plant"), radius * np.array([1, 1, 0.85])
    blob(model, 0.6 * size, (0, 0, 0.55 * radius), matte("#22381c"))
    centres = _directions(rng, 40) * 0.66 * size + (0, 0, 0.6 * radius)
    count = int(30 * radius**2 / leaf**2)
    clumps(model, rng, centres, 0.36 * size, count, leaf, DEEP)
    if blooms:
        clumps(model, rng, centres, 0.42 * size, count // 3, 0.8 * leaf, blooms)
    return model


def flowers(model: Model, rng: np.random.Generator, spots: Points, radius: float, count: int = 36) -> None:
    """A mound of `count` leaves on each spot, topped with blooms of one colour."""
    centres, size = np.asarray(spots, float), radius * np.array([1, 1, 0.7])
    leaf = 4.4 * radius / count**0.5
    clumps(model, rng, centres, size, count * len(centres), leaf, DEEP)
    heads = centres + np.array([0, 0, 0.55 * radius])
    clumps(model, rng, heads, 0.8 * size, count * len(centres) // 2, 0.68 * leaf, (pick(rng, PETALS),))


def flower_pot(rng: np.random.Generator, size: float) -> Model:
    model = Model("plant")
    profile = np.array([(0.3, 0), (0.48, 0.7), (0.53, 0.72), (0.53, 0.82), (0.45, 0.82), (0.44, 0.7)])
    model.lathe(size * profile, (0, 0, 0), stucco("#b8673f"), 12)
    flowers(model, rng, rng.normal((0, 0, 1.0), (0.16, 0.16, 0.08), (4, 3)) * size, 0.42 * size, 110)
    return model


def blades(rng: np.random.Generator, spots: np.ndarray, height: float, width: float) -> Model:
    """A tuft of grass or reeds on each of [count, 3]."""
    model, roots = Model("plant"), np.repeat(spots, 7, axis=0)
    lean = rng.normal(0, 1, roots.shape) * (1, 1, 0)
    roots = roots + 2 * width * lean
    side = width / 2 * normalise(np.cross(_directions(rng, len(roots)), (0, 0, 1)))
    tips = roots + height * (0.22 * lean + np.outer(rng.uniform(0.5, 1, len(roots)), (0, 0, 1)))
    triangles = np.stack([roots - side, roots + side, tips], axis=1)
    for start, colour in enumerate(FRESH):
        share = triangles[start :: len(FRESH)].reshape(-1, 3)
        model.mesh(share, np.arange(len(share)).reshape(-1, 3).tolist(), backlit(colour, 0.35))
    return model
