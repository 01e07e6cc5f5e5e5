import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import square, walk

from rgbd_tracker_ros.core import Estimate, Frame, Motion, Pose, Prediction, Silhouette, State, Window
from rgbd_tracker_ros.messages.builder import OUTPUTS, UNKNOWN
from rgbd_tracker_ros.messages.candidates import candidates_of
from rgbd_tracker_ros.targets import PRIMARY, Candidate, Sighting

pytest.importorskip("rclpy", reason="needs ROS 2's message classes")
from rgbd_tracker_ros.ros.interfaces import ros_messages

MESSAGES, FRAME = ros_messages("/left/front"), walk(0)
HEADER = MESSAGES.header(5 * 10**9 + 7, "optical")


def seen(id=PRIMARY, label=1, x=10, position=(0.0, 0.0, 2.0), velocity=(0.1, 0.2, 0.3)):
    motion = Motion(position, (1.0, 2.0, 3.0), velocity, velocity and (4.0, 5.0, 6.0), (0.3, 0.4, 0.1))
    silhouette = Silhouette(np.tri(8, dtype=np.float32), Window.over(square(x), 8, 8), FRAME.shape)
    return Sighting(id, label, Estimate(State.VISIBLE, square(x), 0.75, 0.0, silhouette, motion), 0.0)


def build(name, *sightings):
    return OUTPUTS[name].build(MESSAGES, HEADER, FRAME, sightings)


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def rotation(quaternion):
    cross = np.cross(np.eye(3), xyz(quaternion))
    return np.eye(3) + 2 * quaternion.w * cross + 2 * cross @ cross


def test_a_detection_has_the_centre_and_only_targets_with_a_box_have_one():
    (detection,) = build("detections", seen("mug"), Sighting("gone", 2, Estimate(State.LOST), 9.0)).detections
    box = detection.bbox
    assert (box.center.position.x, box.center.position.y, box.size_x, box.size_y) == (30, 120, 40, 40)
    assert (detection.id, detection.results[0].hypothesis.score, detection.header) == ("mug", 0.75, HEADER)


def test_each_state_has_its_level():
    hidden = [
        Sighting(state.value, 2, Estimate(state), 1.5) for state in (State.OCCLUDED, State.OUT_OF_VIEW, State.LOST)
    ]
    statuses = build("state", seen(), *hidden).status
    assert [(one.message, ord(one.level)) for one in statuses] == [
        *[("visible", 0), ("occluded", 1), ("out_of_view", 1), ("lost", 2)]
    ]
    values = {value.key: float(value.value) for value in statuses[1].values}
    assert values == {"confidence": 0, "occluded_fraction": 0, "seconds_unseen": 1.5, "label": 2}


def test_masks_are_the_estimates_own():
    one, other = seen(), seen("other", 7, 200)
    labels, mask = (np.reshape(build(name, one, other).data, FRAME.shape) for name in ("labels", "mask"))
    assert np.array_equal(labels, one.estimate.mask + 7 * other.estimate.mask)
    assert np.array_equal(mask, 255 * (labels > 0))


def test_the_pose_is_the_primary_targets_or_nobodys():
    hidden = Sighting(PRIMARY, 1, Estimate(State.OCCLUDED), 0.1)
    for name in ("pose", "odometry"):
        assert build(name, seen("other")) is None and build(name, hidden, seen("other", 2)) is None
    assert build("pose", seen("other"), seen(label=2, position=(1.0, 2.0, 3.0))).pose.position.y == 2


@given(st.tuples(st.floats(-5, 5), st.floats(-5, 5), st.floats(0.2, 9)))
def test_the_target_frame_faces_away_stands_upright_and_carries_the_velocity(position):
    odometry = build("odometry", seen(position=position))
    axes = rotation(odometry.pose.pose.orientation)
    assert np.allclose(axes[:, 0], position / np.linalg.norm(position))
    assert abs(axes[1, 1]) < 1e-9 and axes[1, 2] < 0  # y is level, and z is up, which is the camera's -y
    assert np.allclose(axes @ xyz(odometry.twist.twist.linear), (0.1, 0.2, 0.3))
    assert np.allclose(axes @ odometry.twist.covariance.reshape(6, 6)[:3, :3] @ axes.T, np.diag([4, 5, 6]))
    assert list(odometry.pose.covariance[::7]) == [1, 2, 3, UNKNOWN, UNKNOWN, UNKNOWN]
    (transform,) = MESSAGES.transforms(HEADER, FRAME, [seen(position=position)]).transforms
    assert transform.child_frame_id == odometry.child_frame_id == "left/front/target_primary"
    assert transform.transform.rotation == odometry.pose.pose.orientation


def test_a_velocity_not_yet_measured_is_marked_unknown():
    assert np.allclose(build("odometry", seen(velocity=None)).twist.covariance[::7], UNKNOWN)


def test_in_a_fixed_frame_the_target_still_faces_away_from_the_camera():
    camera = Pose.checked((5, -2, 1, 0.1, 0.7, -0.1, 0.7))
    frame, ahead = Frame(FRAME.color, FRAME.depth, pose=camera), camera.apply((0, 0, 2))
    odometry, boxes = (
        OUTPUTS[name].build(MESSAGES, HEADER, frame, [seen(position=ahead)]) for name in ("odometry", "detections_3d")
    )
    axes = rotation(odometry.pose.pose.orientation)
    assert np.allclose(axes[:, 0], camera.rotate((0, 0, 1))) and np.allclose(axes[:, 2], camera.rotate((0, -1, 0)))
    assert np.allclose(axes @ xyz(odometry.twist.twist.linear), (0.1, 0.2, 0.3))
    assert np.allclose(rotation(boxes.detections[0].bbox.center.orientation), camera.rotation)  # the axes of `size`


def test_the_prediction_is_published_while_the_pose_is_silent():
    hidden = Sighting(PRIMARY, 1, Estimate(State.OCCLUDED, predicted=Prediction((1, 2, 3), (0.1, 0.2, 0.3))), 0.1)
    message = build("prediction", hidden)
    assert list(xyz(message.pose.pose.position)) == [1, 2, 3] and list(message.pose.covariance[:15:7]) == [
        0.1,
        0.2,
        0.3,
    ]
    assert build("pose", hidden) is None and build("prediction", seen()) is None


def test_the_class_is_kept_and_a_detectors_most_likely_one_is_read():
    message = build("detections", seen("cup_1")._replace(class_name="cup"))
    by_id, by_class = (result.hypothesis for result in message.detections[0].results)
    assert (by_id.class_id, by_class.class_id) == ("cup_1", "cup")
    by_id.score = 0.5
    assert candidates_of(message) == [Candidate(square(10), "cup", 0.75)]
