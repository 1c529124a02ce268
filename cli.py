"""The `cubesplat` command: parse, call, print. Heavy imports wait inside the commands, so that --help is instant."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from cubesplat.errors import CubeSplatError
from cubesplat.progress import OnFrame

PATH = click.Path(path_type=Path)
size_option = click.option("--size", type=click.Choice(["small", "standard", "paper"]), default="standard")
device_option = click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace the work that the output folder holds.")


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except (CubeSplatError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="cubesplat")
def main() -> None:
    """360° Gaussian-splatting SLAM, with a generator of panoramic sequences and a benchmark."""


@contextmanager
def progress_bars() -> Iterator[Callable[[str], OnFrame]]:
    """Yields a function that starts a titled bar and returns its callback."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    title, clock = TextColumn("{task.description}", markup=False), TimeRemainingColumn(elapsed_when_finished=True)
    bars = Progress(title, BarColumn(), MofNCompleteColumn(), clock, console=Console(stderr=True))

    def start(description: str) -> OnFrame:
        task = bars.add_task(description, total=None)

        def advance(done: int, total: int) -> None:
            bars.start()
            bars.update(task, completed=done, total=total)

        return advance

    try:
        yield start
    finally:
        if bars.live.is_started:
            bars.stop()


def note(line: str) -> None:
    """Through `sys.stderr`, so that a progress bar moves out of the way."""
    print(line, file=sys.stderr)


def names(text: str | None, known: Collection[str]) -> list[str]:
    return list(known) if text == "all" else [name.strip() for name in (text or "").split(",") if name.strip()]


def pick_device(device: str) -> str:
    from cubesplat.splatting.devices import choose_device

    chosen, reason = choose_device(device)
    if reason:
        note(f"Using the CPU: {reason}.")
    return chosen


def parse_settings(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in pair for pair in pairs):
        raise click.BadParameter("write each as key=value")
    return {key.strip(): value.strip() for key, value in (pair.split("=", 1) for pair in pairs)}


@main.group("synpano")
def generator() -> None:
    """Generate panoramic sequences with exact ground truth."""


@generator.command("list")
def list_scenes() -> None:
    """List the scenes."""
    from blender_scenes import SCENES

    for name, scene in SCENES.items():
        click.echo(f"{name:12} {'indoors' if scene.indoor else 'outdoors':9} {scene.description}")


@generator.command()
@click.option("--scene", required=True, metavar="NAME|FILE|all", help="A file is a .blend, glTF or OBJ.")
@click.option("--classes", type=PATH, help="A JSON file that maps a scene file's names to classes.")
@size_option
@click.option("--frames", type=int, help="In place of the size's frame count.")
@click.option("--width", type=int, help="In place of the size's frame width.")
@click.option(
    "--trajectory", default="roam", metavar="KIND|FILE", help="roam, spiral, loop, walk, tumble, keyposes or TUM rows."
)
@click.option("--seed", default=0, help="Varies the scene, the path and the noise.")
@click.option("--renderer", type=click.Choice(["fast", "path-traced"]), default="fast")
@click.option(
    "--camera", default="equirect", metavar="equirect|palvio|FILE", help="A file is a Scaramuzza calibration."
)
@click.option("--field", type=(float, float), metavar="FROM TO", help="A lens's degrees off axis.  [default: 40 120]")
@click.option("--normals", is_flag=True, help="Also write surface normals.")
@click.option("--flow", is_flag=True, help="Also write optical flow and occlusion.")
@click.option("--imu", is_flag=True, help="Also write IMU readings.")
@click.option("--imu-noise", type=float, metavar="FACTOR", help="Times the noise of EuRoC's IMU.  [default: 1]")
@click.option("--noise", default=0.0, metavar="LEVELS", help="Sensor noise, in 8-bit levels at mid-grey.")
@click.option(
    "--blur", default=0.0, metavar="SHARE", help="Motion blur: the share of a frame that the shutter is open."
)
@click.option("--exposure-drift", default=0.0, metavar="STOPS", help="How far the exposure wanders each way.")
@click.option("--preview", is_flag=True, help="Only draw the path over a top view, as a PNG file beside the folder.")
@click.option("--out", type=PATH, help="The sequence's folder.  [default: data/SCENE-SIZE]")
@overwrite_option
def render(scene: str, out: Path | None, preview: bool, **options: Any) -> None:
    """Render a sequence with Blender Cycles. An interrupted render resumes."""
    import synpano
    from eval.datasets import scene_folder
    from synpano.options import title

    for name in synpano.SCENES if scene == "all" else [scene]:
        changes = {key: options[key] for key in ("frames", "width", "seed")}
        default = scene_folder(title(name, options["trajectory"], options["camera"]), options["size"], **changes)
        folder = out / default.name if out and scene == "all" else out or default
        if preview:
            picture = folder if folder.suffix.lower() == ".png" else f"{folder}-preview.png"
            click.echo(synpano.preview(name, picture, on_note=note, **options))
            continue
        with progress_bars() as progress:
            synpano.render(name, folder, on_frame=progress(f"rendering {default.name}"), on_note=note, **options)
        click.echo(folder)


@generator.command()
@click.argument("sequence", type=PATH)
def check(sequence: Path) -> None:
    """Verify a sequence's files, and that its frames agree through range and poses."""
    import synpano

    with progress_bars() as progress:
        report = synpano.check(sequence, progress("checking"))
    click.echo(report)
    if report.problems:
        raise CubeSplatError(f"{sequence} is not sound: render it again with --overwrite")


@main.command()
@click.argument("sequence", type=PATH)
@click.option("--format", required=True, type=click.Choice(["synpano", "omniblender", "tum", "archive"]))
@click.option("--face", help="For tum: front, right, back, left, up or down.  [default: front]")
@click.option("--face-size", type=int, help="For tum.  [default: a quarter of the width, up to 512]")
@click.option("--license", help="For archive: the terms that its data card states.")
@click.option("--out", type=PATH, help="The export's folder.  [default: data/exports/SEQUENCE-FORMAT]")
@overwrite_option
def export(sequence: Path, format: str, out: Path | None, **options: Any) -> None:
    """Write SEQUENCE in another data set's layout, or pack it for publishing."""
    import synpano
    from eval.datasets import DATA

    out = out or DATA / "exports" / f"{sequence.resolve().name}-{format}"
    with progress_bars() as progress:
        synpano.export(sequence, out, format, on_frame=progress("exporting"), **options)
    click.echo(out)


@main.command()
@click.argument("source", type=PATH)
@click.option("--out", required=True, type=PATH, help="The run's folder.")
@click.option("--method", default="cube-splat")
@click.option("--face-size", type=int, help="Pixels along a cube face.  [default: a quarter of the width, up to 512]")
@click.option("--hold-out", default=0, metavar="N", help="Track every Nth frame but never map it, so it can be scored.")
@click.option("--depth", metavar="PRIOR", help="The depth prior.  [default: stereo]")
@device_option
@click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", callback=parse_settings, help="Change a setting."
)
@overwrite_option
def run(
    source: Path, out: Path, method: str, hold_out: int, device: str, settings: dict, overwrite: bool, **shortcuts: Any
) -> None:
    """Track and map SOURCE: a TUM-layout sequence or a folder of panoramas."""
    from baselines import find_method
    from cubesplat.runs import runner
    from cubesplat.sequences.sequence import open_sequence

    settings |= {key: value for key, value in shortcuts.items() if value is not None}
    job = runner.Job(open_sequence(source), find_method(method), settings, hold_out, pick_device(device))
    with progress_bars() as progress:
        record = runner.run(job, out, overwrite, progress(method))
    click.echo(
        f"{out}: {record.status}, {record.frames - len(record.lost)} of {record.frames} frames tracked, "
        f"{len(record.keyframes)} keyframes, {record.gaussians:,} Gaussians, {record.fps:.2f} FPS"
    )
    if record.status != "ok":
        raise CubeSplatError(record.reason)


@main.command("eval")
@click.argument("estimate", metavar="RUN|ESTIMATE", type=click.Path(exists=True, path_type=Path))
@click.argument("reference", metavar="SEQUENCE|REFERENCE", type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
def evaluate(estimate: Path, reference: Path, as_json: bool) -> None:
    """Score a run folder against its sequence, or one TUM trajectory file against another."""
    from cubesplat.sequences.sequence import open_sequence
    from cubesplat.sequences.trajectory import read_trajectory
    from eval import protocol, summary
    from eval.trajectory_error import compare

    if estimate.is_dir() != reference.is_dir():
        raise click.UsageError("give a run folder and its sequence folder, or two trajectory files")
    if estimate.is_dir():
        metrics = protocol.evaluate(estimate, open_sequence(reference))
        click.echo(metrics.model_dump_json(indent=1) if as_json else summary.of_run(metrics))
    else:
        error = compare(read_trajectory(estimate), read_trajectory(reference)).error
        click.echo(error.model_dump_json(indent=1) if as_json else summary.of_trajectory(error))


@main.command()
@click.option("--methods", default="all", help="all, or names with commas between.")
@click.option("--scenes", help="Scenes to render and run on: all, or names with commas between.")
@click.option("--data", multiple=True, type=PATH, help="A sequence to run on.  [default: those in data/]")
@size_option
@click.option("--out", type=PATH, default="results/local")
@device_option
@overwrite_option
def bench(
    methods: str, scenes: str | None, data: list[Path], size: str, out: Path, device: str, overwrite: bool
) -> None:
    """Run methods on sequences, score them and print the table."""
    from rich.console import Console

    from baselines import METHODS, find_method
    from blender_scenes import SCENES
    from eval.bench import bench
    from eval.datasets import gather
    from eval.table import terminal_table

    chosen = [find_method(name) for name in names(methods, METHODS) or [methods]]
    device = pick_device(device)
    with progress_bars() as progress:
        sequences = gather(names(scenes, SCENES), list(data), size, progress, note)
        rows = bench(chosen, sequences, out, device, overwrite, progress)
    Console().print(terminal_table(rows))
    for row in rows:
        if row.reason:
            click.echo(f"{row.method} failed on {row.sequence}: {row.reason}")
    click.echo(f"Runs, pictures and runs.csv are in {out}")
    if all(row.status != "ok" for row in rows):
        raise CubeSplatError("every run failed: the reasons are above")
