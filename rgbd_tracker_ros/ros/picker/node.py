"""Choosing a running tracker's targets with the mouse, on its camera's live picture."""

from __future__ import annotations

import time
from dataclasses import replace
from threading import Thread
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterDescriptor
from rcl_interfaces.srv import GetParameters
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.validate_topic_name import validate_topic_name
from vision_msgs.msg import Detection2D

from rgbd_tracker_ros.core import Frame
from rgbd_tracker_ros.drawing.picker import NoDisplay, PickerWindow
from rgbd_tracker_ros.drawing.picking import Choice, id_of
from rgbd_tracker_ros.ros.interfaces import NO_EVENTS, advertise, ros_messages, steady_timer
from rgbd_tracker_ros.ros.process import spin
from rgbd_tracker_ros.ros.tracker.camera import Camera
from rgbd_tracker_ros.ros.tracker.frame_queue import Pair
from rgbd_tracker_ros.ros.tracker.health import health_name
from rgbd_tracker_ros.ros.tracker.problems import input_problems, since
from rgbd_tracker_ros.ros.tracker.settings import Settings, declarations
from rgbd_tracker_ros.targets import MAX_TARGETS
from rgbd_tracker_ros.targets.selection import box_of

PATIENCE = 5.0  # seconds without a picture, after which the log says why
# Those of the tracker's parameters that decide what a frame holds. Its topics' names already have their transports.
_CAMERA_SETTINGS = ["reliability", "assume_registered", "depth_scale", "x_forward", "frame_id", "fixed_frame"]


class PickerNode(Node):
    """Reads the camera as the tracker does, whose health report names the topics, and sends it selections."""

    def __init__(self) -> None:
        super().__init__("picker")
        self.frame: Frame | None = None  # the newest
        tracker = self._tracker_name()
        defaults = Settings.checked({name: default for name, (default, *_) in declarations().items()})
        self._camera, self._messages = Camera(self, defaults, self._decode), ros_messages()
        self._topics: dict[str, str] = {}
        self._health_name, self._decoded = health_name(tracker), time.monotonic()
        self._absence = f"There is no tracker {tracker}: start it, or name yours in the parameter tracker_node."
        self._selections = advertise(self, Detection2D, f"{tracker}/select_box", MAX_TARGETS)
        self._parameter_client = self.create_client(GetParameters, f"{tracker}/get_parameters")
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, 100, event_callbacks=NO_EVENTS)
        steady_timer(self, 0.25, self._check)
        self.get_logger().info(f"Choosing targets for {tracker}; the window opens with the first picture")

    def send(self, frame: Frame, choices: list[Choice]) -> bool:
        """As `PickerWindow.run` asks of `accept`. The window stays open."""
        if not self._selections.get_subscription_count():
            raise ValueError(self._absence)
        header = self._messages.header(round((frame.stamp or 0.0) * 1e9), "")
        for index, box in enumerate([box_of(choice, frame) for choice in choices]):
            self._selections.publish(Detection2D(header=header, id=id_of(index), bbox=self._messages.box(box)))
            self.get_logger().info("Selected {} in the box {:.0f},{:.0f},{:.0f},{:.0f}".format(id_of(index), *box))
        return False

    def _tracker_name(self) -> str:
        descriptor = ParameterDescriptor(description="The tracker's node", read_only=True, dynamic_typing=True)
        name = self.declare_parameter("tracker_node", "rgbd_tracker", descriptor).value
        try:
            validate_topic_name(name)
            return self.resolve_topic_name(name, only_expand=True)
        except (InvalidTopicNameException, TypeError, ValueError, RuntimeError):
            raise ValueError(f"tracker_node must be a node's name, such as rgbd_tracker; got {name!r:.100}") from None

    def _on_report(self, report: DiagnosticArray) -> None:
        for status in report.status:
            if status.name == self._health_name:
                self._topics = {value.key: value.value for value in status.values if value.key in self._camera.topics}
                if self._parameter_client.service_is_ready():
                    request = GetParameters.Request(names=_CAMERA_SETTINGS)
                    self._parameter_client.call_async(request).add_done_callback(self._adopt)

    def _adopt(self, answer: Any) -> None:
        values = map(parameter_value_to_python, answer.result().values)
        self._camera.settings = replace(self._camera.settings, **dict(zip(_CAMERA_SETTINGS, values, strict=True)))

    def _check(self) -> None:
        self._camera.connect(self._topics)
        if since(self._decoded) > PATIENCE:
            problems = [*map(str, input_problems(self, self._camera)), *([] if self._topics else [self._absence])]
            self.get_logger().warning(f"No picture: {'. '.join(problems)}", throttle_duration_sec=30)

    def _decode(self, pair: Pair, behind: bool) -> None:
        if behind:
            return
        try:
            self.frame, self._decoded = self._camera.observe(pair.color, pair.depth).frame, time.monotonic()
        except ValueError as error:
            self._camera.refuse(str(error))


def pick() -> None:
    """Until the window is closed. Tk needs the main thread, so ROS gets another."""
    try:
        window = PickerWindow()
    except NoDisplay as error:
        raise ValueError(
            f"picker_node needs a window, but {error}. Run it on another machine of the same ROS network; or use "
            "`ros2 param set /rgbd_tracker target X,Y,W,H` (or X,Y, nearest or person), RViz's Publish Point, "
            "or a click on ~/overlay in Foxglove"
        ) from None
    node = PickerNode()
    spinning = Thread(target=spin, args=[node])
    spinning.start()
    try:
        while (first := node.frame) is None:
            time.sleep(0.05)
        window.run(lambda: node.frame or first, node.send)
    finally:
        rclpy.try_shutdown()
        spinning.join()
