"""Whole runs with the Gauss-Newton tracker and with the Adam tracker, on one sequence with ground truth."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from baselines import METHODS
from cubesplat.runs.provenance import hardware
from cubesplat.runs.runner import Job, run
from cubesplat.sequences.sequence import open_sequence
from cubesplat.splatting.devices import choose_device
from eval.protocol import HOLD_OUT, evaluate


@click.command(help=__doc__)
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option("--device", default="auto")
def main(source: Path, device: str) -> None:
    sequence, (device, _), seconds = open_sequence(source), choose_device(device), []
    print(f"{source.name}; {hardware(device)}\n")
    print("| Tracker | ms a frame | Iterations | Renders | Overall FPS | ATE (mm) | PSNR (dB) |\n" + "|---" * 7 + "|")
    for tracker in ("gauss-newton", "adam"):
        with TemporaryDirectory() as folder:
            record = run(Job(sequence, METHODS["cube-splat"], {"tracker": tracker}, HOLD_OUT, device), Path(folder))
            metrics = evaluate(Path(folder), sequence)
        if metrics.status != "ok" or metrics.ate_rmse is None:
            raise click.ClickException(f"{tracker}: {metrics.reason or metrics.notes}")
        calls = record.counts["tracker_calls"]
        seconds.append(record.stage_seconds["tracking"] / calls)
        iterations, renders = (record.counts[f"tracking_{name}"] / calls for name in ("iterations", "renders"))
        print(
            f"| {tracker} | {1000 * seconds[-1]:.0f} | {iterations:.1f} | {renders:.1f} | {record.fps:.2f} "
            f"| {1000 * metrics.ate_rmse:.2f} | {metrics.psnr:.2f} |",
            flush=True,
        )
    print(f"\nGauss-Newton tracks {seconds[1] / seconds[0]:.0f} times as fast.")


if __name__ == "__main__":
    main()
