"""The `cubesplat` command: parse, call, print. Heavy imports wait inside the commands, so that --help is instant."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import click

from cubesplat.errors import CubeSplatError
from cubesplat.progress import OnFrame

SEQUENCE_FORMATS = ("synpano", "omniblender", "tum", "archive")
RUN_FORMATS = ("flythrough", "panorama-video", "pinholes", "panoramas", "colmap")
OWN_RESULTS, COMMITTED_RESULTS = Path("results/local"), Path("results")
PATH = click.Path(path_type=Path)
size_option = click.option("--size", type=click.Choice(["small", "standard", "paper"]), default="standard")
device_option = click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace the work that the output folder holds.")
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask scheduler's workers.")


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
    """Yields a function that starts a titled bar, in place of the last, and returns its callback."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    title, clock = TextColumn("{task.description}", markup=False), TimeRemainingColumn(elapsed_when_finished=True)
    columns = title, BarColumn(), MofNCompleteColumn(), clock
    bars = Progress(*columns, console=Console(stderr=True), refresh_per_second=2)  # it shares cores with timed runs

    def start(description: str) -> OnFrame:
        for earlier in bars.task_ids:
            bars.remove_task(earlier)
        task = bars.add_task(description, total=None, visible=False)

        def advance(done: int, total: int) -> None:
            bars.start()
            bars.update(task, completed=done, total=total, visible=True)

        return advance

    try:
        yield start
    finally:
        if bars.live.is_started:
            bars.stop()


def note(line: str) -> None:
    """Through `sys.stderr`, so that a progress bar moves out of the way."""
    print(line, file=sys.stderr)


def parse_names(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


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
@click.option("--mount", is_flag=True, help="Fix a housing, a pole and an operator to the camera.")
@click.option("--passers", default=0.0, metavar="RATE", help="People and cars that pass the camera each second.")
@click.option("--preview", is_flag=True, help="Only draw the path over a top view, as a PNG file beside the folder.")
@click.option("--out", type=PATH, help="The sequence's folder.  [default: data/SCENE-SIZE]")
@scheduler_option
@overwrite_option
def render(scene: str, out: Path | None, preview: bool, scheduler: str | None, **options: Any) -> None:
    """Render a sequence with Blender Cycles. An interrupted render resumes."""
    from eval.renders import command_renders
    from eval.workers import open_workers

    renders = command_renders(scene, out, options)
    if not preview:
        with progress_bars() as progress, open_workers(scheduler, progress, note) as workers:
            workers.render(renders)
    for each in renders:
        click.echo(each.preview(note) if preview else each.folder)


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
@click.argument("folder", metavar="SEQUENCE|RUN", type=PATH)
@click.option(
    "--format",
    required=True,
    type=click.Choice(SEQUENCE_FORMATS + RUN_FORMATS),
    help="The first four are for a sequence, and the rest for a run.",
)
@click.option("--face", help="For tum: front, right, back, left, up or down.  [default: front]")
@click.option("--face-size", type=int, help="For tum and colmap.  [default: about a quarter of the width]")
@click.option("--license", help="For archive: the terms that its data card states.")
@click.option("--poses", type=PATH, help="For videos and images: a TUM file to draw from.  [default: the run's path]")
@click.option("--width", type=int, help="For videos and images.  [default: 1280; for a panorama, four faces]")
@click.option("--height", type=int, help="For flythrough and pinholes.  [default: 9/16 of the width]")
@click.option("--fov", type=float, help="For flythrough and pinholes: degrees along the longer side.  [default: 90]")
@click.option("--seconds", type=float, help="A video's length.  [default: that of a gentle pace]")
@click.option("--every", type=int, metavar="N", help="For colmap: every Nth tracked frame.  [default: the keyframes]")
@click.option("--source", type=PATH, help="For colmap: the run's frames, if they have moved.")
@device_option
@click.option("--out", type=PATH, help="The export's folder.  [default: data/exports/NAME-FORMAT]")
@overwrite_option
def export(folder: Path, format: str, device: str, out: Path | None, **options: Any) -> None:
    """Write a RUN as a video, images or a COLMAP model, or a SEQUENCE in another data set's layout."""
    from eval.renders import DATA

    out = out or DATA / "exports" / f"{folder.resolve().name}-{format}"
    with progress_bars() as progress:
        if format in RUN_FORMATS:
            from cubesplat.exports.formats import export_run

            export_run(folder, out, format, on_frame=progress("exporting"), device=pick_device(device), **options)
        else:
            import synpano

            synpano.export(folder, out, format, on_frame=progress("exporting"), **options)
    click.echo(out)


@contextmanager
def open_viewer(run: Path, port: int = 8080, browser: bool = True) -> Iterator[Any]:
    from cubesplat.viewer.viewer import Viewer

    with Viewer(run, port) as viewer:
        click.echo(f"The viewer is at {viewer.url} until Ctrl-C.")
        if browser:
            click.launch(viewer.url)
        yield viewer


@main.command()
@click.argument("run", type=PATH)
@click.option("--port", default=8080, type=click.IntRange(0, 65000), help="The first free one from here up is used.")
@click.option("--browser/--no-browser", default=True, help="Open the page.")
def view(run: Path, port: int, browser: bool) -> None:
    """Show a RUN's splats, trajectory and keyframes in a browser."""
    from cubesplat.exports.stored import read_run

    stored = read_run(run)
    with open_viewer(run, port, browser) as viewer:
        viewer.show(stored)
        viewer.wait()


@main.command()
@click.argument("source", type=PATH)
@click.option("--out", required=True, type=PATH, help="The run's folder.")
@click.option("--method", metavar="NAME|FILE", help="A file is an outside method's TOML.  [default: cube-splat-plus]")
@click.option("--calibration", metavar="FILE|palvio", help="A PAL or fisheye lens: OCamCalib text or camodocal YAML.")
@click.option("--field", type=(float, float), metavar="FROM TO", help="The lens's degrees off axis, if not as seen.")
@click.option("--mask", type=PATH, help="A picture that is black on a rig or an operator, and white elsewhere.")
@click.option("--start", type=int, help="The first frame to use, counted from 0.")
@click.option("--stop", type=int, help="The frame to stop before.")
@click.option("--stride", type=int, metavar="N", help="Use every Nth frame.")
@click.option("--face-size", type=int, help="Pixels along a cube face.  [default: a quarter of the width, up to 512]")
@click.option("--hold-out", default=0, metavar="N", help="Track every Nth frame but never map it, so it can be scored.")
@click.option("--depth", metavar="PRIOR", help="stereo, depth-anywhere, ground-truth or none.  [default: stereo]")
@click.option("--depth-weights", type=PATH, help="Depth Anywhere's checkpoint.")
@click.option("--view", is_flag=True, help="Show the map growing in a browser.")
@device_option
@click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", callback=parse_settings, help="Change a setting."
)
@overwrite_option
def run(source: Path, out: Path, method: str | None, hold_out: int, view: bool, settings: dict, **more: Any) -> None:
    """Track and map SOURCE: a video, a folder of frames or a data set's sequence. An interrupted run resumes."""
    from baselines import find_method
    from cubesplat.runs import runner
    from cubesplat.sequences.sequence import open_sequence

    device, overwrite = more.pop("device"), more.pop("overwrite")
    given = {key: value for key, value in more.items() if value is not None}
    settings |= {key: given.pop(key) for key in ("face_size", "depth", "depth_weights") if key in given}
    job = runner.Job(open_sequence(source, **given), find_method(method), settings, hold_out, pick_device(device))
    with open_viewer(out) if view else nullcontext() as viewer:
        with progress_bars() as progress:
            record = runner.run(job, out, overwrite, progress(job.method.name), viewer.observe if viewer else None)
        click.echo(f"{out}: {record.summary()}")
        if viewer and record.status == "ok":
            from cubesplat.exports.stored import read_run

            viewer.show(read_run(out))
            viewer.wait()
    if record.status != "ok":
        raise CubeSplatError(record.reason)


@main.command("eval")
@click.argument("estimate", metavar="RUN|ESTIMATE", type=click.Path(exists=True, path_type=Path))
@click.argument("reference", metavar="SEQUENCE|REFERENCE", type=click.Path(exists=True, path_type=Path))
@click.option("--lpips", is_flag=True, help="Also score LPIPS. The first use downloads VGG16, 553 MB.")
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON.")
def evaluate(estimate: Path, reference: Path, lpips: bool, as_json: bool) -> None:
    """Score a run folder against its sequence, or one trajectory file against another."""
    from eval.summary import describe

    click.echo(describe(estimate, reference, lpips, as_json))


def bench_options(command: Callable[..., None]) -> Callable[..., None]:
    seconds = click.FloatRange(0, 1e8, min_open=True)
    options = [
        click.option("--methods", default="all", callback=parse_names, help="all, or names and TOML files: a,b."),
        click.option("--scenes", callback=parse_names, help="Scenes to render: all, indoors, outdoors, or names: a,b."),
        click.option("--data", multiple=True, type=PATH, help="A sequence to run on."),
        click.option("--root", type=PATH, help="The folder that holds the experiment's paths.  [default: .]"),
        size_option,
        click.option("--seeds", default=1, type=click.IntRange(1, 100), help="Runs of each cell, for a spread."),
        click.option("--out", type=PATH, default=OWN_RESULTS),
        device_option,
        click.option("--timeout", type=seconds, metavar="SECONDS", help="For one job.  [default: a minute a frame]"),
        click.option("--lpips/--no-lpips", default=True, help="LPIPS downloads VGG16, 553 MB, on first use."),
        scheduler_option,
        click.option("--dry-run", is_flag=True, help="Only list the jobs, with an estimate of their time."),
        click.option("--retry", is_flag=True, help="Run failed cells again."),
        click.option("--replace", is_flag=True, help="Where a sequence's frames have changed, do its cells again."),
        click.option("--overwrite", is_flag=True, help="Run all again, and drop cells of other data or hardware."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def run_experiments(experiments: list[Any], scheduler: str | None, dry_run: bool, **options: Any) -> None:
    from rich.console import Console

    from eval.bench import Bench, Options
    from eval.datasets import Wanted
    from eval.table import terminal_tables
    from eval.workers import open_workers

    wanted = Wanted(*(options.pop(key) for key in ("scenes", "data", "size", "root")))
    bench = Bench(experiments, wanted, Options(**options), note)
    with progress_bars() as progress, open_workers(scheduler, progress, note) as workers:
        if dry_run:
            return click.echo(bench.dry_run(workers))
        result = bench.run(workers, progress)
    Console().print(*terminal_tables(options["out"], result.names))
    for folder, failure in result.failures.items():
        if failure:
            click.echo(f"{options['out'] / folder} failed: {failure}")
    click.echo(f"The report is {result.page}")
    if all(result.failures.values()):
        raise CubeSplatError("every run failed: mend the causes above, and add --retry")
    return None


@main.command()
@click.option("--experiment", default="table1", metavar="FILE|NAME", help="A TOML file, or a shipped experiment.")
@bench_options
def bench(experiment: str, **options: Any) -> None:
    """Run methods on sequences, score them and print the table. With no sequences given, it takes those in data/."""
    from eval.experiment import find_experiment

    run_experiments([find_experiment(experiment)], **options)


@main.command()
@click.argument("ablation", metavar="faces|iterations|runtime|NAME|all")
@bench_options
def ablate(ablation: str, **options: Any) -> None:
    """Run one of the shipped ablations, or all. They reuse the runs that they share with each other and with bench."""
    from eval.experiment import find_ablations

    run_experiments(find_ablations(ablation), **options)


@main.command()
@click.argument(
    "results",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=lambda: OWN_RESULTS if OWN_RESULTS.exists() else COMMITTED_RESULTS,
)
def report(results: Path) -> None:
    """Rebuild the tables, the plots and the page from stored runs: those in results/local, or else in results."""
    from cubesplat.files import sole_writer
    from eval.report import build_report

    with sole_writer(results):
        click.echo(build_report(results, force=True))
