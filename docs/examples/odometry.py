"""An example of an outside method: follow corners, triangulate them, and locate each frame among the points.

It shares no code with CubeSplat. It shows what a command reads and writes, and is not meant to be accurate.
"""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np
from plyfile import PlyData, PlyElement
from scipy.spatial.transform import Rotation

parser = argparse.ArgumentParser()
parser.add_argument("input", type=Path)
parser.add_argument("output", type=Path)
parser.add_argument("--parallax", type=float, required=True)
args = parser.parse_args()

# What the command is given.
frames = [line.split() for line in (args.input / "rgb.txt").read_text().splitlines() if not line.startswith("#")]
held_out = {int(line) for line in (args.input / "held_out.txt").read_text().split()}
camera = json.loads((args.input / "camera.json").read_text())
K = np.array([[camera["fx"], 0, camera["cx"]], [0, camera["fy"], camera["cy"]], [0, 0, 1]])

tracks: list[dict[int, np.ndarray]] = []  # each corner's pixel, by frame
colours: list[np.ndarray] = []
points: dict[int, np.ndarray] = {}  # by track
poses = {0: np.eye(3, 4)}  # camera-from-world, by frame


def follow(index: int, before: np.ndarray, image: np.ndarray) -> None:
    if not (live := [track for track in tracks if index - 1 in track]):
        return
    old = np.float32([track[index - 1] for track in live])
    new, found, _ = cv2.calcOpticalFlowPyrLK(before, image, old, None, winSize=(9, 9))
    inside = ((new > 4) & (new < len(image) - 5)).all(axis=1)
    for track, pixel, kept in zip(live, new, inside & (found[:, 0] > 0), strict=True):
        if kept:
            track[index] = pixel


def detect(index: int, image: np.ndarray) -> None:
    free = np.full(image.shape[:2], 255, np.uint8)
    for track in tracks:
        if index in track:
            cv2.circle(free, track[index].astype(int), 4, 0, -1)
    corners = cv2.goodFeaturesToTrack(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), 400, 0.005, 4, mask=free)
    for pixel in [] if corners is None else corners[:, 0]:
        tracks.append({index: pixel})
        colours.append(image[int(pixel[1]), int(pixel[0]), ::-1] / 255)


def triangulate(index: int, pose: np.ndarray) -> dict[int, np.ndarray]:
    found = {}
    for number, track in enumerate(tracks):
        if index in track and (first := min(track)) != index and first in poses:
            point = cv2.triangulatePoints(K @ poses[first], K @ pose, track[first], track[index])[:, 0]
            point = point / point[3]
            a, b = (view[:, :3].T @ view @ point for view in (poses[first], pose))
            wide = a @ b < np.cos(np.radians(args.parallax)) * np.linalg.norm(a) * np.linalg.norm(b)
            if wide and (seen := K @ pose @ point)[2] > 0 and np.linalg.norm(seen[:2] / seen[2] - track[index]) < 1:
                found[number] = point[:3]
    return found


def start(index: int) -> None:
    """From the first frame and this one, if they are far enough apart."""
    pairs = np.array([(track[0], track[index]) for track in tracks if 0 in track and index in track])
    if len(pairs) >= 20:
        essential, _ = cv2.findEssentialMat(pairs[:, 0], pairs[:, 1], K, cv2.USAC_ACCURATE, threshold=0.3)
        pose = np.hstack(cv2.recoverPose(essential, pairs[:, 0], pairs[:, 1], K)[1:3])
        if len(found := triangulate(index, pose)) > len(pairs) / 2:
            points.update(found)


def locate(index: int) -> None:
    if len(seen := [number for number in points if index in tracks[number]]) >= 8:
        world, pixels = np.array([points[n] for n in seen]), np.array([tracks[n][index] for n in seen])
        solved, rotation, translation, _ = cv2.solvePnPRansac(world, pixels, K, None, reprojectionError=1.5)
        if solved:
            poses[index] = np.hstack([cv2.Rodrigues(rotation)[0], translation])


before = None
for index, (_, name) in enumerate(frames):
    image = cv2.imread(str(args.input / name))
    follow(index, before, image)
    if not points and index not in held_out:
        start(index)
    for waiting in range(max(poses) + 1, index + 1):
        locate(waiting)
    if index not in held_out:  # a held-out frame gets a pose, and adds nothing to the map
        if points and index in poses:
            points.update(triangulate(index, poses[index]))
        detect(index, image)
    before = image

# What it gives back: TUM rows of world-from-camera, and a round Gaussian on each point.
with (args.output / "trajectory.txt").open("w") as file:
    for index, pose in poses.items():
        rotation = pose[:, :3].T
        print(frames[index][0], *(-rotation @ pose[:, 3]), *Rotation.from_matrix(rotation).as_quat(), file=file)
names = "x y z f_dc_0 f_dc_1 f_dc_2 opacity scale_0 scale_1 scale_2 rot_0 rot_1 rot_2 rot_3"
rows = [
    (*point, *(colours[number] - 0.5) * np.sqrt(4 * np.pi), 2, *[np.log(0.04 * np.linalg.norm(point))] * 3, 1, 0, 0, 0)
    for number, point in points.items()
]
vertices = np.array(rows, [(name, "f4") for name in names.split()])
PlyData([PlyElement.describe(vertices, "vertex")]).write(args.output / "map.ply")
