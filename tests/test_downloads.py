"""The experiments for the paper's data sets find their sequences in stand-ins for the downloads."""

import numpy as np
import pytest

from cubesplat.cameras.scaramuzza import PALVIO
from tests import layouts, room

POSES = room.path(3)


def palvio(root):
    frames = [np.zeros((PALVIO.height, PALVIO.width, 3), np.uint8)]
    layouts.palvio(root / "ID01.bag", frames, POSES)
    room.write_images(root / "ID06" / "images", frames)
    (root / "ID06" / "rgb.txt").write_text("5.0 images/0.png")
    return "ID01", "ID06"


def omniblender(root):
    layouts.omniblender(root / "barbershop", room.panoramas(POSES, 128), POSES)
    layouts.omniblender(root / "lone_monk", room.panoramas(POSES, 128, roofless=True), POSES, indoor=False)
    (root / "__MACOSX").mkdir()
    return "barbershop", "lone_monk"


def synpano(root):
    layouts.synpano(root / "indoor" / "apartment", room.panoramas(POSES, 128), POSES)
    layouts.synpano(root / "outdoor" / "yard", room.panoramas(POSES, 128, roofless=True), POSES)
    return "apartment", "yard"


@pytest.mark.parametrize(
    ("experiment", "download"), [("palvio", palvio), ("omniblender", omniblender), ("synpano-released", synpano)]
)
def test_each_sequence_of_a_download_gets_its_jobs(cubesplat, tmp_path, experiment, download):
    (root := tmp_path / "my downloads").mkdir()
    names = download(root)
    result = cubesplat("bench", "--experiment", experiment, "--root", root, "--out", tmp_path / "out", "--dry-run")
    assert result.exit_code == 0, result.output
    assert all(name in result.stdout for name in names)
