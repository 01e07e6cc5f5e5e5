"""What all tests share: repeatable properties, and a ROS graph that nothing else can see or disturb."""

import fcntl
import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

PROFILE = Path(__file__).parents[1] / "config" / "fastdds.xml"
DOMAINS = range(50, 100)  # their ports lie below Linux's ephemeral range


@contextmanager
def unused_domain():
    """A domain that no other test run on this machine holds."""
    for domain in sorted(DOMAINS, key=lambda domain: (domain - os.getpid()) % len(DOMAINS)):
        lock = os.open(Path(tempfile.gettempdir(), f"rgbd_tracker_domain_{domain}"), os.O_CREAT | os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            continue
        else:
            yield domain
            return
        finally:
            os.close(lock)
    pytest.fail("every ROS domain for tests is in use")


@pytest.fixture(scope="session")
def ros_environment(tmp_path_factory):
    """Keeps this process and its children on loopback, in a domain of their own. Skips where there is no ROS."""
    pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
    with unused_domain() as domain, pytest.MonkeyPatch.context() as patch:
        for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
            patch.delenv(name, raising=False)
        patch.setenv("ROS_DOMAIN_ID", str(domain))
        patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        if os.environ.get("ROS_DISTRO") == "humble":
            patch.setenv("ROS_LOCALHOST_ONLY", "1")
        patch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(PROFILE))
        patch.setenv("FASTDDS_DEFAULT_PROFILES_FILE", str(PROFILE))
        patch.setenv("ROS_LOG_DIR", str(tmp_path_factory.mktemp("ros_log")))
        yield


@pytest.fixture
def ros(ros_environment):
    """rclpy, initialised for one test."""
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    yield rclpy
    rclpy.try_shutdown()


@pytest.fixture
def spawn():
    """Starts processes as Popen does. None of them, and none of their children, outlives the test."""
    started = []

    def start(command, **options):
        started.append(subprocess.Popen(list(map(str, command)), start_new_session=True, text=True, **options))
        return started[-1]

    yield start
    for number in (signal.SIGINT, signal.SIGKILL):  # politely first, or Fast DDS leaves its shared memory behind
        for process in started:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, number)
        for process in started:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=10)
