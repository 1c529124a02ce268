"""Frames per hour of SynPano's renderers and of a stock Cycles script, each scored against a converged render."""

import multiprocessing
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from PIL import Image

from synpano import paths
from synpano.develop import to_srgb
from synpano.options import resolve
from synpano.session import blender_session
from synpano.settings import SIZES, Settings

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


def in_new_process(settings: Settings, poses: np.ndarray, indices: Sequence[int]) -> Run:
    started = time.time()
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(render, (settings, poses, indices, started))


def psnr(run: Run, converged: Run) -> np.ndarray:
    """Over all pixels, on gloss and on glass."""
    truth = np.array(list(converged.pictures.values()), float)
    error = ((np.array([run.pictures[index] for index in converged.pictures]) - truth[..., :3]) ** 2).mean(axis=-1)
    return 10 * np.log10(255**2 / np.array([error.mean(), *(error[truth[..., k] > 0].mean() for k in (3, 4))]))


def matching_stock(fast: Run, converged: Run, poses: np.ndarray) -> Run:
    """The stock script with about as many samples as it can have and still score no better than the fast renderer."""
    goal, samples, tried = psnr(fast, converged)[0], 8, dict[int, Run]()
    while samples not in tried:
        tried[samples] = in_new_process(
            replace(fast.settings, renderer="stock", samples=samples), poses, [*converged.pictures]
        )
        samples = max(1, int(samples * 2 ** ((goal - psnr(tried[samples], converged)[0]) / _DB_PER_DOUBLING)))
    return tried[max((count for count, run in tried.items() if psnr(run, converged)[0] <= goal), default=1)]


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--scene", "scenes", multiple=True, default=["classroom", "street"])
@click.option("--size", type=click.Choice(list(SIZES)), default="standard")
@click.option("--seed", default=1)
@click.option("--timed", type=click.IntRange(4), default=31, help="How many of the first frames to render fast.")
@click.option(
    "--scored", type=click.IntRange(2), default=2, help="How many of those the others render, and all are scored on."
)
@click.option("--converged-samples", default=96)
def main(scenes: list[str], size: str, seed: int, timed: int, scored: int, converged_samples: int) -> None:
    rows = []
    for scene in scenes:
        settings = resolve(scene, size=size, seed=seed, renderer="fast")
        with blender_session() as blender:
            poses = paths.plan(blender.build(settings), "roam", settings.frames, seed).poses(np.arange(settings.frames))
        indices = range(settings.frames)[:timed]
        sample = np.unique(np.linspace(0, indices[-1], scored + 2)[1:-1].round().astype(int)).tolist()
        fast = in_new_process(settings, poses, indices)
        converged = in_new_process(replace(settings, renderer="converged", samples=converged_samples), poses, sample)
        stock = matching_stock(fast, converged, poses)
        for run in (stock, in_new_process(replace(settings, renderer="path-traced"), poses, sample), fast):
            name = "fast" if run is fast else f"{run.settings.renderer}, {run.settings.samples} samples"
            figures = [*run.seconds, *(stock.seconds / run.seconds), *psnr(run, converged)]
            rows.append(f"{scene:12}{name:24}" + "".join(f"{figure:11.1f}" for figure in figures))
    titles = "CPU s", "wall s", "CPU gain", "wall gain", "PSNR", "on gloss", "on glass"
    print(" " * 36 + "".join(f"{title:>11}" for title in titles), *rows, sep="\n")


if __name__ == "__main__":
    main()
