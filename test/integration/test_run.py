"""`./run`, on a copy of the checkout, with a Python that only pretends to install."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = """#!/bin/bash
echo "$*" >>"$CALLS"
[[ $BROKEN && $* == *"$BROKEN"* ]] && exit 1
if [[ $2 == venv ]]; then
    sleep 0.2
    mkdir -p "${@: -1}/bin" && cp "$0" "${@: -1}/bin/python"
fi
exit 0
"""


@pytest.fixture
def run(tmp_path, spawn):
    checkout = tmp_path / "my café"
    for name in ("tools/environment", "launch", "config", "resource"):
        shutil.copytree(ROOT / name, checkout / name)
    for name in ("run", "setup.py", "package.xml"):
        shutil.copy(ROOT / name, checkout)
    (tmp_path / "python").write_text(PYTHON)
    (tmp_path / "python").chmod(0o755)
    basics = {"PATH": os.defpath, "PYTHON": tmp_path / "python", "CALLS": tmp_path / "calls", "ROS_DISTRO": "jazzy"}

    def start(*command, **variables):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return spawn([checkout / "run", *command], cwd=tmp_path, env=basics | variables, **pipes)

    return start


def test_simultaneous_runs_set_up_once_and_leave_the_numpy_and_opencv_of_ros_alone(run, tmp_path):
    processes = [run("echo", "hello") for _ in range(3)]
    assert [process.communicate()[0] for process in processes] == ["hello\n"] * 3
    calls = (tmp_path / "calls").read_text().splitlines()
    assert sum("venv --clear --system-site-packages" in call for call in calls) == 1
    libraries, project = (call for call in calls if "pip install" in call)
    assert "--no-deps" in libraries and "--no-deps" in project and libraries.endswith("libraries.txt")
    pins = (ROOT / "tools/environment/libraries.txt").read_text().splitlines()
    assert all("==" in pin and not pin.startswith(("numpy", "opencv")) for pin in pins if not pin.startswith("#"))


@pytest.mark.parametrize(
    ("broken", "advice"),
    [
        ("version_info", "is not Python 3.10 to 3.14"),
        ("ensurepip", "apt install python3-venv"),
        ("import rclpy", "cannot import rclpy"),
        ("import vision_msgs", "apt install ros-jazzy-vision-msgs"),
        ("pip install", "needs to reach PyPI"),
    ],
)
def test_a_failed_set_up_says_what_is_missing_and_is_finished_later(run, broken, advice):
    process = run("echo", "hello", BROKEN=broken)
    output, errors = process.communicate()
    assert (process.returncode, output) == (1, "") and advice in errors
    assert run("echo", "hello").communicate()[0] == "hello\n"


def test_the_dds_profile_is_applied_unless_the_user_has_one(run, tmp_path):
    def profiles(**variables):
        lines = run("env", **variables).communicate()[0].splitlines()
        return [(line.split("_")[0], line.rpartition("/")[2]) for line in lines if "_PROFILES_FILE=" in line]

    assert profiles() == [("FASTRTPS", "fastdds.xml")]
    assert profiles(ROS_DISTRO="kilted") == [("FASTDDS", "fastdds.xml")]
    assert profiles(FASTDDS_DEFAULT_PROFILES_FILE="/mine.xml") == [("FASTDDS", "mine.xml")]
    (tmp_path / "DEFAULT_FASTRTPS_PROFILES.xml").touch()
    assert profiles() == []
