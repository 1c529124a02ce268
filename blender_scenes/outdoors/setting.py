"""What surrounds an outdoor scene: the sun and sky, the land out to the horizon, and the camera's bounds."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from blender_scenes import ROAM, lighting
from blender_scenes.materials import Graph, Socket, linear, pick
from blender_scenes.model import Model, circle
from blender_scenes.outdoors.shapes import Span, about, bearing, blob, block, rod, skin
from blender_scenes.outdoors.surfaces import HORIZON, countryside, distant, tower_block

Relief = Callable[[Any, Any], Any]  # the ground's height at x and y, for numbers or arrays
REACH = 3000.0  # of the land and the sea


def roam(xs: Span, ys: Span, top: float) -> None:
    """Bound the camera's path, from 1.2 m above z = 0 up to `top`."""
    limits = np.array([xs, ys, (1.2, top)])
    box = bpy.data.objects.new(ROAM, None)
    box.empty_display_type, box.empty_display_size = "CUBE", 1
    box.location, box.scale = limits.mean(axis=1), np.diff(limits)[:, 0] / 2
    bpy.context.scene.collection.objects.link(box)


def daylight(rng: np.random.Generator, azimuth: float, elevation: float, skylight: float = 0.6) -> None:
    """A sun at `azimuth` degrees from +x, in a blue sky with clouds. Matte surfaces see an even sky of `skylight`."""
    lighting.sun(azimuth, elevation, 3.5)
    bpy.context.scene.objects["light"].visible_glossy = True  # it glints on paintwork and water

    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    world.cycles.sampling_method = "NONE"
    graph = Graph(world)
    to_sun = bearing(azimuth, np.cos(np.radians(elevation)), np.sin(np.radians(elevation)))
    seen = graph.node("Background", {"Color": _sky(graph, rng, to_sun)})
    even = graph.node("Background", {"Color": (0.88, 0.98, 1.16, 1), "Strength": skylight})
    matte_bounce = graph.node("LightPath", output="Is Diffuse Ray")
    graph.node("OutputWorld", {"Surface": graph.node("MixShader", {0: matte_bounce, 1: seen, 2: even})})


def _sky(graph: Graph, rng: np.random.Generator, to_sun: np.ndarray) -> Socket:
    def ramp(value: Socket, low: float, high: float, power: float = 1.0) -> Socket:
        return graph.node("Math", {0: graph.node("MapRange", {0: value, 1: low, 2: high}), 1: power}, operation="POWER")

    def vapour(point: Socket, detail: float) -> Socket:
        return graph.node("TexNoise", {"Vector": point, "Scale": 1.25, "Detail": detail, "Roughness": 0.58})

    direction = graph.node("TexCoord")
    up = graph.node("SeparateXYZ", {0: direction}, "Z")
    blue = graph.mix(ramp(up, 0, 0.3, 0.7), linear(HORIZON), linear("#93b8e0"))
    blue = graph.mix(ramp(up, 0.15, 0.9, 0.8), blue, linear("#5c8cc8"))
    nearness = graph.node("VectorMath", {0: direction, 1: to_sun}, "Value", operation="DOT_PRODUCT")
    blue = graph.mix(ramp(nearness, 0.6, 1.07, 6), blue, (0.92, 1, 1, 1))

    # The clouds lie on a deck overhead, so they crowd together towards the horizon.
    slant = graph.node("Math", {0: ramp(up, 0, 1), 1: 0.3}, operation="ADD")
    deck = graph.node("VectorMath", {0: direction, 1: slant}, operation="DIVIDE")
    deck = graph.node("VectorMath", {0: deck, 1: (1, 1, 2.5), 2: rng.uniform(0, 50, 3)}, operation="MULTIPLY_ADD")
    edge = rng.uniform(0.48, 0.53)
    density = vapour(deck, 6)
    above = vapour(graph.node("VectorMath", {0: deck, 1: 0.12 * to_sun}, operation="ADD"), 4)
    cloud = graph.mix(ramp(above, edge - 0.03, edge + 0.3), (1.1, 1.08, 1.05, 1), linear("#98a4b8"))
    cover = graph.node("Math", {0: ramp(density, edge, edge + 0.1, 1.3), 1: ramp(up, 0, 0.12)}, operation="MULTIPLY")
    return graph.mix(ramp(nearness, 0.996, 0.9998, 4), graph.mix(cover, blue, cloud), (2, 1.95, 1.8, 1))


def hills(rng: np.random.Generator, flat: float, height: float) -> Relief:
    """Ground that is level out to `flat` metres, then rolls upwards to ridges of about `height`."""
    lengths = 1500 / 1.45 ** np.arange(8)
    waves = np.array([bearing(rng.uniform(0, 360), 2 * np.pi / length)[:2] for length in lengths])
    phases, weights = rng.uniform(0, 2 * np.pi, len(lengths)), 0.8 * lengths / lengths.sum()

    def relief(x: Any, y: Any) -> Any:
        rise = np.clip((np.hypot(x, y) - flat) / 1400, 0, 1)
        return height * rise * (0.8 + np.sin(np.stack([x, y], axis=-1) @ waves.T + phases) @ weights)

    return relief


def land(relief: Relief, z: float = 0.0) -> None:
    """Grass and fields out to the horizon, lowered or raised by `z`."""
    radii = np.geomspace(REACH, 12, 44)
    x, y = np.moveaxis(radii[:, None, None] * circle(120), -1, 0)
    rings = np.stack([x, y, relief(x, y) + z], axis=-1)
    model = Model("terrain")
    skin(model, np.concatenate([rings, rings[:, :1]], axis=1), countryside())
    model.mesh(rings[-1], [range(120)], countryside())
    model.place()


def woods(rng: np.random.Generator, relief: Relief, reach: Span, copses: int, angles: Span = (0, 360)) -> None:
    """Clumps of trees too far off to show leaves."""
    for _ in range(copses):
        model, centre = Model("tree"), bearing(rng.uniform(*angles), rng.uniform(*reach))
        for x, y in rng.normal(centre[:2], 9, (6, 2)):
            radius, green = rng.uniform(3, 5.5), distant(pick(rng, ("#35502a", "#445c2e", "#2c4628")))
            for lobe in rng.normal((x, y, relief(x, y) + radius), 0.42 * radius, (4, 3)):
                blob(model, radius * rng.uniform(0.5, 0.8, 3), lobe, green, 5)
        model.place()


def skyline(rng: np.random.Generator, count: int, reach: Span, angles: Span = (0, 360)) -> None:
    """Office towers that step back as they rise."""
    looks = (("#c9c2b4", "#5d7488", 1.3), ("#7f95a8", "#6f9cc0", 0.4), ("#a5806a", "#50606e", 1.5))
    for angle in np.linspace(*angles, count, endpoint=False):
        model, distance = Model("building"), rng.uniform(*reach)
        width, depth, height = rng.uniform(20, 36), rng.uniform(20, 32), distance * rng.uniform(0.13, 0.42)
        walls = tower_block(*looks[rng.integers(len(looks))])
        for share, top in ((1, rng.uniform(0.6, 0.9)), (0.75, 1)):
            block(model, about(0, width * share), about(0, depth * share), (-1, height * top), walls)
        block(model, about(0, width / 3), about(0, depth / 3), (height, height + 4), distant("#8a8c90"))
        rod(model, [(0, 0, height), (0, 0, height + rng.uniform(5, 20))], (0.6, 0.2), distant("#8a8c90"))
        model.place(bearing(angle + rng.uniform(-2, 2), distance))
