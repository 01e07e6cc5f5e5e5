"""Poses, and the tree of frames."""

import math
from types import SimpleNamespace as Fields

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_recordings import ROS2, header

from rgbd_tracker_ros.camera.transforms import TransformError, TransformPending, TransformTree
from rgbd_tracker_ros.core import Pose

SECOND = 10**9
triples = st.tuples(*[st.floats(-3, 3)] * 3).map(np.array)
poses = st.builds(lambda turn, shift: Pose.from_matrix(cv2.Rodrigues(turn)[0], shift), triples, triples)


def homogeneous(pose):
    return np.vstack([pose.matrix, (0, 0, 0, 1)])


def yawed(x, angle):
    return Pose(x, qz=math.sin(angle / 2), qw=math.cos(angle / 2))


@given(poses, poses, triples)
def test_poses_behave_as_their_matrices(one, other, point):
    assert np.allclose(homogeneous(one @ other.inverse()), homogeneous(one) @ np.linalg.inv(homogeneous(other)))
    assert np.allclose(one.apply(point), one.matrix @ (*point, 1))
    assert np.allclose(Pose.from_matrix(one.rotation).rotation, one.rotation, atol=1e-4)


def driving(history=10.0):
    """A base that turns through half a circle's seam, with a camera on it, and a map that is out of date."""
    tree = TransformTree(history)
    tree.add("map", "odom", Pose(9.0), 0)
    tree.add("/base", "/camera", Pose(0.5, z=1.0))
    tree.add("odom", "base", yawed(2.0, -3.0), 101 * SECOND)
    tree.add("odom", "base", yawed(1.0, 3.0), 100 * SECOND)
    return tree


def test_a_lookup_interpolates_the_shorter_way_and_needs_only_its_own_links():
    pose = driving().lookup("odom", "camera", 100 * SECOND + SECOND // 2)
    assert np.allclose(pose.matrix, [[-1, 0, 0, 1], [0, -1, 0, 0], [0, 0, 1, 1]])
    assert np.allclose(driving().lookup("camera", "odom", 100 * SECOND + SECOND // 2).matrix, pose.inverse().matrix)


@pytest.mark.parametrize(
    ("target", "second", "kind", "cause"),
    [
        ("odom", 102, TransformPending, "'odom' to 'base' ends 1.000 s before"),
        ("odom", 99, TransformError, "starts 1.000 s after"),
        ("map", 100, TransformPending, "'map' to 'odom'"),
        ("world", 100, TransformError, "no frame 'world'"),
    ],
)
def test_nothing_is_extrapolated(target, second, kind, cause):
    with pytest.raises(TransformError, match=cause) as caught:
        driving().lookup(target, "camera", second * SECOND)
    assert caught.type is kind


def test_a_clock_that_is_reset_clears_the_link_and_old_transforms_expire():
    live, whole = driving(), driving(math.inf)
    for tree in (live, whole):
        for second in range(5, 30):
            tree.add("odom", "base", Pose(second), second * SECOND)
        assert tree.lookup("odom", "base", 25 * SECOND).x == 25
        with pytest.raises(TransformError):
            tree.lookup("odom", "base", 50 * SECOND)
    assert whole.lookup("odom", "base", 6 * SECOND).x == 6
    with pytest.raises(TransformError, match="starts"):
        live.lookup("odom", "base", 6 * SECOND)


def test_bad_transforms_are_ignored_and_a_loop_ends():
    def stamped(parent, child, x=1.0, w=1.0):
        transform = Fields(translation=Fields(x=x, y=0, z=0), rotation=Fields(x=0, y=0, z=0, w=w))
        return Fields(header=header(0, parent, ROS2), child_frame_id=child, transform=transform)

    tree = TransformTree()
    bad = [stamped("a", "b", math.nan), stamped("a", "b", w=0), stamped("b", "b"), stamped("", "b")]
    tree.add_message(Fields(transforms=[stamped("a", "b"), *bad, stamped("c", "d"), stamped("d", "c")]), static=True)
    assert tree.lookup("a", "b", 7).x == 1
    with pytest.raises(TransformError, match="does not connect"):
        tree.lookup("a", "c", 7)
