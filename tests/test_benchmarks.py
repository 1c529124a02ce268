import shutil

import pytest
from click.testing import CliRunner

from benchmarks import frames
from benchmarks.__main__ import main
from benchmarks.parts import PARTS
from benchmarks.table import Row, markdown


def benchmark(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments), "--device", "cpu"], catch_exceptions=False)


def test_every_part_names_functions_that_exist():
    for part in PARTS.values():
        assert all(map(callable, part.measures()))


def test_a_ratio_reads_both_ways_and_a_failure_has_none():
    rows = [Row("a", 0.5, "b", 2.0), Row("a", 30.0, "b", 2.0), Row("a", None, "b", 2.0, "lost|\nhere")]
    assert markdown(rows).splitlines()[2:] == [
        "| a | 500 ms | b | 2.00 s | 4.00× as fast |  |",
        "| a | 30.0 s | b | 2.00 s | 15.0× as long |  |",
        r"| a | failed | b | 2.00 s |  | lost\| here |",
    ]


def test_cheap_parts_print_ratios_and_are_kept(sequence, tmp_path, monkeypatch):
    arguments = "frames", "stereo", "metrics", "--data", sequence, "--out", tmp_path
    first = benchmark(*arguments)
    assert first.exit_code == 0, first.output
    for peer in ("Pillow", "py360convert", "SGBM", "torchmetrics", "evo"):
        assert "× as " in next(line for line in first.stdout.splitlines() if peer in line)
    monkeypatch.setattr(frames, "decoding", lambda _: pytest.fail("measured again"))
    assert benchmark(*arguments).stdout == first.stdout


def test_a_part_that_fails_is_named_and_the_rest_still_run(sequence, tmp_path):
    still = tmp_path / "still"
    still.mkdir()
    shutil.copy(sequence / "rgb/0.png", still)
    result = benchmark("stereo", "frames", "--data", still, "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert "Stereo on still" in result.stderr
    assert "py360convert" in result.stdout
