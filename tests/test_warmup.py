"""A kernel that the warm-up misses is loaded, or even compiled, inside a timed run."""

import subprocess
import sys

import pytest

SCRIPT = """
import gc, sys
from numba.core.registry import CPUDispatcher
from baselines import METHODS
from cubesplat import Slam, open_sequence

def loaded():
    kernels = [each for each in gc.get_objects() if type(each) is CPUDispatcher]
    return {(str(kernel), str(signature)) for kernel in kernels for signature in kernel.signatures}

sequence, method = open_sequence(sys.argv[1]), METHODS[sys.argv[2]]
slam = Slam(method=method, device="cpu", **method.quick)
slam.process(sequence.read(0))
before = loaded()
for index in range(1, len(sequence)):
    slam.process(sequence.read(index))
slam.finish()
assert before and len(slam.keyframes()) > 3
print(*loaded() - before, end="")
"""


@pytest.mark.parametrize("method", ["cube-splat", "cube-splat-plus", "monogs", "photo-slam", "s3po-gs"])
def test_a_run_loads_no_kernel_after_its_warm_up(sequence, method):
    result = subprocess.run([sys.executable, "-c", SCRIPT, sequence, method], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
