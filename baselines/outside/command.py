"""An outside method: stage its input, run its command on our clock, and read what it wrote."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import numpy as np

from baselines.outside import results
from baselines.outside.child import run_command
from baselines.outside.definition import Definition, fill
from baselines.outside.staging import HELD_OUT, stage
from cubesplat.cameras.rig import CUBE
from cubesplat.errors import CubeSplatError
from cubesplat.files import naming_a_full_disk, remembered_sha256, write_text
from cubesplat.kernels.threads import THREADS
from cubesplat.progress import OnFrame
from cubesplat.runs.method import Method, Program
from cubesplat.runs.outcome import Outcome
from cubesplat.sequences.sequence import Sequence
from cubesplat.settings import Settings


@dataclass(frozen=True)
class Command(Program):
    definition: Definition
    here: Path  # the folder that its relative paths start from
    packages: tuple[str, ...] = ()  # whose versions decide its result

    def method(self, file: Path | None = None) -> Method:
        definition = self.definition
        return Method(definition.name, definition.label or definition.name, definition.defaults(), self, file=file)

    def identity(self) -> str:
        """Its definition, and the content of the files that its command names or that it watches."""
        definition, values = self.definition, {"here": self.here, **self.definition.settings}
        directory = self._directory(values)
        files = [directory / fill(argument, values) for argument in definition.command]
        files += [path for pattern in definition.watch for path in sorted(directory.glob(pattern))]
        hashes = [remembered_sha256(path) for path in files if os.path.isfile(path)]  # noqa: PTH113 (any text is safe)
        text = definition.model_dump_json(exclude={"label", "timeout"})
        return " ".join([text, *hashes, *map(version, self.packages)])

    def run(self, sequence: Sequence, held_out: list[int], config: Settings, log: Path, on_frame: OnFrame) -> Outcome:
        definition = self.definition
        # Far from the sequence and the results, so that no relative path leads to ground truth.
        with naming_a_full_disk(Path(gettempdir())), TemporaryDirectory(prefix="cubesplat-") as name:
            scratch = Path(name)
            given, output = scratch / "input", scratch / "output"
            output.mkdir()
            staged = stage(given, definition, sequence, held_out, config.face_size_on(sequence.camera), on_frame)
            values = staged.camera | dict(config)
            values |= {"input": given, "output": output, "held_out": given / HELD_OUT, "here": self.here}
            values |= {"python": sys.executable, "threads": THREADS, "frames": len(staged.timestamps)}
            for file, text in definition.files.items():
                write_text(given / file, fill(text, values))

            command = [fill(argument, values) for argument in definition.command]
            environment = {key: fill(value, values) for key, value in definition.environment.items()}
            ending = run_command(command, self._directory(values), environment, definition.timeout, scratch, log)
            outcome = Outcome(len(staged.timestamps), ending.seconds, peak_memory_bytes=ending.peak_memory_bytes)
            outcome.stopped_by = staged.stopped_by or ending.failure
            try:  # after a crash too, which may have come while it shut down
                self._collect(outcome, output, staged.timestamps, held_out)
            except CubeSplatError as error:
                outcome.stopped_by = outcome.stopped_by or str(error).replace(f"{output}/", "")
        on_frame(outcome.done, len(sequence))
        return outcome

    def _directory(self, values: Mapping[str, object]) -> Path:
        return self.here / Path(fill(self.definition.directory, values)).expanduser()

    def _collect(self, outcome: Outcome, output: Path, timestamps: np.ndarray, held_out: list[int]) -> None:
        definition = self.definition
        trajectory = results.find(output, definition.trajectory)
        outcome.poses = results.read_poses(trajectory, timestamps)
        if not outcome.poses:
            raise CubeSplatError("the command found no poses: look for blank frames, or a camera that never moves")
        is_json = trajectory.suffix.lower() == ".json"
        outcome.keyframes_only = is_json if definition.keyframes_only is None else definition.keyframes_only
        if definition.keyframes:
            outcome.keyframes = sorted(results.read_poses(results.find(output, definition.keyframes), timestamps))
        elif outcome.keyframes_only:
            outcome.keyframes = sorted(outcome.poses)
        if definition.map is None:
            return
        outcome.map = results.read_drawable_map(results.find(output, definition.map))
        outcome.faces = tuple(definition.faces or (["front"] if definition.input == "pinhole" else CUBE))
        if mapped := set(held_out) & set(outcome.keyframes):
            outcome.unverified = [f"it made keyframes of {len(mapped)} of the {len(held_out)} held-out frames"]
        elif held_out:
            outcome.unverified = ["we cannot see whether it kept the held-out frames out of its map"]
