"""The topics and services that choose targets."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Point as PointMessage
from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.messages.candidates import candidates_of, upright_box
from rgbd_tracker_ros.ros.interfaces import NO_EVENTS
from rgbd_tracker_ros.ros.tracker.camera import Observation
from rgbd_tracker_ros.ros.tracker.clicks import Click
from rgbd_tracker_ros.ros.tracker.transforms import TransformListener
from rgbd_tracker_ros.targets import MAX_TARGETS, PRIMARY, Point, Targets

SELECTIONS = 4 * MAX_TARGETS  # that may queue up, since a detector sends all its boxes at once


class Controls:
    """Passes selections on to the targets. `refuse` is told of each message that cannot be used."""

    def __init__(
        self, node: Node, targets: Targets, transforms: TransformListener, refuse: Callable[[str], None]
    ) -> None:
        self._node, self._targets, self._refuse = node, targets, refuse
        self._transforms = transforms
        self._click: Click | None = None
        self._listen(Detection2D, "~/select_box", self._select_box)
        self._listen(PointStamped, "~/select_point", lambda click: self._select_pixel(click.point))
        self._listen(PointStamped, "~/select_point_3d", self._hold_click)
        self._listen(PointMessage, "~/overlay_mouse_left", self._select_pixel)
        self._listen(Detection2DArray, "~/candidates", self._offer, qos_profile_sensor_data)  # matches any detector
        node.create_service(Trigger, "~/select_nearest", self._select_nearest)
        node.create_service(Trigger, "~/reset", self._reset)

    def place_click(self, observation: Observation) -> None:
        """Call this before the targets see the frame: a point in 3-D becomes a selection once it has a pixel."""
        click, self._click = self._click, None
        try:
            if click and (pixel := click.pixel_in(observation)):
                self._targets.select(PRIMARY, pixel)
            else:
                self._click = click
        except ValueError as error:
            self._refuse(str(error))

    def _listen(self, kind: Any, topic: str, act: Callable[[Any], None], qos: QoSProfile | int = SELECTIONS) -> None:
        def receive(message: Any) -> None:
            try:
                act(message)
            except ValueError as error:
                self._refuse(f"refused a message on {topic}: {error}")

        self._node.create_subscription(kind, topic, receive, qos, event_callbacks=NO_EVENTS)

    def _select_box(self, detection: Detection2D) -> None:
        id, box = detection.id or PRIMARY, detection.bbox
        if id == PRIMARY:
            self._click = None
        if box.size_x == box.size_y == 0:
            self._targets.remove(id)
        else:
            self._targets.select(id, upright_box(box), _stamp_of(detection))

    def _offer(self, detections: Detection2DArray) -> None:
        self._targets.offer(candidates_of(detections), _stamp_of(detections))

    def _select_pixel(self, point: PointMessage) -> None:
        if point.z != 0 or not math.isfinite(point.x + point.y):
            raise ValueError(
                f"({point.x:g}, {point.y:g}, {point.z:g}) is not a pixel: x and y are pixels, and z is 0; "
                "a point in metres goes to ~/select_point_3d"
            )
        self._targets.select(PRIMARY, Point(point.x, point.y))
        self._click = None

    def _hold_click(self, message: PointStamped) -> None:
        self._click = Click(message, self._transforms)

    def _select_nearest(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            box = self._targets.select_nearest(PRIMARY)
        except ValueError as error:
            response.message = str(error)
        else:
            self._click = None
            response.success, response.message = True, "selected {:.0f},{:.0f},{:.0f},{:.0f}".format(*box)
        return response

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._targets.reset()
        self._click = None
        response.success, response.message = True, "all targets removed"
        return response


def _stamp_of(message: Any) -> float | None:
    """A zero stamp means now."""
    return seconds(nanoseconds(message.header.stamp)) or None
