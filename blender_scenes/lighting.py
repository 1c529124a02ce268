"""Skies and lamps. A few broad lights give far less noise for each sample than many small ones."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from blender_scenes.materials import Graph, linear
from blender_scenes.model import Vector


def sky(panorama: str, yaw: float, exposure: float, daylight: float) -> None:
    """Show one of Blender's bundled panoramas all round, and light the scene with an even sky of `daylight`."""
    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    world.cycles.sampling_method = "NONE"
    graph = Graph(world)
    path = Path(bpy.utils.system_resource("DATAFILES"), "studiolights", "world", f"{panorama}.exr")
    direction = graph.node("Mapping", {"Vector": graph.node("TexCoord"), "Rotation": (0, 0, np.radians(yaw))})
    photo = graph.node("TexEnvironment", {"Vector": direction}, image=bpy.data.images.load(str(path)))
    exposed = graph.node("VectorMath", {0: photo, "Scale": exposure}, operation="SCALE")
    # Spots far brighter than white would sparkle from frame to frame.
    view = graph.node("VectorMath", {0: exposed, 1: (1.2, 1.25, 1.3)}, operation="MINIMUM")
    even = (0.94 * daylight, 0.98 * daylight, 1.05 * daylight, 1)
    colour = graph.mix(graph.node("LightPath", output="Is Diffuse Ray"), view, even)
    graph.node("OutputWorld", {"Surface": graph.node("Background", {"Color": colour})})


def soft_light(size: tuple[float, float], at: Vector, turn: Vector, radiance: float, colour: str) -> None:
    """An unseen rectangle of light. It shines down until it is turned, in degrees about x, y and z."""
    light = bpy.data.lights.new("light", "AREA")
    light.shape, light.size, light.size_y = "RECTANGLE", *size
    _shine(light, radiance * np.pi * size[0] * size[1], colour, at, turn)


def bulb(at: Vector, radius: float, watts: float, colour: str) -> None:
    """An unseen ball of light, which brightens the ceiling as well as the floor."""
    light = bpy.data.lights.new("light", "POINT")
    light.shadow_soft_size = radius
    _shine(light, watts, colour, at, (0, 0, 0))


def sun(bearing: float, elevation: float, strength: float, colour: str = "#fff1dc") -> None:
    """`bearing` is where the sun stands, in degrees anticlockwise from +x."""
    light = bpy.data.lights.new("light", "SUN")
    light.angle = np.radians(1.5)
    _shine(light, strength, colour, (0, 0, 0), (0, 90 - elevation, bearing))


def _shine(light: Any, energy: float, colour: str, at: Vector, turn: Vector) -> None:
    light.energy, light.color = energy, linear(colour)[:3]
    lamp = bpy.data.objects.new("light", light)
    lamp.location, lamp.rotation_euler = at, np.radians(turn)
    lamp.visible_camera = lamp.visible_glossy = False  # reflections show the windows and fittings that it stands for
    bpy.context.scene.collection.objects.link(lamp)
