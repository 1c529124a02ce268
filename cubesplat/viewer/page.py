"""The page: its controls, and the scene that follows them."""

from collections.abc import Callable
from threading import RLock
from typing import Any

import numpy as np
import viser

from cubesplat.depth.prior import SKY_RANGE
from cubesplat.viewer.snapshot import Snapshot, Viewpoint

PATH_COLOUR, KEYFRAME_COLOUR, CURRENT_COLOUR = (255, 120, 0), (0, 170, 255), (255, 0, 200)
_FOV = np.radians(60)  # vertical


class Page:
    def __init__(self, server: viser.ViserServer, title: str) -> None:
        self._server, self._lock = server, RLock()
        self._snapshot: Snapshot | None = None
        self._splats: viser.GaussianSplatHandle | None = None
        self._inside = self._own_cut = self._placed = False
        gui: Any = server.gui  # mypy takes the value of its controls for read-only
        gui.add_text("Run", title, disabled=True)  # not markdown, which would interpret a folder's name
        self._status = gui.add_text("Map", "waiting for frames", disabled=True)
        self._view = gui.add_button_group("View", ("Above", "Camera"))
        self._frame = gui.add_slider("Frame", 0, 1, 1, 0)
        self._path, self._keyframes = gui.add_checkbox("Trajectory", True), gui.add_checkbox("Keyframes", True)
        self._background, self._cut = gui.add_checkbox("Background", False), gui.add_checkbox("Cut away", False)
        self._height = gui.add_slider("Cut height", 0.0, 1.0, 0.01, 1.0)

        self._view.on_click(self._for_user(self._change_view))
        self._frame.on_update(self._for_user(self._change_frame))
        self._background.on_update(self._for_user(self._draw_splats))
        for control in (self._cut, self._height):
            control.on_update(self._for_user(self._change_cut))
        for control in (self._path, self._keyframes):
            control.on_update(self._for_user(self._draw_lines))
        camera = server.initial_camera
        camera.fov, camera.far = _FOV, 10 * SKY_RANGE

    def show(self, snapshot: Snapshot) -> None:
        """Replace what is shown. The user's camera and choices stay."""
        with self._lock, self._server.atomic():
            at_end = self._snapshot is None or self._frame.value >= self._snapshot.frames[-1]
            self._snapshot, last = snapshot, int(snapshot.frames[-1])
            self._status.value = f"{len(snapshot.gaussians):,} splats, {snapshot.is_keyframe.sum()} keyframes"
            self._frame.max = max(last, 1)
            if at_end:
                self._frame.value = last
            if len(solid := snapshot.heights[~snapshot.survey.background]):
                low, high = np.percentile(solid, [1, 99.5]).tolist()
                self._height.min, self._height.max = round(low - 0.01, 2), round(high + 0.01, 2)
            if not self._own_cut:
                self._cut_for_view(snapshot)
            self._draw_splats(snapshot)
            self._draw_lines(snapshot)

            home, camera = self._viewpoint(snapshot), self._server.initial_camera
            camera.position, camera.look_at, camera.up = home
            if not self._placed or (self._inside and at_end):
                self._server.scene.set_up_direction(home.up)
                self._go(home)
                self._placed = bool(len(snapshot.gaussians))

    def _for_user(self, act: Callable[[Snapshot], None]) -> Callable[[Any], None]:
        """viser also calls back for the changes that this class makes. Those have no client."""

        def call(event: Any) -> None:
            if event.client is not None:
                with self._lock:
                    if self._snapshot is not None:
                        act(self._snapshot)

        return call

    def _change_view(self, snapshot: Snapshot) -> None:
        self._inside = self._background.value = self._view.value == "Camera"
        self._own_cut = False
        self._cut_for_view(snapshot)
        self._draw_splats(snapshot)
        self._draw_lines(snapshot)
        self._go(self._viewpoint(snapshot))

    def _change_frame(self, snapshot: Snapshot) -> None:
        self._draw_lines(snapshot)
        if self._inside:
            self._go(self._viewpoint(snapshot))

    def _change_cut(self, snapshot: Snapshot) -> None:
        self._own_cut = True
        self._draw_splats(snapshot)

    def _cut_for_view(self, snapshot: Snapshot) -> None:
        ceiling = snapshot.survey.ceiling
        self._cut.value = ceiling is not None and not self._inside
        self._height.value = self._height.max if ceiling is None else round(ceiling, 2)

    def _viewpoint(self, snapshot: Snapshot) -> Viewpoint:
        return snapshot.from_camera(self._frame.value) if self._inside else snapshot.from_above()

    def _go(self, viewpoint: Viewpoint) -> None:
        for client in self._server.get_clients().values():
            with client.atomic():
                client.camera.position, client.camera.look_at, client.camera.up_direction = viewpoint

    def _draw_splats(self, snapshot: Snapshot) -> None:
        self._height.disabled = not self._cut.value
        splats = snapshot.splats(self._background.value, self._height.value if self._cut.value else np.inf)
        if not len(splats[0]):
            self._server.scene.remove_by_name("/map")
            self._splats = None
        elif self._splats is None:
            self._splats = self._server.scene.add_gaussian_splats("/map", *splats)
        else:
            self._splats.set_gaussians(*splats)

    def _draw_lines(self, snapshot: Snapshot) -> None:
        row = snapshot.row_at(self._frame.value)
        # From the camera's own place, the markers round it would fill the view.
        away = np.linalg.norm(snapshot.poses[:, :3, 3] - snapshot.poses[row, :3, 3], axis=1)
        clear = away >= self._inside * 0.3 * snapshot.survey.distance
        for name, segments, colour, thickness, visible in (
            ("/path", snapshot.path()[clear[1:] & clear[:-1]], PATH_COLOUR, 4, self._path.value),
            ("/keyframes", snapshot.markers(snapshot.is_keyframe & clear), KEYFRAME_COLOUR, 1.5, self._keyframes.value),
            ("/current", snapshot.markers(np.array([row]), 3.5), CURRENT_COLOUR, 3, not self._inside),
        ):
            if visible and len(segments):
                self._server.scene.add_line_segments(
                    name, segments, colour, thickness=thickness, thickness_units="screen"
                )
            else:
                self._server.scene.remove_by_name(name)
