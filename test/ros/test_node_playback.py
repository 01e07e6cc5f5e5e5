"""player_node into tracker_node gives what the same targets give with no ROS between."""

from itertools import islice

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
from node_rig import boxes_in, open_rig, xyz
from sensor_msgs.msg import Image

from rgbd_tracker_ros.recordings import open_recording
from rgbd_tracker_ros.targets import PRIMARY, Targets

rig = pytest.fixture(open_rig)


ANSWERS = "rgbd_tracker/detections"


def test_every_frame_is_answered_as_in_a_replay_and_the_player_ends(rig):
    recording, targets = open_recording("demo"), Targets()
    targets.select(PRIMARY, recording.start)
    expected = [targets.update(frame).sightings[0].estimate for frame in recording]

    rig.start(target=list(recording.start))
    player = rig.launch("player", speed=0, answers=ANSWERS)
    rig.until(lambda: len(rig.heard["state"]) == len(rig.heard["detections"]) == len(expected))
    assert player.wait(20) == 0

    states = [message.status[0].message for message in rig.heard["state"]]
    assert states == [estimate.state for estimate in expected]
    assert "occluded" in states and states[-1] == "visible"
    for detections, estimate in zip(rig.heard["detections"], expected, strict=True):
        assert boxes_in(detections).get(PRIMARY) == pytest.approx(estimate.box, abs=1e-9)


def test_a_player_started_first_waits_for_the_tracker_and_a_loop_repeats_the_answers(rig):
    recording = open_recording("demo")
    rig.create_subscription(Image, "rgb/image", lambda _: None, 1, raw=True)  # a viewer, which must not start it
    rig.process = rig.launch("player", speed=0, loop=True, restamp=True, answers=ANSWERS)
    rig.until(lambda: "Waiting" in rig.log("player"))
    rig.settle(1.0)
    assert "Playing" not in rig.log("player")
    rig.start(target=list(recording.start))
    rig.until(lambda: len(rig.heard["detections"]) >= recording.length + 30)
    answers = [boxes_in(detections) for detections in rig.heard["detections"]]
    assert answers[0][PRIMARY].overlap(recording.start) > 0.8
    assert answers[recording.length : recording.length + 30] == answers[:30]
    assert 0 < rig.get_clock().now().nanoseconds - rig.stamps("detections")[0] < 120 * 10**9


def test_the_players_poses_reach_the_tracker_as_they_reach_a_replay(rig):
    recording, targets = open_recording("demo", fixed_frame="odom"), Targets()
    targets.select(PRIMARY, recording.start)
    expected = [targets.update(frame).sightings[0].estimate.position for frame in islice(recording, 10)]

    rig.listen("pose")
    rig.start(target=list(recording.start), fixed_frame="odom")
    rig.launch("player", speed=0, answers=ANSWERS, fixed_frame="odom")
    rig.until(lambda: len(rig.heard["pose"]) >= 10)
    assert np.array([xyz(one.pose.position) for one in rig.heard["pose"][:10]]) == pytest.approx(np.array(expected))
