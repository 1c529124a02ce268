"""An outside method that ends as its `fate` setting says, for tests of the benchmark's harness."""

import time
from pathlib import Path

import psutil

from eval.manifest import read_manifests

_SCRIPT = """
import os, signal, sys, time
from pathlib import Path

given, output, fate = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
hangs = fate == "hang" and not Path("release").exists()
with open("calls.txt", "a") as calls:
    print(fate, os.getpid(), file=calls)
if fate.startswith("SIG"):
    import psutil

    psutil.Process().parent().parent().send_signal(getattr(signal, fate))  # its own job, above the guard
if fate.startswith("SIG") or hangs:
    time.sleep(600)
if fate == "exit":
    sys.exit(3)
times = [row.split()[0] for row in (given / "rgb.txt").read_text().splitlines() if row[0] != "#"]
(output / "trajectory.txt").write_text("".join(f"{t} {i} {i * i} {i ** 3} 0 0 0 1\\n" for i, t in enumerate(times)))
"""


def write(folder, *fates):
    """The experiment file of one variant for each fate."""
    (folder / "puppet.py").write_text(_SCRIPT)
    (folder / "puppet.toml").write_text(
        'command = ["{python}", "puppet.py", "{input}", "{output}", "{fate}"]\nsettings.fate = "fine"'
    )
    variants = (f'[[variants]]\nname = "{fate}"\nmethod = "puppet.toml"\nsettings.fate = "{fate}"\n' for fate in fates)
    (folder / "fates.toml").write_text("".join(variants))
    return folder / "fates.toml"


def calls(folder):
    """The fate and the process of each time that it has run."""
    rows = (folder / "calls.txt").read_text().splitlines() if (folder / "calls.txt").exists() else []
    return [(fate, int(process)) for fate, process in map(str.split, rows)]


def cells(results, name="fates"):
    return next(manifest.cells for manifest in read_manifests(Path(results)) if manifest.name == name)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
