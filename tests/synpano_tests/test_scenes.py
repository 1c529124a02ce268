"""Every built-in scene: it builds, follows its seed, is labelled, has room for a camera and is in the gallery."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from blender_scenes import CLASSES, SCENES
from synpano.paths import plan
from synpano.settings import SIZES

DOCS = Path(__file__).parents[2] / "docs"
every_scene = pytest.mark.parametrize("scene", SCENES)


def build_all(folder, seeds, hash_seed):
    """A function from a scene and one of these seeds to its survey."""
    command = [sys.executable, "-P", Path(__file__).with_name("survey_scenes.py"), folder, *map(str, seeds)]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": str(hash_seed)})
    return lambda scene, seed=0: pickle.loads((folder / f"{scene}-{seed}").read_bytes())


@pytest.fixture(scope="module")
def built(blender, tmp_path_factory):
    return build_all(tmp_path_factory.mktemp("scenes"), [1, 0], hash_seed=1)


@pytest.fixture(scope="module")
def rebuilt(blender, tmp_path_factory):
    """In another process, after other scenes, and with sets in another order."""
    return build_all(tmp_path_factory.mktemp("scenes"), [0], hash_seed=2)


def positions(survey, frames):
    return plan(survey, "roam", frames, seed=0).poses(np.arange(frames))[:, :3, 3]


@every_scene
def test_a_seed_gives_the_same_scene_again(scene, built, rebuilt):
    assert built(scene).digest == rebuilt(scene).digest


@every_scene
def test_another_seed_gives_other_geometry(scene, built):
    assert not np.array_equal(built(scene, 0).triangles, built(scene, 1).triangles)


@every_scene
def test_a_scene_is_furnished_labelled_and_light_enough(scene, built):
    survey = built(scene)
    assert 50_000 < len(survey.triangles) < 500_000
    assert survey.classes == CLASSES
    assert len(set(survey.triangle_classes)) >= 8
    assert not survey.labelled(["sky"]).any()


def test_every_class_is_in_some_scene(built):
    assert {CLASSES[label] for scene in SCENES for label in built(scene).instance_classes} == set(CLASSES)


@every_scene
def test_the_default_path_travels_within_the_scene(scene, built):
    survey = built(scene)
    path = positions(survey, SIZES["standard"].frames)
    floor = survey.triangles[survey.labelled(["floor"])].reshape(-1, 3)
    low, high = (floor.min(axis=0), floor.max(axis=0)) if survey.indoor else survey.roam
    assert (low[:2] < path[:, :2]).all() and (path[:, :2] < high[:2]).all()
    assert np.ptp(path, axis=0).max() > 2


def test_a_long_path_passes_through_the_apartments_doorways(built):
    rooms = np.unique(np.sign(positions(built("apartment"), 600)[:, :2]), axis=0)  # the partitions lie on the axes
    assert len(rooms) >= 3


@every_scene
def test_the_gallery_shows_the_scene(scene):
    picture = DOCS / "images" / f"{scene}.jpg"
    assert f"(images/{picture.name})" in (DOCS / "scenes.md").read_text(encoding="utf-8")
    assert picture.stat().st_size < 120_000
    with Image.open(picture) as image:
        assert image.size == (960, 480)
