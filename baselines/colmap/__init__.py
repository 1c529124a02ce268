"""The real COLMAP, through pycolmap's spherical pipeline with the global mapper. It gives poses alone."""

from pathlib import Path

from baselines.outside.command import Command
from baselines.outside.definition import Definition

_DEFINITION = Definition(
    name="colmap",
    label="COLMAP",
    command=["{python}", "-P", "pipeline.py", "{input}", "{output}", "{seed}", "{threads}"],
    timeout=7 * 24 * 3600,
)
METHOD = Command(_DEFINITION, Path(__file__).parent, packages=("pycolmap",)).method()
