"""Two hosts joined by one cable, made of network namespaces that reach nothing else."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")

import remote_programs

CUT = float(os.environ.get("RGBD_TRACKER_CUT_SECONDS", 3))  # over 20, DDS forgets the other host altogether
RANGE_VARIABLES = ("ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_LOCALHOST_ONLY")
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")

# Prints the size of its largest shared-memory segment.
ANNOUNCE = """
import pathlib, time, rclpy
rclpy.init()
node = rclpy.create_node("anyone")
time.sleep(0.7)
print(max(path.stat().st_size for path in pathlib.Path("/dev/shm").iterdir()))
"""


class Host:
    def __init__(self, name, memory, spawn):
        self.name, self._memory, self._spawn = name, memory, spawn

    def ip(self, *arguments):
        return subprocess.check_output(["ip", "-n", self.name, *arguments])

    def python(self, *arguments, **variables):
        """With ROS's stock discovery range, and shared memory that the other host cannot see."""
        own_memory = ["sh", "-c", 'mount -n --bind "$0" /dev/shm && exec "$@"', self._memory]
        wanted = os.environ | dict.fromkeys(RANGE_VARIABLES) | variables
        environment = {name: value for name, value in wanted.items() if value is not None}
        command = ["ip", "netns", "exec", self.name, *own_memory, sys.executable, *arguments]
        return self._spawn(command, env=environment, stdout=subprocess.PIPE)

    def packets_sent(self):
        return json.loads(self.ip("-json", "-stats", "link", "show", "cable"))[0]["stats64"]["tx"]["packets"]


@pytest.fixture
def hosts(ros_environment, spawn, tmp_path_factory, request):
    pair = [Host(f"rgbd_tracker_{os.getpid()}_{end}", tmp_path_factory.mktemp("shm"), spawn) for end in "ab"]
    for host in pair:
        if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", host.name], capture_output=True).returncode:
            pytest.skip("needs iproute2, and the right to make network namespaces")
        request.addfinalizer(lambda host=host: subprocess.run(["ip", "netns", "delete", host.name], check=True))
    pair[0].ip("link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", pair[1].name)
    for number, host in enumerate(pair, 1):
        host.ip("link", "set", "cable", "addrgenmode", "none")  # or IPv6 would chatter on it
        host.ip("address", "add", f"192.0.2.{number}/24", "dev", "cable")
        host.ip("link", "set", "lo", "up")
        host.ip("link", "set", "cable", "up")
    while not all(b"state UP" in host.ip("link", "show", "cable") for host in pair):  # DDS ignores it until then
        time.sleep(0.05)
    return pair


@pytest.mark.parametrize(
    ("variables", "heard"),
    [
        ({}, True),
        ({"ROS_LOCALHOST_ONLY": "1"}, False),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, False),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF"}, False),
    ],
    ids=str,
)
def test_the_profile_gives_room_for_images_and_leaves_the_discovery_range_alone(hosts, variables, heard):
    variables = {"RMW_IMPLEMENTATION": "rmw_fastrtps_cpp", **variables}
    hosts[1].python("-c", ANNOUNCE, **variables, **dict.fromkeys(PROFILE_VARIABLES)).communicate()
    if not heard and hosts[1].packets_sent():
        pytest.skip("this distribution ignores that variable, even without the profile")
    segment, _ = hosts[0].python("-c", ANNOUNCE, **variables).communicate()
    assert int(segment) >= 32 * 2**20
    assert (hosts[0].packets_sent() > 0) == heard


def test_tracking_resumes_after_the_link_to_the_camera_is_cut(hosts):
    camera, robot = hosts
    target = ",".join(map(str, remote_programs.shot_at(0).box))
    parameters = ["-p", f"target:={target}", "-p", "color_transport:=compressed"]
    parameters += ["-p", "depth_transport:=compressedDepth"]
    robot.python("-m", "rgbd_tracker_ros.ros.tracker.__main__", "--ros-args", *parameters)
    camera.python(remote_programs.__file__, "camera")
    lines = robot.python(remote_programs.__file__, "listener").stdout
    answers = (tuple(map(float, line.split())) for line in lines)

    before = list(itertools.islice(answers, 10))
    assert len(before) == 10 and min(overlap for _, overlap in before) > 0.5
    camera.ip("link", "set", "cable", "down")
    time.sleep(CUT)
    camera.ip("link", "set", "cable", "up")

    ticks, tracked = [before[-1][0]], 0
    for tick, overlap in answers:
        ticks.append(tick)
        was_cut = max(later - earlier for earlier, later in itertools.pairwise(ticks)) > CUT * remote_programs.RATE / 4
        tracked = tracked + 1 if was_cut and overlap > 0.5 else 0
        if tracked == 10:
            break
    assert tracked == 10
