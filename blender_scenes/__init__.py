"""Scenes built in code for Blender. This list and the class table load without bpy."""

from blender_scenes.indoors import INDOOR_SCENES
from blender_scenes.outdoors import OUTDOOR_SCENES

# A class's id is its position here, so new classes go at the end.
CLASSES = (
    "sky", "floor", "wall", "ceiling", "door", "window", "glass", "ground", "desk", "chair", "cabinet", "shelf",
    "board", "picture", "lamp", "clock", "radiator", "book", "bag", "plant", "bin", "device", "clutter",
    "building", "roof", "road", "pavement", "terrain", "water", "tree", "vehicle", "boat", "fence", "pole", "sign",
    "bench", "structure", "container", "table", "sofa", "bed", "counter", "sink", "mirror", "rug", "curtain",
    "pallet", "box",
)  # fmt: skip
CLASS_PROPERTY = "class"  # the custom property in which each object names its class
ROAM = "roam"  # the name of the empty that bounds the camera

SCENES = INDOOR_SCENES | OUTDOOR_SCENES
