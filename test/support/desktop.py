"""An X server of a test's own, with a real pointer and keyboard."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import ImageGrab


class Desktop:
    """No window manager runs, so a window lies at the top left corner, and keys go to the one under the pointer."""

    def __init__(self, name):
        self.name, self.environment = name, os.environ | {"DISPLAY": name}

    def send(self, commands):
        """In xdotool's words, such as `mousemove 10 20 click 1`."""
        subprocess.run(["xdotool", *commands.split()], env=self.environment, check=True)

    def until(self, condition, process):
        """The first BGR picture of the screen that meets the condition, while the process lives."""
        deadline = time.monotonic() + 300
        while not condition(screen := np.asarray(ImageGrab.grab(xdisplay=self.name))[..., 2::-1]):
            assert process.poll() is None and time.monotonic() < deadline, "the window never showed that"
            time.sleep(0.05)
        return screen


@contextmanager
def desktop():
    pytest.importorskip("tkinter", reason="needs python3-tk")
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield Desktop(f":{int(server.stdout.readline())}")
        finally:
            server.terminate()
