"""The kinds of path, and the search for one that keeps to the limits."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from cubesplat.errors import CubeSplatError
from synpano.paths.bezier import CameraPath
from synpano.paths.free_space import FreeSpace
from synpano.paths.limits import breaches, closest_approach
from synpano.paths.motion import Manner, Motion
from synpano.paths.pose_files import follow_file
from synpano.paths.routes import NoRoute, Router
from synpano.paths.survey import Survey

KINDS = {
    "roam": "wanders through the scene, from room to room",
    "spiral": "winds out and in round an open place, rising and falling",
    "loop": "a closed circuit: the last pose is the first",
    "walk": "carried by hand at eye height, with the sway of each step",
    "tumble": "wanders while it pitches and rolls steeply",
}
_MANNERS = {
    "spiral": Manner(weave=0),
    "walk": Manner(look=(15, 7, 3), weave=0.08, on_foot=True),
    "tumble": Manner(look=(10, 80, 70), periods=(200, 170, 220), follow=1.0),
}
_SHORT_LOOP = 50  # a loop of fewer frames cannot close without steps below the least
_LOOKAHEAD = 100  # frames planned past the end, so that the path does not stop in a corner
_ATTEMPTS = 12


def plan(survey: Survey, trajectory: str, frames: int, seed: int) -> CameraPath:
    """A path over frames 0 to `frames` − 1. `trajectory` is one of KINDS, or names a file of poses."""
    if trajectory not in KINDS:
        return follow_file(Path(trajectory), survey, frames)
    manner = _MANNERS.get(trajectory, Manner())
    space = FreeSpace(survey, manner.on_foot)
    limits, period = space.limits, frames - 1 if trajectory == "loop" else None
    if period and frames < _SHORT_LOOP:
        limits = replace(limits, min_step=0)
    for attempt in range(_ATTEMPTS):
        # With the scene's size in the seed, scenes do not all share one pattern of rising and turning.
        for_route, for_motion = np.random.default_rng([seed, attempt, *space.grid.shape]).spawn(2)
        try:
            route = _route(Router(space, for_route), space, trajectory, frames)
        except NoRoute:
            continue
        path = Motion(space, manner, period, for_motion).along(route).until(frames - 1)
        if not any(breaches(path, frames, limits)):
            clearance, _ = closest_approach(path, frames, survey.triangles, limits.clearance + 0.001)
            if clearance >= limits.clearance:
                return path
    raise CubeSplatError(
        f"the scene is too cramped for a smooth {trajectory} of {frames} frames: "
        "try another --trajectory or --seed, or give --trajectory a file of poses"
    )


def _route(router: Router, space: FreeSpace, kind: str, frames: int) -> np.ndarray:
    limits, period = space.limits, frames - 1
    if kind == "loop":
        step = min(0.62 * limits.max_step, 0.6 * limits.acceleration * period / (2 * np.pi))  # a circle's v = aT/2π
        return router.loop(step * period)
    return (router.spiral if kind == "spiral" else router.roam)((frames + _LOOKAHEAD) * limits.max_step)
