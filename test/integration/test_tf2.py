"""The one pose lookup, of the node and of replay, against the real tf2."""

import numpy as np
import pytest

pytest.importorskip("tf2_py", reason="tf2 is not on PyPI: source ROS 2")

import tf2_py
from node_rig import transform, xyz
from rclpy.time import Time

from rgbd_tracker_ros.camera.transforms import TransformError, TransformTree


@pytest.mark.parametrize("seed", range(20))
def test_random_trees_give_tf2s_poses_and_fail_where_it_does(seed):
    rng, ours, theirs = np.random.default_rng(seed), TransformTree(), tf2_py.BufferCore()
    frames = [f"frame_{number}" for number in range(9)]
    for number, child in enumerate(frames[1:-1], 1):  # the last is never sent
        parent, static = frames[rng.integers(number)], bool(rng.random() < 0.4)
        for stamp in [0.0] if static else 100 + np.sort(rng.uniform(0, 3, 25)):
            rotation = rng.normal(size=4)
            message = transform(parent, child, (*rng.normal(size=3), *rotation / np.linalg.norm(rotation)), stamp)
            ours.add_message(message, static)
            (theirs.set_transform_static if static else theirs.set_transform)(message.transforms[0], "test")
    compared = 0
    for stamp in rng.integers(99.8e9, 103.2e9, 200).tolist():
        target, source = map(str, rng.choice(frames, 2, replace=False))
        try:
            expected = theirs.lookup_transform_core(target, source, Time(nanoseconds=stamp)).transform
        except tf2_py.TransformException:
            with pytest.raises(TransformError):
                ours.lookup(target, source, stamp)
        else:
            pose, compared = ours.lookup(target, source, stamp), compared + 1
            assert pose[:3] == pytest.approx(xyz(expected.translation), abs=1e-6)
            assert abs(np.dot(pose[3:], (*xyz(expected.rotation), expected.rotation.w))) == pytest.approx(1, abs=1e-9)
    assert compared > 50
