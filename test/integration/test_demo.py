"""The demo, with its nodes as real processes."""

import subprocess
import sys

import av
import pytest


@pytest.fixture
def demo(ros_environment, spawn, tmp_path):
    def start(*arguments):
        command = [sys.executable, "-m", "rgbd_tracker_ros.ros.demo", *arguments]
        return spawn(command, cwd=tmp_path, stdout=subprocess.PIPE)

    return start


def test_two_demos_track_side_by_side_in_their_own_namespaces(demo, tmp_path):
    processes = demo(), demo("scene:table", "--video", "other.mp4")
    outputs = [process.communicate(timeout=300)[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    hidden, plain = ([line.split()[-1] for line in output.splitlines() if " frame " in line] for output in outputs)
    assert hidden[0] == hidden[-1] == "visible" and "occluded" in hidden
    assert plain[0] == "visible" and "occluded" not in plain
    with av.open(str(tmp_path / "demo.mp4")) as video:
        sizes = [(frame.width, frame.height) for frame in video.decode()]
    assert len(sizes) > 30 and set(sizes) == {(640, 480)}


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["missing"], "missing does not exist"), (["--target", "1,2,3"], "the tracker stopped")]
)
def test_bad_input_is_named_and_leaves_no_video(demo, tmp_path, capfd, arguments, cause):
    assert demo(*arguments).wait(300) == 2
    assert cause in capfd.readouterr().err
    assert not list(tmp_path.iterdir())
