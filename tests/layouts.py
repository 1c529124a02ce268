"""The analytic room, written as each data set stores its sequences. Nothing here uses the readers' conversions."""

import json

import cv2
import numpy as np
from PIL import Image
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from tests import room

TYPES = get_typestore(Stores.ROS1_NOETIC)
PALVIO_TOPIC = "/mindvision/mindvision/left/image_mono"
EPOCH = 1_640_000_000


def through_lens(lens, world_from_camera):
    return room.colours(lens.rays(), world_from_camera) * lens.mask()[..., None]


def save_all(folder, names, images):
    folder.mkdir(parents=True)
    for name, image in zip(names, images, strict=True):
        Image.fromarray(image).save(folder / name, compress_level=1)


def blender_axes(pose):
    """x right, y up, z back."""
    return pose * (1, -1, -1, 1)


def synpano(folder, images, poses):
    names = [f"{index:04d}.png" for index in range(len(images))]
    save_all(folder / "images", names, images)
    rows = ["# frame_id image_name x y z qx qy qz qw"]
    for index, pose in enumerate(poses):
        xyzw = Rotation.from_matrix(blender_axes(pose)[:3, :3]).as_quat() * (-1) ** index
        rows.append(" ".join(map(str, [index, names[index], *pose[:3, 3], *xyzw])))
    (folder / "groundtruth.txt").write_text("\n".join(rows))


def vo360(folder, images, poses):
    """Left-handed. Mirroring z negates a quaternion's x and y."""
    names = [f"Frame_{index:05d}_FinalColor.png" for index in range(len(images))]
    save_all(folder / "images", names, images)
    rows = ["#frame name x y z qx qy qz qw"]
    for index, pose in enumerate(poses):
        xyzw = Rotation.from_matrix(blender_axes(pose)[:3, :3]).as_quat() * (-1, -1, 1, 1)
        rows.append(" ".join(map(str, [index + 1, names[index], *pose[:3, 3] * (1, 1, -1), *xyzw])))
    (folder / "groundtruth.txt").write_text("\n".join(rows))


def omniblender(folder, images, poses, indoor=True):
    save_all(folder / "images", [f"{index}.png" for index in range(len(images))], images)
    frames = [
        {"file_path": f"{i}.png", "transform_matrix": blender_axes(pose).tolist()} for i, pose in enumerate(poses)
    ]
    (folder / "transform.json").write_text(json.dumps({"indoor": indoor, "frames": frames[::-1]}))


def openmvg(folder, images, poses, one_file=False):
    """Keys start at 1."""
    names = [f"R{index + 8}.png" for index in range(len(images))]
    save_all(folder / ("images" if one_file else "imgs"), names, images)
    views = [
        {"key": i, "value": {"ptr_wrapper": {"data": {"filename": name, "id_view": i, "id_pose": i + 1}}}}
        for i, name in enumerate(names)
    ]
    extrinsics = [
        {"key": i + 1, "value": {"rotation": np.linalg.inv(pose)[:3, :3].tolist(), "center": pose[:3, 3].tolist()}}
        for i, pose in enumerate(poses)
    ]
    if one_file:
        (folder / "sfm_data.json").write_text(json.dumps({"views": views, "extrinsics": extrinsics}))
    else:
        (folder / "data_views.json").write_text(json.dumps({"views": views, "extrinsics": []}))
        (folder / "data_extrinsics.json").write_text(json.dumps({"views": [], "extrinsics": extrinsics}))


def message(kind, *values):
    return TYPES.types[kind.replace("/", "/msg/")](*values)


def header(time):
    return message("std_msgs/Header", 0, message("builtin_interfaces/Time", *divmod(round(time * 1e9), 10**9)), "")


def image_message(time, pixels, encoding):
    """Rows are padded, as some drivers pad them."""
    if encoding == "png":
        return message("sensor_msgs/CompressedImage", header(time), "png", cv2.imencode(".png", pixels)[1].ravel())
    rows = np.pad(np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, 4)))
    return message("sensor_msgs/Image", header(time), *pixels.shape[:2], encoding, 0, rows.shape[1], rows.ravel())


def odometry_message(time, pose):
    place = message("geometry_msgs/Point", *pose[:3, 3])
    turn = message("geometry_msgs/Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
    still, spread = message("geometry_msgs/Vector3", 0, 0, 0), np.zeros(36)
    where = message("geometry_msgs/PoseWithCovariance", message("geometry_msgs/Pose", place, turn), spread)
    twist = message("geometry_msgs/TwistWithCovariance", message("geometry_msgs/Twist", still, still), spread)
    return message("nav_msgs/Odometry", header(time), "", where, twist)


def write_bag(path, topics):
    """Each message is recorded 20 ms after its stamp."""
    with Writer(path) as bag:
        for topic, messages in topics.items():
            link = bag.add_connection(topic, messages[0].__msgtype__, typestore=TYPES)
            for sent in messages:
                recorded = sent.header.stamp.sec * 10**9 + sent.header.stamp.nanosec + 20_000_000
                bag.write(link, recorded, TYPES.serialize_ros1(sent, sent.__msgtype__))
    return path


def palvio(path, images, poses):
    """Frames at 15 Hz, with a second camera. `poses` are at 30 Hz, and begin one step before the first frame."""
    frames = [image_message(EPOCH + i / 15, image[..., 1], "mono8") for i, image in enumerate(images)]
    vicon = [odometry_message(EPOCH + (i - 1) / 30, pose) for i, pose in enumerate(poses)]
    other = [image_message(EPOCH, np.zeros((64, 64), np.uint8), "mono8")]
    return write_bag(
        path, {"/camera/infra1": other, PALVIO_TOPIC: frames} | ({"/vicon/pal/pal": vicon} if vicon else {})
    )
