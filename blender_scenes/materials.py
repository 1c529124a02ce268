"""Materials that scenes share. Colours are sRGB hex strings. Equal arguments give the same material."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import bpy
import numpy as np
from mathutils import Color

Material = Any  # bpy ships no type information
Socket = Any

BRIGHT = ("#c8453a", "#e58f35", "#e8c547", "#5a9e56", "#3b8ea5", "#3d5ca8", "#8a5aa0", "#d9758f")
MUTED = ("#7a2e2a", "#28466b", "#2f5d48", "#c9a14a", "#d9d2c0", "#3a3a40", "#a65432", "#5d7f9c", "#6b4a6e")
WHITE, BLACK = "#eeece6", "#26262a"


def linear(colour: str) -> tuple[float, ...]:
    """'#rrggbb' to linear RGBA."""
    return (*Color([level / 255 for level in bytes.fromhex(colour[1:])]).from_srgb_to_scene_linear(), 1.0)


class Graph:
    """A shader graph written as nested calls."""

    def __init__(self, owner: Any) -> None:
        self._tree = owner.node_tree
        self._tree.nodes.clear()

    def node(self, kind: str, inputs: dict[Any, Any] | None = None, output: str | int = 0, **fields: Any) -> Socket:
        """Add a node, feed it values or sockets, and return one of its outputs."""
        node = self._tree.nodes.new(f"ShaderNode{kind}")
        for name, value in fields.items():
            setattr(node, name, value)
        for key, value in (inputs or {}).items():
            if isinstance(value, bpy.types.NodeSocket):
                self._tree.links.new(value, node.inputs[key])
            else:
                node.inputs[key].default_value = value
        return node.outputs[output] if node.outputs else None

    def mix(self, share: Any, first: Any, second: Any, blend: str = "MIX") -> Socket:
        return self.node("MixRGB", {0: share, 1: first, 2: second}, blend_type=blend)

    def position(self) -> Socket:
        return self.node("TexCoord", output="Object")

    def upright(self) -> Socket:
        """The position with height as its y, for patterns on a surface that faces the front."""
        return self.node("Mapping", {"Vector": self.position(), "Rotation": (np.pi / 2, 0, 0)})

    def noise(self, scale: tuple[float, float, float], detail: int, low: float = 0.3, high: float = 0.7) -> Socket:
        """Stretched noise that differs on each object, with `low` to `high` spread over 0 to 1."""
        shift = self.node("ObjectInfo", output="Location")
        point = self.node("VectorMath", {0: self.position(), 1: scale, 2: shift}, operation="MULTIPLY_ADD")
        value = self.node("TexNoise", {"Vector": point, "Scale": 1, "Detail": detail, "Roughness": 0.6})
        return self.node("MapRange", {0: value, "From Min": low, "From Max": high})

    def bricks(
        self, point: Socket, size: tuple[float, float], gap: float, colours: tuple[str, str, str], stagger: float
    ) -> Socket:
        """Rectangles that vary between the first two colours, with joints of the third."""
        inputs: dict[str, Any] = dict(zip(("Color1", "Color2", "Mortar"), map(linear, colours), strict=True))
        inputs |= {"Vector": point, "Scale": 1, "Brick Width": size[0], "Row Height": size[1], "Mortar Size": gap / 2}
        return self.node("TexBrick", inputs, offset=stagger)

    def matte(self, colour: Any) -> Socket:
        return self.node("BsdfDiffuse", {"Color": colour})

    def coated(self, colour: Any, roughness: float) -> Socket:
        return self.node("BsdfPrincipled", {"Base Color": colour, "Roughness": roughness}, distribution="GGX")


def shader(recipe: Callable[..., Socket]) -> Callable[..., Material]:
    """Turn a function of a graph and arguments into one that gives the material for those arguments."""

    @wraps(recipe)
    def material(*arguments: Any) -> Material:
        name = " ".join([recipe.__name__, *map(str, arguments)])
        if name not in bpy.data.materials:
            made = bpy.data.materials.new(name)
            made.cycles.emission_sampling = "NONE"  # glowing meshes would only take samples from the lamps
            graph = Graph(made)
            graph.node("OutputMaterial", {"Surface": recipe(graph, *arguments)})
        return bpy.data.materials[name]

    return material


def pick(rng: np.random.Generator, colours: tuple[str, ...]) -> str:
    return colours[rng.integers(len(colours))]


@shader
def matte(graph: Graph, colour: str) -> Socket:
    return graph.matte(linear(colour))


@shader
def gloss(graph: Graph, colour: str, roughness: float = 0.35) -> Socket:
    """Plastic, enamel or gloss paint."""
    return graph.coated(linear(colour), roughness)


@shader
def metal(graph: Graph, colour: str = "#c9cbd0") -> Socket:
    return graph.node("BsdfAnisotropic", {"Color": linear(colour), "Roughness": 0.35})


@shader
def polished(graph: Graph, colour: str = "#e4e6e8", roughness: float = 0.18) -> Socket:
    """Chrome or brass, and a mirror when the roughness is 0."""
    inputs = {"Base Color": linear(colour), "Metallic": 1, "Roughness": roughness}
    return graph.node("BsdfPrincipled", inputs, distribution="GGX")


@shader
def glow(graph: Graph, colour: str, strength: float) -> Socket:
    return graph.node("Emission", {"Color": linear(colour), "Strength": strength})


@shader
def glass(graph: Graph) -> Socket:
    """A thin pane: it reflects a little and bends nothing."""
    mirror = graph.node("BsdfAnisotropic", {"Color": (1, 1, 1, 1), "Roughness": 0})
    return graph.node("MixShader", {0: 0.04, 1: graph.node("BsdfTransparent"), 2: mirror})


@shader
def wood(graph: Graph, light: str, dark: str, along: str = "x") -> Socket:
    """Varnished wood whose grain runs along one of the model's axes."""
    x, y, z = (1.6 if axis == along else 34 for axis in "xyz")
    return graph.coated(graph.mix(graph.noise((x, y, z), 2), linear(dark), linear(light)), 0.36)


@shader
def floorboards(graph: Graph, light: str, dark: str) -> Socket:
    boards = graph.bricks(graph.position(), (1.1, 0.14), 0.003, (light, dark, "#4a3828"), 0.37)
    grain = graph.mix(graph.noise((2, 30, 1), 1), linear("#e6e0d8"), linear("#ffffff"))
    return graph.coated(graph.mix(1, boards, grain, "MULTIPLY"), 0.33)


@shader
def tiles(graph: Graph, first: str, second: str, joint: str, side: float, gap: float) -> Socket:
    """Matte squares on a level surface."""
    return graph.matte(graph.bricks(graph.position(), (side, side), gap, (first, second, joint), 0))


@shader
def brickwork(graph: Graph) -> Socket:
    return graph.matte(graph.bricks(graph.upright(), (0.3, 0.1), 0.012, ("#b5694c", "#94523e", "#b8b0a2"), 0.5))


@shader
def wall_tiles(graph: Graph, first: str, second: str, joint: str) -> Socket:
    """Glazed tiles laid like bricks."""
    return graph.coated(graph.bricks(graph.upright(), (0.24, 0.12), 0.008, (first, second, joint), 0.5), 0.22)


@shader
def chequer(graph: Graph, first: str, second: str, side: float) -> Socket:
    """Polished squares laid on the diagonal."""
    flat = {"Scale": (1 / side, 1 / side, 0), "Rotation": (0, 0, np.pi / 4), "Location": (0, 0, 0.5)}
    point = graph.node("Mapping", flat | {"Vector": graph.position()})
    squares = graph.node("TexChecker", {"Vector": point, "Color1": linear(first), "Color2": linear(second), "Scale": 1})
    return graph.coated(squares, 0.22)


@shader
def screed(graph: Graph, light: str, dark: str) -> Socket:
    """A sealed concrete floor, cast in bays and dulled by traffic."""
    bays = graph.bricks(graph.position(), (4, 4), 0.02, ("#ffffff", "#f2f2f2", "#808080"), 0)
    wear = graph.mix(graph.noise((0.9, 0.35, 1), 4), linear(dark), linear(light))
    return graph.coated(graph.mix(1, wear, bays, "MULTIPLY"), 0.3)


@shader
def slate(graph: Graph, colour: str) -> Socket:
    """A chalkboard's face, with the haze that wiping leaves."""
    return graph.matte(graph.mix(graph.noise((1.2, 1, 3.5), 2, 0.45, 4), linear(colour), linear(WHITE)))


@shader
def continents(graph: Graph, scale: float) -> Socket:
    """The land and sea of an invented world."""
    height = graph.noise((scale, scale, scale), 4, 0, 1)
    land = graph.mix(graph.node("MapRange", {0: height, 1: 0.55, 2: 0.66}), linear("#7fae62"), linear("#dcb66c"))
    dry = graph.node("Math", {0: height, 1: 0.52}, operation="GREATER_THAN")
    return graph.coated(graph.mix(dry, linear("#5f9fcb"), land), 0.4)
