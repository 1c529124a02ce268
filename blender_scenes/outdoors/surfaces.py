"""Weathered materials for the open air. Patterns follow the world's axes, so they run on across objects."""

from typing import Any

from blender_scenes.materials import Graph, Socket, linear, shader

HORIZON = "#cfdeec"  # the colour of the lowest sky, which far things fade into
_VISIBILITY = 2600.0  # metres over which haze hides all but 1/e of a surface


def _world(graph: Graph) -> Socket:
    return graph.node("NewGeometry", output="Position")


def _upright(graph: Graph) -> Socket:
    """Metres along and up a wall or a roof, whichever way it faces."""
    normal = graph.node("NewGeometry", output="True Normal")
    level = graph.node("VectorMath", {0: (0, 0.001, 1), 1: normal}, operation="CROSS_PRODUCT")
    along = graph.node("VectorMath", {0: level}, operation="NORMALIZE")
    metres = graph.node("VectorMath", {0: along, 1: _world(graph)}, "Value", operation="DOT_PRODUCT")
    return graph.node("CombineXYZ", {0: metres, 1: graph.node("SeparateXYZ", {0: _world(graph)}, "Z")})


def _patches(graph: Graph, size: float, detail: int, low: float = 0.35, high: float = 0.65) -> Socket:
    value = graph.node("TexNoise", {"Vector": _world(graph), "Scale": 1 / size, "Detail": detail, "Roughness": 0.65})
    return graph.node("MapRange", {0: value, "From Min": low, "From Max": high})


def _stained(graph: Graph, colour: Any, darkest: str = "#dcd8d0", size: float = 2.0) -> Socket:
    return graph.mix(_patches(graph, size, 3, 0.4, 0.75), colour, graph.mix(1, colour, linear(darkest), "MULTIPLY"))


def _worn(graph: Graph, colour: Socket) -> Socket:
    """Stone underfoot, which is seen from near enough to show its grain."""
    grain = graph.mix(_patches(graph, 0.14, 4), linear("#ebeae8"), (1, 1, 1, 1))
    return graph.matte(_stained(graph, graph.mix(1, colour, grain, "MULTIPLY"), "#c8c6ba", 1.6))


def _luminous(graph: Graph, colour: Any, light: Any, strength: Any) -> Socket:
    inputs = {"Base Color": colour, "Specular IOR Level": 0, "Emission Color": light, "Emission Strength": strength}
    return graph.node("BsdfPrincipled", inputs)


def _hazed(graph: Graph, colour: Any) -> Socket:
    """Haze grows with distance from the origin, not from the camera, so a point keeps its colour in every frame."""
    distance = graph.node("VectorMath", {0: _world(graph)}, "Value", operation="LENGTH")
    clear = graph.node("Math", {0: 2.718 ** (-1 / _VISIBILITY), 1: distance}, operation="POWER")
    haze = graph.node("Math", {0: 1, 1: clear}, operation="SUBTRACT")
    return _luminous(graph, graph.mix(haze, colour, (0, 0, 0, 1)), linear("#aec6e0"), haze)


def _cells(graph: Graph, point: Socket, size: float, first: str, second: str) -> tuple[Socket, Socket]:
    """A colour for each irregular cell, and the distance to the cell's edge as a share of its size."""
    inputs = {"Vector": point, "Scale": 1 / size, "Randomness": 0.8}
    shade = graph.node("SeparateXYZ", {0: graph.node("TexVoronoi", inputs, "Color", voronoi_dimensions="2D")})
    edge = graph.node("TexVoronoi", inputs, voronoi_dimensions="2D", feature="DISTANCE_TO_EDGE")
    return graph.mix(shade, linear(first), linear(second)), edge


def _stones(graph: Graph, point: Socket, size: float, first: str, second: str, joint: str) -> Socket:
    colour, edge = _cells(graph, point, size, first, second)
    dome = graph.node("Math", {0: graph.node("MapRange", {0: edge, 1: 0.025, 2: 0.3}), 1: 0.5}, operation="POWER")
    return _worn(graph, graph.mix(dome, linear(joint), colour))


@shader
def stucco(graph: Graph, colour: str) -> Socket:
    return graph.matte(_stained(graph, linear(colour), "#e6e1d8"))


@shader
def courses(graph: Graph, first: str, second: str, joint: str, length: float, height: float) -> Socket:
    """Bricks, dressed stone, boards or roof tiles in level rows."""
    pattern = graph.bricks(_upright(graph), (length, height), min(0.14 * height, 0.022), (first, second, joint), 0.5)
    return graph.matte(_stained(graph, pattern, "#ccc9c0"))


@shader
def rubble(graph: Graph, first: str = "#bdb198", second: str = "#8d8573") -> Socket:
    """A wall of field stones."""
    flattened = graph.node("VectorMath", {0: _upright(graph), 1: (1, 1.9, 1)}, operation="MULTIPLY")
    return _stones(graph, flattened, 0.42, first, second, "#6a6354")


@shader
def cobbles(graph: Graph, first: str, second: str, joint: str, size: float) -> Socket:
    return _stones(graph, _world(graph), size, first, second, joint)


@shader
def paving(graph: Graph, first: str, second: str, joint: str, length: float, width: float) -> Socket:
    """Slabs, setts or planks on a level surface."""
    pattern = graph.bricks(_world(graph), (length, width), 0.016, (first, second, joint), 0.5)
    return _worn(graph, pattern)


@shader
def asphalt(graph: Graph) -> Socket:
    """Worn tarmac, with cracks here and there."""
    bent = graph.node("VectorMath", {0: _world(graph), 1: _patches(graph, 0.9, 3, 0, 1)}, operation="ADD")
    _, edge = _cells(graph, bent, 2.8, HORIZON, HORIZON)
    crack = graph.node("Math", {0: edge, 1: _patches(graph, 6, 0, 0.5, 16)}, operation="LESS_THAN")
    chippings = graph.mix(_patches(graph, 0.02, 1), linear("#67676a"), linear("#727273"))
    return graph.matte(_stained(graph, graph.mix(crack, chippings, linear("#424244")), "#c8c8c8", 2.5))


@shader
def mottled(graph: Graph, first: str, second: str, size: float) -> Socket:
    """Bark, thatch, gravel, earth or rock: two colours in patches about `size` across."""
    return graph.matte(_stained(graph, graph.mix(_patches(graph, size, 2), linear(first), linear(second))))


@shader
def driftwood(graph: Graph, colour: str) -> Socket:
    """A bleached plank whose grain runs along x."""
    grain = graph.mix(graph.noise((1.2, 40, 40), 3), linear("#c4c0bc"), (1, 1, 1, 1))
    return graph.matte(_stained(graph, graph.mix(1, linear(colour), grain, "MULTIPLY")))


@shader
def countryside(graph: Graph) -> Socket:
    """Grass near the origin, which gives way to hedged fields and woods."""
    lawn = graph.mix(_patches(graph, 3, 4), linear("#526c30"), linear("#7c8846"))
    lawn = graph.mix(_patches(graph, 0.05, 2, 0.4, 0.95), lawn, linear("#34501f"))
    crop, edge = _cells(graph, _world(graph), 75, "#46662c", "#9c9454")
    fields = graph.mix(graph.node("Math", {0: edge, 1: 0.035}, operation="LESS_THAN"), crop, linear("#2d4a24"))
    fields = graph.mix(_patches(graph, 230, 3, 0.54, 0.56), fields, linear("#2d4a24"))
    distance = graph.node("VectorMath", {0: _world(graph)}, "Value", operation="LENGTH")
    return _hazed(graph, graph.mix(graph.node("MapRange", {0: distance, 1: 60, 2: 90}), lawn, fields))


@shader
def distant(graph: Graph, colour: str) -> Socket:
    return _hazed(graph, linear(colour))


@shader
def tower_block(graph: Graph, wall: str, window: str, frame: float) -> Socket:
    """Storeys of windows, for buildings too far off to need real ones."""
    return _hazed(graph, graph.bricks(_upright(graph), (3.0, 3.6), frame, (window, "#33475a", wall), 0))


@shader
def backlit(graph: Graph, colour: str, strength: float) -> Socket:
    """A matte surface with a glow that stands for light through a leaf or a canvas, or for a shop's own lamps."""
    return _luminous(graph, linear(colour), linear(colour), strength)


@shader
def pane(graph: Graph, behind: str = "#161c22") -> Socket:
    """Glazing that is too dark to see through. It mirrors the sky and the street."""
    return graph.node("BsdfPrincipled", {"Base Color": linear(behind), "Roughness": 0.03, "IOR": 2.1})


@shader
def water(graph: Graph, colour: str, ripple: float) -> Socket:
    """Opaque water whose normal leans by up to about `ripple` radians."""
    stretched = graph.node("VectorMath", {0: _world(graph), 1: (1.1, 2.2, 1)}, operation="MULTIPLY")
    waves = graph.node("TexNoise", {"Vector": stretched, "Scale": 1, "Detail": 1.5}, "Color")
    lean = {0: waves, 1: (2 * ripple, 2 * ripple, 0), 2: (-ripple, -ripple, 1)}
    leaning = graph.node("VectorMath", lean, operation="MULTIPLY_ADD")
    normal = graph.node("VectorMath", {0: leaning}, operation="NORMALIZE")
    return graph.node("BsdfPrincipled", {"Base Color": linear(colour), "Roughness": 0.06, "Normal": normal})
