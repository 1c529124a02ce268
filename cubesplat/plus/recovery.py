"""A pose for a frame that tracking lost: from a place seen before, or by a wide step from the last keyframe."""

from cubesplat.depth.prior import Depth
from cubesplat.places.chain import Chain
from cubesplat.places.memory import Places
from cubesplat.slam.frame import Frame
from cubesplat.slam.startup import DISTANCE, Start, Startup


def relocalise(places: Places, keyframes: list[Frame], depth: Depth, frame: Frame) -> Frame | None:
    """Set the frame's pose, and return the keyframe that it was found from. `depth` is the last keyframe's."""
    if located := places.locate(places.describe(frame.faces, frame.valid)):
        keyframe = next(keyframe for keyframe in keyframes if keyframe.index == located.key)
        motion = located.camera_from_keyframe
    else:
        keyframe = keyframes[-1]
        if (step := Chain(keyframe.faces, keyframe.valid, depth).add(frame.faces, frame.valid)) is None:
            return None
        motion = step
    frame.camera_from_world = motion @ keyframe.camera_from_world
    return keyframe


def wide_start(startup: Startup, frame: Frame) -> Start | None:
    """A start from the anchor and a frame too far from it for its corners to be followed."""
    if not (anchor := startup.anchor) or frame.held_out:
        return None
    chain = Chain(anchor.faces, anchor.valid, DISTANCE)
    pose = chain.add(frame.faces, frame.valid)
    if pose is None or not pose[:3, 3].any():
        return None
    if start := startup.solve(last_chance=True):  # the frames followed so far have parallax of their own
        return start
    frame.camera_from_world = pose
    return Start([anchor, frame], startup.rotations | {frame.index: pose}, chain.landmarks())
