"""SynPano's renderers beside a stock Cycles script, each scored against a converged render."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from PIL import Image

from benchmarks.parts import SCENE, SEED
from benchmarks.subject import Subject
from benchmarks.table import Row, markdown
from benchmarks.timing import in_new_process
from synpano import paths
from synpano.develop import to_srgb
from synpano.options import resolve
from synpano.session import blender_session
from synpano.settings import SIZES, Settings

TIMED, SCORED, CONVERGED_SAMPLES = 31, 2, 96
_DB_PER_DOUBLING = 2.7  # of the stock script's samples; it only guides the search for them


@dataclass(frozen=True)
class Run:
    settings: Settings
    pictures: dict[int, np.ndarray]  # RGB; the converged render's also hold its masks of gloss and of glass
    seconds: np.ndarray  # CPU and wall, for the whole sequence


def stock_pictures(
    settings: Settings, poses: np.ndarray, indices: Sequence[int], scratch: Path
) -> Iterator[np.ndarray]:
    """Cycles' defaults with persistent data, but SynPano's bounce limits, so that all converge to the same picture."""
    import bpy

    from synpano.blender.cycles import PanoramicCamera, limit_light_paths, sample_evenly
    from synpano.blender.shaders import ALBEDO, add_surface_passes

    camera, converged = PanoramicCamera(scratch), settings.renderer == "converged"
    camera.cover(settings.width, 0, settings.width, settings.width // 2)
    limit_light_paths()
    bpy.context.scene.cycles.samples = settings.samples
    if converged:
        sample_evenly(settings.samples)
        bpy.context.view_layer.use_pass_glossy_color = True
        add_surface_passes().default_value = 0
    for index in indices:
        passes = camera.shoot(poses[index], noise_seed=index + converged * 10**6)
        layers = [to_srgb(passes["Combined"][..., :3])]
        if converged:
            glossy, sharp = passes["Glossy Color"].max(axis=-1) > 0.01, passes[ALBEDO][..., 0] < 0
            layers += [glossy & ~sharp, glossy & sharp]
        yield np.dstack(layers)


def render(settings: Settings, poses: np.ndarray, indices: Sequence[int], started: float) -> Run:
    """The time to the first frame counts in full, and the later frames stand for the rest of the sequence."""
    from synpano.blender.cycles import PathTracer
    from synpano.blender.fast import FastRenderer
    from synpano.blender.stage import stage

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Blender announces each frame
    survey, pictures, clocks = stage(settings.scene, settings.seed), {}, []
    with TemporaryDirectory() as folder:
        width, classes, scratch = settings.width, survey.instance_classes, Path(folder)
        made: Iterator[np.ndarray]
        if settings.renderer == "fast":
            made = (
                frame.colour for frame in FastRenderer(width, survey.indoor, classes, scratch).frames(poses, indices)
            )
        elif settings.renderer == "path-traced":
            made = (
                frame.colour for frame in PathTracer(width, settings.samples, classes, scratch).frames(poses, indices)
            )
        else:
            made = stock_pictures(settings, poses, indices, scratch)
        for index, picture in zip(indices, made, strict=True):
            Image.fromarray(picture[..., :3]).save(scratch / "frame.png")
            pictures[index] = picture
            clocks.append(np.array([time.process_time(), time.time() - started]))
    return Run(settings, pictures, clocks[0] + (clocks[-1] - clocks[0]) * (len(poses) - 1) / (len(indices) - 1))


def from_launch(settings: Settings, poses: np.ndarray, indices: Sequence[int]) -> Run:
    return in_new_process({}, render, settings, poses, indices, time.time())


def psnr(run: Run, converged: Run) -> np.ndarray:
    """Over all pixels, on gloss and on glass."""
    truth = np.array(list(converged.pictures.values()), float)
    error = ((np.array([run.pictures[index] for index in converged.pictures]) - truth[..., :3]) ** 2).mean(axis=-1)
    return 10 * np.log10(255**2 / np.array([error.mean(), *(error[truth[..., k] > 0].mean() for k in (3, 4))]))


def matching_stock(fast: Run, converged: Run, poses: np.ndarray) -> Run:
    """The stock script with about as many samples as it can have and still score no better than the fast renderer."""
    goal, samples, tried = psnr(fast, converged)[0], 8, dict[int, Run]()
    while samples not in tried:
        tried[samples] = from_launch(
            replace(fast.settings, renderer="stock", samples=samples), poses, [*converged.pictures]
        )
        samples = max(1, int(samples * 2 ** ((goal - psnr(tried[samples], converged)[0]) / _DB_PER_DOUBLING)))
    return tried[max((count for count, run in tried.items() if psnr(run, converged)[0] <= goal), default=1)]


def compare(settings: Settings, timed: int, scored: int, converged_samples: int) -> Iterator[Row]:
    with blender_session() as blender:
        path = paths.plan(blender.build(settings), "roam", settings.frames, settings.seed)
    poses, indices = path.poses(np.arange(settings.frames)), range(settings.frames)[:timed]
    sample = np.unique(np.linspace(0, indices[-1], scored + 2)[1:-1].round().astype(int)).tolist()
    fast = from_launch(settings, poses, indices)
    converged = from_launch(replace(settings, renderer="converged", samples=converged_samples), poses, sample)
    stock = matching_stock(fast, converged, poses)

    def quality(run: Run) -> str:
        return "{:.1f} dB, {:.1f} on gloss, {:.1f} on glass, {:.0f} CPU s".format(*psnr(run, converged), run.seconds[0])

    for run in (fast, from_launch(replace(settings, renderer="path-traced"), poses, sample)):
        what = f"`{run.settings.renderer}`, {settings.frames} frames of `{settings.scene}`, {settings.width} wide"
        peer = f"stock Cycles, {stock.settings.samples} samples"
        yield Row(what, run.seconds[1], peer, stock.seconds[1], f"{quality(run)}, beside {quality(stock)}")


def rendering(subject: Subject) -> Iterator[Row]:
    """At the size that is nearest to the subject's."""
    size = min(SIZES, key=lambda name: abs(SIZES[name].face_size - subject.size))
    return compare(resolve(SCENE, size=size, seed=SEED), TIMED, SCORED, CONVERGED_SAMPLES)


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--scene", "scenes", multiple=True, default=["classroom", "street"])
@click.option("--size", type=click.Choice(list(SIZES)), default="standard")
@click.option("--seed", default=1)
@click.option("--timed", type=click.IntRange(4), default=TIMED, help="How many of the first frames to render fast.")
@click.option(
    "--scored", type=click.IntRange(2), default=SCORED, help="How many of those all render and are scored on."
)
@click.option("--converged-samples", default=CONVERGED_SAMPLES)
def main(scenes: list[str], size: str, seed: int, **sample: int) -> None:
    print(markdown([row for scene in scenes for row in compare(resolve(scene, size=size, seed=seed), **sample)]))


if __name__ == "__main__":
    main()
