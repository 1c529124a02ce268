"""Video files, as cameras and editors write them."""

import json
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from cubesplat.errors import CubeSplatError
from cubesplat.sequences.sequence import open_sequence
from cubesplat.sequences.trajectory import read_trajectory
from tests import room

COUNT = 24


@pytest.fixture(scope="module")
def images():
    return room.panoramas(room.path(2 * COUNT)[::2], 128)


def write_video(path, images, times=None, pixels="yuv420p", codec="libx264", rotation=0, matrix=None, options=None):
    """Times are in milliseconds. There are key frames at intervals, and B-frames between them."""
    with av.open(str(path), "w", options=options or {}) as file:
        stream = file.add_stream(codec, rate=25, options={"crf": "12", "g": "8", "x265-params": "log-level=none"})
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt, stream.codec_context.time_base = pixels, Fraction(1, 1000)
        if matrix:
            stream.codec_context.colorspace = 1  # BT.709
        if rotation:
            stream.set_display_rotation(rotation)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            frame = frame.reformat(format=pixels, dst_colorspace=matrix)
            frame.pts, frame.time_base = times[index] if times else 40 * index, Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def nearest(image, images):
    return int(np.argmin([np.abs(image.astype(int) - other).mean() for other in images]))


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a walk: 東京.MP4", "libx264", "yuv420p"),
        ("deep.mov", "libx265", "yuv420p10le"),
        ("a.mkv", "libx264", "gray"),
    ],
)
def test_any_frame_is_read_in_any_order(tmp_path, images, name, codec, pixels):
    if pixels == "gray":
        images = [image[..., :1].repeat(3, axis=2) for image in images]
    sequence = open_sequence(write_video(tmp_path / name, images, codec=codec, pixels=pixels))
    np.testing.assert_allclose(sequence.timestamps, np.arange(COUNT) / 25)
    order = [*range(COUNT), 3, 3, 20, 7, 8, 0, COUNT - 1]
    assert [nearest(sequence.read(index), images) for index in order] == order
    assert sequence.name == name[:-4]


def test_a_variable_rate_keeps_its_times_through_a_selection(tmp_path, images):
    times = np.cumsum(np.random.default_rng(0).choice([17, 33, 500], COUNT)).tolist()
    video = write_video(tmp_path / "a.mp4", images, times)
    sequence = open_sequence(video, start=5, stop=22, stride=4)
    np.testing.assert_allclose(sequence.timestamps, (np.array(times[5:22:4]) - times[0]) / 1000)
    assert [nearest(sequence.read(index), images) for index in range(len(sequence))] == [5, 9, 13, 17, 21]
    assert len(open_sequence(video)) == COUNT
    assert sequence.content_hash != open_sequence(video).content_hash


def test_frames_that_a_trim_hides_are_left_out(tmp_path, images):
    sequence = open_sequence(write_video(tmp_path / "a.mp4", images, [40 * (i - 3) for i in range(COUNT)]))
    assert (len(sequence), sequence.timestamps[0], nearest(sequence.read(0), images)) == (COUNT - 3, 0, 3)


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_rotation_metadata_is_applied(tmp_path, images, degrees):
    stored = [np.rot90(image, -degrees // 90) for image in images[:2]]
    image = open_sequence(write_video(tmp_path / "a.mp4", stored, rotation=degrees)).read(0)
    assert np.abs(image.astype(int) - images[0]).mean() < 15


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv420p10le"])
def test_colours_follow_the_matrix_that_the_file_states(tmp_path, pixels):
    image = np.full((64, 128, 3), (40, 200, 90), np.uint8)
    video = write_video(tmp_path / "a.mp4", [image] * 2, pixels=pixels, matrix="ITU709")
    np.testing.assert_allclose(open_sequence(video).read(0), image, atol=3)


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})],
)
def test_a_truncated_video_reads_up_to_the_cut_and_then_says_so(tmp_path, images, name, options):
    video = write_video(tmp_path / name, images, options=options)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 6 // 10])
    sequence, found = open_sequence(video), []
    assert len(sequence) == pytest.approx(COUNT, abs=1)
    with pytest.raises(CubeSplatError, match="cut short or damaged at frame"):
        for index in range(len(sequence)):
            found.append(nearest(sequence.read(index), images))
    assert len(found) > 8 and found == sorted(set(found))


def test_files_that_are_no_usable_video_are_refused(tmp_path, images):
    video = write_video(tmp_path / "a.mp4", images)
    whole = video.read_bytes()
    for data in (whole[: len(whole) // 2], b"", b"not a video"):  # the index of an MP4 is at its end
        video.write_bytes(data)
        with pytest.raises(CubeSplatError, match="cannot open"):
            open_sequence(video)
    with pytest.raises(CubeSplatError, match=r"frame 0 of .* is 96×64, not 2:1: stitch"):
        open_sequence(write_video(video, [images[0][:, :96]]))
    with pytest.raises(CubeSplatError, match="12400×64: resize"):
        open_sequence(write_video(video, [np.zeros((64, 12400, 3), np.uint8)]))


def test_a_slow_truncated_video_with_a_rig_in_view_keeps_its_path(cubesplat, tmp_path):
    poses, mask = room.path(20), np.full((256, 512), 255, np.uint8)
    mask[170:, 200:310] = 0
    rig = np.random.default_rng(0).integers(0, 255, (32, 64, 3), np.uint8).repeat(8, axis=0).repeat(8, axis=1)
    frames = [np.where(mask[..., None], image, rig) for image in room.panoramas(poses)]
    video = write_video(tmp_path / "a walk.mkv", frames, [500 * index for index in range(20)])
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 8 // 10])
    Image.fromarray(mask).save(tmp_path / "rig.png")
    cubesplat("run", video, "--mask", tmp_path / "rig.png", "--out", tmp_path / "run", "--device", "cpu")
    record = json.loads((tmp_path / "run/run.json").read_text())
    assert (record["status"], "cut short" in record["reason"]) == ("partial", True)
    estimate = read_trajectory(tmp_path / "run/trajectory.txt")
    truth = poses[(2 * estimate.timestamps).round().astype(int)]
    turns = [np.linalg.inv(path[0]) @ path for path in (estimate.world_from_camera, truth)]
    assert len(estimate) >= 10
    np.testing.assert_allclose(turns[0][:, :3, :3], turns[1][:, :3, :3], atol=0.01)
