"""The sweep stereo beside OpenCV's semi-global matcher."""

from collections.abc import Callable, Iterator
from functools import partial

import cv2

from benchmarks.subject import Subject
from benchmarks.table import Row
from benchmarks.timing import best
from cubesplat.cameras.faces import grey, shrink
from cubesplat.cameras.rig import Rig
from cubesplat.depth.prior import Depth
from cubesplat.depth.stereo import Stereo, choose_sources
from cubesplat.depth.sweep import HYPOTHESES
from cubesplat.slam.startup import DISTANCE


def last_depth(subject: Subject, rig: Rig) -> Callable[[], Depth]:
    return partial(Stereo(rig), subject.keyframes[-1], subject.keyframes[:-1], DISTANCE)


def stereo(subject: Subject) -> Iterator[Row]:
    ours, (*others, keyframe) = last_depth(subject, subject.cube), subject.keyframes
    size, sources = ours().inverse_range.shape[1], choose_sources(keyframe, others, DISTANCE)
    # The matcher skips a column for each disparity, so it gets that many more.
    faces, *partners = (
        [cv2.copyMakeBorder(face, 0, 0, HYPOTHESES, 0, cv2.BORDER_REFLECT) for face in grey(shrink(frame.faces, size))]
        for frame in (keyframe, *sources)
    )
    matcher = cv2.StereoSGBM.create(0, HYPOTHESES, 5, 200, 800, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    peer = best(lambda: [matcher.compute(*pair) for partner in partners for pair in zip(faces, partner, strict=True)])
    notes = f"six {size}² faces, {len(sources)} sources, {HYPOTHESES} hypotheses; the peer's pairs are not rectified"
    yield Row("Stereo for a keyframe", best(ours), "OpenCV's SGBM on each pair", peer, notes)
