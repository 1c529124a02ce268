import gc
import weakref

import numpy as np

from cubesplat.slam.drafts import Drafts, draft_size
from cubesplat.slam.frame import Frame


def keyframe(index=0):
    return Frame(index, np.full((6, 256, 256, 3), 90, np.uint8))


def test_drafts_halve_large_faces_and_leave_small_ones():
    assert [draft_size(size) for size in (64, 128, 240, 256, 336, 512)] == [64, 128, 128, 128, 160, 256]


def test_a_draft_is_made_once_until_its_mask_is_replaced():
    drafts, frame = Drafts(256), keyframe()
    (first,) = drafts.of([frame])
    assert first.faces.shape == (6, 128, 128, 3)
    assert drafts.of([frame])[0].faces is first.faces
    frame.valid = np.ones((6, 256, 256), bool)
    frame.valid[2, 21, 40] = False
    assert np.argwhere(~drafts.of([frame])[0].valid).tolist() == [[2, 10, 20]]


def test_drafts_of_keyframes_out_of_use_are_freed():
    drafts = Drafts(256)
    old = weakref.ref(drafts.of([keyframe()])[0].faces)
    assert old() is not None
    drafts.of([keyframe(1)])
    gc.collect()
    assert old() is None
