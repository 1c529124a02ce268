"""Repeating, resuming and replacing a render."""

import json
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from PIL import Image

import synpano
from cubesplat.cameras.scaramuzza import PALVIO, write_calibration
from cubesplat.errors import CubeSplatError
from cubesplat.files import atomic, find_drafts, sha256, sole_writer
from tests.synpano_tests import box_room

RENDER = """
import json, sys, time, synpano
def pause(done, total):
    if done == 2:
        print(flush=True)
        time.sleep(60)
synpano.render("classroom", sys.argv[1], on_frame=pause, **json.loads(sys.argv[2]))
"""


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != ".lock"]
    return {str(path.relative_to(folder)): sha256(path) for path in files}


def edit_record(folder, change):
    record = json.loads((folder / "sequence.json").read_text())
    change(record)
    (folder / "sequence.json").write_text(json.dumps(record))


def refused(folder, message, **arguments):
    before = contents(folder)
    with pytest.raises(CubeSplatError, match=message):
        synpano.render(**{"scene": "classroom", "out": folder} | arguments)
    assert contents(folder) == before


def test_a_killed_render_takes_blender_with_it_and_resumes_to_the_same_bytes(rendered, tiny, tmp_path, monkeypatch):
    out, scratch = tmp_path / "out", tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with subprocess.Popen([sys.executable, "-c", RENDER, out, json.dumps(tiny)], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"\n"
        assert any(scratch.iterdir())
        parent.kill()
    deadline = time.monotonic() + 20
    while any(scratch.iterdir()):  # the child's last act is to remove its scratch folder
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not (out / "rgb.txt").exists() and not (out / "sequence.json").exists()
    refused(out, "seed 3, not 4", **tiny | {"seed": 4})

    (out / "rgb" / ".000002.4321.png").write_bytes(b"half a frame")
    calls = []
    synpano.render("classroom", out, on_frame=lambda *call: calls.append(call), **tiny)
    assert calls == [(0, 5), (2, 5), (3, 5), (4, 5), (5, 5)]
    assert contents(out) == contents(rendered)


def test_only_drafts_of_the_named_files_are_found(tmp_path):
    with atomic(tmp_path / "rgb/000002.png") as draft, atomic(draft) as inner:
        for path in (
            draft,
            inner,
            *(draft.with_name(name) for name in (".000002.png", ".000003.7.png", "000002.7.png")),
        ):
            path.touch()
        assert set(find_drafts(tmp_path, ["rgb/000002.png", "depth/000002.tiff"])) == {draft, inner}


def test_a_finished_sequence_returns_without_blender(copied, tiny, monkeypatch):
    monkeypatch.setattr("synpano.session.WORKER", ("-c", "raise SystemExit(1)"))
    calls = []
    assert synpano.render("classroom", copied, on_frame=lambda *call: calls.append(call), **tiny) == copied
    assert calls == [(0, 5), (5, 5)]


@pytest.mark.parametrize(
    "change",
    [{"seed": 4}, {"frames": 6}, {"width": 64}, {"trajectory": "walk"}, {"flow": True}, {"renderer": "path-traced"}],
)
def test_other_settings_are_refused(copied, tiny, change):
    refused(copied, f"different sequence .{next(iter(change))}.*--overwrite", **tiny | change)


def test_another_blender_is_refused(copied, tiny):
    edit_record(copied, lambda record: record["versions"].update(blender="4.2.0"))
    refused(copied, "Blender 4.2.0", **tiny)


def test_another_version_of_the_scene_is_refused(copied, tiny):
    edit_record(copied, lambda record: record.update(scene_digest="0", versions=record["versions"] | {"code": "0"}))
    refused(copied, "another version of the scene", **tiny)


def test_an_edited_file_is_restored_only_with_overwrite(rendered, copied, tiny):
    shutil.copy(copied / "rgb/000000.png", copied / "rgb/000001.png")
    (copied / "cloud.ply").unlink()
    refused(copied, "rgb/000001.png has changed", **tiny)
    synpano.render("classroom", copied, overwrite=True, **tiny)
    assert contents(copied) == contents(rendered)


def test_overwrite_removes_only_what_the_generator_wrote(rendered, copied, capfd):
    mine = {"notes.txt", "rgb/000099.png", "depth/.hidden.1.tiff"}
    for name in mine:
        (copied / name).write_text("mine")
    synpano.render("classroom", copied, frames=2, width=32, seed=4, overwrite=True)
    new, old = (json.loads((folder / "sequence.json").read_text()) for folder in (copied, rendered))
    assert set(contents(copied)) == mine | {"sequence.json", *new["checksums"]}
    assert len(new["checksums"]) == 2 * 4 + 4
    assert new["scene_digest"] != old["scene_digest"] and new["keyposes"][0] != old["keyposes"][0]
    assert capfd.readouterr() == ("", "")


@pytest.mark.usefixtures("rendered")
@pytest.mark.parametrize(
    ("name", "overwrite", "message"),
    [
        ("notes.txt", False, "other files, such as notes.txt"),
        ("rgb.txt", True, "in the way"),
        ("sequence.json", True, "in the way"),
    ],
)
def test_foreign_files_are_left_alone(tmp_path, tiny, name, overwrite, message):
    (tmp_path / name).write_text("[]")
    refused(tmp_path, message, overwrite=overwrite, **tiny)


def test_a_folder_has_one_writer(copied, tiny):
    with sole_writer(copied):
        refused(copied, "another process", **tiny)


def test_frames_of_other_code_are_not_continued(copied, tiny):
    (copied / "depth/000003.tiff").unlink()
    edit_record(copied, lambda record: record["versions"].update(code="0"))
    refused(copied, "begun by another version of CubeSplat", **tiny)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("room.obj", "v 0.9 ", "v 0.8 "), ("keyposes.txt", "1.45", "1.46"), ("classes.json", "pillar", "post")],
)
def test_a_changed_input_file_is_refused(panoramas, room_options, tmp_path, file, old, new):
    copy, files = shutil.copytree(panoramas.folder, tmp_path / "copy"), box_room.write_room(tmp_path / "moved")
    (tmp_path / "moved" / file).write_text((tmp_path / "moved" / file).read_text().replace(old, new))
    refused(copy, f"{file} has changed", imu_noise=0, **room_options | files)


def test_a_changed_texture_is_refused(panoramas, room_options, tmp_path):
    copy, files = shutil.copytree(panoramas.folder, tmp_path / "copy"), box_room.write_room(tmp_path / "moved")
    Image.new("RGB", (96, 96), "red").save(tmp_path / "moved/blocks.png")
    refused(copy, "another version of the scene", imu_noise=0, **room_options | files)


def test_a_changed_calibration_is_refused(annuli, lens_options, tmp_path):
    write_calibration(tmp_path / "lens.txt", replace(PALVIO, centre=(645, 486)))
    copy = shutil.copytree(annuli.folder, tmp_path / "copy")
    for change in ({"camera": tmp_path / "lens.txt"}, {"field": (40, 110)}, {"camera": "equirect"}):
        refused(copy, "another camera or calibration", **lens_options | change)


def test_moved_inputs_resume_to_the_same_degraded_frames_with_the_estimate_first(annuli, lens_options, tmp_path):
    copy, files = shutil.copytree(annuli.folder, tmp_path / "copy"), box_room.write_room(tmp_path / "moved")
    for name in ("rgb/000002.png", "flow/000004.flo", "imu.csv"):
        (copy / name).unlink()
    events = []
    synpano.render(out=copy, on_note=events.append, on_frame=lambda *call: events.append(call), **lens_options | files)
    assert events[0].startswith("2 frames to render: about 1 MB and ")
    assert set(annuli.record["notes"]) < set(events) and any("light" in note for note in annuli.record["notes"])
    assert contents(copy) == contents(annuli.folder)


def test_a_preview_is_one_picture_beside_the_default_folder(cubesplat, blender, room_options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = "synpano", "render", "--scene", room_options["scene"], "--trajectory", "walk", "--size", "small"
    assert cubesplat(*command, "--preview").exit_code == 0
    assert list(contents(tmp_path)) == ["data/room-obj-walk-small-preview.png"]
    assert "--overwrite" in cubesplat(*command, "--preview").stderr
