"""The parts of the benchmark, in their order, and the sequences that they run on."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from benchmarks.table import Row

if TYPE_CHECKING:
    from benchmarks.subject import Subject

SCENE, SEED = "library", 7  # no setting was tuned on either
SIZES: dict[str, dict[str, Any]] = {"small": {"size": "small"}, "paper": {"size": "paper", "frames": 16}}
LONG = {"size": "small", "width": 256, "frames": 300}


class Part(NamedTuple):
    title: str
    functions: tuple[str, ...]  # by name, so that a part loads only what it needs
    on: Literal["each", "first", "last", "long"] = "each"  # of the sequences

    def measures(self) -> Iterator[Callable[["Subject"], Iterator[Row]]]:
        for module, name in (function.split(".") for function in self.functions):
            yield getattr(import_module(f"benchmarks.{module}"), name)


PARTS = {
    "help": Part("The command's start-up", ("startup.commands",), "first"),
    "first-pose": Part("The first pose", ("startup.first_pose",)),
    "compilation": Part("First-run compilation", ("startup.compilation",), "first"),
    "frames": Part("Decoding and resampling", ("frames.decoding", "frames.resampling")),
    "methods": Part("Whole runs", ("runs.methods",)),
    "rasterizer": Part("The rasterizer and mapping", ("rasterizer.rasterizer", "rasterizer.mapping")),
    "tracking": Part("Tracking", ("runs.tracking",)),
    "stereo": Part("Stereo", ("stereo.stereo",)),
    "bundle": Part("Bundle adjustment", ("bundle.bundle",), "first"),
    "metrics": Part("Metrics", ("metrics.metrics",)),
    "lpips": Part("LPIPS", ("metrics.lpips",)),
    "exports": Part("Drawing and export", ("exports.maps", "exports.runs", "exports.sequences")),
    "commands": Part("The command line and the Python API", ("commands.commands",)),
    "harness": Part("The benchmark and its report", ("harness.harness",), "first"),
    "more-frames": Part("Ten times the frames", ("scaling.frames",), "long"),
    "more-gaussians": Part("Ten times the Gaussians", ("scaling.gaussians",), "last"),
    "more-pixels": Part("Ten times the pixels", ("scaling.pixels",), "last"),
    "long-run": Part("A long run", ("long_run.long_run",), "first"),
    "threads": Part("One thread against all", ("processors.threads",)),
    "avx2": Part("Kernels held to AVX2", ("processors.avx2",), "last"),
    "baselines": Part("The baselines", ("runs.baselines",)),
    "rendering": Part("Rendering", ("rendering.rendering",)),
}
