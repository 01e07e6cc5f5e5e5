"""For the tests of the launch files. Drivers are played by packages that only note how they were started."""

import json
import os
import time

import pytest

DRIVER_PROGRAM = """#!/bin/sh
echo "$FASTRTPS_DEFAULT_PROFILES_FILE$FASTDDS_DEFAULT_PROFILES_FILE $*" >"$NOTES.new"
for word; do [ -f "$word" ] && cat "$word"; done >>"$NOTES.new"
mv "$NOTES.new" "$NOTES"
"""
DRIVER_LAUNCH = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

def start(context):
    return [Node(executable=%s, arguments=[f"{k}={v}" for k, v in context.launch_configurations.items()])]

def generate_launch_description():
    return LaunchDescription([DeclareLaunchArgument("namespace", default_value="own"), OpaqueFunction(function=start)])
"""


@pytest.fixture
def node(ros):
    node = ros.create_node("observer")
    yield node
    node.destroy_node()


@pytest.fixture
def wait_until(ros, node):
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            ros.spin_once(node, timeout_sec=0.05)

    return wait


@pytest.fixture
def launch(ros_environment, spawn):
    def start(name, *arguments, **variables):
        """Without the tests' DDS profile, which the launch must bring itself."""
        environment = {key: value for key, value in os.environ.items() if not key.endswith("_DEFAULT_PROFILES_FILE")}
        return spawn(["ros2", "launch", "rgbd_tracker", f"{name}.launch.py", *arguments], env=environment | variables)

    return start


@pytest.fixture
def install_driver(tmp_path, monkeypatch):
    def install(package, start):
        program = tmp_path / "lib" / package / start
        files = {
            tmp_path / "share/ament_index/resource_index/packages" / package: "",
            tmp_path / "share" / package / "launch" / start: DRIVER_LAUNCH % json.dumps(str(program)),
            program: DRIVER_PROGRAM,
        }
        for path, text in files.items():
            path.parent.mkdir(parents=True)
            path.write_text(text)
        program.chmod(0o755)
        monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=os.pathsep)
        monkeypatch.setenv("NOTES", str(tmp_path / "notes"))
        return tmp_path / "notes"

    return install
