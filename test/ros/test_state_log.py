"""What the log says of the targets' states."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rclpy", reason="needs ROS 2: source it, or use ./run test")
from node_rig import START, open_rig
from toys import toy_frame, walk, walker

from rgbd_tracker_ros.core import Box, Estimate, State
from rgbd_tracker_ros.ros.tracker.state_log import BURST, INTERVAL, StateLog
from rgbd_tracker_ros.targets import Sighting

rig = pytest.fixture(open_rig)


def test_the_node_logs_each_change_once(rig):
    rig.plug_in().start(target=START).connected().play(range(5))
    for index in range(5, 10):
        rig.show(toy_frame((Box(5, 80, 140, 80), 5, 1.0), stamp=walk(index).stamp))
    rig.play(range(10, 25))
    rig.select("primary", Box(0, 0, 0, 0))
    rig.show(walk(25))
    rig.until(lambda: "primary is removed" in rig.log())
    assert re.findall(r"primary is (\w+)", rig.log()) == ["visible", "occluded", "visible", "removed"]
    assert (
        f"visible in the box {','.join(map(str, walker(0)))}, at (-0.92, 0.00, 2.00) m in optical"
        in rig.log().replace("-0.00", "0.00")
    )


@given(st.lists(st.sampled_from([State.OCCLUDED, State.OUT_OF_VIEW, State.LOST]), min_size=1, max_size=200))
def test_a_flickering_target_is_limited_loses_no_change_and_silences_no_other(states):
    log, lines, end = StateLog(), [], len(states) / 30
    for index, state in enumerate(states):
        lines += log.record([Sighting("a", 1, Estimate(state), 0.0)], "", index / 30)
    other = [Sighting("a", 1, Estimate(states[-1]), 0.0), Sighting("b", 2, Estimate(State.LOST), 0.0)]
    *own, last = log.record(other, "", end)
    assert last == "b is lost" and len(lines) <= BURST + end / INTERVAL
    lines += [*own, *log.due(end + INTERVAL)]
    told = sum(int(match[1]) if (match := re.search(r"of (\d+) changes", line)) else 1 for line in lines)
    assert told == sum(before != after for before, after in zip([None, *states], states, strict=False))
    assert lines[-1].startswith(f"a is {states[-1]}")


def test_a_label_that_passes_to_another_id_tells_of_both():
    log = StateLog()
    lines = [line for id in "ab" for line in log.record([Sighting(id, 1, Estimate(State.LOST), 0.0)], "", 0.0)]
    assert lines == ["a is lost", "a is removed", "b is lost"]
