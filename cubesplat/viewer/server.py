"""A viser server that stays on this machine."""

import io
from contextlib import redirect_stdout

import numpy as np
import viser

HOST = "127.0.0.1"
_BACKGROUND = np.full((1, 1, 3), 24, np.uint8)  # maps are fitted over black


class LocalServer(viser.ViserServer):
    def __init__(self, port: int) -> None:
        """On the first free port from `port` up; 0 takes any."""
        with redirect_stdout(io.StringIO()):  # viser prints a banner, however quiet it is asked to be
            super().__init__(HOST, port, label="CubeSplat", verbose=False)
        self.gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
        self.scene.set_background_image(_BACKGROUND, "png")
        self.scene.configure_environment_map(None)  # nothing here is lit, and preparing it delays the first picture

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.get_port()}"

    def request_share_url(self, verbose: bool = True) -> None:
        """Hiding the button is not enough: viser would open a public tunnel for any client that asks."""

    def stop(self) -> None:
        with redirect_stdout(io.StringIO()):
            super().stop()
