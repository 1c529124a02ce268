import csv
import io
import json
import os
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from rich.console import Console

from cubesplat.files import write_json
from cubesplat.runs.record import Record
from eval.aligned import write_aligned
from eval.manifest import Cell, Manifest, read_manifests, write_manifest
from eval.report import build_report
from eval.scores import ImageScores, Lpips, Metrics, Quality
from eval.sheets import footnotes, make_sheet, make_tables
from eval.table import terminal_tables

ODD = "=<b>50%_$x$ & |[red]\\"


def cell(results, variant, sequence, ate, seed=0, method="mine", label="Mine", grid=None, **record):
    """Store a run with this ATE, or a failed one for None."""
    folder = f"runs/{sequence}/{len(list(results.glob('runs/*/*')))}"
    fields = {
        "method": method,
        "config": {},
        "hold_out": 5,
        "sequence_hash": sequence,
        "code_hash": "",
        "device": "cpu",
        "status": "ok",
    }
    fields |= {
        "reason": None,
        "source": sequence,
        "frames": 10,
        "keyframes": [0],
        "lost": [],
        "faces": ["front"],
        "gaussians": 9,
    }
    fields |= {
        "seconds": 2,
        "fps": 5,
        "stage_seconds": {"tracking": 0.9, "mapping": 0.6},
        "peak_memory_bytes": 1,
        "versions": {},
    }
    fields |= {"counts": {"tracker_calls": 9, "tracking_iterations": 180, "tracking_renders": 18}, "hardware": "a CPU"}
    write_json(results / folder / "run.json", Record(**fields | record).model_dump())
    views = dict.fromkeys(("own", "front", "ring"), Quality(psnr=30, ssim=0.9, psnr_after_gain=31))
    images = ImageScores(**views, ws_psnr=20, frames=[4], face_size=64, against="input frames", digest=folder)
    verdict = {"status": "ok", "reason": None} if ate else {"status": "failed", "reason": "it lost track"}
    metrics = Metrics(**verdict, coverage=1, fps=5, ate_rmse=ate or 1e-9, images=images)
    write_json(results / folder / "metrics.json", metrics.model_dump())
    truth = np.c_[np.arange(10.0), np.sin(np.arange(10)), np.zeros(10)]
    write_aligned(results / folder / "aligned.csv", np.arange(10.0), truth + metrics.ate_rmse, truth)
    Image.effect_mandelbrot((256, 128), (-2, -1, 1, 1), 20).convert("RGB").save(results / folder / "ring.jpg")
    names = {
        "variant": variant,
        "method": method,
        "label": label,
        "sequence": sequence,
        "sequence_hash": sequence,
        "image_size": "256×128",
        "scene": sequence,
    }
    return Cell(**names, grid=grid or {}, indoor=True, groups=["SynPano indoors"], seed=seed, run=folder)


def table_of(results, cells):
    return make_tables(results, [Manifest(name="mine", title="Mine", cells=cells)])[0]


def read_csv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*") if path.name != ".lock"}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("report") / "results é"
    mono = {"method": "monogs", "label": "MonoGS (re-implemented)"}
    first = [cell(out, "MonoGS", "classroom", 0.2, **mono), cell(out, "MonoGS", "library", None, **mono)]
    first += [cell(out, ODD, "classroom", 0.01), cell(out, ODD, "library", 0.03)]
    missing = Lpips(digest=first[0].run, code_hash="", missing="no LPIPS, as there are no weights")
    write_json(out / first[0].run / "lpips.json", missing.model_dump())
    sweep = [
        cell(out, "MonoGS", "classroom", a, grid={"tracking_iterations": n}, **mono) for n, a in ((20, 0.5), (1, None))
    ]
    for number, cells in enumerate([first, first[:2], sweep, first[:1]], 1):
        write_manifest(out, Manifest(name=f"table{number}", title="A title", table=number, cells=cells))
    words = [cell(out, "Mine", "classroom", 0.1, grid={"tracker": word}) for word in ("adam", ODD)]
    write_manifest(out, Manifest(name="runs", title=ODD, description=ODD, cells=words))
    build_report(out)
    return out


def test_failing_never_improves_a_rank(tmp_path):
    ates = {
        "steady": (0.1, 0.5),
        "quitter": (0.01, None),
        "sharp": (0.1, 0.3),
        "absent": (0.001,),
        "hopeless": (None, None),
    }
    cells = [cell(tmp_path, name, f"s{i}", ate) for name, values in ates.items() for i, ate in enumerate(values)]
    rows = table_of(tmp_path, cells).rows
    assert [(row.rank, "ate_m" in row.best) for row in rows] == [
        (2, False),
        (4, False),
        (1, True),
        (3, False),
        (None, False),
    ]
    lines = [[text for text, _ in line[2:]] for line in make_sheet(rows, ["ate_m"]).lines]
    assert (lines[1], lines[4]) == (["1/2", "4", "0.0100"], ["0/2", "", "failed"])


def test_each_sequence_counts_once_and_seeds_give_the_spread(tmp_path):
    ates = {"a": (1, 2, 3), "b": (10, 12, None)}
    cells = [cell(tmp_path, "Mine", name, ate, seed) for name, seeds in ates.items() for seed, ate in enumerate(seeds)]
    (row,) = table_of(tmp_path, cells).rows
    assert row.means["ate_m"] == pytest.approx((6.5, np.sqrt((1 + 2) / 2), 5))
    assert make_sheet([row], ["ate_m"]).lines[0][-1].text == "6.5000 ± 1.2247"


def test_grid_points_that_share_a_run_each_keep_their_row(tmp_path):
    plain = cell(tmp_path, "Mine", "a", 0.1, grid={"stride": 1})
    rows = table_of(tmp_path, [plain, plain.model_copy(update={"grid": {"noise": 0}})]).rows
    assert [row.grid for row in rows] == [{"stride": 1}, {"noise": 0}]


def test_timings_of_other_hardware_never_share_a_table(tmp_path):
    cells = [cell(tmp_path, "here", name, 0.1) for name in "ab"]
    cells += [cell(tmp_path, "mixed", "a", 0.1), cell(tmp_path, "mixed", "b", 0.3, hardware="a GPU")]
    rows = table_of(tmp_path, cells).rows
    lines = make_sheet(rows, ["ate_m", "fps"]).lines
    assert [[text for text, _ in line[-2:]] for line in lines] == [["0.1000", "5.00"], ["0.2000", "‡"]]


def test_rows_that_are_not_like_the_rest_are_marked(tmp_path):
    kinds = [{"label": "A (re-implemented)"}, {}, {"config": {"depth": "ground-truth"}}, {"keyframes_only": True}]
    kinds += [{"unverified": ["it may have mapped the held-out frames"]}]
    rows = table_of(tmp_path, [cell(tmp_path, str(i), "a", 1 / (1 + i), **kind) for i, kind in enumerate(kinds)]).rows
    names = [line[1].text for line in make_sheet(rows, []).lines]
    assert names == ["0 †", "1", "2 [RGB-D]", "3 [keyframes only]", "4 [unverified]"]
    assert [row.rank for row in rows] == [3, 2, None, None, 1]
    assert any("may have mapped" in note for note in footnotes(rows))


def test_a_crashed_damaged_or_replaced_run_gives_no_figures(tmp_path):
    cells = [cell(tmp_path, "Mine", name, 0.1) for name in "abcd"]
    cells[0].failure, cells[1].sequence_hash = "it timed out", "older frames"
    (tmp_path / cells[2].run / "metrics.json").write_text("{")
    (row,) = table_of(tmp_path, cells).rows
    assert (len(row.successes), row.means["ate_m"].runs) == (1, 1)
    assert all(
        word in entry.failure for word, entry in zip(("timed", "replaced", "damaged"), row.entries, strict=False)
    )


def test_the_csv_files_hold_measured_figures_that_trace_to_runs(results):
    mono, odd = read_csv(results / "table1.csv")
    assert [mono[key] for key in ("ate_m", "successes", "attempts", "rank", "lpips")] == ["0.2", "1", "2", "2", ""]
    assert "no weights" in mono["notes"]
    runs = {run["run"]: run for run in read_csv(results / "runs.csv") if run["table"] == "table1"}
    assert [runs[folder]["ate_m"] for folder in odd["runs"].split("; ")] == ["0.01", "0.03"]
    assert [(runs[run]["reason"], runs[run]["ate_m"]) for run in mono["runs"].split("; ")][1] == ("it lost track", "")
    assert [row["grid_tracking_iterations"] for row in read_csv(results / "table3.csv")] == ["20", "1"]
    (timed,) = read_csv(results / "table4.csv")
    assert [timed[key] for key in ("ms_per_iteration", "iterations_per_frame", "renders_per_frame")] == ["5", "20", "2"]


def test_published_figures_sit_beside_the_matching_rows(results):
    for number, figure in enumerate(["0.7112", "0.7112", "0.3021", "7.8"], 1):
        text = (results / f"table{number}.md").read_text()
        assert (text.count(f"| {figure} |"), "other scenes and hardware" in text) == (1, True)
        assert figure not in (results / f"table{number}.csv").read_text()


def test_names_stay_text_in_every_format(results):
    assert read_csv(results / "table1.csv")[1]["variant"] == f"'{ODD}"
    assert r"=\<b\>50%\_\$x\$ \& \|\[red\]\\" in (results / "experiment-runs.md").read_text()
    latex = r"=\textless{}b\textgreater{}50\%\_\$x\$ \& \textbar{}{[}red{]}\textbackslash{}"
    assert latex in (results / "table1.tex").read_text()
    console = Console(file=io.StringIO(), width=150)
    console.print(*terminal_tables(results, ["table1"]))
    assert console.file.getvalue().count(ODD) >= 3  # for each sequence, and their mean


def test_a_fresh_clone_rebuilds_the_same_bytes(cubesplat, results, tmp_path):
    clone = tmp_path / "clone"
    for folder in ("manifests", "runs", "renders"):
        shutil.copytree(results / folder, clone / folder, ignore=shutil.ignore_patterns("ring.jpg"))
    assert cubesplat("report", clone).exit_code == 0
    assert contents(clone) == {path: data for path, data in contents(results).items() if path.name != "ring.jpg"}
    plots = {path.stem for path in (clone / "plots").glob("*.pdf")}
    assert {"table1-renders", "table1-speed", "table1-errors", "table2-variants", "experiment-runs-curves"} <= plots
    assert all(np.asarray(Image.open(clone / f"plots/{name}.png").convert("L")).std() > 10 for name in plots)


def test_only_what_changed_is_rebuilt_and_nothing_stale_is_left(results, tmp_path):
    copy = shutil.copytree(results, tmp_path / "copy")
    for path in copy.rglob("*"):
        os.utime(path, (0, 0))

    def rebuilt():
        build_report(copy)
        return {path.name.split("-")[0].split(".")[0] for path in copy.rglob("*.*") if path.stat().st_mtime}

    assert rebuilt() == set()
    scores = copy / read_manifests(copy)[3].cells[0].run / "metrics.json"
    write_json(scores, json.loads(scores.read_text()) | {"ate_rmse": 0.75})
    (copy / "manifests/table4.json").unlink()
    assert rebuilt() == {"metrics", "table3", "runs", "report"}
    assert (read_csv(copy / "table3.csv")[0]["ate_m"], list(copy.rglob("table4*"))) == ("0.75", [])


def test_tables_in_which_every_job_crashed_still_make_a_report(results, tmp_path):
    for manifest in read_manifests(results):
        cells = [cell.model_copy(update={"failure": "it was killed"}) for cell in manifest.cells]
        write_manifest(tmp_path, manifest.model_copy(update={"cells": cells}))
    assert "it was killed" in build_report(tmp_path).read_text()
    assert {(run["status"], run["fps"]) for run in read_csv(tmp_path / "runs.csv")} == {("failed", "")}


def test_a_folder_without_experiments_is_refused(cubesplat, tmp_path):
    assert "holds no experiment" in cubesplat("report", tmp_path).stderr


def test_the_page_stands_alone_in_a_browser(results, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    address, requests = shutil.copy(results / "report.html", tmp_path / "alone.html").as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"]).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert [url for url in requests if not url.startswith("data:")] == [address]
        widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
        assert (len(widths), min(widths) > 400) == (len(list(results.glob("plots/*.png"))), True)
        assert page.locator("h2").last.inner_text() == ODD
        assert page.locator("td.published").first.inner_text().strip() == "0.7112"
        assert not page.get_by_text("failed: it lost track").first.is_visible()
        page.get_by_role("link", name="0.2000").first.click()
        assert "failed: it lost track" in page.locator(":target").inner_text()
        assert page.locator(":target").is_visible()
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
