"""A scene file made of boxes, with a closed form for what any ray hits."""

from itertools import product

import numpy as np
from PIL import Image

# The room's ceiling is left out, so there is sky. The pane is clear, and the card is cut out in stripes.
BOXES = {
    "floor": ((-3, -2.5, -0.1), (3, 2.5, 0)),
    "wall_north": ((-3, 2.5, 0), (3, 2.6, 3)),
    "wall_south": ((-3, -2.6, 0), (3, -2.5, 3)),
    "wall_east": ((3, -2.6, 0), (3.1, 2.6, 3)),
    "wall_west": ((-3.1, -2.6, 0), (-3, 2.6, 3)),
    "cabinet": ((0.3, 0.8, 0), (0.9, 1.3, 2.2)),
    "glass": ((-1.5, -1.32, 0.5), (-0.3, -1.3, 2.2)),
    "plant": ((0.4, -1.32, 0.5), (1.6, -1.3, 2.2)),
}
_MATERIALS = {"glass": "Kd 1 1 1\nd 0.05", "plant": "Kd 0 1 0\nmap_d stripes.png"}
_SIDES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
KEYPOSES = "-0.3 -0.1 1.4 10 5 -8\n-0.1 0.05 1.5 22 -4 3\n0.15 0 1.45 28 2 9\n"


def write_obj(path, meshes, materials):
    """`meshes` maps names to quads [N, 4, 3] with z up; an OBJ has y up."""
    lines, count = [f"mtllib {path.stem}.mtl", "vt 0 0", "vt 1 0", "vt 1 1", "vt 0 1"], 0
    for name, quads in meshes.items():
        lines += [f"o {name}", f"usemtl {name}"]
        for quad in quads:
            lines += [f"v {x} {z} {-y}" for x, y, z in quad]
            lines.append("f " + " ".join(f"{count + corner}/{corner}" for corner in range(1, 5)))
            count += 4
    path.write_text("\n".join(lines) + "\n")
    path.with_suffix(".mtl").write_text("".join(f"newmtl {name}\n{text}\n" for name, text in materials.items()))
    return path


def write_room(folder):
    """The scene, and the other arguments of a render."""
    folder.mkdir(exist_ok=True)
    blocks = np.random.default_rng(0).integers(30, 255, (6, 6, 3), np.uint8)
    Image.fromarray(blocks).resize((96, 96), Image.Resampling.NEAREST).save(folder / "blocks.png")
    stripes = np.zeros((64, 64, 4), np.uint8)
    stripes[:, np.arange(64) // 16 % 2 == 0] = 255
    Image.fromarray(stripes).save(folder / "stripes.png")
    meshes = {name: np.array(list(product(*np.transpose(box))))[list(map(list, _SIDES))] for name, box in BOXES.items()}
    scene = write_obj(folder / "room.obj", meshes, {name: _MATERIALS.get(name, "map_Kd blocks.png") for name in BOXES})
    (folder / "keyposes.txt").write_text(KEYPOSES)
    (folder / "classes.json").write_text('{"cabinet": "pillar"}')
    return {"scene": scene, "trajectory": folder / "keyposes.txt", "classes": folder / "classes.json"}


def cast(origin, directions):
    """Range (infinite for the sky), the box's name and the normal in the world, for unit directions [..., 3]."""
    corners = (np.array(list(BOXES.values()), float) - origin) / directions[..., None, None, :]
    enter, leave = corners.min(axis=-2), corners.max(axis=-2).min(axis=-1)
    ranges = np.where((enter.max(axis=-1) < leave) & (leave > 0), enter.max(axis=-1), np.inf)
    box, nearest = ranges.argmin(axis=-1), ranges.min(axis=-1)
    axis = np.take_along_axis(enter.argmax(axis=-1), box[..., None], -1)[..., 0]
    normals = -np.eye(3)[axis] * np.sign(directions) * np.isfinite(nearest)[..., None]
    return nearest, np.where(np.isfinite(nearest), np.array(list(BOXES))[box], "sky"), normals


def seen_from(world_from_camera, rays):
    return cast(world_from_camera[:3, 3], rays @ world_from_camera[:3, :3].T)


def distance_to_surface(points):
    low, high = np.swapaxes(list(BOXES.values()), 0, 1)
    return np.abs(np.maximum(low - points[..., None, :], points[..., None, :] - high).max(axis=-1)).min(axis=-1)
