"""Time everything that users call, each beside a peer or a floor, and print Markdown tables.

With no PART, all run. Rows are kept as they come, and hold until the code, the frames or the machine change.
"""

import json
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import click

from benchmarks.parts import LONG, PARTS, SCENE, SEED, SIZES, Part
from benchmarks.subject import Subject
from benchmarks.table import Row, markdown
from cubesplat.errors import CubeSplatError
from cubesplat.files import source_hash, write_json
from cubesplat.runs.provenance import hardware, versions
from cubesplat.sequences.sequence import open_sequence
from cubesplat.splatting.devices import choose_device
from eval.scores import digest

PACKAGES = ("baselines", "benchmarks", "cubesplat", "eval", "synpano")
PATH = click.Path(path_type=Path)
note = partial(click.echo, err=True)


def rendered(options: dict, renders: Path) -> Path:
    from eval.renders import experiment_render

    wanted = experiment_render({"scene": SCENE, "seed": SEED, **options})
    render = replace(wanted, folder=renders / wanted.folder.name)
    if not render.is_finished():
        render.make(lambda done, total: None, note)
    return render.folder


def rows_of(part: Part, subject: Subject) -> list[Row]:
    rows = []
    for name, measure in zip(part.functions, part.measures(), strict=True):
        path = subject.folder / f"{name}-{subject.few}.json"
        if not path.exists():
            write_json(path, list(measure(subject)))
        rows += [Row(*row) for row in json.loads(path.read_bytes())]
    return rows


@click.command(help=__doc__, epilog=f"Parts: {', '.join(PARTS)}.", context_settings={"show_default": True})
@click.argument("names", metavar="[PART]...", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--skip", multiple=True, metavar="PART", type=click.Choice(list(PARTS)), help="Leave this part out.")
@click.option("--size", "sizes", multiple=True, type=click.Choice(list(SIZES)), help="Only this size.  [default: both]")
@click.option("--data", multiple=True, type=click.Path(exists=True, path_type=Path), help="A sequence to time instead.")
@click.option("--few", type=click.IntRange(10), help="Frames for the slow methods.  [default: 60 at 128², 16 at 512²]")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", help="For whole runs.")
@click.option("--renders", type=PATH, default="data/experiments", help="Where the sequences are rendered.")
@click.option("--out", type=PATH, default="results/local/speed", help="Where rows and runs are kept.")
def main(
    names: list[str],
    skip: list[str],
    sizes: list[str],
    data: list[Path],
    few: int,
    device: str,
    renders: Path,
    out: Path,
) -> None:
    parts = [PARTS[name] for name in names or PARTS if name not in skip]
    try:
        device = choose_device(device)[0]
        code = source_hash(*(Path(__file__).parents[1] / package for package in PACKAGES))
        out /= digest(code, hardware(device), repr(versions()))

        @cache
        def subject_at(source: Path) -> Subject:
            sequence = open_sequence(source)
            return Subject(sequence, out / f"{sequence.name}-{sequence.content_hash[:8]}", device, few)

        sources = [*data, *(rendered(SIZES[size], renders) for size in sizes or ([] if data else SIZES))]
        chosen = {"each": sources, "first": sources[:1], "last": sources[-1:], "long": list(data)}
        if not data and any(part.on == "long" for part in parts):
            chosen["long"] = [rendered(LONG, renders)]
        work = [(part, subject_at(source)) for part in parts for source in chosen[part.on]]
    except (CubeSplatError, OSError) as error:
        raise click.ClickException(str(error)) from error

    click.echo(f"{hardware(device)}; {', '.join(map(' '.join, versions().items()))}")
    failed = []
    for part, subject in work:
        try:
            if rows := rows_of(part, subject):
                click.echo(f"\n### {part.title}\n\n{subject}\n\n{markdown(rows)}")
        except (CubeSplatError, OSError) as error:  # the other parts are still worth their time
            failed.append(f"{part.title} on {subject.sequence.name}: {error}")
    if failed:
        raise click.ClickException("\n".join(failed))


if __name__ == "__main__":
    main()
