import io
import shutil
from types import SimpleNamespace

import click
import numpy as np
import psutil
import pytest
import viser
from PIL import Image
from playwright.sync_api import sync_playwright

from cubesplat.geometry import exp, normalise, transform_points
from cubesplat.splatting.gaussians import Gaussians
from cubesplat.viewer import viewer as viewer_module
from cubesplat.viewer.page import CURRENT_COLOUR, KEYFRAME_COLOUR, PATH_COLOUR, Page
from cubesplat.viewer.snapshot import Snapshot
from cubesplat.viewer.viewer import Viewer

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
WORLD = exp(np.array([0.5, 0.2, -0.3, 0.3, 0.4, 2.0]))  # nothing is upright by accident
FLOOR, CEILING, SKY = (0, 200, 0), (200, 0, 0), (0, 0, 200)


def hall():
    """A green floor and a red ceiling, with blue sky ahead between them."""
    x, z = np.mgrid[-2:2.1:0.4, -2:2.1:0.4].reshape(2, -1)
    ones = np.ones_like(x)
    points = np.r_[np.c_[x, ones, z], np.c_[x, -ones, z], 500 * normalise(np.c_[x, z, 6 * ones])[::2]]
    scales = np.repeat([[0.25, 0.01, 0.25], [0.25, 0.01, 0.25], [40, 40, 1]], len(x), axis=0)[: len(points)]
    colours = np.repeat([FLOOR, CEILING, SKY], len(x), axis=0)[: len(points)] / 255
    wxyz = np.tile(viser.transforms.SO3.from_matrix(WORLD[:3, :3]).wxyz, (len(points), 1))
    return Gaussians.create(transform_points(WORLD, points), scales, wxyz, 0.99, colours)


def walk(frames):
    return {index: WORLD @ exp(np.array([0.05 * index - 1.5, 0, -0.5, 0, 0, 0])) for index in frames}


def system(poses, gaussians):
    return SimpleNamespace(poses=lambda: poses, keyframe_indices=lambda: list(poses)[::4], gaussians=lambda: gaussians)


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--enable-unsafe-swiftshader"])
        page = browser.new_page(viewport={"width": 800, "height": 360})
        page.set_default_timeout(120_000)
        yield page
        browser.close()


def wait_for(page, holds):
    """Until `holds(rows)`, where `rows(colour)` gives the row of each pixel of that colour left of the controls."""
    for _ in range(100):
        picture = np.array(Image.open(io.BytesIO(page.screenshot())).convert("RGB"), int)[:, :460]
        if holds(lambda colour, picture=picture: np.nonzero(np.abs(picture - colour).max(axis=-1) < 80)[0]):
            return
        page.wait_for_timeout(700)
    pytest.fail("the page never showed it")


def test_the_page_shows_a_growing_map_upright_and_asks_no_other_host(page, tmp_path, monkeypatch):
    monkeypatch.setattr(viewer_module, "_INTERVAL", 0)
    monkeypatch.setattr(viewer_module, "_SHARE", np.inf)
    addresses, errors = [], []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    with Viewer(tmp_path / "<b>*é*", port=0) as viewer:
        page.goto(viewer.url)
        page.locator(".mantine-Notification-closeButton").dispatch_event("click")
        while not viewer.server.get_clients():
            page.wait_for_timeout(100)
        viewer.observe(system(walk([0]), Gaussians.empty()), 0)  # before the map starts
        viewer.observe(system(walk([*range(8), *range(10, 21)]), hall()), 20)
        lines = PATH_COLOUR, KEYFRAME_COLOUR, CURRENT_COLOUR
        wait_for(page, lambda rows: len(rows(FLOOR)) > 9000 and all(len(rows(colour)) > 10 for colour in lines))
        values = page.locator("input").evaluate_all("inputs => inputs.map(input => input.value)")
        assert {"<b>*é*", "303 splats, 5 keyframes", "20"} <= set(values)

        page.get_by_label("Cut away").dispatch_event("click")
        wait_for(page, lambda rows: len(rows(CEILING)) > 9000 and not len(rows(PATH_COLOUR)))

        page.get_by_role("button", name="Camera").dispatch_event("click")
        wait_for(page, lambda rows: min(len(rows(colour)) for colour in (FLOOR, CEILING, SKY)) > 2000)
        wait_for(page, lambda rows: rows(CEILING).max() < 180 < rows(FLOOR).min())

        (client,) = viewer.server.get_clients().values()
        page.locator("input[value='20']:visible").fill("9")  # a lost frame
        wait_for(page, lambda _: np.allclose(client.camera.position, walk([7])[7][:3, 3], atol=1e-3))
    assert not errors
    assert all(address.removeprefix("blob:").startswith((viewer.url, "data:")) for address in addresses)


def test_the_splats_keep_their_shape_and_the_background_ignores_the_cut():
    snapshot = Snapshot(walk(range(5)), [0], hall())
    centres, covariances, _, _ = snapshot.splats(background=False, below=snapshot.survey.ceiling)
    assert len(centres) == 121
    assert WORLD[:3, :3].T @ covariances[0] @ WORLD[:3, :3] == pytest.approx(np.diag([0.25, 0.01, 0.25]) ** 2, abs=1e-6)
    assert len(snapshot.splats(background=True, below=-np.inf)[0]) == 61


def test_it_listens_on_loopback_alone_and_never_shares(tmp_path, monkeypatch):
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *_: pytest.fail("a tunnel was opened"))
    with Viewer(tmp_path, port=0) as first, Viewer(tmp_path, port=first.server.get_port()) as second:
        listening = [c.laddr for c in psutil.Process().net_connections() if c.status == psutil.CONN_LISTEN]
        ports = {first.server.get_port(), second.server.get_port()}
        assert [ip for ip, port in listening if port in ports] == ["127.0.0.1"] * 2
        assert first.server.request_share_url() is None


def test_a_run_that_nobody_watches_is_left_alone(tmp_path):
    with Viewer(tmp_path, port=0) as viewer:
        viewer.observe(SimpleNamespace(poses=lambda: pytest.fail("the system was asked")), 0)


@pytest.fixture
def shown(monkeypatch):
    """The snapshots that reach the page. Ctrl-C comes as soon as the command waits."""
    snapshots, show = [], Page.show

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(viser.ViserServer, "sleep_forever", interrupt)
    monkeypatch.setattr(click, "launch", lambda url: None)
    monkeypatch.setattr(Page, "show", lambda page, snapshot: snapshots.append(snapshot) or show(page, snapshot))
    return snapshots


def test_view_shows_the_stored_run_until_interrupted(cubesplat, finished_run, shown, tmp_path):
    result = cubesplat("view", finished_run, "--port", 0)
    assert (result.exit_code, "http://127.0.0.1:" in result.output) == (0, True)
    assert [len(snapshot.poses) for snapshot in shown] == [25]
    assert "holds no run.json" in cubesplat("view", tmp_path).output


def test_run_view_shows_the_map_growing_and_then_the_saved_one(cubesplat, sequence, shown, tmp_path, monkeypatch):
    monkeypatch.setattr(viewer_module, "_INTERVAL", 0)
    monkeypatch.setattr(viewer_module, "_SHARE", np.inf)
    with monkeypatch.context() as patch:
        patch.setattr(Viewer, "_watched", True)
        options = "--stop", 12, "--face-size", 64, "--device", "cpu"
        assert cubesplat("run", sequence, "--out", tmp_path, "--view", *options).exit_code == 0
    assert [len(snapshot.poses) for snapshot in shown] == [*range(1, 13), 12]
    assert 0 == len(shown[0].gaussians) < len(shown[-2].gaussians)
