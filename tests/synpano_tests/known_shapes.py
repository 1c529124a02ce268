"""Render shapes whose ground truth is known in closed form. Run as a script, so that bpy stays out of pytest."""

import pickle
import sys
from pathlib import Path

import bpy
import numpy as np

from blender_scenes.lighting import sky
from blender_scenes.materials import glass, glow, matte
from blender_scenes.model import Model
from synpano.blender.cycles import PathTracer
from synpano.blender.stage import survey


def sphere():
    model, angles = Model("wall"), np.linspace(1e-4, np.pi - 1e-4, 100)
    model.lathe(3 * np.stack([np.sin(angles), np.cos(angles)], axis=1), (0, 0, 0), glow("#808080", 1), sides=200)
    model.place()


def pane_before_a_wall():
    for label, side, y, material in (("glass", 2, 1, glass()), ("wall", 12, 2, glow("#ff0000", 0.5))):
        model = Model(label)
        model.card((side, side), (0, y, 0), material)
        model.place()
    ground = Model("ground")
    ground.box((4, 2, 0.2), (0, -1.1, -1), matte("#808080"))
    ground.place()
    sky("forest", 0, 1, 1)


def render(build, folder, noise_seeds):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    build()
    tracer = PathTracer(64, 4, survey().instance_classes, folder)
    along_y = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
    return [tracer.render(along_y, seed) for seed in noise_seeds]


if __name__ == "__main__":
    out = Path(sys.argv[1])
    frames = {"sphere": render(sphere, out.parent, [0]), "pane": render(pane_before_a_wall, out.parent, [0, 1, 0])}
    out.write_bytes(pickle.dumps(frames))
