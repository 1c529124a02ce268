import numpy as np
import pytest

from cubesplat.geometry import exp
from cubesplat.slam.config import Config
from cubesplat.slam.frame import Frame
from cubesplat.slam.history import History
from cubesplat.slam.keyframes import KeyframeRule
from cubesplat.slam.tracking import Quality

STEADY = Quality(loss=0.02, agreement=0.9, coverage=0.8, distance=2.0)


def at(index, x):
    return Frame(index, np.empty(0), camera_from_world=exp(np.array([x, 0, 0, 0, 0, 0.0])))


@pytest.mark.parametrize(
    ("x", "change", "wanted"),
    [
        (0.05, {}, False),
        (0.1, {}, True),
        (0.1, {"distance": 20.0}, False),
        (0, {"loss": 0.04}, True),
        (0, {"coverage": 0.75}, True),
    ],
)
def test_keyframes_come_from_parallax_loss_and_coverage(x, change, wanted):
    rule = KeyframeRule(Config())
    assert not rule(at(1, 0), at(0, 0), STEADY)
    assert rule(at(2, x), at(0, 0), STEADY._replace(**change)) == wanted


def test_frames_take_their_share_of_a_keyframes_correction():
    history, first, second = History(), at(0, 0), at(2, 0.36)
    history.add_keyframe(first)
    history.add(1, at(1, 0.09).camera_from_world, first)
    history.add_keyframe(second)
    second.camera_from_world = at(2, 0.4).camera_from_world
    assert [pose[0, 3] for pose in history.poses().values()] == pytest.approx([0, 0.1, 0.4])
    assert history.predict(3)[1][0, 3] == pytest.approx(0.7)
