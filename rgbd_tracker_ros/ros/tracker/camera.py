"""From the camera's topics and TF to Frames."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cv_bridge import CvBridge
from rclpy.node import Node
from std_msgs.msg import Header

from rgbd_tracker_ros.camera.calibration import Calibration, is_rectified
from rgbd_tracker_ros.camera.clouds import is_cloud
from rgbd_tracker_ros.camera.decoding import frame_id_of
from rgbd_tracker_ros.camera.frames import Rig, frame_from_messages
from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.camera.transforms import TransformError
from rgbd_tracker_ros.core import Frame, Pose
from rgbd_tracker_ros.ros.tracker.filters import ImageFilter, PairSynchronizer
from rgbd_tracker_ros.ros.tracker.frame_queue import FrameQueue, Pair
from rgbd_tracker_ros.ros.tracker.settings import Settings
from rgbd_tracker_ros.ros.tracker.statistics import FrameStatistics
from rgbd_tracker_ros.ros.tracker.subscription import CAMERA_INFO, Subscription
from rgbd_tracker_ros.ros.tracker.transforms import MAX_DELAY, TransformListener

FIRST_FRAME_DELAY = 0.3  # seconds that the first frame, which a start box is meant for, waits for camera_info and TF


class Observation(NamedTuple):
    """A frame, with the headers of its outputs."""

    frame: Frame
    header: Header  # of the 2-D outputs
    spatial_header: Header | None  # of the 3-D outputs; None if their frame cannot be had
    warning: str  # why it gives no positions, unless that is for want of camera_info


class Camera:
    """Subscribes to a camera, and queues its pairs of images for `process`, which can then `observe` them."""

    def __init__(self, node: Node, settings: Settings, process: Callable[[Pair, bool], None]) -> None:
        self.settings = settings
        self.statistics = FrameStatistics()
        self.refusal = -math.inf, ""  # when an image was last refused, and why
        self.color_info = Subscription(node, "rgb/camera_info", CAMERA_INFO)
        self.depth_info = Subscription(node, "depth/camera_info", CAMERA_INFO)
        self.color, self.depth = Subscription(node, "rgb/image"), Subscription(node, "depth/image")
        self.filters = {source: ImageFilter(source, self.refuse) for source in (self.color, self.depth)}
        self.synchronizer = PairSynchronizer(*self.filters.values())
        self._queue = FrameQueue(node, self.statistics, self._is_ready, process)
        self.synchronizer.registerCallback(self._queue.add)
        self.transforms = TransformListener(node, self._queue.flush)
        self._infos: dict[str, Any] = {}  # the last on each topic
        for info in (self.color_info, self.depth_info):
            info.registerCallback(self._store_info, info)
        self._node, self._read_raw = node, CvBridge().imgmsg_to_cv2
        self._started = False  # whether a frame has been observed
        self._fixed_frame = ""  # that of the last frame

    @property
    def streaming(self) -> bool:
        return time.monotonic() - self.statistics.paired < 0.5

    @property
    def topics(self) -> dict[str, str]:
        """Those that it reads, under the names of the launch arguments."""
        roles = {"color": self.color, "depth": self.depth}
        roles |= {"camera_info": self.color_info, "depth_camera_info": self.depth_info}
        return {f"{role}_topic": subscription.config.topic for role, subscription in roles.items()}

    def connect(self, topics: Mapping[str, str] | None = None) -> None:
        """Subscribe, or follow a change of settings or publishers. Call this at least once a second.

        Another camera's `topics` replace those that are not remapped.
        """
        settings, topics = self.settings, topics or {}
        self.color_info.connect(settings.reliability, topic=topics.get("camera_info_topic", ""))
        self.color.connect(settings.reliability, settings.color_transport, topics.get("color_topic", ""))
        self.depth.connect(settings.reliability, settings.depth_transport, topics.get("depth_topic", ""))
        beside_depth = self.depth.base_topic.rpartition("/")[0] + "/camera_info"  # image_transport's convention
        self.depth_info.connect(settings.reliability, topic=topics.get("depth_camera_info_topic", beside_depth))
        if settings.fixed_frame or settings.frame_id:
            self.transforms.listen_to_tf()

    def disconnect(self) -> None:
        for subscription in (self.color_info, self.depth_info, self.color, self.depth):
            subscription.disconnect()
        self._queue.clear()
        self.statistics.pause()

    def refuse(self, reason: str) -> None:
        self.statistics.total["refused"] += 1
        self.refusal = time.monotonic(), reason
        self._node.get_logger().warning(f"Skipping a frame: {reason}", throttle_duration_sec=5)

    def observe(self, color: Any, depth: Any) -> Observation:
        """Decode a pair. A ValueError says why it cannot be used."""
        settings, self._started = self.settings, True
        header = Header(stamp=color.header.stamp, frame_id=settings.frame_id or color.header.frame_id)
        try:
            pose, failure = self._pose(color), ""
        except TransformError as error:
            pose, failure = None, str(error)
        rig = Rig(
            self._calibration(self.color_info, self.color),
            self._calibration(self.depth_info, self.depth),
            depth_scale=settings.depth_scale,
            assume_registered=settings.assume_registered,
            x_forward=settings.x_forward and not (settings.frame_id or _is_optical(header.frame_id)),
        )
        frame, warning = frame_from_messages(color, depth, rig, self._read_raw, self.transforms.tree, pose)
        spatial_header = Header(stamp=header.stamp, frame_id=settings.fixed_frame) if pose else header
        return Observation(frame, header, None if failure else spatial_header, warning or failure)

    def _pose(self, color: Any) -> Pose | None:
        """The camera in the fixed frame, if one is set."""
        fixed_frame, frame_id, own_id = self.settings.fixed_frame, self.settings.frame_id, frame_id_of(color)
        before, self._fixed_frame = self._fixed_frame, fixed_frame
        if frame_id and _is_optical(own_id) and self.transforms.are_apart(frame_id, own_id):
            raise TransformError(
                f"frame_id {frame_id!r} is not the camera's optical frame, which TF has elsewhere; "
                "to get positions in it, set fixed_frame instead"
            )
        if not fixed_frame:
            return None
        if before and before != fixed_frame:  # a frame without a pose makes the trackers forget the old coordinates
            raise TransformError("fixed_frame has just changed")
        try:
            return self.transforms.tree.lookup(fixed_frame, frame_id or own_id, nanoseconds(color.header.stamp))
        except TransformError as error:
            raise TransformError(f"the camera's pose in fixed_frame {fixed_frame!r} is unknown: {error}") from None

    def _calibration(self, info: Subscription, images: Subscription) -> Calibration | None:
        message = self._infos.get(info.config.topic)
        return None if message is None else Calibration.of(message, is_rectified(images.config.topic))

    def _store_info(self, message: Any, info: Subscription) -> None:
        self._infos[info.config.topic] = message
        if not self._started:
            self._queue.flush()

    def _is_ready(self, pair: Pair) -> bool:
        """False while something that the pair needs may be about to arrive."""
        waited, fixed_frame = time.monotonic() - pair.arrival, self.settings.fixed_frame
        color_id, depth_id = frame_id_of(pair.color), frame_id_of(pair.depth)
        camera_id = self.settings.frame_id or color_id
        unregistered = color_id and depth_id and color_id != depth_id and not self.settings.assume_registered
        lacks_extrinsics = unregistered and not self.transforms.connects(color_id, depth_id)
        if lacks_extrinsics:
            self.transforms.listen_to_tf()
        if not self._started and waited < FIRST_FRAME_DELAY:
            infos = [self.color_info] if is_cloud(pair.depth) else [self.color_info, self.depth_info]
            lacks_info = any(info.publishers and info.config.topic not in self._infos for info in infos)
            if lacks_info or lacks_extrinsics or (fixed_frame and not self.transforms.connects(fixed_frame, camera_id)):
                return False
        if not fixed_frame or waited > MAX_DELAY:
            return True
        return not self.transforms.is_pending(fixed_frame, camera_id, nanoseconds(pair.color.header.stamp))


def _is_optical(frame_id: str) -> bool:
    """REP 103 has the word in the name of each such frame."""
    return "optical" in frame_id.lower()
