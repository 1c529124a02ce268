"""Save the survey of every built-in scene for some seeds. Run as a script, so that bpy stays out of pytest."""

import pickle
import sys
from pathlib import Path

from blender_scenes import SCENES
from synpano.blender.stage import stage

if __name__ == "__main__":
    folder, *seeds = sys.argv[1:]
    for scene in SCENES:
        for seed in seeds:
            Path(folder, f"{scene}-{seed}").write_bytes(pickle.dumps(stage(scene, int(seed))))
