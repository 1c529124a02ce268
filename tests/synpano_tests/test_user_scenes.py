"""A user's .blend, glTF and OBJ files. `user_scenes.py` makes and stages them."""

import pickle
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from blender_scenes import CLASSES
from cubesplat.errors import CubeSplatError
from synpano.paths import plan
from synpano.scene_file import Labeller, read_mapping
from synpano.session import blender_session
from synpano.settings import Settings


@pytest.fixture(scope="module")
def staged(blender, tmp_path_factory):
    folder = tmp_path_factory.mktemp("my scènes")
    subprocess.run([sys.executable, "-P", Path(__file__).with_name("user_scenes.py"), folder], check=True, cwd=folder)
    return pickle.loads((folder / "results.pickle").read_bytes())


def census(survey):
    return Counter(survey.classes[label] for label in survey.instance_classes[1:])


def extent(survey, name):
    return np.ptp(survey.triangles[survey.labelled([name])], axis=(0, 1))


def notes(result):
    return "\n".join(result[0].notes)


def test_scripts_and_drivers_never_run(staged):
    assert staged["ran when trusted"] == {"script", "object", "material"} and staged["bed when trusted"] > 100
    assert staged["ran when staged"] == set()
    for name in ("code.blend", "linked code.blend"):
        survey, _ = staged[name]
        assert survey.triangles[survey.labelled(["bed"])][..., 2].max() == pytest.approx(5.4)
        assert "drivers (3) are not run" in notes(staged[name])


@pytest.mark.parametrize("name", ["house.blend", "house.glb", "house.obj"])
def test_the_camera_finds_the_room_and_does_not_leave_by_the_open_door(staged, name):
    survey, _ = staged[name]
    places = plan(survey, "roam", 1500, 0).positions(np.arange(1500))
    assert survey.indoor and (np.abs(places - (40, 0, 6.6)) < (3, 4, 0.4)).all()
    np.testing.assert_allclose(extent(survey, "table"), (2.5, 2.5, 0.1), atol=1e-4)


def test_modifiers_instances_and_other_objects_are_as_blender_renders_them(staged):
    survey, _ = staged["house.blend"]
    alone = dict.fromkeys(["ceiling", "table", "lamp", "box", "bed", "robot", "bag", "clock", "sign", "plant"], 1)
    assert census(survey) == {"wall": 4, "chair": 2, "book": 3, "unlabelled": 2, **alone}
    np.testing.assert_allclose(extent(survey, "box"), (0.9, 0.3, 0.3), atol=1e-4)
    np.testing.assert_allclose(extent(survey, "chair"), (2.4, 0.4, 0.4), atol=1e-4)
    np.testing.assert_allclose(extent(survey, "bag"), 0.4, atol=1e-4)
    assert survey.labelled(["clock"]).sum() == 12 * 16
    assert "left out 2 volume" in notes(staged["house.blend"]) and "left out 1 hair" in notes(staged["house.blend"])


def test_a_mapping_overrides_names_and_adds_classes(staged):
    survey, _ = staged["mapped"]
    assert [census(survey)[name] for name in ("rock", "bench", "building", "wall", "table")] == [1, 2, 4, 0, 1]
    assert survey.classes[: len(CLASSES)] == CLASSES
    assert "label nothing: Piano" in notes(staged["mapped"]) and "unlabelled (Plane)" in notes(staged["mapped"])


def test_what_is_missing_is_named(staged):
    for name in ("house.blend", "house.obj", "apart/house.gltf"):
        assert "textures are missing, so plain colours stand in (cloth.png)" in notes(staged[f"{name} without cloth"])
    assert "textures" not in notes(staged["house.blend"]) + notes(staged["house.obj"]) + notes(staged["house.glb"])
    assert ".mtl" in notes(staged["missing materials"]) and "moved.blend" in notes(staged["unlinked.blend"])


def test_lamps_are_added_only_where_there_are_none(staged):
    assert "no lights" not in notes(staged["house.blend"]) and len(staged["house.blend"][1]) == 1
    assert "no lights" in notes(staged["house.obj"])
    kinds, places = zip(*staged["house.obj"][1], strict=True)
    assert set(kinds) == {"POINT"} and (np.abs(np.array(places) - (40, 0, 6.5)) < (3, 4, 1.5)).all()
    assert [kind for kind, _ in staged["village.blend"][1]] == ["SUN"]


def test_the_digest_follows_the_textures(staged):
    assert staged["house.blend"][0].digest == staged["again"][0].digest != staged["repainted"][0].digest


@pytest.mark.parametrize(
    ("name", "centre", "reach"),
    [("village.blend", (100, 0, 2.6), (30, 30, 1.4)), ("roam.blend", (90, -10, 2.5), (5, 4, 1))],
)
def test_outdoors_the_camera_stays_by_the_houses_or_in_the_roam_box(staged, name, centre, reach):
    survey, _ = staged[name]
    places = plan(survey, "roam", 600, 0).positions(np.arange(600))
    assert not survey.indoor and (np.abs(places - centre) < reach).all()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("broken.blend", "cannot read"),
        ("broken.glb", "cannot read"),
        ("missing buffer", "house.bin"),
        ("broken.obj", "no surfaces"),
        ("empty.blend", "no surfaces"),
        ("tiny.obj", "in metres"),
        ("huge.blend", "over the limit"),
    ],
)
def test_a_bad_scene_is_refused_in_one_line(staged, name, message):
    assert isinstance(staged[name], CubeSplatError) and message in str(staged[name]) and "\n" not in str(staged[name])


@pytest.mark.parametrize(
    ("names", "label"),
    [
        (["FloorLamp.003"], "lamp"),
        (["SM_wall_clock_01"], "clock"),
        (["TV"], "device"),
        (["Cube", "Benches"], "bench"),
        (["Wallet", "Skylight"], "unlabelled"),
        (["Prop[2].001", "Walls"], "toy"),
    ],
)
def test_classes_come_from_whole_words(names, label):
    assert Labeller({"prop[2]": "toy"}).label(names) == label


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_mapping_is_read_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "classes.json").write_text('{\r\n "Chaise é*": " Chair"\r\n}', encoding)
    assert read_mapping(tmp_path / "classes.json") == {"Chaise é*": "chair"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Seat,chair", "must be JSON"),
        ('{"chair": ["Seat"]}', "does not map"),
        ('{"Dome": "sky"}', "sky"),
        (str({f"a{n}": f"b{n}" for n in range(256)}).replace("'", '"'), "over 256"),
    ],
)
def test_a_bad_mapping_is_refused(tmp_path, text, message):
    (tmp_path / "classes.json").write_text(text)
    with pytest.raises(CubeSplatError, match=message):
        read_mapping(tmp_path / "classes.json")


def test_a_downloaded_classroom_is_filmed_from_inside(blender, reference_data):
    with blender_session() as session:
        survey = session.build(Settings(str(reference_data / "samples/scenes/classroom.blend"), "roam", 0, 60, 64, 1))
    assert survey.indoor and census(survey)["chair"] > 0
    assert (np.abs(plan(survey, "roam", 60, 0).positions(np.arange(60)) - (0, 0, 1.6)) < (4, 6, 0.4)).all()
