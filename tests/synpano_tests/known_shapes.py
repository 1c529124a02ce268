"""Render shapes whose ground truth is known in closed form. Run as a script, so that bpy stays out of pytest."""

import pickle
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import bpy
import numpy as np

from blender_scenes.lighting import sky, soft_light
from blender_scenes.materials import Graph, glass, gloss, glow, matte
from blender_scenes.model import Model
from synpano.blender.cycles import PathTracer
from synpano.blender.fast import FastRenderer
from synpano.blender.stage import survey
from synpano.options import RENDERERS


def globe(material):
    model, angles = Model("wall"), np.linspace(1e-4, np.pi - 1e-4, 100)
    model.lathe(3 * np.stack([np.sin(angles), np.cos(angles)], axis=1), (0, 0, 0), material, sides=200)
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


def round_room(material):
    """Smooth all round and dimly lit, so that any step across ±180° comes from the renderer."""
    globe(material)
    soft_light((4, 4), (0, 0, 1.5), (180, 0, 0), 0.4, "#ffffff")


def grouped(colour):
    """A material whose colour passes through a node group's input, and is mixed there with rough gloss."""
    group = bpy.data.node_groups.new("paint", "ShaderNodeTree")
    group.interface.new_socket("Color", in_out="INPUT", socket_type="NodeSocketColor")
    group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
    inner = Graph(SimpleNamespace(node_tree=group))
    paint = inner.matte(group.nodes.new("NodeGroupInput").outputs[0])
    mixed = inner.node("MixShader", {0: 0.1, 1: paint, 2: inner.node("BsdfAnisotropic", {"Roughness": 0.5})})
    group.links.new(mixed, group.nodes.new("NodeGroupOutput").inputs[0])
    return custom(lambda graph: graph.node("Group", {0: colour}, node_tree=group))


def custom(shader):
    material = bpy.data.materials.new("custom")
    graph = Graph(material)
    graph.node("OutputMaterial", {"Surface": shader(graph)})
    return material


def principled(**inputs):
    named = {name.replace("_", " "): value for name, value in inputs.items()}
    return custom(lambda graph: graph.node("BsdfPrincipled", {"Base Color": (0.2, 0.5, 0.1, 1), **named}))


def swatches():
    """Instances 1 to 8, as materials come in users' files."""
    materials = (
        None,
        grouped((0.7, 0.1, 0.1, 1)),
        principled(Alpha=0.5),
        principled(Metallic=1, Roughness=0.4),
        principled(Transmission_Weight=1, Roughness=0.05),
        principled(Emission_Color=(0, 0.1, 1, 1), Emission_Strength=0.4),
        principled(Emission_Color=(1, 0, 0, 1), Emission_Strength=0.8),
        matte("#0000ff"),
    )
    for number, material in enumerate(materials):
        model = Model("wall")
        model.card((1, 1), (number % 4 - 1.2, 1, number // 4 - 0.5), material or matte("#000000"))
        model.place()
        if not material:
            bpy.context.scene.objects[-1].data.materials.clear()
    sky("forest", 0, 0.3, 0.5)


def haze_before_swatches():
    swatches()
    haze = bpy.data.materials.new("haze")
    graph = Graph(haze)
    graph.node("OutputMaterial", {"Volume": graph.node("Emission", {"Strength": 0.5})})
    model = Model("wall")
    model.box((5, 0.4, 3), (0, 0.6, 0), haze)
    model.place()


def reflector(roughness):
    """A metal sheet ahead that reflects a bright patch behind the camera."""
    for side, y, material in ((6, 1, principled(Metallic=1, Roughness=roughness)), (0.5, -0.5, glow("#ffffff", 3))):
        model = Model("wall")
        model.card((side, side), (0, y, 0), material)
        model.place()


def render(renderer, build, folder, indices, step=0.0, count=2, samples=4, width=64):
    """The camera looks along +y, and moves along +x."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    build()
    classes = survey().instance_classes
    poses = np.array([[[1, 0, 0, step * i], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]] for i in range(count)], float)
    made = (
        FastRenderer(width, True, classes, folder)
        if renderer == "fast"
        else PathTracer(width, samples, classes, folder)
    )
    return list(made.frames(poses, indices))


def render_all(renderer, folder):
    run = partial(render, renderer, folder=folder)
    return {
        "sphere": run(lambda: globe(glow("#808080", 1)), indices=[0]),
        "pane": run(pane_before_a_wall, indices=[0, 1, 0]),
        "matte room": run(lambda: round_room(matte("#c0c0c0")), indices=range(8), step=0.02, count=8, samples=1),
        "shiny room": run(lambda: round_room(gloss("#c0c0c0", 0.1)), indices=range(8), step=0.02, count=8, samples=1),
        "swatches": run(swatches, indices=[0], samples=32, width=256),
        "haze": run(haze_before_swatches, indices=[0], samples=16),
        "swatches, whole": run(swatches, indices=range(10), step=0.15, count=10),
        "swatches, resumed": run(swatches, indices=[2, 8], step=0.15, count=10),
        "mirror": run(lambda: reflector(0), indices=[0, 3, 8], step=0.1, count=9, samples=32),
        "brushed": run(lambda: reflector(0.3), indices=[0, 3, 8], step=0.1, count=9, samples=32),
    }


if __name__ == "__main__":
    out = Path(sys.argv[1])
    out.write_bytes(pickle.dumps({renderer: render_all(renderer, out.parent) for renderer in RENDERERS}))
