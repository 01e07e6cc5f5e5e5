"""The cache of compiled kernels."""

import subprocess
import sys

KERNELS = """
import constants
from helper import shift
from rgbd_tracker_ros.vision.kernel import kernel

@kernel
def compute(x: float) -> float:
    return shift(x) * constants.GAIN

print(compute(1.0))
"""
HELPER = """
from constants import OFFSET
from rgbd_tracker_ros.vision.kernel import kernel

@kernel
def shift(x: float) -> float:
    return x + OFFSET
"""


def test_the_cache_is_reused_until_a_constant_or_a_kernel_changes_in_another_file(tmp_path):
    def run(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        done = subprocess.run([sys.executable, "-B", tmp_path / "main.py"], capture_output=True, text=True, check=True)
        return float(done.stdout), "Compiling" in done.stderr

    assert run(main=KERNELS, helper=HELPER, constants="OFFSET, GAIN = 1, 10") == (20, True)
    assert run() == (20, False)
    assert run(constants="OFFSET, GAIN = 2, 10") == (30, True)
    assert run(constants="OFFSET, GAIN = 2, 100") == (300, True)
    assert run(helper=HELPER.replace("+", "-")) == (-100, True)
