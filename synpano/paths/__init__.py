"""Camera paths: planned through a scene's free space, or read from a file."""

from synpano.paths.bezier import CameraPath, Keypose
from synpano.paths.planning import KINDS, plan
from synpano.paths.pose_files import frames_for
from synpano.paths.top_view import preview

__all__ = ["KINDS", "CameraPath", "Keypose", "frames_for", "plan", "preview"]
